"""The answers that Reuse keeps between runs. Losing one only costs a call, so no trouble fails a step."""

import contextlib
import re
import sqlite3
import time
from collections.abc import Collection, Iterator
from pathlib import Path

from studio import databases
from studio.extensions.desk import Workplace
from studio.files import make_private_folder, remove_file
from studio.nodes.pieces.sameness import digest
from studio.providers.builtin.library import Library
from studio.values import Json, decode, encode

FILE = "answers-1.sqlite"
"""The number is its format's."""
MAX_BYTES = 200 << 20
"""Past it, those that have been unused for longest go."""
KEY = re.compile(rb"answer:([0-9a-f]{64})")
"""As it stands in the journal of each run that made or used the answer."""
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def recall(place: Workplace, request: Json) -> Json:
    found = {"key": (key := _key(place, request))}
    if _is_pinned(place, request):
        return found
    with _troubles(place), _opened(place.store) as store:
        if request["fresh"]:
            store.execute("DELETE FROM answers WHERE key = ?", [key])
        elif row := store.execute("SELECT answer FROM answers WHERE key = ?", [key]).fetchone():
            with contextlib.suppress(ValueError, TypeError):
                found["answer"] = decode(row[0])
            store.execute("UPDATE answers SET used = ? WHERE key = ?", [time.time(), key])
    return found


def keep(place: Workplace, request: Json) -> None:
    answer = encode(request["answer"])
    # Given again, either would come without the notice that it has now.
    if _is_pinned(place, request) or place.was_cut_off:
        return
    # The user may have chosen another built-in model while the team worked.
    if _key(place, request) != request["key"] or len(answer) > MAX_BYTES // 10:
        return
    with _troubles(place), _opened(place.store) as store:
        row = [request["key"], time.time(), answer.decode()]
        store.execute("INSERT OR REPLACE INTO answers VALUES (?, ?, ?)", row)
        oldest = "DELETE FROM answers WHERE key = (SELECT key FROM answers ORDER BY used LIMIT 1)"
        while _bytes_in_use(store) > MAX_BYTES and store.execute(oldest).rowcount:
            pass


def drop(place: Workplace, request: Json) -> None:
    """Those whose digests are listed, whatever they answered."""
    if (place.store / FILE).exists():
        unusable = set(request["answers"])
        with _troubles(place), _opened(place.store) as store:
            rows = store.execute("SELECT key, answer FROM answers")
            keys = [(key,) for key, answer in rows if _digest_of(answer) in unusable]
            store.executemany("DELETE FROM answers WHERE key = ?", keys)


def forget(folder: Path, names: Collection[str]) -> None:
    """Those that `KEY` found in deleted runs and in no other. Raises OSError if they would stay."""
    if not (names and (folder / FILE).exists()):
        return
    try:
        with _opened(folder) as store:
            store.executemany("DELETE FROM answers WHERE key = ?", [(f"answer:{name}",) for name in names])
    except sqlite3.Error:
        remove_file(folder / FILE)


def _digest_of(stored: str) -> str:
    try:
        return digest(decode(stored))
    except (ValueError, TypeError):
        return ""


def _is_pinned(place: Workplace, request: Json) -> bool:
    return any(team in place.pinned for team in request.get("teams", ()))


def _bytes_in_use(store: sqlite3.Connection) -> int:
    pages, free, size = (
        store.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    return int((pages - free) * size)


def _key(place: Workplace, request: Json) -> str:
    """Adds what only this computer knows: which file the built-in model is, and where paths lead."""
    library = Library(place.models)
    models = []
    for path in filter(None, (library.locate(name or None) for name in request["built_in"])):
        with contextlib.suppress(OSError):
            models.append([path.name, path.stat().st_size, path.stat().st_mtime_ns])
    folder = str(place.path(".")) if request["is_local"] else ""
    return f"answer:{digest([request['work'], models, folder])}"


@contextlib.contextmanager
def _opened(folder: Path) -> Iterator[sqlite3.Connection]:
    """One transaction."""
    make_private_folder(folder)
    with contextlib.closing(databases.connect(folder / FILE, timeout=30)) as store, store:
        store.execute("PRAGMA secure_delete = ON")
        store.execute("BEGIN IMMEDIATE")
        store.execute("CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, used REAL, answer TEXT)")
        store.execute("CREATE INDEX IF NOT EXISTS by_use ON answers (used)")
        yield store


@contextlib.contextmanager
def _troubles(place: Workplace) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        remedy = "Free some disk space, or delete that file."
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGED:
            with contextlib.suppress(OSError):
                remove_file(place.store / FILE)
                remedy = "It has begun a new one."
        place.warnings.append(
            f"{place.name} could not use the answers in {place.store / FILE} ({error}), "
            f"so some work is done again. {remedy}"
        )
