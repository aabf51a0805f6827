"""How long runs are kept, and which have had their time. It goes by the journals, never by an index."""

import contextlib
import time
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple, Self

from studio.errors import StudioError
from studio.runtime.deleting import Deleted, delete_runs
from studio.runtime.digest import purpose_of, skimmed
from studio.runtime.history import batch_of, stored_ids
from studio.runtime.home import Home
from studio.runtime.trace import ENDED

MOST_DAYS = 36_500
MOST_RUNS = 1_000_000
_DAY = 86_400_000
_LEAP, _DOUBT = 3 * 86_400, 86_400
"""In seconds: a step of the clock that may be a mistake, and how long it must last to be believed."""


class Ended(NamedTuple):
    at: int
    run_id: str
    is_real: bool
    batch: str = ""
    """The finished batch that it is a row of. Then `at` is when that finished."""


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
        home.update_table("retention", asdict(self) | {"clock": [time.time(), None]})

    @property
    def is_for_ever(self) -> bool:
        return not (self.days or self.newest)

    def expired(
        self, runs: Sequence[Ended], spared: Collection[str] = (), now: float | None = None
    ) -> list[str]:
        """Rehearsals, trials and batches are counted apart, so that they never push a real run out."""
        if self.days:
            earliest = (time.time() if now is None else now) * 1000 - self.days * _DAY
            old = [run for run in runs if run.at < earliest]
        elif self.newest:
            alone = [run for run in runs if not run.batch]
            kinds = ([run for run in alone if run.is_real == is_real] for is_real in (True, False))
            batches = set(list(dict.fromkeys(run.batch for run in runs if run.batch))[self.newest :])
            old = [run for kind in kinds for run in kind[self.newest :]]
            old += [run for run in runs if run.batch in batches]
        else:
            old = []
        in_use = {run.batch for run in old if run.batch and run.run_id in spared}
        return [run.run_id for run in old if run.run_id not in spared and run.batch not in in_use]


def ended_runs(home: Home) -> list[Ended]:
    """The last to end is first. No row of an unfinished batch is among them, since a retry needs its run."""
    from studio.runtime.batch.shelf import batch_ids, list_batches

    run_ids = stored_ids(home)
    batches = set(batch_ids(home))
    finished = {one.id: one.updated for one in list_batches(home) if one.is_finished}
    summaries = ((one, skimmed(home, one)[0]) for one in run_ids if batch_of(one) not in batches)
    ended = [
        Ended(summary["updated"], run_id, purpose_of(summary) == "real" and not batch_of(run_id))
        for run_id, summary in summaries
        if summary["status"] in ENDED and summary["about"]
    ]
    ended += [
        Ended(finished[batch], one, False, batch) for one in run_ids if (batch := batch_of(one)) in finished
    ]
    return sorted(ended, reverse=True)


def _believed_time(home: Home) -> float:
    """Or a clock that is a year ahead for one hour would delete every run."""
    now = time.time()
    match home.read_table("retention").get("clock"):
        case [float(), float(doubted)] if doubted + _DOUBT <= now:
            believed, since = doubted, now
        case [float(believed), float(doubted)]:
            since = min(doubted, now)
        case [float(believed), None]:
            since = now
        case _:
            believed = since = now
    is_leap = now > believed + _LEAP
    # A full disk is a reason to go on deleting.
    with contextlib.suppress(StudioError):
        home.update_table("retention", {"clock": [believed, since] if is_leap else [now, None]})
    return believed if is_leap else now


def apply_retention(home: Home, spared: Collection[str] = ()) -> Deleted:
    """It also finishes a deletion that was cut short."""
    chosen = Retention.of(home)
    now = _believed_time(home) if chosen.days else None
    ended = [] if chosen.is_for_ever else ended_runs(home)
    # Reading the journals takes a while, in which the user may have thought again.
    expired = chosen.expired(ended, spared, now) if Retention.of(home) == chosen else []
    batches = {run.run_id: run.batch for run in ended if run.batch}
    alone = [run_id for run_id in expired if run_id not in batches]
    deleted = [delete_runs(home, alone, with_files=chosen.with_files)]
    for batch in {batches[run_id] for run_id in expired if run_id in batches}:
        from studio.runtime.batch.shelf import delete_batch

        # Somebody may have taken it up again meanwhile.
        with contextlib.suppress(StudioError):
            deleted.append(delete_batch(home, batch, with_files=chosen.with_files, only_finished=True))
    run_ids = [run_id for one in deleted for run_id in one.run_ids]
    return Deleted(run_ids, deleted[0].in_use, sum(one.kept_files for one in deleted))
