"""Keeps the cards, wires and notes in step with the document and with the run on show."""

from collections import defaultdict
from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtWidgets import QGraphicsScene

from studio.project.chips import Chip
from studio.project.edits import Attachment, attachments_in
from studio.project.format import Project, Team
from studio.project.plan import placed_edges, port_of
from studio.project.sticky_notes import notes_of
from studio.runtime.kinds import CATALOGUE
from studio.runtime.trace import StepView
from studio.ui.canvas.card import Card
from studio.ui.canvas.face import Wiring, face_of
from studio.ui.canvas.note import Note
from studio.ui.canvas.overview import Overview
from studio.ui.canvas.routing import Routing
from studio.ui.canvas.run_marks import RunMarks
from studio.ui.canvas.tether import Tether
from studio.ui.canvas.wire import Wire, terms_of
from studio.ui.document import Document, Selection

_EXTENT = 2e7


class Scene(QGraphicsScene):
    redrawn = Signal()
    """`overview` is no longer the same."""

    def __init__(self, document: Document) -> None:
        super().__init__(QRectF(-_EXTENT, -_EXTENT, 2 * _EXTENT, 2 * _EXTENT), document)
        self.setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
        self._document = document
        self.cards: dict[str, Card] = {}
        self.wires: dict[int, Wire] = {}
        self.tethers: dict[Attachment, Tether] = {}
        self.notes: dict[str, Note] = {}
        self.routing = Routing(self.cards, self.wires, self.tethers)
        self._team: Team | None = None
        """The one that the wires were made from."""
        self._team_name = ""
        self._titles: dict[str, str] = {}
        self._wiring: dict[str, Wiring] = {}
        self._sources: dict[str, tuple[object, ...]] = {}
        """What each card's face was made from, to spare remaking it."""
        self._overview: Overview | None = None
        self._aim: Card | Wire | None = None
        self._is_inviting = False
        self._run = RunMarks(self, document)
        document.changed.connect(self.sync)
        document.breakpoints_changed.connect(self._mark_nodes)
        document.pins.changed.connect(self._mark_nodes)
        document.faults.changed.connect(self._mark_nodes)
        document.faults.changed.connect(self.redraw)
        document.checked.connect(self._mark_problems)

    def card_at(self, point: QPointF) -> Card | None:
        return next((item for item in self.items(point) if isinstance(item, Card)), None)

    def cards_in(self, area: QRectF) -> list[Card]:
        items = self.items(area, Qt.ItemSelectionMode.IntersectsItemBoundingRect)
        return [item for item in items if isinstance(item, Card)]

    def wire_near(self, point: QPointF) -> Wire | None:
        """For a drop, which is aimed less exactly than a click."""
        around = QRectF(point - QPointF(16, 16), point + QPointF(16, 16))
        near = [wire for wire in self.wires.values() if wire.rect().intersects(around)]
        hits = (
            wire
            for width in (12, 28, 48)
            for wire in near
            if wire.caption_area.contains(point) or wire.outline(width).contains(point)
        )
        return next(hits, None)

    def selection_at(self, point: QPointF) -> Selection:
        """A wire comes before the margin of a card, but not before its body."""
        items = self.items(point)
        card = next((item for item in items if isinstance(item, Card)), None)
        if not (card and card.area().contains(point)):
            for item in items:
                if isinstance(item, Wire) and item.edge:
                    return Selection.edge(item.at)
                if isinstance(item, Tether) and item.attachment:
                    return Selection.attachment(item.attachment)
                if isinstance(item, Note) and not card:
                    return Selection.note(item.name)
        if card and (name := card.chip_at(point)):
            return Selection(chip=Chip(card.node, name))
        return Selection.node(card.node) if card else Selection()

    def blocks(self, selection: Selection) -> list[Card | Note]:
        """Its cards and notes, which have a place of their own."""
        return [*(self.cards[one] for one in selection.nodes), *(self.notes[one] for one in selection.notes)]

    def overview(self) -> Overview:
        self._overview = self._overview or Overview(self)
        return self._overview

    def redraw(self) -> None:
        self._overview = None
        self.redrawn.emit()

    def invite(self, is_welcome: Callable[[str], object] | None) -> None:
        """Lights up the nodes that would take what is being dragged, and dims the others. None ends that."""
        self.aim_at(None)
        if is_welcome or self._is_inviting:
            self._is_inviting = is_welcome is not None
            for node, card in self.cards.items():
                card.show_as(welcomes=is_welcome and bool(is_welcome(node)))
            self.redraw()

    def aim_at(self, item: Card | Wire | None) -> None:
        if self._aim and self._aim is not item:
            self._aim.show_as(is_target=False)
        self._aim = item
        if item:
            item.show_as(is_target=True)

    def sync(self) -> None:
        document = self._document
        team, selection = document.team, document.selection
        is_new = team is not self._team or document.team_name != self._team_name
        self._team, self._team_name = team, document.team_name
        stale = self._sync_wires(team) if is_new else set()
        stale |= self._sync_cards(team)
        self._sync_notes()
        for at, wire in self.wires.items():
            if wire.chosen != (at in selection.edges):
                wire.show_as(chosen=not wire.chosen)
        for attachment, tether in self.tethers.items():
            tether.show_as(chosen=attachment in selection.attachments)
        self.routing.follow(stale)
        if is_new:
            self._run.mark(self.cards)
        self.redraw()

    def _sync_wires(self, team: Team) -> set[str]:
        """Returns the nodes whose wires have yet to be routed."""
        edges = {at: team.edges[at] for at in placed_edges(team)}
        titles = {node_id: node.title for node_id, node in team.nodes.items()}
        is_retitled, self._titles = titles != self._titles, titles
        if is_retitled:
            for node_id, card in self.cards.items():
                if card.face.text and card.face.words != card.face.text:
                    self._sources[node_id] = ()
        stale = set()
        for at in [at for at, wire in self.wires.items() if edges.get(at) is not wire.edge]:
            self.removeItem(self.wires.pop(at))
        self._wiring = defaultdict(Wiring)
        wiring = self._wiring
        for at, edge in edges.items():
            wiring[edge.source].ports.add(port_of(edge, team, CATALOGUE))
            wiring[edge.source].closes_loop |= bool(edge.max_rounds)
            wiring[edge.to].is_fed = True
            if is_new := at not in self.wires:
                self.wires[at] = Wire(at, edge)
                self.addItem(self.wires[at])
            if is_new or (is_retitled and edge.when):
                self.wires[at].show_as(terms=terms_of(edge, team))
                stale.add(edge.source)
        self.routing.learn(team)
        attachments = attachments_in(team)
        for attachment in self.tethers.keys() - set(attachments):
            self.removeItem(self.tethers.pop(attachment))
        for attachment in attachments:
            wiring[attachment.node].is_attached = True
            if attachment not in self.tethers:
                self.tethers[attachment] = Tether(attachment.port, attachment)
                self.addItem(self.tethers[attachment])
                stale.add(attachment.owner)
            members = team.nodes[attachment.owner].members
            numbered = attachment.port == "members" and len(members) > 1
            self.tethers[attachment].show_as(number=members.index(attachment.node) + 1 if numbered else None)
        return stale

    def _sync_cards(self, team: Team) -> set[str]:
        """Returns the nodes whose wires must move."""
        document = self._document
        project, selection = document.project, document.selection
        chip, is_one = selection.chip, len(selection) == 1
        positions = project.layout.get(document.team_name, {})
        stale = self.cards.keys() - team.nodes.keys()
        for node_id in stale:
            self.removeItem(self.cards.pop(node_id))
            del self._sources[node_id]
        for node_id, node in team.nodes.items():
            chosen, wiring = node_id in selection.nodes, self._wiring[node_id]
            source = (node, project.models, project.extensions, wiring, chosen and is_one)
            if self._sources.get(node_id) != source:
                self._sources[node_id] = source
                face = face_of(project, team, node_id, wiring, chosen and is_one)
                if node_id not in self.cards:
                    self.cards[node_id] = Card(node_id, face)
                    self.addItem(self.cards[node_id])
                self.cards[node_id].show_as(face=face)
                stale.add(node_id)
            card = self.cards[node_id]
            card.show_as(
                chosen=chosen,
                chosen_chip=chip.name if chip and chip.node == node_id else None,
                **self._marks(node_id),
            )
            if (card.x(), card.y()) != (position := positions[node_id]):
                card.setPos(*position)
                stale.add(node_id)
        return stale

    def _sync_notes(self) -> None:
        document = self._document
        notes, selection = notes_of(document.project, document.team_name), document.selection
        for name in self.notes.keys() - notes.keys():
            self.removeItem(self.notes.pop(name))
        for name, note in notes.items():
            if name not in self.notes:
                self.notes[name] = Note(name, note)
                self.addItem(self.notes[name])
            chosen = name in selection.notes
            self.notes[name].show_as(note=note, chosen=chosen, is_alone=chosen and len(selection) == 1)
            self.notes[name].setPos(*note.at)

    def _mark_problems(self) -> None:
        worst: dict[str | int | None, str] = {}
        faulty: dict[str | None, set[str]] = defaultdict(set)
        for problem in self._document.problems:
            if problem.team == self._document.team_name and not problem.is_loose_end:
                if problem.severity == "error" and problem.extension:
                    faulty[problem.node].add(problem.extension)
                for subject in (problem.node, *problem.edges):
                    worst.setdefault(subject, problem.severity)
        for node_id, card in self.cards.items():
            card.show_as(severity=worst.get(node_id), faulty_chips=frozenset(faulty[node_id]))
        for at, wire in self.wires.items():
            wire.show_as(severity=worst.get(at))
        self.routing.place_captions()
        self.redraw()

    def _marks(self, node_id: str) -> dict[str, object]:
        document = self._document
        is_pinned = document.pins.get(document.team_name, node_id) is not None
        return {
            "has_breakpoint": document.has_breakpoint(node_id),
            "is_pinned": is_pinned,
            "fault": document.faults.get(document.team_name, node_id),
        }

    def _mark_nodes(self) -> None:
        for node_id, card in self.cards.items():
            card.show_as(**self._marks(node_id))

    def forget_run(self) -> None:
        self._run.forget()
        self.redraw()

    def show_steps(self, steps: list[StepView], as_run: Project) -> None:
        """`as_run` is the project as the run has it, which edits since may have left behind."""
        if self._run.add(steps, as_run):
            self.redraw()
