"""A thread that does one job at a time, so that a thousand steps can wait for it without a thread each."""

import asyncio
import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import filelock

from studio.errors import StepError
from studio.extensions.desk import Desk
from studio.files import make_private_folder

_Result = TypeVar("_Result")
_MOST_TOLD = 20
_SECONDS_BETWEEN_REPORTS = 0.2


class Worker:
    """`check`, `report` and `holding` are for the job that is being done."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "knowledge")
        self._closed = False
        self._stopped = threading.Event()
        self._waiting: dict[object, Callable[[str], None]] = {}
        self._reported = ("", 0.0)

    async def do(self, desk: Desk[Any], job: Callable[[], _Result]) -> _Result:
        def begin() -> _Result:
            self._stopped, self._reported = desk.stopped, ("", 0.0)
            self.check()
            return job()

        self._waiting[begin] = desk.progress
        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, begin)
        finally:
            del self._waiting[begin]

    def close(self) -> None:
        self._closed = True
        self._thread.shutdown(wait=False, cancel_futures=True)

    def check(self) -> None:
        if self._closed or self._stopped.is_set():
            raise StepError("stopped", "was stopped while it indexed. Run it again to go on from there.")

    def report(self, stage: str, detail: str = "") -> None:
        """Tells those next in the queue too, since they wait for the same work."""
        self.check()
        now = time.monotonic()
        if stage != self._reported[0] or now - self._reported[1] >= _SECONDS_BETWEEN_REPORTS:
            self._reported = (stage, now)
            for progress in list(self._waiting.values())[:_MOST_TOLD]:
                progress(f"{stage}: {detail}" if detail else stage)

    @contextlib.contextmanager
    def holding(self, path: Path) -> Iterator[None]:
        """A lock of the OS, which ends with its process."""
        make_private_folder(path.parent)
        lock = filelock.FileLock(path)
        while not lock.is_locked:
            try:
                lock.acquire(timeout=0.2)
            except filelock.Timeout:
                self.report("Waiting for another window")
        try:
            yield
        finally:
            lock.release()
