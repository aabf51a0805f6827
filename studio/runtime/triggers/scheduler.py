"""Keeps the triggers running, each on a thread, in whichever one process has its lock.

The window, the tray and the watcher take all triggers, so they take turns by one more lock, the home's.
A server takes only those of its own project, and must keep nobody from the others.
"""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Self

import filelock

from studio.errors import StudioError
from studio.runtime.faults import record_fault
from studio.runtime.runs import Runtime
from studio.runtime.triggers.register import Register, ids_on
from studio.runtime.triggers.times import Clock
from studio.runtime.triggers.worker import Stopped, Worker

_BETWEEN_TICKS = 1.0
_AFTER_A_FAULT = 60.0


class Scheduler:
    """Close it before its runtime. `say` is called on its threads, with a line for each event."""

    def __init__(
        self,
        runtime: Runtime,
        say: Callable[[str], None] = lambda text: None,
        clock: Clock | None = None,
        *,
        file: Path | None = None,
    ) -> None:
        """With `file`, it runs only that project's triggers."""
        self._runtime, self._say, self._clock = runtime, say, clock or Clock()
        runtime.home.make(runtime.home.triggers)
        self._file, self._register = file, Register(runtime.home)
        self._locks: dict[Path, filelock.BaseFileLock] = {}
        self._elsewhere: set[str] = set()
        self._workers: dict[str, tuple[Worker, threading.Thread]] = {}
        self._stirred, self._closed = threading.Event(), threading.Event()
        self.troubles: dict[str, str] = {}
        """For each trigger that cannot even keep its own records, why."""
        self._thread = threading.Thread(target=self._lead, name="studio-triggers", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def is_idle(self) -> bool:
        """No trigger is on, and none that was switched off has a run at work."""
        return not ids_on(self._runtime.home) and not any(
            one.is_alive() for _, one in list(self._workers.values())
        )

    def stir(self) -> None:
        """Has it look now, and not within a second."""
        self._stirred.set()
        for worker, _ in list(self._workers.values()):
            worker.stirred.set()

    def close(self) -> None:
        """Runs at work stay as they are. Whoever has the lock next resumes them once they are let go."""
        self._closed.set()
        self._stirred.set()
        self._thread.join()
        for worker, _ in self._workers.values():
            worker.stop()
        for lock in reversed(self._locks.values()):
            lock.release(force=True)

    def _lead(self) -> None:
        has_waited = False
        while not self._closed.is_set():
            if self._file or self._takes_lock(self._runtime.home.triggers):
                if has_waited:
                    self._say("The triggers now run here.")
                has_waited = False
                self._staff()
            elif not has_waited:
                has_waited = True
                self._say("The triggers run in another process. This one takes over when that ends.")
            self._stirred.wait(_BETWEEN_TICKS)
            self._stirred.clear()

    def _takes_lock(self, folder: Path) -> bool:
        if folder not in self._locks:
            self._locks[folder] = filelock.FileLock(folder / "running.lock", thread_local=False)
        try:
            return self._locks[folder].is_locked or bool(self._locks[folder].acquire(timeout=0))
        except OSError:
            return False

    def _is_wanted(self, trigger: str) -> bool:
        try:
            return self._file is None or self._register.version(trigger).file == self._file
        except StudioError:
            return False

    def _takes(self, trigger: str) -> bool:
        is_ours = self._takes_lock(self._runtime.home.triggers / trigger)
        if is_ours and trigger in self._elsewhere:
            self._elsewhere.remove(trigger)
            self._say(f"The trigger {trigger} now runs here.")
        elif not is_ours and trigger not in self._elsewhere:
            self._elsewhere.add(trigger)
            self._say(f"The trigger {trigger} runs in another process. This one takes over when that ends.")
        return is_ours

    def _staff(self) -> None:
        for trigger in ids_on(self._runtime.home):
            is_staffed = trigger in self._workers and self._workers[trigger][1].is_alive()
            if not is_staffed and self._is_wanted(trigger) and self._takes(trigger):
                worker = Worker(self._runtime, trigger, self._clock, self._say)
                thread = threading.Thread(target=self._work, args=(trigger, worker), daemon=True)
                self._workers[trigger] = worker, thread
                thread.start()

    def _work(self, trigger: str, worker: Worker) -> None:
        """On a thread of its own, so that a slow scan or a folder that hangs delays no other trigger."""
        while not self._closed.is_set():
            pause, trouble = _BETWEEN_TICKS, ""
            try:
                if not worker.tick():
                    return
            except Stopped:
                return
            except StudioError as error:
                trouble = error.message
            except Exception as error:
                if self._closed.is_set():
                    return
                pause, trouble = _AFTER_A_FAULT, record_fault(self._runtime.home, error)
            if trouble and trouble != self.troubles.get(trigger):
                self._say(f"The trigger {trigger} has stopped. {trouble}")
            self.troubles[trigger] = trouble
            if trouble and trigger not in ids_on(self._runtime.home):
                return
            worker.stirred.wait(pause)
            worker.stirred.clear()
