"""Starts the worker, and ends it and all that it started once it is done or the app closes this stdin.

The system closes that pipe however the app ends. The watch is kept in a process of its own, because the
user's code can hold the worker's interpreter lock for ever. It runs as a script and imports nothing
from the app.
"""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path

_PR_SET_CHILD_SUBREAPER = 36


def main() -> int:
    job = sys.stdin.buffer.readline()
    if not job.endswith(b"\n"):
        return 1
    over = threading.Event()
    with tempfile.TemporaryDirectory(prefix="studio-python-", ignore_cleanup_errors=True) as folder:
        adopt_orphans()
        worker = subprocess.Popen(
            [sys.executable, "-I", "-X", "utf8", Path(__file__).with_name("worker.py")],
            stdin=subprocess.PIPE,
            cwd=folder,
            env=os.environ | dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"), folder),
            start_new_session=True,
        )
        # The worker does nothing before it has its job, so nothing escapes in between.
        end_all = confine(worker, json.loads(job)["megabytes"] * 2**20)
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))

        def watch(until: Callable[[], object]) -> None:
            with contextlib.suppress(OSError):
                until()
            over.set()

        for until in (lambda: worker.communicate(job), lambda: os.read(0, 1)):
            threading.Thread(target=watch, args=(until,), daemon=True).start()
        try:
            over.wait()
        finally:
            end_all()
    code = worker.wait()
    return code if code >= 0 else 128 - code


def adopt_orphans() -> None:
    """On Linux, a process whose parent has ended then becomes this one's child, and can be found."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


if sys.platform == "win32":

    def confine(worker: subprocess.Popen[bytes], memory: int) -> Callable[[], None]:
        """Puts the worker into a job, which limits its memory and holds all that it starts."""
        import ctypes
        import struct

        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = kernel.OpenProcess.restype = ctypes.c_void_p
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        # JOBOBJECT_EXTENDED_LIMIT_INFORMATION (9), with PROCESS_MEMORY and KILL_ON_JOB_CLOSE.
        limits = struct.pack("qqINNINII6QNNNN", 0, 0, 0x100 | 0x2000, *[0] * 12, memory, 0, 0, 0)
        kernel.SetInformationJobObject(job, 9, limits, len(limits))
        # PROCESS_SET_QUOTA and PROCESS_TERMINATE.
        kernel.AssignProcessToJobObject(job, ctypes.c_void_p(kernel.OpenProcess(0x101, False, worker.pid)))

        def end_all() -> None:
            kernel.TerminateJobObject(job, 1)
            worker.kill()
            worker.wait()

        return end_all

else:

    def confine(worker: subprocess.Popen[bytes], memory: int) -> Callable[[], None]:
        """Here the worker limits its own memory, and leads a process group."""

        def end_all() -> None:
            with contextlib.suppress(OSError):
                os.killpg(worker.pid, signal.SIGKILL)
            worker.wait()
            while sys.platform == "linux" and _end_children():
                pass

        return end_all

    def _end_children() -> bool:
        """Whether there were any. Their own children are this process's by the next call."""
        try:
            ended = os.waitpid(-1, os.WNOHANG)[0] != 0
        except ChildProcessError:
            return False
        for status in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if int((status / "stat").read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                    os.kill(int(status.name), signal.SIGKILL)
                    os.waitpid(int(status.name), 0)
                    ended = True
        return ended


if __name__ == "__main__":
    os._exit(main())
