"""The one obvious fix for a problem, where there is one. Those for wrong names are here."""

from collections.abc import Callable
from typing import Any

from pydantic import ValidationError

from studio.project import edits, fix_mentions, fix_wiring
from studio.project.cases import following
from studio.project.catalogue import Catalogue
from studio.project.fixing import Case, Fix
from studio.project.format import DEFAULT_MODEL, Project
from studio.project.problem import Problem, surely_meant


def fix_for(problem: Problem, project: Project, catalogue: Catalogue) -> Fix | None:
    """`problem` must be one that `check` found in this very project."""
    find = _FIXES.get(problem.code)
    return find(Case(problem, project, catalogue)) if find else None


def _with_new_team(project: Project, name: str) -> Project:
    return edits.connect(edits.add_team(project, name), name, "input", "output")


def _main_team(case: Case) -> Fix:
    project, wanted = case.project, case.problem.name
    if len(project.teams) != 1:
        return Fix("Add that team", lambda: _with_new_team(project, wanted))
    [name] = project.teams
    renamed = following(project, lambda place: (wanted, place[1]) if place[0] == name else place)
    tables = {
        key: {wanted if team == name else team: value for team, value in getattr(project, key).items()}
        for key in ("teams", "layout", "sticky_notes")
    }
    return Fix(f"Make '{name}' the main team", lambda: edits.changed(renamed, **tables))


def _team(case: Case) -> Fix:
    wrong, teams = case.problem.name, case.project.teams

    def naming(name: str) -> Project:
        return case.rewritten("team", lambda text: name if text == wrong else text)

    if meant := surely_meant(wrong, teams.keys() - {case.team_name}):
        return Fix(f"Use '{meant}'", lambda: naming(meant))
    name = wrong or edits.fresh_id("team", teams)
    return Fix("Create that team" if wrong else "Create a team", lambda: _with_new_team(naming(name), name))


def _model(case: Case) -> Fix | None:
    wrong, models = case.problem.name, case.project.models
    usual = DEFAULT_MODEL if DEFAULT_MODEL in models else next(iter(models)) if len(models) == 1 else None
    if (meant := surely_meant(wrong, models) or usual) is None:
        added = {wrong: edits.new_project().models[DEFAULT_MODEL]}
        return (
            None
            if models
            else Fix("Add the built-in model", lambda: edits.changed(case.project, models=added))
        )

    def make() -> Project:
        project = case.rewritten("model", lambda text: meant if text == wrong else text)
        if case.node.policy.fallback_model == wrong:
            policy = edits.changed(case.node.policy, fallback_model=meant)
            project = edits.change_node(project, case.team_name, case.node_id, policy=policy)
        if case.team.policy.fallback_model == wrong:
            defaults = edits.changed(case.team.policy, fallback_model=meant)
            project = edits.with_team(project, case.team_name, policy=defaults)
        return project

    return Fix("Use the default model" if meant == DEFAULT_MODEL else f"Use '{meant}'", make)


def _swapped(names: tuple[str, ...], wrong: str, meant: str | None) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (meant if name == wrong else name for name in names))))


def _extension(case: Case) -> Fix:
    meant = surely_meant(case.problem.name, case.problem.known)
    names = _swapped(case.node.extensions, case.problem.name, meant)
    return Fix(f"Use '{meant}'" if meant else "Remove it", lambda: case.with_node(extensions=names))


def _member(case: Case) -> Fix:
    wrong, team, node = case.problem.name, case.team, case.node
    wired = {case.node_id, *(end for edge in team.edges for end in (edge.source, edge.to))}
    meant = surely_meant(wrong, [one for one in team.nodes if one not in wired][:200])
    policy = edits.changed(node.policy, undo=meant or "") if node.policy.undo == wrong else node.policy
    return Fix(
        f"Use {team.title_of(meant)}" if meant else "Remove it",
        lambda: case.with_node(members=_swapped(node.members, wrong, meant), policy=policy),
    )


def _kind(case: Case) -> Fix | None:
    if (meant := surely_meant(case.problem.name, case.problem.known)) is None:
        return None
    kinds = case.catalogue.extensions if case.problem.extension else case.catalogue.nodes
    return Fix(
        f"Change it to {kinds[meant].title}", lambda: case.with_keys(lambda part: part | {"kind": meant})
    )


def _key(case: Case) -> Fix | None:
    """A key that is like no known one may be a later version's, and is left alone."""
    wrong = case.problem.name
    if (meant := surely_meant(wrong, case.problem.known)) is None:
        return None

    def rename(table: dict[str, Any]) -> dict[str, Any]:
        return (
            table if meant in table else {meant if key == wrong else key: one for key, one in table.items()}
        )

    try:
        project = case.with_keys(rename)
    except ValidationError:
        return None
    return None if project == case.project else Fix(f"Rename it to '{meant}'", lambda: project)


def _misplaced(case: Case) -> Fix | None:
    key = case.problem.name

    def move(part: dict[str, Any]) -> dict[str, Any]:
        return part | {"settings": {**part.get("settings", {}), key: part.pop(key)}}

    if not key or key in case.project.extensions[case.problem.extension or ""].settings:
        return None
    return Fix("Move it into them", lambda: case.with_keys(move))


def _id(case: Case) -> Fix:
    new = edits.fresh_id(case.node_id, case.team.nodes, case.node.kind)

    def make() -> Project:
        titled = case.with_node(title=case.team.title_of(case.node_id))
        return edits.rename_node(titled, case.team_name, case.node_id, new, case.catalogue)

    return Fix("Give it a valid id", make)


def _tool(case: Case) -> Fix | None:
    if (meant := surely_meant(case.problem.name, case.problem.known)) is None:
        return None
    return Fix(f"Use '{meant}'", lambda: case.with_node(settings=case.node.settings | {"tool": meant}))


def _argument(case: Case) -> Fix | None:
    wrong, known, settings = case.problem.name, case.problem.known, case.node.settings
    if (meant := surely_meant(wrong, known) or (known[0] if len(known) == 1 else None)) is None:
        return None
    rows = [
        row | {"name": meant} if str(row.get("name")).strip() == wrong else row
        for row in settings["arguments"]
    ]
    return Fix(f"Use '{meant}'", lambda: case.with_node(settings=settings | {"arguments": rows}))


def _add_argument(case: Case) -> Fix:
    settings = case.node.settings
    rows = [*settings["arguments"], {"name": case.problem.name}]
    return Fix("Add it", lambda: case.with_node(settings=settings | {"arguments": rows}))


def _no_undo(case: Case) -> Fix:
    return Fix("Remove its undo", lambda: case.with_node(policy=edits.changed(case.node.policy, undo="")))


_FIXES: dict[str, Callable[[Case], Fix | None]] = {
    **fix_wiring.FIXES,
    **fix_mentions.FIXES,
    "no_team": _main_team,
    "unknown_team": _team,
    "unknown_model": _model,
    "unknown_extension": _extension,
    "unknown_member": _member,
    "members_not_allowed": lambda case: Fix("Remove its members", lambda: case.with_node(members=())),
    "undo_not_allowed": _no_undo,
    "unknown_kind": _kind,
    "unknown_key": _key,
    "bad_settings": _misplaced,
    "bad_id": _id,
    "unknown_tool": _tool,
    "unknown_argument": _argument,
    "missing_argument": _add_argument,
}
