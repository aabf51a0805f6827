"""The faults that make the next run a drill."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QObject, Signal

from studio.project.cases import Place, has_node, name_of
from studio.project.format import Fault, Project

ON_A_CARD = {"fail": "fails", "time_out": "times out", "outage": "no server"}


class Armed(QObject):
    """Like pins they are no part of the project, so they are neither saved nor undone."""

    changed = Signal()

    def __init__(self, parent: QObject, project: Callable[[], Project]) -> None:
        super().__init__(parent)
        self._project = project
        self._held: dict[Place, str] = {}

    def all(self) -> dict[Place, str]:
        """The fault of a deleted node comes back with it."""
        return {place: how for place, how in self._held.items() if has_node(self._project(), place)}

    def written(self) -> list[Fault]:
        return [Fault(node=name_of(place), how=how) for place, how in self.all().items()]

    def get(self, team: str, node: str) -> str | None:
        return self._held.get((team, node))

    def set(self, faults: Mapping[Place, str | None]) -> None:
        """None takes a node's fault away."""
        self._become({place: how for place, how in {**self._held, **faults}.items() if how})

    def clear(self) -> None:
        self._become({})

    def _become(self, held: dict[Place, str]) -> None:
        if held != self._held:
            self._held = held
            self.changed.emit()
