"""Moves the selection by keyboard: from card to card, and through a card's wires and extensions."""

from PySide6.QtCore import QPointF

from studio.project.chips import Chip
from studio.project.layout import HEADER, WIDTH
from studio.ui.canvas.view import Canvas
from studio.ui.document import Selection


class Stepping:
    def __init__(self, canvas: Canvas) -> None:
        self._canvas, self._board, self._document = canvas, canvas.board, canvas.document
        self._home = ""
        """The node whose wires are being gone through."""

    def _go(self, selection: Selection) -> None:
        self._document.select(selection)
        self._canvas.reveal_selection()

    def _ends(self) -> list[str]:
        """The nodes that the selected wire joins, or that has the selected extension."""
        selection, edges = self._document.selection, self._document.team.edges
        ends = [end for at in selection.edges for end in (edges[at].source, edges[at].to)]
        ends += [end for one in selection.attachments for end in (one.owner, one.node)]
        ends += [selection.chip.node] if selection.chip else []
        return [end for end in ends if end in self._board.cards]

    def step(self, x: int, y: int) -> None:
        """To the nearest card or note in this direction. From a wire, to its start or its end."""
        cards, chosen = self._board.cards, self._board.blocks(self._document.selection)
        if not chosen and (ends := self._ends()):
            self._go(Selection.node(ends[-1] if x + y > 0 else ends[0]))
            return
        places = {Selection.node(node): card.pos() for node, card in cards.items()}
        places |= {Selection.note(name): note.pos() for name, note in self._board.notes.items()}
        if not chosen:
            seen, middle = self._canvas.in_view(), QPointF(WIDTH / 2, HEADER / 2)
            self._go(min(places, key=lambda one: (not seen.contains(places[one] + middle), places[one].x())))
            return
        here = max((item.pos() for item in chosen), key=lambda at: at.x() * x + at.y() * y)
        wires = self._board.routing.wires_of(self._document.selection.nodes)
        wired = {Selection.node(end) for one in wires if one.edge for end in (one.edge.source, one.edge.to)}

        def cost(one: Selection) -> float:
            way = places[one] - here
            along, aside = way.x() * x + way.y() * y, abs(way.x() * y + way.y() * x)
            # Sideways, a member that hangs a little to the right must not come before the next step.
            return (along + 3 * aside) / (4 if x and one in wired else 1)

        ahead = [one for one, at in places.items() if (at.x() - here.x()) * x + (at.y() - here.y()) * y > 0]
        if ahead:
            self._go(min(ahead, key=cost))

    def can_go_round(self) -> bool:
        return len(self._document.selection) == 1 and bool(self._document.selection.nodes or self._ends())

    def go_round(self, by: int) -> None:
        """Through a card's edges out, its edges in, its attachments and its extensions, and back to it."""
        selection, team = self._document.selection, self._document.team
        near = [*selection.nodes, *self._ends()]
        self._home = home = self._home if self._home in near else near[0]
        stops = [Selection.node(home)]
        stops += [Selection.edge(at) for at in sorted(self._board.wires) if team.edges[at].source == home]
        stops += [Selection.edge(at) for at in sorted(self._board.wires) if team.edges[at].to == home]
        stops += [Selection.attachment(one) for one in self._board.tethers if home in (one.owner, one.node)]
        stops += [Selection(chip=Chip(home, name)) for name in team.nodes[home].extensions]
        stops = list(dict.fromkeys(stops))
        self._go(stops[(stops.index(selection) + by) % len(stops) if selection in stops else 0])
