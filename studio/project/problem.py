"""Something that `check` found."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

NOT_CONNECTED = "not_connected"
"""The one warning that stops a run, unless that is a rehearsal."""
_ALIKE = 0.7
_CLEAR_LEAD = 0.12


@dataclass(frozen=True)
class Problem:
    severity: Literal["error", "warning"]
    """An error stops a run from starting; a warning does not, except for `NOT_CONNECTED`."""
    code: str
    message: str
    """For somebody who has the file before them."""
    team: str | None = None
    node: str | None = None
    edges: tuple[int, ...] = ()
    """Positions in the team's edges."""
    extension: str | None = None
    name: str = ""
    """The name that it is about, such as that of a model which does not exist."""
    known: tuple[str, ...] = ()
    """The names that would have been right."""
    within: tuple[str | int, ...] = ()
    """The keys that lead to that name from its extension, edge, node, team or project."""
    plain: str = ""

    @property
    def words(self) -> str:
        """For somebody who has the window before them: titles and labels, not ids and keys."""
        return self.plain or self.message

    def stops(self, *, rehearsal: bool) -> bool:
        return self.severity == "error" or (self.code == NOT_CONNECTED and not rehearsal)

    @property
    def is_loose_end(self) -> bool:
        """Every team has these while it is being drawn, so they are listed but not marked."""
        return self.code in ("unwired_port", "unreachable", "unused_setting")


def suggest(wrong: str, right: Iterable[str], otherwise: str) -> str:
    """A remedy for a name that is not among the right ones."""
    close = difflib.get_close_matches(wrong.lower(), list(right), n=1)
    return f"Did you mean '{close[0]}'?" if close else otherwise


def surely_meant(wrong: str, right: Iterable[str]) -> str | None:
    """The right name that is close to a wrong one, unless another is about as close."""
    lowered = wrong[:200].lower()
    likeness = {name: difflib.SequenceMatcher(None, name[:200].lower(), lowered).ratio() for name in right}
    best, second, *_ = *sorted(likeness.values(), reverse=True), 0, 0
    is_sure = best >= _ALIKE and (best - second >= _CLEAR_LEAD or best == 1 > second)
    return max(likeness, key=likeness.__getitem__) if is_sure else None
