"""Which wires may be drawn, why the others may not, and the edits that draw them."""

from typing import Literal, NamedTuple

from studio.project import edits
from studio.project.catalogue import EXHAUSTED_PORT, Catalogue, NodeDeclaration
from studio.project.edits import Attachment, changed
from studio.project.format import Edge, Node, Project, Team
from studio.project.plan import port_of, settings_of


class End(NamedTuple):
    """Where a wire is held while its other end is still loose."""

    node: str
    side: Literal["outlet", "inlet", "members", "undo"]
    port: str = ""
    """Of an outlet."""


def ports_of(node: Node, catalogue: Catalogue) -> tuple[str, ...]:
    """Without those for failure."""
    kind = catalogue.nodes.get(node.kind)
    return kind.ports_with(settings_of(node, catalogue)) if kind else ("out",)


def refusal_by_kind(kind: NodeDeclaration, side: str) -> str:
    """Why no node of a kind can take the loose end of a wire that is held at this side. Empty if one can."""
    if side == "outlet":
        return "it is the team's start, so nothing can lead to it" * (kind.role == "entry")
    if side == "inlet":
        return "it ends the team, so nothing can follow it" * (not kind.ports)
    if kind.role != "task":
        return f"it is the team's {'start' if kind.role == 'entry' else 'end'}"
    if not kind.can_be_attached:
        return "it chooses between ports, which needs edges. Put it in a Team, and attach that"
    return ""


class Targets:
    """Judges every node of a team as the other end of one wire, each in constant time."""

    def __init__(self, team: Team, end: End, catalogue: Catalogue) -> None:
        self._team, self._end, self._catalogue = team, end, catalogue
        self._attachments = set(attachments := edits.attachments_in(team))
        self._owner = {one.node: one.owner for one in reversed(attachments)}
        self._above = set(edits.owners_of(team, end.node))
        self._wired = {one for edge in team.edges for one in (edge.source, edge.to)}
        self._plain = {
            (edge.source, port_of(edge, team, catalogue), edge.to) for edge in team.edges if not edge.when
        }

    def refusal(self, other: str, port: str = "") -> str:
        """Empty if the wire may go there. `port` is the other node's, for a wire that is held at an inlet."""
        team, end = self._team, self._end
        title, kind = team.title_of(other), self._catalogue.nodes.get(team.nodes[other].kind)
        if end.side in ("members", "undo"):
            return self._refusal_to_attach(other, kind)
        if attached := next((one for one in (other, end.node) if one in self._owner), None):
            return (
                f"{team.title_of(attached)} is attached to {team.title_of(self._owner[attached])}, "
                "so it has no edges of its own. Delete that wire first."
            )
        if kind and (reason := refusal_by_kind(kind, end.side)):
            return f"{title}{reason.removeprefix('it')}."
        route = (end.node, end.port, other) if end.side == "outlet" else (other, port, end.node)
        if route in self._plain:
            return "These two are already joined. Give that edge a condition before adding another."
        return ""

    def _refusal_to_attach(self, other: str, kind: NodeDeclaration | None) -> str:
        end = self._end
        owner, title = self._team.title_of(end.node), self._team.title_of(other)
        cannot = f"{title} cannot " + ("be a member" if end.side == "members" else f"undo {owner}")
        if other == end.node:
            return f"{title} cannot be attached to itself. Drag onto another card."
        if (end.node, end.side, other) in self._attachments:
            return f"{title} is already attached to {owner}."
        if reason := refusal_by_kind(kind, end.side) if kind else "this version does not know its kind":
            return f"{cannot}: {reason}."
        if other in self._above:
            return f"{cannot}: {owner} already works for it, so they would call each other for ever."
        if other in self._wired:
            return f"{cannot} while it has edges, because it would run only when called. Delete them first."
        return ""


def joined(project: Project, team: str, end: End, other: str, port: str, catalogue: Catalogue) -> Project:
    """`port` is the other node's, for a wire that is held at an inlet."""
    if end.side == "members" or end.side == "undo":
        return edits.attach_node(project, team, Attachment(end.node, end.side, other))
    source, port, target = (end.node, end.port, other) if end.side == "outlet" else (other, port, end.node)
    kind = catalogue.nodes.get(project.teams[team].nodes[source].kind)
    rounds = (kind and kind.own_rounds) or edits.LOOP_ROUNDS
    return edits.connect(project, team, _origin(source, port), target, rounds)


def _origin(node: str, port: str) -> str:
    return node if port == "out" else f"{node}.{port}"


def is_unconnected(team: Team, node: str) -> bool:
    """It may have members of its own."""
    has_edges = any(node in (edge.source, edge.to) for edge in team.edges)
    return not has_edges and not any(node in one.attached for one in team.nodes.values())


def refusal_to_insert(team: Team, at: int, kind: NodeDeclaration, catalogue: Catalogue) -> str:
    """Empty if a node of this kind can go in the middle of an edge."""
    edge = team.edges[at]
    if reason := refusal_by_kind(kind, "outlet") or refusal_by_kind(kind, "inlet"):
        return f"{kind.title} cannot go between two nodes: {reason}."
    source = catalogue.nodes.get(team.nodes[edge.source].kind)
    if edge.max_rounds and source and source.own_rounds:
        title = team.title_of(edge.source)
        return f"{title} counts the rounds, so this edge must lead straight back. Put it before {title}."
    return ""


def inserted(project: Project, team: str, at: int, node: str, catalogue: Catalogue) -> Project:
    """Splits an edge at a node.

    The condition stays on the first half, since it reads what the source gives. The second half closes any
    loop, and keeps the edge's place in the order in which its target gets its values.
    """
    before = project.teams[team]
    old, edges = before.edges[at], list(before.edges)
    port = ports_of(before.nodes[node], catalogue)[0]
    edges[at] = changed(old, origin=_origin(node, port), when="")
    if old.max_rounds and not any(edge.source == old.source and edge.max_rounds for edge in edges):
        # The rounds now run out at the new node.
        spent = _origin(old.source, EXHAUSTED_PORT)
        edges = [
            changed(edge, origin=_origin(node, EXHAUSTED_PORT)) if edge.origin == spent else edge
            for edge in edges
        ]
    first = Edge.model_validate({"from": old.origin, "to": node, "when": old.when})
    return edits.with_team(project, team, edges=(*edges, first))
