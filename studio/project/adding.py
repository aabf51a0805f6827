"""Adds a node, wires it up and finds it a place, all as one edit."""

from studio.project import edits
from studio.project.catalogue import Catalogue, NodeDeclaration
from studio.project.format import Node, Position, Project, Team
from studio.project.joining import End, inserted, joined, ports_of, refusal_by_kind, refusal_to_insert
from studio.project.layout import COLUMN
from studio.project.placing import Room
from studio.project.plan import placed_edges, port_of

Slot = End | int | None
"""Where a new node goes: at the loose end of a wire, into the edge at this position, or by itself."""


def refusal_to_add(team: Team, kind: NodeDeclaration, slot: Slot, catalogue: Catalogue) -> str:
    """Empty if it may be added."""
    if kind.role != "task" and any(node.kind == kind.name for node in team.nodes.values()):
        return f"A team has one {kind.title}, and this one has it already."
    if isinstance(slot, int):
        return refusal_to_insert(team, slot, kind, catalogue)
    reason = refusal_by_kind(kind, slot.side) if slot else ""
    return reason and f"{kind.title} cannot go there: {reason}."


def slot_after(team: Team, node: str, kind: NodeDeclaration, catalogue: Catalogue) -> Slot:
    """Where somebody who has selected a node expects the next one.

    That is at its first free port, or else in its only edge. After a member comes another member, and
    what cannot follow the node goes before it.
    """
    if attachment := next((one for one in edits.attachments_in(team) if one.node == node), None):
        is_sibling = attachment.port == "members" and kind.can_be_attached
        return End(attachment.owner, "members") if is_sibling else None
    own, ports = catalogue.nodes.get(team.nodes[node].kind), ports_of(team.nodes[node], catalogue)
    if ports and kind.role != "entry":
        edges = [at for at in placed_edges(team) if team.edges[at].source == node]
        wired = {port_of(team.edges[at], team, catalogue) for at in edges}
        if free := [port for port in ports if port not in wired]:
            return End(node, "outlet", free[0])
        edges = [at for at in edges if port_of(team.edges[at], team, catalogue) == ports[0]]
        end = End(node, "outlet", ports[0])
    elif kind.ports and not (own and own.role == "entry"):
        edges = [at for at in placed_edges(team) if team.edges[at].to == node]
        end = End(node, "inlet")
    else:
        return None
    return edges[0] if len(edges) == 1 and not refusal_to_insert(team, edges[0], kind, catalogue) else end


def added(
    project: Project, team: str, kind: NodeDeclaration, slot: Slot, at: Position | None, catalogue: Catalogue
) -> tuple[Project, str]:
    """And its id. Without `at`, it goes beside what it is wired to."""
    node_id = edits.fresh_id(kind.name, project.teams.get(team, Team()).nodes)
    node = Node(kind=kind.name, title=kind.title + node_id.removeprefix(kind.name).replace("_", " "))
    project = edits.add_node(project, team, node_id, node, at or (0, 0))
    if isinstance(slot, int):
        return put_between(project, team, slot, node_id, at, catalogue), node_id
    if slot:
        port = next(iter(ports_of(node, catalogue)), "")
        project = joined(project, team, slot, node_id, port, catalogue)
        project = project if at else Room(project, team, node_id, catalogue).beside(slot)
    return project, node_id


def put_between(
    project: Project, team: str, edge: int, node: str, at: Position | None, catalogue: Catalogue
) -> Project:
    old = project.teams[team].edges[edge]
    room = Room(inserted(project, team, edge, node, catalogue), team, node, catalogue)
    return room.between(old.source, old.to, at, captioned=bool(old.when))


def started(project: Project, team: str, kind: str, catalogue: Catalogue) -> tuple[Project, str]:
    """An empty team becomes Input, a node of this kind if one is named, and Output, all joined.

    Also returns the id of the last node before Output.
    """
    kinds = catalogue.nodes
    project, last = added(project, team, kinds["input"], None, (0, 0), catalogue)
    if kind:
        project, last = added(project, team, kinds[kind], End(last, "outlet", "out"), None, catalogue)
    end = End(last, "outlet", ports_of(project.teams[team].nodes[last], catalogue)[0])
    return added(project, team, kinds["output"], end, (2 * COLUMN, 0), catalogue)[0], last
