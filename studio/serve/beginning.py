"""Begins a run so that it is on disk before anybody hears of it, and only once for each key. It blocks."""

import contextlib
from collections.abc import Callable

from studio.files import remove_folder
from studio.runtime.digest import skimmed
from studio.runtime.first_record import on_disk
from studio.runtime.history import is_stored, new_run_id
from studio.runtime.run import Run
from studio.runtime.runs import Runtime
from studio.serve.ledger import Key, Ledger


def begin(runtime: Runtime, ledger: Ledger, key: Key | None, start: Callable[[str], Run]) -> Run | str:
    """The new run, or the id of the one that the key had started. `start` is given the id to use."""
    if key is None:
        return on_disk(start(new_run_id()))
    with ledger.turn_for(key):
        claim = ledger.claim_of(key)
        if claim and (claim.has_begun or _has_begun(runtime, claim.run_id)):
            ledger.confirm(key)
            return claim.run_id
        # The same id again, so that not even a Temporal server that did get the first attempt runs it twice.
        run_id = claim.run_id if claim else new_run_id()
        ledger.claim(key, run_id)
        run = on_disk(start(run_id))
        ledger.confirm(key)
        return run


def _has_begun(runtime: Runtime, run_id: str) -> bool:
    """Nothing is done before a run's first record is on disk, so one without it is cleared away."""
    summary, _ = skimmed(runtime.home, run_id)
    if summary["about"] or (summary["error"] and is_stored(runtime.home, run_id)):
        return True
    with contextlib.suppress(OSError):
        remove_folder(runtime.home.runs / run_id)
    return False
