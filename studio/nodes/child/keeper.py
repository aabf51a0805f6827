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

EXIT_OUT_OF_MEMORY = 251
_PR_SET_CHILD_SUBREAPER = 36
_CREATE_SUSPENDED = 4
_SECONDS_BETWEEN_LOOKS = 0.02
_OWN_FOLDERS = ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TMPDIR", "TEMP", "TMP")


def main() -> int:
    job = sys.stdin.buffer.readline()
    if not job.endswith(b"\n"):
        return 1
    over, memory = threading.Event(), json.loads(job)["megabytes"] * 2**20
    with tempfile.TemporaryDirectory(prefix="studio-python-", ignore_cleanup_errors=True) as folder:
        adopt_orphans()
        worker = subprocess.Popen(
            [sys.executable, "-I", "-X", "utf8", Path(__file__).with_name("worker.py")],
            stdin=subprocess.PIPE,
            cwd=folder,
            env=os.environ | dict.fromkeys(_OWN_FOLDERS, folder),
            start_new_session=True,
            # A virtual environment's python.exe starts the real one at once, which would miss the job object.
            creationflags=_CREATE_SUSPENDED if sys.platform == "win32" else 0,
        )
        # The worker does nothing before it has its job, so nothing escapes in between.
        end_all = confine(worker, memory)
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))

        def watch(until: Callable[[], object]) -> None:
            with contextlib.suppress(OSError):
                until()
            over.set()

        for until in (lambda: worker.communicate(job), lambda: os.read(0, 1)):
            threading.Thread(target=watch, args=(until,), daemon=True).start()
        try:
            while not over.wait(_SECONDS_BETWEEN_LOOKS if sys.platform == "darwin" else None):
                if _largest_footprint(worker.pid) > memory:
                    return EXIT_OUT_OF_MEMORY
        finally:
            end_all()
    code = worker.wait()
    return code if code >= 0 else 128 - code


def _largest_footprint(group: int) -> int:
    """On macOS, which has no limit to set: the bytes that Activity Monitor shows for a group's largest."""
    import ctypes

    system = ctypes.CDLL(None)
    members = (ctypes.c_int * 1024)()
    count = system.proc_listpgrppids(group, members, ctypes.sizeof(members))
    # A rusage_info_v0: two words of UUID, seven counts, and then ri_phys_footprint.
    usage = (ctypes.c_uint64 * 12)()
    known = (usage[9] for member in members[: max(count, 0)] if not system.proc_pid_rusage(member, 0, usage))
    return int(max(known, default=0))


def adopt_orphans() -> None:
    """On Linux, a process whose parent has ended then becomes this one's child, and can be found."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


if sys.platform == "win32":

    def confine(worker: subprocess.Popen[bytes], memory: int) -> Callable[[], None]:
        """Puts the suspended worker into a job, which limits its memory and holds all that it starts."""
        import ctypes
        import struct
        import time

        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = kernel.OpenProcess.restype = ctypes.c_void_p
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        # JOBOBJECT_EXTENDED_LIMIT_INFORMATION (9), with PROCESS_MEMORY and KILL_ON_JOB_CLOSE.
        limits = struct.pack("qqINNINII6QNNNN", 0, 0, 0x100 | 0x2000, *[0] * 12, memory, 0, 0, 0)
        kernel.SetInformationJobObject(job, 9, limits, len(limits))
        # PROCESS_SUSPEND_RESUME, PROCESS_SET_QUOTA and PROCESS_TERMINATE.
        process = ctypes.c_void_p(kernel.OpenProcess(0x901, False, worker.pid))
        kernel.AssignProcessToJobObject(job, process)
        # `Popen` has closed the thread's handle, which the documented way would need.
        if ctypes.WinDLL("ntdll").NtResumeProcess(process) < 0:
            worker.kill()

        def end_all() -> None:
            kernel.TerminateJobObject(job, 1)
            worker.kill()
            worker.wait()
            # Until all have gone, their folder cannot be deleted.
            # JOBOBJECT_BASIC_ACCOUNTING_INFORMATION (1) has ActiveProcesses after four times and two counts.
            counts = (ctypes.c_uint32 * 12)()
            for _ in range(100):
                if not (kernel.QueryInformationJobObject(job, 1, counts, 48, None) and counts[10]):
                    break
                time.sleep(_SECONDS_BETWEEN_LOOKS)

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
