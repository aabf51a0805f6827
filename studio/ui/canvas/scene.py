"""Keeps the cards and wires in step with the document and with the run on show."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtWidgets import QGraphicsScene

from studio.project.catalogue import EXHAUSTED_PORT
from studio.project.format import Edge, Project
from studio.project.plan import placed_edges, port_of
from studio.runtime.kinds import CATALOGUE
from studio.runtime.trace import StepView
from studio.ui.canvas.card import Activity, Card
from studio.ui.canvas.face import face_of
from studio.ui.canvas.wire import Wire
from studio.ui.document import Document
from studio.ui.widgets import tip

_EXTENT = 2e7


class Scene(QGraphicsScene):
    def __init__(self, document: Document) -> None:
        super().__init__(QRectF(-_EXTENT, -_EXTENT, 2 * _EXTENT, 2 * _EXTENT), document)
        self.setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
        self._document = document
        self.cards: dict[str, Card] = {}
        self.wires: dict[int, Wire] = {}
        self._wires_of: dict[str, list[tuple[Wire, int]]] = {}
        self._sources: dict[str, tuple[object, ...]] = {}
        """What each card's face was made from, to spare remaking it."""
        self._activities: dict[tuple[str, str], Activity] = {}
        self._taken: set[tuple[str, str, str, str]] = set()
        document.changed.connect(self.sync)
        document.checked.connect(self._mark_problems)

    def card_at(self, point: QPointF) -> Card | None:
        return next((item for item in self.items(point) if isinstance(item, Card)), None)

    def sync(self) -> None:
        document = self._document
        team = document.team
        edges = {at: team.edges[at] for at in placed_edges(team)}
        wired: dict[str, set[str]] = defaultdict(set)
        for edge in edges.values():
            wired[edge.source] |= {port_of(edge, team, CATALOGUE), *[EXHAUSTED_PORT] * bool(edge.max_rounds)}
        stale = self._sync_cards(wired)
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

    def _sync_cards(self, wired: dict[str, set[str]]) -> set[str]:
        """Returns the nodes whose wires must move."""
        document = self._document
        project, team = document.project, document.team
        positions = project.layout.get(document.team_name, {})
        for node_id in self.cards.keys() - team.nodes.keys():
            self.removeItem(self.cards.pop(node_id))
            del self._sources[node_id]
        stale = set()
        for node_id, node in team.nodes.items():
            chosen = node_id in document.selection.nodes
            alone = chosen and len(document.selection) == 1
            source = (node, project.models, project.extensions, wired[node_id], alone)
            if self._sources.get(node_id) != source:
                self._sources[node_id] = source
                face = face_of(project, team, node_id, wired[node_id], alone)
                if node_id not in self.cards:
                    self.cards[node_id] = Card(node_id, face)
                    self.addItem(self.cards[node_id])
                self.cards[node_id].show_as(face=face)
                stale.add(node_id)
            card = self.cards[node_id]
            card.show_as(chosen=chosen, activity=self._activities.get((document.team_name, node_id)))
            card.setZValue(chosen)
            if card.pos() != (position := QPointF(*positions[node_id])):
                card.setPos(position)
                stale.add(node_id)
        return stale

    def reroute(self, nodes: Iterable[str]) -> None:
        for wire, twin in {pair for node in nodes for pair in self._wires_of.get(node, ())}:
            assert wire.edge is not None
            source, target = self.cards[wire.edge.source], self.cards[wire.edge.to]
            start = source.pos() + source.outlet(port_of(wire.edge, self._document.team, CATALOGUE))
            end = target.pos() + target.inlet()
            wire.route(start, end, self._lane(source, target) if end.x() < start.x() + 10 else None, twin)

    def _lane(self, source: Card, target: Card) -> float:
        """Where a wire that leads back can pass: between its two cards, or else below all in its way."""
        upper, lower = sorted(
            (card.body().translated(card.pos()) for card in (source, target)), key=QRectF.top
        )
        if lower.top() - upper.bottom() > 50:
            return (lower.top() + upper.bottom()) / 2 - 8
        between = [item for item in self.items(upper.united(lower)) if isinstance(item, Card)]
        return max(card.y() + card.body().height() for card in [source, target, *between]) + 30

    def _mark_problems(self) -> None:
        here = [problem for problem in self._document.problems if problem.team == self._document.team_name]
        messages: dict[str | None, list[str]] = defaultdict(list)
        worst: dict[str | int | None, str] = {}
        for problem in here:
            messages[problem.node].append(problem.message)
            if not problem.is_loose_end:
                for subject in (problem.node, *problem.edges):
                    worst.setdefault(subject, problem.severity)
        for node_id, card in self.cards.items():
            card.show_as(severity=worst.get(node_id))
            card.setToolTip(tip("\n".join(messages[node_id][:5])) if node_id in worst else "")
        for at, wire in self.wires.items():
            wire.show_as(severity=worst.get(at))

    def forget_run(self) -> None:
        self._activities.clear()
        self._taken.clear()
        self.sync()

    def show_steps(self, steps: list[StepView], as_run: Project) -> None:
        """`as_run` is the project as the run has it, which edits since may have left behind."""
        taken = len(self._taken)
        for step in steps:
            activity = self._activities[step["team"], step["node"]] = _activity(step)
            if step["team"] == self._document.team_name and step["node"] in self.cards:
                self.cards[step["node"]].show_as(activity=activity)
            edges = (as_run.teams[step["team"]].edges[at] for at in step["edges"])
            self._taken.update((step["team"], edge.origin, edge.to, edge.when) for edge in edges)
        if len(self._taken) != taken:
            for wire in self.wires.values():
                wire.show_as(taken=wire.edge is not None and self._was_taken(wire.edge))

    def _was_taken(self, edge: Edge) -> bool:
        return (self._document.team_name, edge.origin, edge.to, edge.when) in self._taken


def _activity(step: StepView) -> Activity:
    details = []
    _, looped, number = step["step"].rpartition("/")[2].rpartition("@")
    if looped and number != "1":
        details.append(f"round {number}")
    if (
        step["state"] == "done"
        and step["ended"]
        and (seconds := (step["ended"] - step["started"]) / 1000) >= 0.1
    ):
        details.append(f"{seconds:.1f} s" if seconds < 90 else f"{seconds / 60:.0f} min")
    return Activity(step["state"], step["text"][-300:], " · ".join(details))
