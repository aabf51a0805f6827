"""Edits a project's test cases, and keeps what they name in step with its nodes."""

from collections.abc import Callable, Collection, Container, Mapping
from typing import TypeVar

from studio.errors import StudioError
from studio.project.file import MAX_DEPTH, is_deeper
from studio.project.format import MAIN, Answer, Case, Check, Fault, Project
from studio.values import encode, one_line

Place = tuple[str, str]
"""A team and a node."""
MAX_CASES = 2_000
MAX_MEGABYTES = 12
"""Of a project's 16, so that its cases never keep it from being saved."""
_LONGEST_NAME = 60
_Naming = TypeVar("_Naming", Answer, Check, Fault)


def place_of(named: str) -> Place:
    """A case names a node as NODE if it is in the main team, and otherwise as TEAM/NODE."""
    team, _, node = named.strip().rpartition("/")
    return team or MAIN, node


def name_of(place: Place) -> str:
    return place[1] if place[0] == MAIN else "/".join(place)


def title_at(project: Project, place: Place) -> str:
    team = project.teams.get(place[0])
    return team.title_of(place[1]) if team else place[1]


def has_node(project: Project, place: Place) -> bool:
    return place[0] in project.teams and place[1] in project.teams[place[0]].nodes


def fresh_name(wish: str, taken: Container[str]) -> str:
    name = one_line(wish[: 4 * _LONGEST_NAME]) or "Case"
    if len(name) > _LONGEST_NAME:
        name = f"{name[:_LONGEST_NAME].rsplit(' ', 1)[0]}…"
    free, number = name, 1
    while free in taken:
        free = f"{name} ({(number := number + 1)})"
    return free


def with_cases(project: Project, cases: Mapping[str, Case]) -> Project:
    """Adds these, or replaces those of the same name. Raises a `StudioError` past the limits."""
    tests = project.tests | dict(cases)
    if len(tests) > max(MAX_CASES, len(project.tests)):
        raise StudioError("too_many_cases", f"A project holds at most {MAX_CASES:,} cases. Add fewer.")
    written = {name: case.model_dump(mode="json", exclude_defaults=True) for name, case in tests.items()}
    if is_deeper(written, MAX_DEPTH - 1):
        raise StudioError("bad_case", "The case is nested too deeply to be saved. Give it a simpler input.")
    if len(encode(written)) > MAX_MEGABYTES << 20:
        message = (
            f"The project's cases would take more than {MAX_MEGABYTES} MB. "
            "Remove some cases or their recordings, or use shorter inputs."
        )
        raise StudioError("too_many_cases", message)
    return project.model_copy(update={"tests": tests})


def without_cases(project: Project, names: Collection[str]) -> Project:
    kept = {name: case for name, case in project.tests.items() if name not in names}
    return project.model_copy(update={"tests": kept})


def rename_case(project: Project, old: str, wish: str) -> tuple[Project, str]:
    """With the name that it got. It keeps its place."""
    new = fresh_name(wish, project.tests.keys() - {old})
    tests = {new if name == old else name: case for name, case in project.tests.items()}
    return project.model_copy(update={"tests": tests}), new


def following(project: Project, moved: Callable[[Place], Place]) -> Project:
    """After nodes have got other ids or teams. A recording finds its steps again by itself."""

    def follow(one: _Naming) -> _Naming:
        if not one.node or (new := moved(old := place_of(one.node))) == old:
            return one
        return one.model_copy(update={"node": name_of(new)})

    def in_case(case: Case) -> Case:
        parts = {part: tuple(map(follow, getattr(case, part))) for part in ("checks", "answers", "faults")}
        return case.model_copy(update=parts | {"team": moved((case.team, ""))[0]})

    return project.model_copy(update={"tests": {name: in_case(one) for name, one in project.tests.items()}})


def with_judge_renamed(project: Project, old: str, new: str) -> Project:
    def follow(check: Check) -> Check:
        return (
            check.model_copy(update={"model": new}) if (check.kind, check.model) == ("judged", old) else check
        )

    tests = {
        name: case.model_copy(update={"checks": tuple(map(follow, case.checks))})
        for name, case in project.tests.items()
    }
    return project.model_copy(update={"tests": tests})
