"""Renames a team or a model wherever it is named, and gives a node a new title."""

import re
from collections.abc import Mapping
from typing import TypeVar

from studio.project import edits
from studio.project.cases import following, with_judge_renamed
from studio.project.catalogue import Catalogue, Declaration, Editor
from studio.project.format import Defaults, Extension, Node, Project, Team
from studio.project.uses import with_texts

_Value = TypeVar("_Value")
_Holder = TypeVar("_Holder", Node, Extension)
_Policy = TypeVar("_Policy", bound=Defaults)


def retitled(
    project: Project, team: str, node_id: str, title: str, catalogue: Catalogue
) -> tuple[Project, str]:
    """With the node's id, which follows the title if it was made from it."""
    nodes, new = project.teams[team].nodes, node_id
    node = nodes[node_id]
    if re.fullmatch(rf"{edits.fresh_id(node.title, (), node.kind)}(_\d+)?", node_id):
        new = edits.fresh_id(title, nodes.keys() - {node_id}, node.kind)
    project = edits.change_node(project, team, node_id, title=title)
    if node.title:
        was = project.teams[team]
        owners = {at: edits.with_examples(one, {node.title: new}) for at, one in was.nodes.items()}
        project = edits.with_team(project, team, nodes=owners)
    return edits.rename_node(project, team, node_id, new, catalogue), new


def rename_team(project: Project, old: str, new: str, catalogue: Catalogue) -> Project:
    names = {old: new}
    project = _repointed(project, "team", names, catalogue)
    project = following(project, lambda place: (names.get(place[0], place[0]), place[1]))
    return edits.changed(
        project,
        teams=_rekeyed(project.teams, names),
        layout=_rekeyed(project.layout, names),
        sticky_notes=_rekeyed(project.sticky_notes, names),
    )


def rename_model(project: Project, old: str, new: str, catalogue: Catalogue) -> Project:
    project = _repointed(project, "model", {old: new}, catalogue)
    project = with_judge_renamed(project, old, new)
    return edits.changed(project, models=_rekeyed(project.models, {old: new}))


def _rekeyed(table: Mapping[str, _Value], names: Mapping[str, str]) -> dict[str, _Value]:
    return {names.get(key, key): value for key, value in table.items()}


def _repointed(project: Project, what: Editor, names: Mapping[str, str], catalogue: Catalogue) -> Project:
    """Whatever names one of these teams or models names the other instead."""

    def swap(text: str, editor: Editor) -> str:
        return names.get(text, text) if editor == what else text

    def in_holder(holder: _Holder, kind: Declaration | None) -> _Holder:
        return (
            edits.changed(holder, settings=with_texts(holder.settings, kind.settings, swap))
            if kind
            else holder
        )

    def in_policy(policy: _Policy) -> _Policy:
        return edits.changed(policy, fallback_model=swap(policy.fallback_model, "model"))

    def in_node(node: Node) -> Node:
        node = in_holder(node, catalogue.nodes.get(node.kind))
        # The tool that runs a team is called like the team.
        extension, dot, tool = str(node.settings.get("tool", "")).strip().rpartition(".")
        if node.kind == "tool" and what == "team" and tool in names and _runs_team(project, node, tool):
            node = edits.changed(node, settings=node.settings | {"tool": extension + dot + names[tool]})
        return edits.changed(node, policy=in_policy(node.policy))

    def in_team(team: Team) -> Team:
        nodes = {node_id: in_node(node) for node_id, node in team.nodes.items()}
        return edits.changed(team, nodes=nodes, policy=in_policy(team.policy))

    return edits.changed(
        project,
        teams={name: in_team(team) for name, team in project.teams.items()},
        extensions={
            name: in_holder(one, catalogue.extensions.get(one.kind))
            for name, one in project.extensions.items()
        },
    )


def _runs_team(project: Project, node: Node, team: str) -> bool:
    known = (project.extensions[name] for name in node.extensions if name in project.extensions)
    return any(one.kind == "team_tool" and one.settings.get("team") == team for one in known)
