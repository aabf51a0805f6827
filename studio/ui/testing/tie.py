"""What ties the controls of the editor to one case in the project."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from PySide6.QtWidgets import QLabel

from studio.project.cases import Place
from studio.project.format import Case, Node, Project
from studio.project.plan import teams_used
from studio.runtime.kinds import CATALOGUE
from studio.ui.document import Document

Rows = Literal["checks", "answers", "faults"]
NOUNS: dict[Rows, str] = {"checks": "check", "answers": "answer", "faults": "fault"}


@dataclass
class Tie:
    document: Document
    name: str
    write: Callable[[Case, str, object], None]
    """Gets the case, the undo step's text, and what is being typed, if anything is."""
    flaws: list[tuple[QLabel, Callable[[], str | None]]] = field(default_factory=list)

    @property
    def project(self) -> Project:
        return self.document.project

    @property
    def case(self) -> Case:
        return self.project.tests[self.name]

    @cached_property
    def nodes(self) -> dict[Place, Node]:
        """All that a run of the case could reach."""
        project, own = self.project, self.case.team
        teams = teams_used(project, CATALOGUE, own) if own in project.teams else []
        return {(team, name): node for team in teams for name, node in project.teams[team].nodes.items()}

    def set(self, text: str, typing: object = None, **changes: Any) -> None:
        self.write(self.case.model_copy(update=changes), text, typing and (self.name, typing))

    def set_row(self, part: Rows, at: int, typing: object = None, **changes: Any) -> None:
        rows = list(getattr(self.case, part))
        rows[at] = rows[at].model_copy(update=changes)
        self.set(f"change {NOUNS[part]}", typing and (part, at, typing), **{part: tuple(rows)})

    def add_row(self, part: Rows, new: object) -> None:
        self.set(f"add {NOUNS[part]}", None, **{part: (*getattr(self.case, part), new)})

    def remove_row(self, part: Rows, at: int) -> None:
        rows = getattr(self.case, part)
        self.set(f"remove {NOUNS[part]}", None, **{part: (*rows[:at], *rows[at + 1 :])})
