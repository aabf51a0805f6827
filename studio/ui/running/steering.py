"""The commands that steer a run, each enabled only while it can act."""

import contextlib
from collections.abc import Callable

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction

from studio.errors import StudioError
from studio.project.format import Team
from studio.runtime.kinds import NODES
from studio.runtime.trace import Status
from studio.ui.commands import Commands
from studio.ui.document import Document
from studio.ui.running.control import Control


class Steering(QObject):
    def __init__(self, commands: Commands, document: Document, control: Control) -> None:
        super().__init__(control)
        self._document, self._control, self._watch = document, control, control.watch
        self._started: set[tuple[str, str]] = set()
        """The teams and nodes that the run on show has reached."""

        def steer(text: str, do: Callable[[], object], keys: str, icon: str, status: Status) -> QAction:
            return commands.add("Run/steer", text, do, keys, icon=icon, when=lambda: self._status() == status)

        self.pause = steer("Pause", control.pause, "F6", "waiting", "running")
        self.step = steer("Step", control.single_step, "F10", "step", "paused")
        self.proceed = steer("Continue", control.proceed, "F5", "run", "paused")
        self.retry = commands.add(
            "Run/steer",
            "Retry",
            control.fork,
            icon="retry",
            when=lambda: self._status() == "failed" and self._is_real(),
        )
        self.run_again = commands.add(
            "Run/node",
            "Run again from here",
            self._run_again,
            "Ctrl+Shift+Return",
            icon="retry",
            hint="Start a new run with your changes. It repeats this node, and whatever else has changed.",
            when=lambda: self._can_repeat() and self._status() != "running",
            context=True,
        )
        self.breakpoint = commands.add(
            "Run/node",
            "Breakpoint",
            self._toggle_breakpoint,
            "F9",
            icon="breakpoint",
            hint="Pause every run just before this node. It is not saved.",
            when=self.tasks,
            checked=self._has_breakpoint,
            context=True,
        )
        self._watch.restarted.connect(self._started.clear)
        self._watch.updated.connect(self._note_steps)

    def _status(self) -> Status | None:
        return self._watch.summary["status"] if self._watch.summary else None

    def _is_real(self) -> bool:
        """And the open project's. A fork of a test or a drill would build on results that never were."""
        return self._watch.run is not None and self._watch.run is self._watch.real

    def tasks(self) -> list[str]:
        """The selected nodes that do any work."""
        kinds = {
            node: NODES.get(self._document.team.nodes[node].kind) for node in self._document.selection.nodes
        }
        return [node for node, kind in kinds.items() if kind and kind.role == "task"]

    def _note_steps(self) -> None:
        steps = self._watch.changed_steps
        self._started.update((step["team"], step["node"]) for step in steps if step["state"] != "skipped")

    def _can_repeat(self) -> bool:
        """Whether one node is selected, and the run on show has got to it. A renamed one counts as new."""
        tasks, run = self.tasks() if len(self._document.selection) == 1 else [], self._watch.run
        if not (tasks and run and self._is_real()):
            return False
        team = self._document.team_name
        with contextlib.suppress(StudioError):
            if tasks[0] not in run.job.project.teams.get(team, Team()).nodes:
                return True
        return (team, tasks[0]) in self._started

    def _has_breakpoint(self) -> bool:
        return bool(tasks := self.tasks()) and all(map(self._document.has_breakpoint, tasks))

    def _toggle_breakpoint(self) -> None:
        wanted = not self._has_breakpoint()
        for node in self.tasks():
            self._document.set_breakpoint(node, wanted)

    def _run_again(self) -> None:
        if run := self._watch.run:
            place = (self._document.team_name, self.tasks()[0])
            self._control.fork(
                [step["step"] for step in run.steps() if (step["team"], step["node"]) == place]
            )
