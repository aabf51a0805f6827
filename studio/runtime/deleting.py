"""Deletes runs, with whatever only they needed. What a run needs is read from its journal, never an index.

A run first moves to the folder `deleting`, in one step, and leaves it last. So the next call finishes what
a crash cut short.
"""

import contextlib
import math
import os
import re
import shutil
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from studio import _core
from studio.errors import StudioError
from studio.files import patiently, reason, remove_file, remove_folder
from studio.nodes import reuse
from studio.nodes.pieces import answers
from studio.originals import ID
from studio.runtime import history, run_index
from studio.runtime.digest import skimmed
from studio.runtime.history import RUN_ID, is_stored, stored_ids
from studio.runtime.home import Home
from studio.runtime.trace import ENDED

_MENTIONS = (
    re.compile(rb'"(?:snapshot|saved)":"([0-9a-f]{64})"'),
    re.compile(rb"picture:([0-9a-f]{10})[0-9a-f]{22}\."),
    re.compile(ID.pattern.encode()),
    answers.KEY,
    # A chart, whose name ends in the start of its picture's.
    re.compile(rb"-([0-9a-f]{10})\.png"),
    re.compile(rb"runs(?:/|\\+)(%b)(?:/|\\+)files" % RUN_ID.pattern.encode()),
)
_GRACE = 0.5
"""Seconds for a run that has just found its snapshot in place to write its first record."""
_CLAIM = 6 * 3600
"""Seconds for which an original that was just stored or found waits for a run to name it."""
_NAMED = 10**9
"""The date, in 2001, of an original that a run is known to name and nobody else waits for."""


@dataclass(frozen=True)
class Deleted:
    run_ids: list[str]
    in_use: list[str]
    """These were left alone."""
    kept_files: int


def files_of(home: Home, run_ids: Iterable[str]) -> list[Path]:
    """Those in the runs' own folders. What a run wrote elsewhere is never touched."""
    return [path for run_id in run_ids for path in _files_in(home.runs / run_id / "files")]


def space_of(home: Home, run_ids: Collection[str], *, with_files: bool) -> int:
    """The bytes that deleting them would free."""
    journals = [home.runs / run_id / "journal" for run_id in run_ids]
    others = set(stored_ids(home)).difference(run_ids)
    makers = {run_id for run_id in run_ids if with_files and (home.runs / run_id / "files").is_dir()}
    unneeded = _unneeded(home, _mentioned(journals) | makers, others)
    files = files_of(home, makers & unneeded)
    return sum(map(_size, (*journals, *files, *(path for _, path in _shared(home, unneeded)))))


def delete_runs(
    home: Home,
    run_ids: Collection[str],
    *,
    with_files: bool = False,
    pause: Callable[[float], object] = time.sleep,
) -> Deleted:
    """Unless they go too, the files that the runs made move to the folder of kept files."""
    holding = home.folder / "deleting"
    if not run_ids and not holding.exists():
        return Deleted([], [], 0)
    import filelock

    try:
        with filelock.FileLock(home.folder / "deleting.lock"):
            home.make(holding)
            present = [run_id for run_id in run_ids if RUN_ID.fullmatch(run_id) and is_stored(home, run_id)]
            taken = {run_id: _take(home.runs / run_id, holding / run_id) for run_id in present}
            gone = [run_id for run_id in present if taken[run_id]]
            kept = _clear(home, holding, set(gone) if with_files else set(), pause)
    except OSError as error:
        message = f"{error.filename or home.folder} cannot be removed: {reason(error)}."
        raise StudioError("not_deleted", f"{message} Close what uses it, then try again.") from None
    return Deleted(gone, [run_id for run_id in present if not taken[run_id]], kept)


def _take(folder: Path, target: Path) -> bool:
    if _core.is_owned(folder):
        return False
    shutil.rmtree(target, ignore_errors=True)
    patiently(folder.rename, target)
    # Whoever took the lock meanwhile shows now. Whoever comes later finds no journal.
    if _core.is_owned(target):
        patiently(target.rename, folder)
        return False
    return True


def _clear(home: Home, holding: Path, without_files: set[str], pause: Callable[[float], object]) -> int:
    gone = {path.name for path in holding.iterdir() if RUN_ID.fullmatch(path.name)}
    history.forget_deleted(home)
    run_index.forget_deleted(home)
    for message in _files_in(home.inbox):
        if message.name.partition(".")[0] in gone:
            remove_file(message)
    for listing in (*_files_in(home.folder / "conversations"), *_files_in(home.folder / "contexts")):
        turns = RUN_ID.findall(listing.read_text("ascii", "replace"))
        if gone.intersection(turns) and not any(is_stored(home, run_id) for run_id in turns):
            remove_file(listing)
    _repoint_forks(home, gone)
    mentioned = _mentioned(holding / run_id / "journal" for run_id in gone)
    with_files = {run_id for run_id in gone if _files_in(holding / run_id / "files")}
    _put_back(home, holding, lambda name: True)
    dates = _dates(home.originals)
    free = _unclaimed(dates, [holding / run_id / "journal" for run_id in gone])
    names = mentioned.difference(dates) | free | (with_files & without_files)
    unneeded = _remove_shared(home, holding, names, dates, pause)
    answers.forget(home.extensions / reuse.KIND.name, unneeded)
    for name, date in _dates(home.originals).items():
        if name in free and date == dates[name]:
            _mark_named(home.originals, name)
    kept = 0
    # Files that a remaining fork names as its own are never deleted.
    for run_id in with_files - (without_files & unneeded):
        kept += len(_files_in(holding / run_id / "files"))
        home.make(home.kept_files)
        patiently((holding / run_id / "files").rename, home.kept_files / run_id)
    remove_folder(holding)
    return kept


