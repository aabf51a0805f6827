"""The gestures that draw a wire, and why they may refuse to."""

from typing import TYPE_CHECKING, Literal

from PySide6.QtCore import QPoint

from studio.project import edits
from studio.project.edits import Attachment
from studio.project.format import Team
from studio.project.plan import port_of
from studio.runtime.kinds import CATALOGUE, NODES
from studio.ui.canvas.card import Card
from studio.ui.canvas.gestures import Gesture
from studio.ui.canvas.tether import Tether
from studio.ui.canvas.wire import Wire
from studio.ui.document import Selection

if TYPE_CHECKING:
    from studio.ui.canvas.view import Canvas


class Connect(Gesture):
    """From a port to a card; or, without a port, from a card's inlet back to a source."""

    def __init__(self, canvas: "Canvas", start: QPoint, card: Card, port: str | None) -> None:
        super().__init__(canvas, start)
        self._card, self._port = card, port
        self._other: Card | None = None
        self._other_port = ""
        self._refusal = ""
        self._wire = Wire()
        canvas.board.addItem(self._wire)

    def move(self, point: QPoint) -> None:
        at = self.canvas.mapToScene(point)
        other = self.canvas.board.card_at(at)
        # Back on its own card, it makes a loop only if it is brought right to the other side.
        if other is self._card and not (other.inlet_at(at) if self._port else other.port_at(at)):
            other = None
        self._refusal = self._refusal_of(other) if other else ""
        self._other = other = None if self._refusal else other
        self.canvas.highlight(other)
        if self._port:
            self._wire.route(
                self._card.pos() + self._card.outlet(self._port), other.pos() + other.inlet() if other else at
            )
            return
        if other:
            self._other_port = other.port_at(at) or other.face.ports[0]
            at = other.pos() + other.outlet(self._other_port)
        self._wire.route(at, self._card.pos() + self._card.inlet())

    def _refusal_of(self, other: Card) -> str:
        team, title = self.document.team, other.face.title
        if owners := edits.owners_of(team, other.node):
            return (
                f"{title} is attached to {team.title_of(owners[0])}, so it has no edges of its own. "
                "Delete that wire first."
            )
        if self._port and not other.face.has_inlet:
            return f"{title} is the team's start, so nothing can lead to it."
        if not self._port and not other.face.ports:
            return f"{title} ends the team, so nothing can follow it."
        return ""

    def end(self) -> None:
        self.cancel()
        if self._other is None:
            self.canvas.announce(self._refusal)
            return
        document, team = self.document, self.document.team
        source, target = (self._card, self._other) if self._port else (self._other, self._card)
        port = self._port or self._other_port
        if any(
            (edge.source, port_of(edge, team, CATALOGUE), edge.to, edge.when)
            == (source.node, port, target.node, "")
            for edge in team.edges
        ):
            self.canvas.announce(
                "These two are already joined. Give that edge a condition before adding another."
            )
            return
        kind = NODES.get(team.nodes[source.node].kind)
        own_rounds = kind.own_rounds if kind else None
        origin = source.node if port == "out" else f"{source.node}.{port}"
        rounds = own_rounds or edits.LOOP_ROUNDS
        document.edit(
            "connect", edits.connect(document.project, document.team_name, origin, target.node, rounds)
        )
        self.canvas.announce("")
        if document.team.edges[-1].max_rounds:
            document.select(Selection.edge(len(document.team.edges) - 1))
            what = "rounds" if own_rounds else "condition and rounds"
            self.canvas.announce(f"This edge leads back, so it makes a loop. Set its {what} on the right.")

    def cancel(self) -> None:
        self.canvas.highlight(None)
        self.canvas.board.removeItem(self._wire)


class Attach(Gesture):
    """From a port at the bottom of a card to the card that is to be its member, or to undo it."""

    def __init__(self, canvas: "Canvas", start: QPoint, card: Card, port: Literal["members", "undo"]) -> None:
        super().__init__(canvas, start)
        self._card, self._port = card, port
        self._wanted: Attachment | None = None
        self._refusal = ""
        self._tether = Tether(port)
        canvas.board.addItem(self._tether)

    def move(self, point: QPoint) -> None:
        at = self.canvas.mapToScene(point)
        other = self.canvas.board.card_at(at)
        self._wanted = Attachment(self._card.node, self._port, other.node) if other else None
        self._refusal = refusal_to_attach(self.document.team, self._wanted) if self._wanted else ""
        other = None if self._refusal else other
        self.canvas.highlight(other)
        self._tether.route(
            self._card.pos() + self._card.hook(self._port), other.pos() + other.eyelet() if other else at
        )

    def end(self) -> None:
        self.cancel()
        document = self.document
        if self._wanted is None:
            purpose = "is to be a member" if self._port == "members" else "takes this step's work back"
            self.canvas.announce(f"Drag from here onto the card that {purpose}.")
            return
        self.canvas.announce(self._refusal)
        if not self._refusal:
            text = "add member" if self._port == "members" else "set undo step"
            document.edit(text, edits.attach_node(document.project, document.team_name, self._wanted))

    def cancel(self) -> None:
        self.canvas.highlight(None)
        self.canvas.board.removeItem(self._tether)


def refusal_to_attach(team: Team, wanted: Attachment) -> str:
    """Empty if it may be attached."""
    owner, title = team.title_of(wanted.owner), team.title_of(wanted.node)
    kind = NODES.get(team.nodes[wanted.node].kind)
    cannot = f"{title} cannot " + ("be a member" if wanted.port == "members" else f"undo {owner}")
    if wanted.node == wanted.owner:
        return f"{title} cannot be attached to itself. Drag onto another card."
    if wanted in edits.attachments_in(team):
        return f"{title} is already attached to {owner}."
    if kind is None:
        return f"{cannot}: this version does not know its kind."
    if kind.role != "task":
        return f"{cannot}: it is the team's {'start' if kind.role == 'entry' else 'end'}."
    if not kind.can_be_attached:
        return f"{cannot}: it chooses between ports, which needs edges. Put it in a Team, and attach that."
    if wanted.node in edits.owners_of(team, wanted.owner):
        return f"{cannot}: {owner} already works for it, so they would call each other for ever."
    if any(wanted.node in (edge.source, edge.to) for edge in team.edges):
        return f"{cannot} while it has edges, because it would run only when called. Delete them first."
    return ""
