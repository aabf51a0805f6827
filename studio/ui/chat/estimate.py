"""The few words beside Run that say how much a run can do and cost."""

import math

from PySide6.QtWidgets import QSizePolicy

from studio.project.estimate import WorstCase
from studio.project.format import Project
from studio.runtime.amounts import counted
from studio.ui.dialogs import in_background
from studio.ui.document import Document
from studio.ui.widgets import Elided, tip
from studio.ui.worst_case import worst_case


class Estimate(Elided):
    """Worked out on a thread, since the list of prices takes a while to load."""

    def __init__(self, document: Document) -> None:
        super().__init__("", "hint")
        self.setAccessibleName("Worst case")
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Preferred)
        self.setMinimumWidth(1)
        self._document = document
        self._is_busy = False
        document.opened.connect(lambda: self._show(None))
        document.checked.connect(self._work_out)

    def fitted(self) -> str:
        """Cut short, $3,032 would read as $3. The calls give way first, and a sum is whole or not there."""
        line, metrics = super().fitted(), self.fontMetrics()
        if line == self.text() or "$" not in self.text():
            return line
        cost = self.text()[self.text().index("$") :]
        return next(
            (one for one in (f"Up to {cost}", cost) if metrics.horizontalAdvance(one) <= self.width()), "…"
        )

    def _work_out(self) -> None:
        document, project = self._document, self._document.project
        if self._is_busy or not document.is_checked:
            return
        if any(problem.severity == "error" for problem in document.problems):
            self._show(None)
            return
        self._is_busy = True
        in_background(
            self,
            lambda: worst_case(project),
            lambda worst: self._done(project, worst),
            lambda _: self._done(project, None),
        )

    def _done(self, project: Project, worst: WorstCase | None) -> None:
        self._is_busy = False
        if project is self._document.project:
            self._show(worst)
        else:
            self._work_out()

    def _show(self, worst: WorstCase | None) -> None:
        self.setText(_briefly(worst) if worst else "")
        self.setToolTip(tip(str(worst or "")))
        self.setAccessibleDescription(str(worst or ""))


def _briefly(worst: WorstCase) -> str:
    if not worst.calls:
        return "No model calls"
    if worst.calls >= 10**7:
        return "Millions of calls"
    calls = f"Up to {counted(worst.calls, 'call')}"
    if not worst.cost:
        return calls + ", free" * (worst.cost == 0)
    return f"{calls}, ${math.ceil(worst.cost * 100 - 1e-9) / 100:,.2f}"
