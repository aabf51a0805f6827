"""The edits that give a node an extension, share it, change it and rename it."""

from typing import Any, NamedTuple

from studio.project import edits
from studio.project.catalogue import Catalogue
from studio.project.format import Extension, Node, Project
from studio.project.triggers import MAIL


class Chip(NamedTuple):
    """An extension as one of its users has it."""

    node: str
    name: str


def users_of(project: Project, name: str) -> list[tuple[str, str]]:
    """Each is a team and a node."""
    return [
        (team_name, node_id)
        for team_name, team in project.teams.items()
        for node_id, node in team.nodes.items()
        if name in node.extensions
    ]


def of_kind(project: Project, node: Node, kind: str) -> list[str]:
    known = project.extensions
    return [name for name in node.extensions if name in known and known[name].kind == kind]


def share(project: Project, team: str, chip: Chip) -> Project:
    names = tuple(dict.fromkeys((*project.teams[team].nodes[chip.node].extensions, chip.name)))
    return edits.change_node(project, team, chip.node, extensions=names)


def free_name(project: Project, wish: str, fallback: str, besides: str = "") -> str:
    """A name that some node still asks for, in vain, is not free either."""
    nodes = (node for one in project.teams.values() for node in one.nodes.values())
    taken = {*project.extensions, *(name for node in nodes for name in node.extensions)}
    return edits.fresh_id(wish, taken - {besides}, fallback)


def add(project: Project, team: str, node_id: str, extension: Extension, wish: str) -> tuple[Project, Chip]:
    chip = Chip(node_id, free_name(project, wish, extension.kind))
    project = edits.changed(project, extensions=project.extensions | {chip.name: extension})
    return share(project, team, chip), chip


def attach(
    project: Project, team: str, node_id: str, kind: str, catalogue: Catalogue
) -> tuple[Project, Chip]:
    """Gives a node an extension of its own, unless it has one like it, or sharing is the kind's purpose."""
    nodes, blank = project.teams[team].nodes, Extension(kind=kind)
    if catalogue.extensions[kind].links_peers:
        found = [name for node in (nodes[node_id], *nodes.values()) for name in of_kind(project, node, kind)]
    else:
        found = [name for name in nodes[node_id].extensions if project.extensions.get(name) == blank]
    if not found:
        return add(project, team, node_id, blank, kind)
    return share(project, team, Chip(node_id, found[0])), Chip(node_id, found[0])


def change_settings(project: Project, name: str, settings: dict[str, Any]) -> Project:
    extension = edits.changed(project.extensions[name], settings=settings)
    return edits.changed(project, extensions=project.extensions | {name: extension})


def rename(project: Project, old: str, new: str) -> Project:
    """In every node that has it, where a Tool node names a tool as `extension.tool`, and in triggers."""
    for team, node_id in users_of(project, old):
        node = project.teams[team].nodes[node_id]
        settings, tool = node.settings, node.settings.get("tool")
        if node.kind == "tool" and isinstance(tool, str) and tool.strip().startswith(f"{old}."):
            settings = settings | {"tool": tool.replace(old, new, 1)}
        names = tuple(new if name == old else name for name in node.extensions)
        project = edits.change_node(project, team, node_id, extensions=names, settings=settings)
    renamed = {new if name == old else name: one for name, one in project.extensions.items()}
    triggers = {
        name: edits.changed(one, settings=one.settings | {"account": new})
        if one.kind == MAIL and one.settings.get("account") == old
        else one
        for name, one in project.triggers.items()
    }
    return edits.changed(project, extensions=renamed, triggers=triggers)
