"""Adds nodes, wires, extensions and notes: from the palette, from a loose wire, or from a list."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Literal

from PySide6.QtCore import QPoint, QPointF, QRectF

from studio.project import adding, edits
from studio.project.adding import Slot
from studio.project.catalogue import ERROR_PORT
from studio.project.format import Position, StickyNote
from studio.project.joining import End, Targets, joined
from studio.project.layout import COLUMN, HEADER, WIDTH
from studio.project.plan import upstream_of
from studio.project.sticky_notes import notes_of, with_notes
from studio.runtime.kinds import CATALOGUE, EXTENSIONS, NODES
from studio.ui.canvas.gestures import snapped
from studio.ui.document import Selection
from studio.ui.extensions.names import icon_of
from studio.ui.picker import Choice, Picker
from studio.ui.widgets import shortened

if TYPE_CHECKING:
    from studio.ui.canvas.view import Canvas

_HANDLE = QPointF(WIDTH / 2, HEADER / 2)
"""The point of a new card that comes to lie under the pointer."""
_PROMPTS = {
    "outlet": "Add a node after {}",
    "inlet": "Add a node before {}",
    "members": "Add a member to {}",
    "undo": "Add a step that undoes {}",
}


class Adder:
    def __init__(self, canvas: "Canvas") -> None:
        self._canvas, self._document = canvas, canvas.document
        self.spot: QPointF | None = None
        """The empty place that was just clicked, where the next thing is expected."""

    @property
    def node(self) -> str | None:
        """The one that is selected, itself or by one of its extensions."""
        selection = self._document.selection
        if selection.chip:
            return selection.chip.node
        return min(selection.nodes) if len(selection) == len(selection.nodes) == 1 else None

    def _refusal(self, kind: str, slot: Slot) -> str:
        return adding.refusal_to_add(self._document.team, NODES[kind], slot, CATALOGUE)

    def _edge_at(self, kind: str, point: QPoint | None) -> int | None:
        if point is None or NODES[kind].role != "task":
            return None
        board, at = self._canvas.board, self._canvas.mapToScene(point)
        card = board.card_at(at)
        wire = None if card and card.area().contains(at) else board.wire_near(at)
        return wire.at if wire else None

    def hold(self, kind: str, point: QPoint | None) -> None:
        """Shows what a drop from the palette would do."""
        edge = self._edge_at(kind, point)
        refusal = "" if point is None else self._refusal(kind, edge)
        self._canvas.board.aim_at(None if edge is None or refusal else self._canvas.board.wires[edge])
        self._canvas.announce(refusal)

    def receive(self, kind: str, point: QPoint | None) -> None:
        """Takes a node from the palette: at a point, or else after what is selected."""
        if point is None:
            self._add(kind, self._expected(kind), None)
        else:
            self._add(kind, self._edge_at(kind, point), snapped(self._canvas.mapToScene(point) - _HANDLE))

    def _expected(self, kind: str) -> Slot:
        document, selection = self._document, self._document.selection
        if self.node:
            return adding.slot_after(document.team, self.node, NODES[kind], CATALOGUE)
        is_one_edge = len(selection) == len(selection.edges) == 1
        return (
            min(selection.edges) if is_one_edge and min(selection.edges) in self._canvas.board.wires else None
        )

    def _add(self, kind: str, slot: Slot, at: Position | None) -> None:
        canvas = self._canvas
        canvas.announce(refusal := self._refusal(kind, slot))
        if refusal:
            return
        if slot is None and at is not None:
            self._document.add_node(kind, at)
        else:
            at = self._free_place(QRectF(0, 0, WIDTH, 130), _HANDLE) if slot is None else at
            with canvas.keeping_in_view():
                self._document.add_node(kind, at, slot)
        if NODES[kind].role == "task":
            canvas.settings_wanted.emit()

    def _free_place(self, area: QRectF, handle: QPointF) -> Position:
        """Where the user clicked, or else the first place from the left of the view that covers nothing."""
        canvas = self._canvas
        if self.spot is not None and canvas.in_view().contains(self.spot):
            return snapped(self.spot - handle)
        area.moveTopLeft(canvas.mapToScene(QPoint(40, canvas.height() // 2 - 50)))
        return self._clear_of_others(area)

    def _clear_of_others(self, area: QRectF) -> Position:
        board = self._canvas.board
        taken = [
            *(card.area() for card in board.cards.values()),
            *(one.area() for one in board.notes.values()),
        ]
        for other in sorted(taken, key=QRectF.left):
            if other.adjusted(-20, -20, 20, 20).intersects(area):
                area.moveLeft(other.right() + COLUMN - WIDTH)
        return snapped(area.topLeft())

    def start(self, kind: str) -> None:
        document = self._document
        project, node = adding.started(document.project, document.team_name, kind, CATALOGUE)
        for one in project.teams[document.team_name].nodes:
            document.pass_marks(None, one)
        self._canvas.setFocus()
        document.edit("start the team", project, select=Selection.node(node))
        self._canvas.fit()
        if kind and NODES[kind].takes_members:
            self._canvas.announce("Click the plus below the card, or press M, to give it a member.")
        elif kind:
            self._canvas.settings_wanted.emit()

    def join(self, end: End, other: str, port: str = "") -> None:
        document, is_edge = self._document, end.side in ("outlet", "inlet")
        text = {"members": "add member", "undo": "set undo step"}.get(end.side, "connect")
        document.edit(text, joined(document.project, document.team_name, end, other, port, CATALOGUE))
        if is_edge and (edge := document.team.edges[-1]).max_rounds:
            document.select(Selection.edge(len(document.team.edges) - 1))
            kind = NODES.get(document.team.nodes[edge.source].kind)
            what = "rounds" if kind and kind.own_rounds else "condition and rounds"
            self._canvas.announce(f"This edge leads back, so it makes a loop. Set its {what} on the right.")

    def _pick(self, prompt: str, choices: Sequence[Choice], at: QPointF | None = None) -> None:
        """At a point of the scene, or else by what is selected."""
        canvas = self._canvas
        if at is None and self.node:
            canvas.reveal_selection()
            at = canvas.board.cards[self.node].area().topRight() + QPointF(16, 0)
        at = self.spot if at is None else at
        point = None if at is None else canvas.viewport().mapToGlobal(canvas.mapFromScene(at))
        Picker(canvas, prompt, choices, point).destroyed.connect(canvas.drop_loose)

    def _title(self, node: str) -> str:
        return shortened(self._document.team.title_of(node), 30)

    def _kinds(self, slot_of: Callable[[str], Slot], at: Position | None = None) -> list[Choice]:
        return [
            Choice(kind.title, partial(self._add, name, slot, at), name, kind.summary, keywords=kind.shelf)
            for name, kind in NODES.items()
            if not self._refusal(name, slot := slot_of(name))
        ]

    def offer_nodes(self, end: End, place: Position | None, at: QPointF | None) -> None:
        """For the loose end of a wire."""
        title = self._title(end.node) + (f" › {end.port}" if end.port not in ("", "out") else "")
        self._pick(_PROMPTS[end.side].format(title), self._kinds(lambda _: end, place), at)

    def offer_next(self) -> None:
        """What a click on the palette would add."""
        choices, slot = self._kinds(self._expected), self._expected("agent")
        if isinstance(slot, int):
            edge = self._document.team.edges[slot]
            prompt = f"Add a node between {self._title(edge.source)} and {self._title(edge.to)}"
        else:
            prompt = _PROMPTS[slot.side].format(self._title(slot.node)) if slot else "Add a node"
        if choices:
            self._pick(prompt, choices)
        elif isinstance(slot, int):
            self._canvas.announce(self._refusal("agent", slot))

    def _targets(self, end: End) -> Iterator[Choice]:
        """The nodes that the wire may go to: from left to right, and those that would make a loop last."""
        team, cards = self._document.team, self._canvas.board.cards
        targets, is_edge = Targets(team, end, CATALOGUE), end.side == "outlet"
        earlier = {end.node, *upstream_of(team, end.node, by_loops=False)}
        port = "" if end.port in ("", "out") else f"{end.port} → "
        for node in sorted(cards, key=lambda one: (one in earlier, one == end.node, cards[one].x())):
            if not targets.refusal(node):
                detail = "Makes a loop" * (node in earlier) if is_edge else "On the canvas"
                face = cards[node].face
                yield Choice(port + face.title, partial(self.join, end, node), face.kind, detail)
        if is_edge:
            yield Choice(f"{port}A new node…", partial(self.offer_nodes, end, None, None), "plus")

    def offer_targets(self) -> None:
        """Every port of the selected node with every node that it may lead to, the free ports first."""
        assert self.node
        face = self._canvas.board.cards[self.node].face
        ports = sorted(face.ports, key=lambda port: (port == ERROR_PORT, port in face.wired))
        choices = [one for port in ports for one in self._targets(End(self.node, "outlet", port))]
        self._pick(f"Connect {self._title(self.node)} to…", choices)

    def offer_attachments(self, side: Literal["members", "undo"]) -> None:
        """A new node, or one that is on the canvas."""
        assert self.node
        end = End(self.node, side)
        self._pick(
            _PROMPTS[side].format(self._title(end.node)), [*self._kinds(lambda _: end), *self._targets(end)]
        )

    def takers(self) -> list[str]:
        """The selected nodes that take extensions."""
        nodes = [self.node] if self.node else sorted(self._document.selection.nodes)
        return [node for node in nodes if self._document.takes_extensions(node)]

    def offer_extensions(self) -> None:
        choices = [
            Choice(kind.title, partial(self.receive_extension, name, None), icon_of(name), kind.summary)
            for name, kind in EXTENSIONS.items()
        ]
        self._pick("Add an extension", choices)

    def receive_extension(self, kind: str, point: QPoint | None) -> None:
        """From the palette: for the agent at a point, or else for those that are selected."""
        card = self._canvas.agent_at(point)
        takers = self.takers() if point is None else [card.node] if card else []
        for node in takers:
            self._document.attach(node, kind)
        self._canvas.announce("" if takers else f"Drop {EXTENSIONS[kind].title} onto an agent.")

    def add_note(self) -> None:
        document, area = self._document, QRectF(0, 0, *StickyNote().size)
        if self.node:
            x, y = self._canvas.board.cards[self.node].pos().toTuple()
            area.moveTo(x, y - area.height() - 40)
        else:
            area.moveTo(*self._free_place(area, QPointF()))
        # A note lies behind the cards, which would hide its text.
        at = self._clear_of_others(area)
        name = edits.fresh_id("note", notes_of(document.project, document.team_name))
        project = with_notes(document.project, document.team_name, {name: StickyNote(at=at)})
        with self._canvas.keeping_in_view():
            document.edit("add note", project, select=Selection.note(name))
        self._canvas.open_selection()
