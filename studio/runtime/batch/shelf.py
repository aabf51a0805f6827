"""The stored batches: listing, locking and deleting them, and hearing of rows that went on elsewhere."""

import contextlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from studio.errors import StudioError
from studio.files import reason, remedy, remove_folder
from studio.runtime.batch.ledger import OPEN, About, Ledger, Tally, state_of
from studio.runtime.deleting import Deleted, delete_runs
from studio.runtime.digest import skimmed
from studio.runtime.history import batch_of, stored_ids
from studio.runtime.home import Home

_BATCH_ID = re.compile("[0-9a-f]{8}")
_PATIENCE, _GLANCE = 0.5, 0.05
"""Seconds to wait for a lock, which each `is_driven` holds for an instant: to take it, and to look."""


@dataclass(frozen=True)
class Shelved:
    id: str
    about: About
    tally: Tally
    updated: int
    is_driven: bool

    @property
    def is_finished(self) -> bool:
        return not (self.is_driven or self.tally.of(*OPEN))


def batch_ids(home: Home) -> list[str]:
    try:
        return [entry.name for entry in os.scandir(home.batches) if _BATCH_ID.fullmatch(entry.name)]
    except OSError:
        return []


def shelved(ledger: Ledger) -> Shelved:
    # Asked first, since a driver notes its last row before it lets go.
    driven = is_driven(ledger.home, ledger.id)
    return Shelved(ledger.id, ledger.about, ledger.tally(), ledger.updated, driven)


def list_batches(home: Home) -> list[Shelved]:
    """Newest first, without those that cannot be read."""
    found = []
    for batch_id in batch_ids(home):
        with contextlib.suppress(StudioError), Ledger(home, batch_id) as ledger:
            found.append(shelved(ledger))
    return sorted(found, key=lambda one: one.about.started, reverse=True)


def unreadable_batches(home: Home) -> list[str]:
    """Of those that have runs. Any other was cut short while it was being stored, and lost nothing."""
    unread = set(batch_ids(home)) - {one.id for one in list_batches(home)}
    return sorted(unread & set(map(batch_of, stored_ids(home)))) if unread else []


@contextlib.contextmanager
def locked(home: Home, name: str, seconds: float = _PATIENCE) -> Iterator[None]:
    """The system frees the lock when its process dies. It lies outside the folder that may be deleted."""
    import filelock

    home.make(home.batches)
    lock = filelock.FileLock(home.batches / f"{name}.lock", timeout=seconds, thread_local=False)
    try:
        lock.acquire(poll_interval=0.005)
    except filelock.Timeout:
        message = (
            "This batch is already at work in another window or terminal. Wait for it, or stop it there."
        )
        raise StudioError("batch_busy", message) from None
    except OSError as error:
        message = f"{lock.lock_file} cannot be made: {reason(error)}. {remedy(error)}."
        raise StudioError("home_unwritable", message) from None
    try:
        yield
    finally:
        lock.release()


def is_driven(home: Home, batch_id: str) -> bool:
    try:
        with locked(home, batch_id, _GLANCE):
            return False
    except StudioError as error:
        return error.code == "batch_busy"


def catch_up(ledger: Ledger, sizes: dict[str, int] | None = None) -> None:
    """Notes the rows that were decided, or ended, while nobody drove the batch. It runs nothing.

    Whoever calls it often keeps `sizes`, so that only journals which have grown are read again.
    """
    sizes, news = {} if sizes is None else sizes, []
    for row in chain(ledger.rows("waiting"), ledger.rows("running")):
        run_id = row.run_id or ""
        if sizes.get(run_id) != (size := journal_size(ledger.home.runs / run_id)):
            sizes[run_id], summary = size, skimmed(ledger.home, run_id)[0]
            if summary["about"] and state_of(summary) != row.state:
                news.append((row, summary))
    for row, summary in news:
        ledger.note_run(row, summary)
    ledger.commit()


def journal_size(run: Path) -> int:
    try:
        return (run / "journal").stat().st_size
    except OSError:
        return 0


def runs_of(home: Home, batch_id: str) -> list[str]:
    return [run_id for run_id in stored_ids(home) if batch_of(run_id) == batch_id]


def delete_batch(
    home: Home, batch_id: str, *, with_files: bool = False, only_finished: bool = False
) -> Deleted:
    """With its runs. The record goes last, so that a deletion which is cut short can be repeated."""
    with locked(home, batch_id):
        if only_finished:
            with Ledger(home, batch_id) as ledger:
                if ledger.tally().of(*OPEN):
                    return Deleted([], [], 0)
        deleted = delete_runs(home, runs_of(home, batch_id), with_files=with_files)
        if deleted.in_use:
            message = "A row of this batch is in use in a window or a terminal. Decide or stop it first."
            raise StudioError("not_deleted", message)
        try:
            with contextlib.suppress(FileNotFoundError):
                remove_folder(home.batches / batch_id)
        except OSError as error:
            message = f"{error.filename} cannot be removed: {reason(error)}. Close what uses it."
            raise StudioError("not_deleted", message) from None
    with contextlib.suppress(OSError):
        (home.batches / f"{batch_id}.lock").unlink()
    return deleted
