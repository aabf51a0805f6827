"""How long runs are kept, and which have had their time. It goes by the journals, never by an index."""

import time
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple, Self

from studio.runtime.deleting import Deleted, delete_runs
from studio.runtime.digest import purpose_of, skimmed
from studio.runtime.history import stored_ids
from studio.runtime.home import Home
from studio.runtime.trace import ENDED

MOST_DAYS = 36_500
MOST_RUNS = 1_000_000
_DAY = 86_400_000


class Ended(NamedTuple):
    at: int
    run_id: str
    is_real: bool


@dataclass(frozen=True)
class Retention:
    """With neither `days` nor `newest`, runs are kept for ever."""

    days: int | None = None
    newest: int | None = None
    with_files: bool = False

    @classmethod
    def of(cls, home: Home) -> Self:
        """Whatever is not plainly a limit is none."""
        table = home.read_table("retention")

        def limit(name: str, most: int) -> int | None:
            number = table.get(name)
            return number if type(number) is int and 1 <= number <= most else None

        return cls(limit("days", MOST_DAYS), limit("newest", MOST_RUNS), table.get("with_files") is True)

    def save(self, home: Home) -> None:
        home.update_table("retention", asdict(self))

    @property
    def is_for_ever(self) -> bool:
        return not (self.days or self.newest)

    def expired(
        self, runs: Sequence[Ended], spared: Collection[str] = (), now: float | None = None
    ) -> list[str]:
        """Rehearsals and trials are counted apart, so that they never push a real run out."""
        if self.days:
            earliest = (time.time() if now is None else now) * 1000 - self.days * _DAY
            old = [run for run in runs if run.at < earliest]
        elif self.newest:
            kinds = ([run for run in runs if run.is_real == is_real] for is_real in (True, False))
            old = [run for kind in kinds for run in kind[self.newest :]]
        else:
            old = []
        return [run.run_id for run in old if run.run_id not in spared]


def ended_runs(home: Home) -> list[Ended]:
    """The last to end is first."""
    summaries = ((run_id, skimmed(home, run_id)[0]) for run_id in stored_ids(home))
    ended = (
        Ended(summary["updated"], run_id, purpose_of(summary) == "real")
        for run_id, summary in summaries
        if summary["status"] in ENDED and summary["about"]
    )
    return sorted(ended, reverse=True)


def apply_retention(home: Home, spared: Collection[str] = ()) -> Deleted:
    """It also finishes a deletion that was cut short."""
    chosen = Retention.of(home)
    expired = [] if chosen.is_for_ever else chosen.expired(ended_runs(home), spared)
    # Reading the journals takes a while, in which the user may have thought again.
    return delete_runs(home, expired if Retention.of(home) == chosen else [], with_files=chosen.with_files)
