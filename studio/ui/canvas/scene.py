"""Keeps the cards and wires in step with the document and with the run on show."""

from collections import Counter, defaultdict
from collections.abc import Collection

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtWidgets import QGraphicsScene

from studio.project.chips import Chip
from studio.project.edits import Attachment, attachments_in
from studio.project.format import Edge, Project
from studio.project.layout import WIDTH
from studio.project.plan import placed_edges, port_of
from studio.runtime.kinds import CATALOGUE
from studio.runtime.trace import StepView
from studio.ui.canvas.activity import Activity, Tally
from studio.ui.canvas.card import Card
from studio.ui.canvas.detours import Lane, lane_for
from studio.ui.canvas.face import Wiring, face_of
from studio.ui.canvas.tether import Tether
from studio.ui.canvas.wire import Wire
from studio.ui.document import Document, Selection
from studio.ui.widgets import tip

_EXTENT = 2e7
_MOST_TO_AVOID = 150
"""Among more cards than this, looking for detours would slow a drag."""


class Scene(QGraphicsScene):
    def __init__(self, document: Document) -> None:
        super().__init__(QRectF(-_EXTENT, -_EXTENT, 2 * _EXTENT, 2 * _EXTENT), document)
        self.setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
        self._document = document
        self.cards: dict[str, Card] = {}
        self.wires: dict[int, Wire] = {}
        self.tethers: dict[Attachment, Tether] = {}
        self._wires_of: dict[str, list[tuple[Wire, int]]] = {}
        self._ends: dict[int, tuple[QPointF, QPointF, int]] = {}
        self._sources: dict[str, tuple[object, ...]] = {}
        """What each card's face was made from, to spare remaking it."""
        self._tallies: dict[tuple[str, str], Tally] = {}
        self._taken: set[tuple[str, str, str, str]] = set()
        document.changed.connect(self.sync)
        document.breakpoints_changed.connect(self._mark_breakpoints)
        document.checked.connect(self._mark_problems)

    def card_at(self, point: QPointF) -> Card | None:
        return next((item for item in self.items(point) if isinstance(item, Card)), None)

    def selection_at(self, point: QPointF) -> Selection:
        """A wire comes before the margin of a card, but not before its body."""
        card = self.card_at(point)
        if not (card and card.body().contains(point - card.pos())):
            for item in self.items(point):
                if isinstance(item, Wire):
                    return Selection.edge(item.at)
                if isinstance(item, Tether) and item.attachment:
                    return Selection.attachment(item.attachment)
        if card and (name := card.chip_at(point)):
            return Selection(chip=Chip(card.node, name))
        return Selection.node(card.node) if card else Selection()

    def sync(self) -> None:
        document = self._document
        team = document.team
        edges = {at: team.edges[at] for at in placed_edges(team)}
        attachments = attachments_in(team)
        wiring: dict[str, Wiring] = defaultdict(Wiring)
        for edge in edges.values():
            wiring[edge.source].ports.add(port_of(edge, team, CATALOGUE))
            wiring[edge.source].closes_loop |= bool(edge.max_rounds)
            wiring[edge.to].is_fed = True
        for attachment in attachments:
            wiring[attachment.node].is_attached = True
        stale = self._sync_cards(wiring) | self._sync_tethers(attachments)
        for at in [at for at, wire in self.wires.items() if edges.get(at) is not wire.edge]:
            self.removeItem(self.wires.pop(at))
        self._wires_of = defaultdict(list)
        twins: Counter[tuple[str, str, str]] = Counter()
        for at, edge in edges.items():
            if at not in self.wires:
                self.wires[at] = Wire(at, edge)
                self.addItem(self.wires[at])
                stale.add(edge.source)
            ends = (edge.source, port_of(edge, team, CATALOGUE), edge.to)
            for end in {edge.source, edge.to}:
                self._wires_of[end].append((self.wires[at], twins[ends]))
            twins[ends] += 1
            self.wires[at].show_as(chosen=at in document.selection.edges, taken=self._was_taken(edge))
        self.reroute(stale)

    def _sync_cards(self, wiring: dict[str, Wiring]) -> set[str]:
        """Returns the nodes whose wires must move."""
        document = self._document
        project, team, chip = document.project, document.team, document.selection.chip
        positions = project.layout.get(document.team_name, {})
        stale = self.cards.keys() - team.nodes.keys()
        for node_id in stale:
            self.removeItem(self.cards.pop(node_id))
            del self._sources[node_id]
        for node_id, node in team.nodes.items():
            chosen = node_id in document.selection.nodes
            alone = chosen and len(document.selection) == 1
            source = (node, project.models, project.extensions, wiring[node_id], alone)
            if self._sources.get(node_id) != source:
                self._sources[node_id] = source
                face = face_of(project, team, node_id, wiring[node_id], alone)
                if node_id not in self.cards:
                    self.cards[node_id] = Card(node_id, face)
                    self.addItem(self.cards[node_id])
                self.cards[node_id].show_as(face=face)
                stale.add(node_id)
            card = self.cards[node_id]
            card.show_as(
                chosen=chosen,
                chosen_chip=chip.name if chip and chip.node == node_id else None,
                activity=self._activity(node_id),
                has_breakpoint=document.has_breakpoint(node_id),
            )
            card.setZValue(chosen)
            if card.pos() != (position := QPointF(*positions[node_id])):
                card.setPos(position)
                stale.add(node_id)
        return stale

    def _sync_tethers(self, attachments: list[Attachment]) -> set[str]:
        """Returns the owners of the new ones, which have yet to be routed."""
        for attachment in self.tethers.keys() - set(attachments):
            self.removeItem(self.tethers.pop(attachment))
        fresh = set()
        for attachment in attachments:
            if attachment not in self.tethers:
                self.tethers[attachment] = Tether(attachment.port, attachment)
                self.addItem(self.tethers[attachment])
                fresh.add(attachment.owner)
            members = self._document.team.nodes[attachment.owner].members
            numbered = attachment.port == "members" and len(members) > 1
            self.tethers[attachment].show_as(
                chosen=attachment in self._document.selection.attachments,
                number=members.index(attachment.node) + 1 if numbered else None,
            )
        return fresh

    def reroute(self, nodes: Collection[str]) -> None:
        for (owner, port, node), tether in self.tethers.items():
            if owner in nodes or node in nodes:
                above, below = self.cards[owner], self.cards[node]
                tether.route(above.pos() + above.hook(port), below.pos() + below.eyelet())
        for wire, twin in {pair for node in nodes for pair in self._wires_of.get(node, ())}:
            assert wire.edge is not None
            source, target = self.cards[wire.edge.source], self.cards[wire.edge.to]
            start = source.pos() + source.outlet(port_of(wire.edge, self._document.team, CATALOGUE))
            end = target.pos() + target.inlet()
            wire.route(start, end, None, twin)
            self._ends[wire.at] = (start, end, twin)
        if nodes:
            self._make_detours()
            self._place_captions()

    def _make_detours(self) -> None:
        """Any card that moves may come into any wire's way, or leave it."""
        areas = {node: card.clearance().translated(card.pos()) for node, card in self.cards.items()}
        obstacles = [*areas.values(), *(tether.path.boundingRect() for tether in self.tethers.values())]
        lanes: list[Lane] = []
        leaving: Counter[str] = Counter()
        # The shortest first, so that they get the nearest lanes.
        for at in sorted(self.wires, key=lambda at: abs(self._ends[at][1].x() - self._ends[at][0].x())):
            wire, (start, end, twin) = self.wires[at], self._ends[at]
            assert wire.edge is not None
            if end.x() >= start.x() + 10:
                if wire.lane is not None:
                    wire.route(start, end, None, twin)
                if end.x() - start.x() < WIDTH or len(areas) > _MOST_TO_AVOID:
                    continue
                others = (
                    area for node, area in areas.items() if node not in (wire.edge.source, wire.edge.to)
                )
                if not any(map(wire.crosses, others)):
                    continue
            near = (
                obstacles if len(areas) <= _MOST_TO_AVOID else [areas[wire.edge.source], areas[wire.edge.to]]
            )
            lanes.append(lane_for(start, end, wire.edge.to, near, lanes[-_MOST_TO_AVOID:]))
            wire.route(start, end, lanes[-1].y, twin, leaving[wire.edge.source])
            leaving[wire.edge.source] += 1

    def _place_captions(self) -> None:
        if len(self.cards) <= _MOST_TO_AVOID:
            taken = [
                card.clearance().translated(card.pos()).adjusted(-4, 10, 4, -10)
                for card in self.cards.values()
            ]
            for _, wire in sorted(self.wires.items()):
                if not (area := wire.place_caption(taken)).isEmpty():
                    taken.append(area)

    def _mark_problems(self) -> None:
        here = [problem for problem in self._document.problems if problem.team == self._document.team_name]
        messages: dict[str | None, list[str]] = defaultdict(list)
        worst: dict[str | int | None, str] = {}
        faulty: dict[str | None, set[str]] = defaultdict(set)
        for problem in here:
            if problem.severity == "error" and problem.extension:
                faulty[problem.node].add(problem.extension)
            messages[problem.node].append(problem.message)
            if not problem.is_loose_end:
                for subject in (problem.node, *problem.edges):
                    worst.setdefault(subject, problem.severity)
        for node_id, card in self.cards.items():
            card.show_as(severity=worst.get(node_id), faulty_chips=frozenset(faulty[node_id]))
            card.setToolTip(tip("\n".join(messages[node_id][:5])) if node_id in worst else "")
        for at, wire in self.wires.items():
            wire.show_as(severity=worst.get(at))

    def _mark_breakpoints(self) -> None:
        for node_id, card in self.cards.items():
            card.show_as(has_breakpoint=self._document.has_breakpoint(node_id))

    def _activity(self, node_id: str) -> Activity | None:
        tally = self._tallies.get((self._document.team_name, node_id))
        return tally.activity() if tally else None

    def forget_run(self) -> None:
        self._tallies.clear()
        self._taken.clear()
        self.sync()

    def show_steps(self, steps: list[StepView], as_run: Project) -> None:
        """`as_run` is the project as the run has it, which edits since may have left behind."""
        taken = len(self._taken)
        for step in steps:
            self._tallies.setdefault((step["team"], step["node"]), Tally()).add(step)
            edges = (as_run.teams[step["team"]].edges[at] for at in step["edges"])
            self._taken.update((step["team"], edge.origin, edge.to, edge.when) for edge in edges)
        for node_id in {step["node"] for step in steps} & self.cards.keys():
            self.cards[node_id].show_as(activity=self._activity(node_id))
        if len(self._taken) != taken:
            for wire in self.wires.values():
                wire.show_as(taken=wire.edge is not None and self._was_taken(wire.edge))

    def _was_taken(self, edge: Edge) -> bool:
        return (self._document.team_name, edge.origin, edge.to, edge.when) in self._taken
