"""Results that nodes give in place of running, while the rest of a team is being built."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from studio.project.format import Project
from studio.runtime.trace import Gave


class Pins(QObject):
    """Like breakpoints they are no part of the project, so nobody else's run can be bent by one."""

    changed = Signal()

    def __init__(self, parent: QObject, project: Callable[[], Project]) -> None:
        super().__init__(parent)
        self._project = project
        self._held: dict[tuple[str, str], Gave] = {}

    def all(self) -> dict[tuple[str, str], Gave]:
        """By team and node. The pin of a deleted node comes back with it."""
        teams = self._project().teams
        return {at: gave for at, gave in self._held.items() if at[0] in teams and at[1] in teams[at[0]].nodes}

    def get(self, team: str, node: str) -> Gave | None:
        return self._held.get((team, node))

    def set(self, team: str, node: str, gave: Gave | None) -> None:
        if gave is None:
            self._held.pop((team, node), None)
        else:
            self._held[team, node] = gave
        self.changed.emit()

    def clear(self) -> None:
        self._held.clear()
        self.changed.emit()
