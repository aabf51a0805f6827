"""Runs a script of a skill under the Python node's keeper, which ends all that the script starts."""

import asyncio
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from studio import programs
from studio.errors import StepError
from studio.extensions.kind import ToolError
from studio.extensions.mcp.launchers import locate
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
        # By its size, since a script that still prints moves the place that it shares with this reader.
        if os.fstat(printed.fileno()).st_size > job["most"]:
            return [script.returncode, None]
        printed.seek(0)
        return [script.returncode, printed.read(job["most"]).decode(errors="replace")]
"""


async def run_script(script: Path, folder: Path, arguments: Sequence[str], seconds: float) -> str:
    """Returns what it printed. No shell reads the arguments."""
    command = [*await asyncio.to_thread(_program_for, script), str(script), *arguments]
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
        return [programs.python(), "-s"] if sys.flags.no_user_site else [programs.python()]
    if ending not in _PROGRAMS:
        raise ToolError(f"{script.name} cannot be run. Only .py, .sh and .js scripts can.")
    program = _git_bash() if sys.platform == "win32" and ending == ".sh" else locate(_PROGRAMS[ending])
    # cmd.exe would read the arguments of a batch file, and a model has written them.
    if not program or program.lower().endswith((".cmd", ".bat")):
        raise ToolError(f"{script.name} needs the program {_PROGRAMS[ending]}, which is not installed.")
    return [program]


def _git_bash() -> str | None:
    """The bash on Windows' own PATH starts Linux, which knows none of these paths."""
    git = programs.which("git")
    folders = [str(parent / "bin") for parent in Path(git).parents[1:3]] if git else []
    return programs.which("bash", os.pathsep.join(folders))
