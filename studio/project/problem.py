"""Something that `check` found."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Problem:
    severity: Literal["error", "warning"]
    """An error stops a run from starting; a warning does not."""
    code: str
    message: str
    team: str | None = None
    node: str | None = None
    edges: tuple[int, ...] = ()
    """Positions in the team's edges."""
    fix: Literal["require_edge"] | None = None
    extension: str | None = None

    @property
    def is_loose_end(self) -> bool:
        """Every team has these while it is being drawn, so they are listed but not marked."""
        return self.code in ("unwired_port", "unreachable", "unused_setting")


def suggest(wrong: str, right: Iterable[str], otherwise: str) -> str:
    """A remedy for a name that is not among the right ones."""
    close = difflib.get_close_matches(wrong.lower(), list(right), n=1)
    return f"Did you mean '{close[0]}'?" if close else otherwise
