"""What a loaded project and everything that is built in code have in common."""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from studio.project.check import check
from studio.project.file import save
from studio.project.format import MAIN, Project
from studio.project.problem import Problem
from studio.runtime.kinds import CATALOGUE


@dataclass(frozen=True)
class Assembled:
    """A project, with what a run needs beside it."""

    project: Project
    team: str = MAIN
    file: Path | None = None
    """The folders that the project names are relative to it."""
    trusted: bool = True
    objects: Mapping[str, object] = field(default_factory=dict)
    """The functions and instances that run in this process, by the project's reference to each."""


class Runnable(ABC):
    """A team or an agent, loaded or built in code."""

    @abstractmethod
    def _assembled(self) -> Assembled:
        """Is called for each run. While the project stays equal, it is checked and compiled only once."""

    def _for_saving(self, path: Path) -> Project:
        return self._assembled().project

    def check(self) -> list[Problem]:
        """The errors and warnings that `studio check` would list. It runs nothing."""
        assembled = self._assembled()
        return check(assembled.project, CATALOGUE, only=assembled.team)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a project file, which the window and the terminal open."""
        save(self._for_saving(Path(path)), Path(path))
