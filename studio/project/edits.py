"""Every change that the window can make, as a function from one project to the next."""

import re
import unicodedata
from collections.abc import Collection, Container, Mapping
from typing import Any, Literal, NamedTuple, TypeVar

from pydantic import BaseModel

from studio.project import row_names
from studio.project.cases import following
from studio.project.catalogue import Catalogue
from studio.project.check_models import BUILT_IN, REHEARSAL
from studio.project.format import (
    DEFAULT_MODEL,
    FORMAT,
    MAIN,
    Edge,
    Model,
    Node,
    Position,
    Project,
    Team,
)
from studio.project.plan import settings_of, upstream_of
from studio.project.uses import rewritten_team

_Part = TypeVar("_Part", bound=BaseModel)
LOOP_ROUNDS = 3


class Attachment(NamedTuple):
    """A wire that is not an edge: `node` runs only when `owner` calls it, or must be undone."""

    owner: str
    port: Literal["members", "undo"]
    node: str


def changed(part: _Part, **changes: Any) -> _Part:
    return part.model_copy(update=changes)


def new_project() -> Project:
    return Project(format=FORMAT, models={DEFAULT_MODEL: Model(provider=BUILT_IN)}, teams={MAIN: Team()})


def rehearsed(project: Project) -> Project:
    """The project with the stand-in in place of every model, and of every change to the world."""
    models = dict.fromkeys([DEFAULT_MODEL, *project.models], Model(provider=REHEARSAL))
    return changed(project, models=models, rehearsal=True)


def fresh_id(wish: str, taken: Container[str], fallback: str = "item") -> str:
    unaccented = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", wish.casefold()))
    stem = re.sub(r"^[^a-z]+|_+$", "", re.sub(r"[^a-z0-9]+", "_", unaccented)) or fallback
    name, number = stem, 1
    while name in taken:
        number += 1
        name = f"{stem}_{number}"
    return name


def with_team(project: Project, name: str, **changes: Any) -> Project:
    return changed(project, teams=project.teams | {name: changed(project.teams.get(name, Team()), **changes)})


def add_team(project: Project, name: str) -> Project:
    """A team that passes its input on, ready for nodes to be put in between."""
    project = add_node(project, name, "input", Node(kind="input", title="Input"), (0, 0))
    return add_node(project, name, "output", Node(kind="output", title="Output"), (480, 0))


def remove_team(project: Project, name: str) -> Project:
    extensions = [one for node in project.teams.get(name, Team()).nodes.values() for one in node.extensions]
    teams, layout = _without(project.teams, [name]), _without(project.layout, [name])
    notes = _without(project.sticky_notes, [name])
    return _forget_unused(changed(project, teams=teams, layout=layout, sticky_notes=notes), extensions)


def add_node(project: Project, team: str, node_id: str, node: Node, position: Position) -> Project:
    nodes = project.teams.get(team, Team()).nodes | {node_id: node}
    return move(with_team(project, team, nodes=nodes), team, {node_id: position})


def change_node(project: Project, team: str, node_id: str, **changes: Any) -> Project:
    nodes = project.teams[team].nodes
    return with_team(project, team, nodes=nodes | {node_id: changed(nodes[node_id], **changes)})


def change_settings(
    project: Project, team: str, node_id: str, settings: dict[str, Any], catalogue: Catalogue
) -> Project:
    """Edges and mentions follow a route or field that is renamed. A removed route takes its edges along."""
    before = project.teams[team].nodes[node_id]
    old = settings_of(before, catalogue)
    project = change_node(project, team, node_id, settings=settings)
    project = row_names.followed(project, team, node_id, before.settings, catalogue)
    new = settings_of(project.teams[team].nodes[node_id], catalogue)
    gone, come = (set(one.own_ports()) - set(other.own_ports()) for one, other in ((old, new), (new, old)))
    # Settings that are wrong say nothing about their ports.
    if not gone or type(new) is not type(old):
        return project
    edges = []
    for edge in project.teams[team].edges:
        if edge.source != node_id or edge.port not in gone:
            edges.append(edge)
        elif len(gone) == len(come) == 1:
            edges.append(changed(edge, origin=f"{node_id}.{min(come)}"))
    return with_team(project, team, edges=tuple(edges))


def move(project: Project, team: str, positions: Mapping[str, Position]) -> Project:
    return changed(project, layout=project.layout | {team: {**project.layout.get(team, {}), **positions}})


def rename_node(project: Project, team: str, old: str, new: str, catalogue: Catalogue) -> Project:
    """Changes a node's id in its team's edges, attachments, conditions and templates too."""
    layout = {new if at == old else at: position for at, position in project.layout.get(team, {}).items()}
    teams = project.teams | {team: with_ids(project.teams[team], {old: new}, catalogue)}
    project = following(project, lambda place: (team, new) if place == (team, old) else place)
    return changed(project, teams=teams, layout=project.layout | {team: layout})


