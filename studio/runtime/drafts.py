"""Keeps unsaved edits where a crash cannot reach them. A draft belongs to the app that holds its lock."""

import contextlib
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from studio.errors import StudioError
from studio.files import patiently, reason, remedy, remove_folder
from studio.project.file import loads
from studio.project.format import MAIN, Project
from studio.project.wants import Want
from studio.runtime.grants import wanted_by, wants_in
from studio.runtime.home import Home
from studio.runtime.loose_keys import as_data, without_keys
from studio.values import encode

if TYPE_CHECKING:
    from filelock import BaseFileLock

_FILE = "draft.json"


@dataclass(frozen=True)
class Draft:
    project: Project
    path: Path | None = None
    """Its own file, if it has one."""
    file: Path | None = None
    """What its paths are relative to."""
    began_from: str = ""
    """The fingerprint of what the file held."""
    team: str = MAIN
    allowed: frozenset[Want] = frozenset()


class Slot:
    """The place of one draft. The system lets go of its lock when the process ends, in whatever way."""

    def __init__(self, home: Home, name: str = "") -> None:
        self.name = name or os.urandom(8).hex()
        self._home = home
        self._folder = home.drafts / self.name
        self._lock: BaseFileLock | None = None

    @classmethod
    def claimed(cls, home: Home, name: str) -> Self | None:
        """None if a running app has it, or it is gone."""
        slot = cls(home, name)
        try:
            slot._acquire()
        except OSError:
            return None
        if (slot._folder / _FILE).exists():
            return slot
        slot.discard()
        return None

    def _acquire(self) -> None:
        import filelock

        if self._lock is None:
            lock = filelock.FileLock(self._folder.with_suffix(".lock"), thread_local=False)
            lock.acquire(timeout=0)
            self._lock = lock

    def write(self, draft: Draft) -> None:
        project = without_keys(draft.project)
        # A want can quote a key, or a path that was only half typed.
        allowed = draft.allowed and draft.allowed & wanted_by(project)
        self._home.make(self._home.drafts)
        try:
            self._acquire()
        except OSError as error:
            message = f"Nothing can be stored in {self._home.drafts}: {reason(error)}. {remedy(error)}."
            raise StudioError("home_unwritable", message) from None
        record = {
            "path": draft.path and str(draft.path),
            "file": draft.file and str(draft.file),
            "began_from": draft.began_from,
            "team": draft.team,
            "allowed": sorted(allowed),
            "project": as_data(project),
        }
        self._home.write(self._folder / _FILE, encode(record))

    def read(self) -> Draft:
        try:
            record = json.loads(patiently((self._folder / _FILE).read_bytes))
            path, file = (Path(record[name]) if record[name] else None for name in ("path", "file"))
            draft = Draft(loads(json.dumps(record["project"]), "A draft of unsaved edits"), path, file)
            return replace(
                draft,
                began_from=str(record["began_from"]),
                team=str(record["team"]),
                allowed=frozenset(wants_in(record["allowed"])),
            )
        except (OSError, ValueError, KeyError, TypeError, RecursionError, StudioError) as error:
            if isinstance(error, StudioError) and error.code == "newer_format":
                raise
        # Out of the way, so that it is reported once, but not deleted, since it may be mended by hand.
        kept = self._folder.with_suffix(".damaged")
        with contextlib.suppress(OSError):
            (self._folder / _FILE).replace(kept)
        message = (
            "Some unsaved edits could not be brought back, because their draft is damaged. "
            f"Your saved projects are unharmed. What is left of the draft is in {kept}."
        )
        raise StudioError("draft_damaged", message)

    def release(self) -> None:
        """The draft stays, for the next app that starts."""
        if self._lock:
            self._lock.release()
            self._lock = None

    def discard(self) -> None:
        if self._lock:
            with contextlib.suppress(OSError):
                remove_folder(self._folder)
            self.release()
            with contextlib.suppress(OSError):
                self._folder.with_suffix(".lock").unlink()


def left_behind(home: Home) -> Iterator[tuple[str, Draft | StudioError]]:
    """The drafts of apps that have ended, by the names of their slots, the latest first."""
    try:
        folders = [
            (entry.stat().st_mtime_ns, entry.name) for entry in home.drafts.iterdir() if entry.is_dir()
        ]
    except OSError:
        return
    for _, name in sorted(folders, reverse=True):
        if slot := Slot.claimed(home, name):
            found: Draft | StudioError
            try:
                found = slot.read()
            except StudioError as error:
                found = error
            slot.release()
            yield name, found
