"""Shows a run on the cards and wires: each node's state, the path that was taken, and what was passed by."""

import time
from collections import defaultdict
from collections.abc import Collection
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer

from studio.project.format import Project
from studio.runtime.trace import StepView
from studio.ui.canvas.activity import Tally
from studio.ui.document import Document

if TYPE_CHECKING:
    from studio.ui.canvas.scene import Scene

_OVER = ("done", "skipped")
_UNUSED = (None, "skipped")


class RunMarks(QObject):
    def __init__(self, scene: "Scene", document: Document) -> None:
        super().__init__(scene)
        self._scene, self._document = scene, document
        self._tallies: dict[tuple[str, str], Tally] = defaultdict(Tally)
        self._taken: set[tuple[str, str, str, str]] = set()
        self._as_run: Project | None = None
        self._known: set[tuple[str, str, str, str]] = set()
        """The edges that the run has. One that was drawn since was not passed by."""
        self._clock = QTimer(self, singleShot=True, interval=1000)
        self._clock.timeout.connect(self._tick)

    def forget(self) -> None:
        self._tallies.clear()
        self._taken.clear()
        self.mark(self._scene.cards)

    def add(self, steps: list[StepView], as_run: Project) -> bool:
        """Returns whether any card's state has changed."""
        if as_run is not self._as_run:
            teams = as_run.teams.items()
            self._as_run = as_run
            self._known = {(name, one.origin, one.to, one.when) for name, team in teams for one in team.edges}
        for step in steps:
            self._tallies[step["team"], step["node"]].add(step)
        for name, at in {(step["team"], at) for step in steps for at in step["edges"]}:
            edge = as_run.teams[name].edges[at]
            self._taken.add((name, edge.origin, edge.to, edge.when))
        before = {
            node: self._state(node) for node in {step["node"] for step in steps} & self._scene.cards.keys()
        }
        self.mark(before)
        return any(state != self._state(node) for node, state in before.items())

    def _tick(self) -> None:
        """A step that sends nothing for a while still shows its time going by."""
        self.mark({node for node in self._scene.cards if self._state(node) == "running"})

    def mark(self, nodes: Collection[str]) -> None:
        """These nodes and their wires."""
        scene, team, now = self._scene, self._document.team_name, round(time.time() * 1000)
        for node in nodes:
            tally = self._tallies.get((team, node))
            scene.cards[node].show_activity(tally.activity(now) if tally else None)
            if tally and tally.is_working and not self._clock.isActive():
                self._clock.start()
        for wire in scene.routing.wires_of(nodes):
            edge = wire.edge
            assert edge is not None
            taken = (key := (team, edge.origin, edge.to, edge.when)) in self._taken
            wire.show_as(
                taken=taken, faded=not taken and key in self._known and self._state(edge.source) in _OVER
            )
        for (owner, _, node), tether in scene.tethers.items():
            if owner in nodes or node in nodes:
                taken = self._state(owner) not in _UNUSED and self._state(node) not in _UNUSED
                tether.show_as(taken=taken, faded=not taken and self._state(owner) in _OVER)

    def _state(self, node: str) -> str | None:
        activity = self._scene.cards[node].activity
        return activity.state if activity else None
