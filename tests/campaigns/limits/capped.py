"""Runs a command under the memory cap, and measures it."""

import json
import os
import subprocess
import sys
from typing import NamedTuple

CAP = 2**30
MOST_SECONDS = 60
"""Of processor time, so that a limit which is missing ends the trial too."""

# A child's peak memory begins at its parent's, so a small process stands between the two.
_MEASURER = """
import json, os, resource, signal, sys, time
report, cap, seconds, *command = sys.argv[1:]
began = time.monotonic()
if not (child := os.fork()):
    for limit, most in (("DATA", cap), ("CPU", seconds), ("CORE", 0)):
        resource.setrlimit(getattr(resource, f"RLIMIT_{limit}"), (int(most), int(most)))
    os.execv(command[0], command)
signal.signal(signal.SIGTERM, lambda *_: os.kill(child, signal.SIGTERM))
_, status, used = os.wait4(child, 0)
figures = [used.ru_utime + used.ru_stime, time.monotonic() - began, used.ru_maxrss / 1024]
with open(report, "w") as file:
    json.dump([os.waitstatus_to_exitcode(status), *figures], file)
"""


class Measured(NamedTuple):
    said: str
    code: int
    processor: float
    wall: float
    megabytes: float


def started(folder, command):
    return subprocess.Popen(
        [sys.executable, "-S", "-c", _MEASURER, *map(str, (folder / "report", CAP, MOST_SECONDS, *command))],
        cwd=folder,
        env=os.environ | {"STUDIO_HOME": str(folder / "home")},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )


def ended(folder, process):
    return Measured(process.communicate()[0], *json.loads((folder / "report").read_text()))


def measured(folder, command):
    return ended(folder, started(folder, command))