def with_ids(team: Team, ids: Mapping[str, str], catalogue: Catalogue) -> Team:
    """All at once, so that one node may take the id that another gives up."""

    def swap(node_id: str) -> str:
        return ids.get(node_id, node_id)

    def in_node(node: Node) -> Node:
        if not node.attached:
            return node
        policy = changed(node.policy, undo=swap(node.policy.undo))
        return changed(with_examples(node, ids), members=tuple(map(swap, node.members)), policy=policy)

    team = rewritten_team(team, catalogue, lambda use: use.renamed(1, swap(use.node)) if use.node else None)
    return changed(
        team,
        nodes={swap(node_id): in_node(node) for node_id, node in team.nodes.items()},
        edges=tuple(
            changed(edge, origin=swap(edge.source) + edge.origin[len(edge.source) :], to=swap(edge.to))
            for edge in team.edges
        ),
    )


def with_examples(node: Node, names: Mapping[str, str]) -> Node:
    """A supervisor's examples name its members, by id or by title and in any case."""
    if node.kind != "supervisor" or not isinstance(examples := node.settings.get("examples"), list):
        return node
    folded = {old.casefold(): new for old, new in names.items()}
    renamed = [
        one | {"members": [folded.get(str(name).strip(" @").casefold(), name) for name in one["members"]]}
        if isinstance(one, dict) and isinstance(one.get("members"), list)
        else one
        for one in examples
    ]
    return changed(node, settings=node.settings | {"examples": renamed})


def remove(
    project: Project,
    team: str,
    nodes: Collection[str],
    edges: Container[int],
    attachments: Container[tuple[str, str, str]] = (),
) -> Project:
    """Removes nodes with all their wires, further edges by position, and further attachments."""
    before = project.teams[team]

    def loosened(owner: str, node: Node) -> Node:
        members = tuple(
            one for one in node.members if one not in nodes and (owner, "members", one) not in attachments
        )
        if node.policy.undo in nodes or (owner, "undo", node.policy.undo) in attachments:
            node = changed(node, policy=changed(node.policy, undo=""))
        return node if members == node.members else changed(node, members=members)

    remaining = {name: loosened(name, node) for name, node in before.nodes.items() if name not in nodes}
    kept = [
        edge
        for at, edge in enumerate(before.edges)
        if at not in edges and edge.source not in nodes and edge.to not in nodes
    ]
    project = with_team(project, team, nodes=remaining, edges=tuple(kept))
    project = changed(project, layout=project.layout | {team: _without(project.layout.get(team, {}), nodes)})
    return _forget_unused(project, [name for node in nodes for name in before.nodes[node].extensions])


def connect(project: Project, team: str, origin: str, target: str, loop_rounds: int = LOOP_ROUNDS) -> Project:
    """An edge that leads back becomes a loop edge, so that no cycle without a cap can be drawn."""
    edges = project.teams[team].edges
    edge = Edge.model_validate({"from": origin, "to": target})
    if target == edge.source or target in upstream_of(project.teams[team], edge.source, by_loops=False):
        edge = changed(edge, max_rounds=loop_rounds)
    return with_team(project, team, edges=(*edges, edge))


def change_edge(project: Project, team: str, at: int, **changes: Any) -> Project:
    edges = project.teams[team].edges
    return with_team(project, team, edges=(*edges[:at], changed(edges[at], **changes), *edges[at + 1 :]))


def attachments_in(team: Team) -> list[Attachment]:
    """Those whose two ends exist."""
    found = []
    for owner, node in team.nodes.items():
        found += [Attachment(owner, "members", one) for one in dict.fromkeys(node.members)]
        found += [Attachment(owner, "undo", node.policy.undo)] if node.policy.undo else []
    return [attachment for attachment in found if attachment.node in team.nodes]


def owners_of(team: Team, node: str) -> list[str]:
    """The nodes that this one is attached to, and theirs in turn, nearest first."""
    owners: dict[str, list[str]] = {}
    for attachment in attachments_in(team):
        owners.setdefault(attachment.node, []).append(attachment.owner)
    found, seen = [node], {node}
    for reached in found:
        fresh = [owner for owner in dict.fromkeys(owners.get(reached, ())) if owner not in seen]
        seen.update(fresh)
        found += fresh
    return found[1:]


def attach_node(project: Project, team: str, attachment: Attachment) -> Project:
    """A new member comes last. A node has one undo, so a new one takes the place of the old."""
    owner = project.teams[team].nodes[attachment.owner]
    if attachment.port == "undo":
        return change_node(
            project, team, attachment.owner, policy=changed(owner.policy, undo=attachment.node)
        )
    members = tuple(dict.fromkeys((*owner.members, attachment.node)))
    return change_node(project, team, attachment.owner, members=members)


def detach(project: Project, team: str, node_id: str, name: str) -> Project:
    kept = tuple(one for one in project.teams[team].nodes[node_id].extensions if one != name)
    return _forget_unused(change_node(project, team, node_id, extensions=kept), [name])


def _forget_unused(project: Project, extensions: Collection[str]) -> Project:
    used = {
        name for team in project.teams.values() for node in team.nodes.values() for name in node.extensions
    }
    return changed(project, extensions=_without(project.extensions, set(extensions) - used))


def _without(table: Mapping[str, Any], names: Container[str]) -> dict[str, Any]:
    return {name: value for name, value in table.items() if name not in names}
