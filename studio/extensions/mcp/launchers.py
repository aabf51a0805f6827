"""The programs that start most servers: where to look for them, and how to get one that is missing."""

import contextlib
import os
import re
import signal
import subprocess
import sys
from pathlib import PureWindowsPath

from studio.programs import which

_COMES_WITH = {
    "npx": "Node.js",
    "npm": "Node.js",
    "node": "Node.js",
    "uvx": "uv",
    "uv": "uv",
    "docker": "Docker",
}
_SITES = {"Node.js": "nodejs.org", "uv": "docs.astral.sh/uv", "Docker": "docker.com"}
_SHORT_CUTS = {
    ("Node.js", "linux"): "on Debian or Ubuntu: sudo apt-get install npm",
    ("Node.js", "darwin"): "with Homebrew: brew install node",
    ("Node.js", "win32"): "in a terminal: winget install OpenJS.NodeJS.LTS",
    ("uv", "linux"): "with pipx: pipx install uv",
    ("uv", "darwin"): "with Homebrew: brew install uv",
    ("uv", "win32"): "in a terminal: winget install astral-sh.uv",
}


def how_to_install(command: str, system: str = sys.platform) -> str:
    """The start of a sentence. The command may be a path, as in settings copied from another computer."""
    if not (product := _COMES_WITH.get(PureWindowsPath(command.strip()).stem.lower())):
        return "Install it"
    short_cut = f" ({_SHORT_CUTS[product, system]})" if (product, system) in _SHORT_CUTS else ""
    # Elsewhere the login shell tells of a new PATH at once.
    afresh = " and start Supervisor Studio again" if system == "win32" else ""
    return f"Install {product} from {_SITES[product]}{short_cut}{afresh}"


def locate(command: str) -> str | None:
    """Where a terminal would find it."""
    return which(command) or which(command, login_path())


def login_path(seconds: float = 10) -> str:
    """An app that was started from an icon lacks what the shell's start-up files add."""
    if sys.platform == "win32":
        return ""
    import pwd

    shell = os.environ.get("SHELL") or pwd.getpwuid(os.getuid()).pw_shell
    # Interactive too, since version managers write into the files of those shells.
    with (
        contextlib.suppress(OSError),
        subprocess.Popen(
            [shell, "-i", "-l", "-c", "/bin/echo; /usr/bin/env"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as process,
    ):
        try:
            printed = process.communicate(timeout=seconds)[0]
        except subprocess.TimeoutExpired as late:
            printed = late.stdout or b""
            os.killpg(process.pid, signal.SIGKILL)
        return os.fsdecode(b"".join(re.findall(rb"(?m)^PATH=(.*)$", printed)[-1:]))
    return ""
