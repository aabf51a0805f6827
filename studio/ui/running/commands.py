"""The commands that steer a run, each enabled only while it can act."""

from collections.abc import Callable

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence

from studio.runtime.kinds import NODES
from studio.ui import theme
from studio.ui.document import Document
from studio.ui.running.control import Control
from studio.ui.widgets import tip


class Commands(QObject):
    def __init__(self, document: Document, control: Control) -> None:
        super().__init__(control)
        self._document, self._control, self._watch = document, control, control.watch
        self._started: set[tuple[str, str]] = set()
        """The teams and nodes that the run on show has reached."""
        self.pause = self._command("Pause", "waiting", "F6", control.pause)
        self.step = self._command("Step", "step", "F10", control.single_step)
        self.proceed = self._command("Continue", "run", "F5", control.proceed)
        self.retry = self._command("Retry", "retry", "", control.fork)
        self.breakpoint = self._command("Breakpoint", "breakpoint", "F9", self._toggle_breakpoint)
        self.breakpoint.setCheckable(True)
        self.breakpoint.setToolTip(tip("Pause every run just before this node. It is not saved."))
        self.run_again = self._command("Run again from here", "retry", "", self._run_again)
        self.run_again.setToolTip(
            tip("Start a new run with your changes. It repeats this node, and whatever else has changed.")
        )
        self._watch.restarted.connect(self._started.clear)
        self._watch.updated.connect(self._note_steps)
        for signal in (document.changed, document.breakpoints_changed, self._watch.restarted):
            signal.connect(self._follow)
        self._follow()

    def _command(self, text: str, icon: str, keys: str, action: Callable[[], object]) -> QAction:
        command = QAction(theme.icon(icon), text, self)
        command.setShortcut(QKeySequence(keys))
        command.setIconVisibleInMenu(False)
        command.triggered.connect(lambda: action())
        return command

    def _tasks(self) -> list[str]:
        """The selected nodes that do any work."""
        kinds = {
            node: NODES.get(self._document.team.nodes[node].kind) for node in self._document.selection.nodes
        }
        return [node for node, kind in kinds.items() if kind and kind.role == "task"]

    def _note_steps(self) -> None:
        steps = self._watch.changed_steps
        self._started.update((step["team"], step["node"]) for step in steps if step["state"] != "skipped")
        self._follow()

    def _follow(self) -> None:
        document, watch, tasks = self._document, self._watch, self._tasks()
        status = watch.summary["status"] if watch.summary else None
        self.pause.setEnabled(status == "running")
        self.step.setEnabled(status == "paused")
        self.proceed.setEnabled(status == "paused")
        self.retry.setEnabled(status == "failed" and watch.is_ours)
        self.breakpoint.setEnabled(bool(tasks))
        self.breakpoint.setChecked(bool(tasks) and all(map(document.has_breakpoint, tasks)))
        reached = len(tasks) == 1 and (document.team_name, tasks[0]) in self._started
        self.run_again.setEnabled(reached and watch.is_ours and status != "running")

    def _toggle_breakpoint(self) -> None:
        wanted = self.breakpoint.isChecked()
        for node in self._tasks():
            self._document.set_breakpoint(node, wanted)

    def _run_again(self) -> None:
        if run := self._watch.run:
            place = (self._document.team_name, self._tasks()[0])
            self._control.fork(
                [step["step"] for step in run.steps() if (step["team"], step["node"]) == place]
            )
