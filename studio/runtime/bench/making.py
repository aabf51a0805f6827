"""Makes a test case of a run: its input, the person's answers, checks that it passes, and its recording."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from studio.errors import StudioError
from studio.project.cases import Place, following, fresh_name, has_node, name_of, place_of
from studio.project.edits import changed
from studio.project.format import Answer, Case, Check, Fault, Project
from studio.runtime.bench import drill
from studio.runtime.bench.exchanges import ANSWER
from studio.runtime.bench.inputs import question_of, stored_input
from studio.runtime.bench.observed import Observed
from studio.runtime.bench.recording import Recording, Ruling
from studio.runtime.bench.requests import digest
from studio.runtime.home import Home
from studio.runtime.run import Run
from studio.runtime.telling.counterparts import counterparts
from studio.values import Json, as_text

SAME_IN_SUBSTANCE = "It says the same in substance as the good answer, whatever its wording."
SHORT = 40
_LONGEST_KEPT = 4_000
_MOST_OF_A_KIND = 6


class Made(NamedTuple):
    name: str
    case: Case
    notes: list[str]
    """Whole sentences on what the person should still see to."""


def case_from(run: Run, home: Home, project: Project, file: Path | None) -> Made:
    """For the project as it is now. Raises a `StudioError` if the run cannot be a case of it."""
    if (status := run.poll()["status"]) not in ("completed", "failed"):
        remedy = "Run it again to its end." if status == "cancelled" else "Let it finish first."
        raise StudioError("run_unfinished", f"Only a run that has ended can become a case. {remedy}")
    seen = Observed(run, home)
    about, team = seen.summary["about"], seen.summary["team"]
    moved = counterparts(seen.project, project)
    if not any(place[0] == team for place in moved):
        raise StudioError("other_project", "This run is not of a team in this project. Run the team first.")
    case = Case(
        team=team,
        input=seen.portable(stored_input(run.input, seen.project.teams[team], file)),
        checks=tuple(_checks(seen)),
        answers=tuple(_answers(seen)),
        faults=tuple(map(Fault.model_validate, about["test"]["faults"] if "test" in about else ())),
    )
    notes = ["It was a rehearsal, so check that the case expects what a real model should do."]
    notes *= about["rehearsal"]
    if _holds_key(case.model_dump()):
        message = "The run holds what looks like a key, which a case would put into the project."
        raise StudioError("key_in_case", f"{message} Run it again without the key.")
    try:
        case = recorded(case, run, home)
    except StudioError as error:
        notes.append(error.message)

    def now(place: Place) -> Place:
        teams = {old[0]: new[0] for old, new in moved.items()}
        return moved.get(place, (teams.get(place[0], place[0]), place[1]))

    case = following(changed(project, tests={"": case}), now).tests[""]
    kept = {
        part: tuple(
            one for one in getattr(case, part) if not one.node or has_node(project, place_of(one.node))
        )
        for part in ("checks", "answers", "faults")
    }
    case = changed(case, **kept)
    wish = ": ".join([*(drill.in_words(project, one) for one in case.faults[:1]), question_of(case.input)])
    return Made(fresh_name(wish, project.tests), case, notes)


def recorded(case: Case, run: Run, home: Home, rulings: Mapping[str, Ruling] | None = None) -> Case:
    """With this run as its recording. Raises a `StudioError` if the run cannot be one."""
    is_set = run.poll()["about"].get("edited") or any(step["pinned"] for step in run.steps())
    if is_set or any(line.get("event") == "reused" for line in run.log()):
        message = "Some steps gave a pinned, edited or kept result, so there is nothing to replay."
        raise StudioError("not_recordable", f"{message} Run the case and record it.")
    if _holds_key(stored := Recording.of(run, case, home, rulings).stored()):
        message = "The run holds what looks like a key, so it is not recorded. The case can still be run."
        raise StudioError("not_recordable", message)
    return changed(case, recording=stored)


def _holds_key(value: Json) -> bool:
    from studio.nodes.guards.secrets import has_key_shape

    return has_key_shape(as_text(value).replace("\\n", "\n"))


def _answers(seen: Observed) -> Iterator[Answer]:
    given = [
        (one["step"], (one["team"], one["node"]), one["question"], one["answer"])
        for one in seen.run.decisions()
    ]
    given += [
        (step["step"], (step["team"], step["node"]), one["effect"]["request"], one["outcome"]["value"])
        for step, one in seen.work
        if one["effect"]["handler"] == ANSWER and "value" in (one["outcome"] or ())
    ]
    for step, place, question, answer in given:
        if question["kind"] != "outcome_unknown":
            is_edit = "value" in answer and question["kind"] in ("approval", "tool")
            yield Answer(
                node=name_of(place),
                approved=answer["approved"],
                value=seen.portable(answer.get("value")),
                reason=answer.get("reason") or "",
                timed_out=answer.get("timed_out", False),
                step=step * (step != place[1]),
                edit_of=digest(seen.portable(question["value"])) * is_edit,
            )


def _checks(seen: Observed) -> Iterator[Check]:
    asks_a_model = any(one["effect"]["handler"] == "model" for _, one in seen.work)
    if seen.summary["error"]:
        yield Check(kind="fails")
    elif seen.unproven_by(None):
        pass
    elif not asks_a_model and len(as_text(seen.output)) <= _LONGEST_KEPT:
        yield Check(kind="equals", value=seen.output)
    elif not seen.summary["about"]["rehearsal"]:
        yield from _of_the_answer(seen.output)
    taken, passed_by = (
        [place for place in places if not seen.unproven_by(place, as_a_route=True)] for places in _forks(seen)
    )
    yield from (Check(kind="through", node=name_of(place)) for place in taken[:_MOST_OF_A_KIND])
    yield from (Check(kind="not_through", node=name_of(place)) for place in passed_by[:_MOST_OF_A_KIND])
    tools = list(dict.fromkeys(tool for _, _, tool in seen.tools))
    yield from (Check(kind="tool", value=tool) for tool in tools[:_MOST_OF_A_KIND])


def _of_the_answer(output: Json) -> list[Check]:
    """A model never words a long text the same way twice, so only a judge can check that."""

    def is_short(value: Json) -> bool:
        return not isinstance(value, dict | list) and len(as_text(value)) <= SHORT

    if is_short(output):
        return [Check(kind="equals", value=output)]
    fields = [name for name, value in output.items() if is_short(value)] if isinstance(output, dict) else []
    if fields:
        return [Check(kind="field", field=name, value=output[name]) for name in fields[: 2 * _MOST_OF_A_KIND]]
    text = as_text(output)
    return [Check(kind="judged", value=SAME_IN_SUBSTANCE, like=text)] * (len(text) <= _LONGEST_KEPT)


def _forks(seen: Observed) -> tuple[list[Place], list[Place]]:
    """Where a step had a choice of ways: the nodes that it led to, and those that it did not."""
    taken: dict[Place, None] = {}
    passed_by: dict[Place, None] = {}
    for name, source in dict.fromkeys((step["team"], step["node"]) for step in seen.steps):
        team = seen.project.teams[name]
        edges = [edge for edge in team.edges if edge.source == source]
        has_choice = len({edge.port for edge in edges}) > 1 or any(edge.when for edge in edges)
        for target in (*(edge.to for edge in edges if has_choice), *team.nodes[source].members):
            if team.nodes[target].kind != "output":
                (taken if (name, target) in seen.nodes else passed_by)[name, target] = None
    return list(taken), list(passed_by)
