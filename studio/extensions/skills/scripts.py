"""Runs a script of a skill under the Python node's keeper, which ends all that the script starts."""

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from studio.errors import StepError
from studio.extensions.kind import ToolError
from studio.nodes.child.launch import attempt

MEGABYTES = 2048
MOST_PRINTED = 1_000_000
"""In bytes."""
_PROGRAMS = {".sh": "bash", ".js": "node", ".mjs": "node", ".cjs": "node"}
# Into a file, because a pipe stays open for as long as anything that the script started lives.
_STARTER = """
import os, subprocess, tempfile

def run(job):
    environment = os.environ | {"PYTHONUTF8": "1", "PYTHONDONTWRITEBYTECODE": "1", "PYTHONUNBUFFERED": "1"}
    with tempfile.TemporaryFile() as printed:
        script = subprocess.Popen(
            job["command"], cwd=job["folder"], env=environment,
            stdin=subprocess.DEVNULL, stdout=printed, stderr=printed,
        )
        while script.poll() is None and os.fstat(printed.fileno()).st_size <= job["most"]:
            try:
                script.wait(0.05)
            except subprocess.TimeoutExpired:
                pass
        printed.seek(0)
        data = printed.read(job["most"] + 1)
        return [script.returncode, data.decode(errors="replace") if len(data) <= job["most"] else None]
"""


async def run_script(script: Path, folder: Path, arguments: Sequence[str], seconds: float) -> str:
    """Returns what it printed. No shell reads the arguments."""
    command = [*_program_for(script), str(script), *arguments]
    job = {"command": command, "folder": str(folder), "most": MOST_PRINTED}
    try:
        outcome, _ = await attempt(
            {"code": _STARTER, "input": job, "seconds": seconds, "megabytes": MEGABYTES}
        )
    except StepError as error:
        if error.code == "python_timeout":
            raise ToolError(
                f"{script.name} was stopped, because it ran for more than {seconds:g} s."
            ) from None
        if error.retryable:
            raise
        raise ToolError(f"{script.name} could not be run to its end. Check its arguments.") from None
    code, printed = outcome["value"]
    if printed is None:
        raise ToolError(f"{script.name} printed more than {MOST_PRINTED // 10**6} MB. Have it print less.")
    printed = printed.replace("\r\n", "\n").rstrip()
    if code:
        raise ToolError(f"{script.name} failed with exit code {code}. It printed:\n{printed or 'nothing'}")
    return str(printed) or f"{script.name} has finished, and printed nothing."


def _program_for(script: Path) -> list[str]:
    ending = script.suffix.lower()
    if ending == ".py":
        # An installed app's Python must not pick up packages that the user keeps for another.
        return [sys.executable, "-s"] if sys.flags.no_user_site else [sys.executable]
    if ending not in _PROGRAMS:
        raise ToolError(f"{script.name} cannot be run. Only .py, .sh and .js scripts can.")
    if not (program := shutil.which(_PROGRAMS[ending])):
        raise ToolError(f"{script.name} needs the program {_PROGRAMS[ending]}, which is not installed.")
    return [program]
