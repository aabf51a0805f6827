"""The record of who had what done, one JSON object a line. It is only ever added to."""

import contextlib
import json
import os
import threading
from collections import Counter
from datetime import UTC, datetime
from weakref import WeakSet

from studio.errors import StudioError
from studio.files import patiently, reason, remedy
from studio.runtime.home import Home
from studio.serve.callers import Caller
from studio.serve.limits import Allowance
from studio.values import Json

FORMAT = 1
FILE = "audit.jsonl"
REFUSALS_AN_HOUR = 100
"""For each token, and for all strangers together, so that none can fill the disk or hide another's."""


class Audit:
    """It takes only ids, names and codes: nothing that a caller wrote but its request's id. It blocks."""

    def __init__(self, home: Home) -> None:
        self._home, self._path = home, home.folder / FILE
        self._lock = threading.RLock()
        self._allowances: dict[str, Allowance] = {}
        self._left_out: Counter[str] = Counter()
        self._noted: WeakSet[StudioError] = WeakSet()

    def note(self, action: str, caller: Caller, *, sync: bool = False, **details: Json) -> None:
        """Before the deed, so that nothing is done that the log lacks."""
        who = {"who": caller.name or None, "face": caller.face, "address": caller.address or None}
        try:
            self._append({"action": action, **who, "request_id": caller.request_id, **details}, sync=sync)
        except OSError as error:
            message = (
                f"The audit log cannot be written: {reason(error)}, so nothing was done. {remedy(error)}."
            )
            raise StudioError("home_unwritable", message) from None

    def note_refusal(self, error: StudioError, caller: Caller, **details: Json) -> None:
        """Once, however many layers the error passes."""
        with self._lock:
            if error in self._noted:
                return
            self._noted.add(error)
            if self._allowances.setdefault(caller.name, Allowance(REFUSALS_AN_HOUR, 3600)).take():
                self._left_out[caller.name] += 1
                return
            self._count_left_out(caller.name)
            with contextlib.suppress(StudioError):
                self.note("refused", caller, code=error.code, **details)

    def close(self) -> None:
        with self._lock:
            for name in list(self._left_out):
                self._count_left_out(name)

    def _count_left_out(self, name: str) -> None:
        if count := self._left_out.pop(name, 0):
            with contextlib.suppress(OSError, StudioError):
                self._append({"action": "refusals_left_out", "who": name or None, "count": count})

    def _append(self, entry: dict[str, Json], *, sync: bool = False) -> None:
        at = datetime.now(UTC).isoformat(timespec="milliseconds")
        line = json.dumps({"format": FORMAT, "at": at} | entry).encode() + b"\n"
        if not self._home.folder.is_dir():
            self._home.make(self._home.folder)
        # Opened each time, so that it can be moved away while the server runs.
        with self._lock, patiently(lambda: open(self._path, "a+b", opener=_privately)) as log:
            if log.seek(0, os.SEEK_END):
                log.seek(-1, os.SEEK_END)
                # A line that a crash tore must not spoil the next.
                line = line if log.read(1) == b"\n" else b"\n" + line
            log.write(line)
            if sync:
                log.flush()
                os.fsync(log.fileno())


def _privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