def _dates(store: Path) -> dict[str, float]:
    """When each original, or what was recognised in it, was last stored or claimed."""
    dates: dict[str, float] = {}
    for path in _files_in(store):
        dates[path.name[:32]] = max(_date(path), dates.get(path.name[:32], 0))
    return dates


def _unclaimed(dates: Mapping[str, float], journals: Iterable[Path]) -> set[str]:
    """The originals that go unless another run names them.

    They are those of the deleted runs that nobody has claimed since, and those whose run never began.
    """
    free = {name for name, date in dates.items() if _NAMED < date < time.time() - _CLAIM}
    for journal in journals if dates else ():
        written = _date(journal)
        free.update(name for name in _mentioned([journal]) if dates.get(name, math.inf) <= written)
    return free


def _mark_named(store: Path, name: str) -> None:
    """Or its claim would outlive the run that made it, and keep it when an older run is the last to go."""
    for path in (store / name, store / f"{name}.ocr"):
        with contextlib.suppress(OSError):
            os.utime(path, (_NAMED, _NAMED))


def _remove_shared(
    home: Home, holding: Path, names: set[str], dates: Mapping[str, float], pause: Callable[[float], object]
) -> set[str]:
    """Sets aside the snapshots, pictures and originals that no run needs, and returns the names of those.

    A run that starts from then on stores its own anew. One that was starting just then gets them back.
    """
    ended = {listed.run_id for listed in history.list_runs(home) if listed.status in ENDED}
    names = _unneeded(home, names, stored_ids(home))
    if not (aside := list(_shared(home, names))):
        return names
    for _, path in aside:
        home.make(holding / path.parent.name)
        patiently(path.replace, holding / path.parent.name / path.name)
    names -= {name for name, date in _dates(holding / home.originals.name).items() if date != dates.get(name)}
    # At once too, since a run may be about to show its model a picture.
    for seconds in (0, _GRACE):
        pause(seconds)
        names = _unneeded(home, names, set(stored_ids(home)) - ended)
        needed = {path.name for name, path in aside if name not in names}
        _put_back(home, holding, needed.__contains__)
    return names


def _put_back(home: Home, holding: Path, is_wanted: Callable[[str], bool]) -> None:
    for store in (home.snapshots, home.pictures, home.originals):
        for path in _files_in(holding / store.name):
            if is_wanted(path.name):
                patiently(path.replace, store / path.name)


def _shared(home: Home, names: Collection[str]) -> Iterator[tuple[str, Path]]:
    yield from ((path.stem, path) for path in _files_in(home.snapshots) if path.stem in names)
    yield from ((path.name[:10], path) for path in _files_in(home.pictures) if path.name[:10] in names)
    yield from ((path.name[:32], path) for path in _files_in(home.originals) if path.name[:32] in names)


def _mentioned(journals: Iterable[Path]) -> set[str]:
    """The snapshots, pictures, originals, answers and runs' folders. Even a damaged journal gives them."""
    found: set[bytes] = set()
    for journal in journals:
        with contextlib.suppress(FileNotFoundError):
            data = journal.read_bytes()
            found.update(name for pattern in _MENTIONS for name in pattern.findall(data))
    return {name.decode() for name in found}


def _unneeded(home: Home, names: set[str], others: Iterable[str]) -> set[str]:
    left = set(names)
    for run_id in sorted(others, reverse=True):
        if not left:
            break
        try:
            left -= _mentioned([home.runs / run_id / "journal"])
        except OSError:
            # Nobody knows what this one needs.
            return set()
    return left


def _repoint_forks(home: Home, gone: Collection[str]) -> None:
    """A fork asks its family's newest run what was already sent, so that must be one that is left."""
    roots = {path.name for path in _files_in(home.forks) if path.read_text("ascii", "replace") in gone}
    if not roots:
        return
    newest: dict[str, str] = {}
    for listed in history.list_runs(home):
        if listed.run_id[:15] < min(roots)[:15] or len(newest) == len(roots):
            break
        about = skimmed(home, listed.run_id)[0]["about"]
        if about and (root := about.get("root", "")) in roots:
            newest.setdefault(root, listed.run_id)
    for root in roots:
        if root in newest:
            home.write(home.forks / root, newest[root].encode())
        else:
            remove_file(home.forks / root)


def _files_in(folder: Path) -> list[Path]:
    return [Path(parent, name) for parent, _, names in os.walk(folder) for name in sorted(names)]


def _date(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0


def _size(path: Path) -> int:
    try:
        return path.lstat().st_size
    except OSError:
        return 0
