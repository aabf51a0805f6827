"""Finds other programs and starts them, in the way that each system needs."""

import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

NO_WINDOW: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)
"""For `creationflags`. Its hidden console serves the child's children too, and keeps Ctrl-C away."""
WINDOWS_VARIABLES = (
    *("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "OS", "PROGRAMDATA"),
    *("PROGRAMFILES", "PROGRAMFILES(X86)", "PROCESSOR_ARCHITECTURE", "NUMBER_OF_PROCESSORS"),
)
"""Without these a child there cannot open a socket, find a program or tell which computer it is on."""
ILLEGAL_INSTRUCTION = (-signal.SIGILL, 0xC000001D)
"""The exit codes, on POSIX and on Windows, of a child for which the processor is too old."""
_BATCH = (".bat", ".cmd")
_STARTABLE = (".com", ".exe", *_BATCH)
_COMMAND_LINE = "SUPERVISOR_STUDIO_COMMAND"


def python() -> str:
    """For a child. The window's own has no console on Windows, so each program it ran would open one."""
    if sys.platform == "win32" and (console := Path(sys.executable).with_name("python.exe")).is_file():
        return str(console)
    return sys.executable


def own_script(file: str) -> list[str]:
    """The command that runs one of the app's scripts with the app's packages."""
    # Either keeps the script's neighbours from shadowing modules; -I also another Python's packages.
    return [python(), "-I" if sys.flags.isolated else "-P", file]


def which(name: str, path: str | None = None) -> str | None:
    """The full path of a program, named alone or with its folder."""
    if sys.platform != "win32":
        found = shutil.which(name, path=path)
    else:
        # `shutil.which` looks in the current folder first, which may be that of a stranger's project.
        # Some versions also take `npx` for the shell script that lies beside `npx.cmd`.
        listed = (os.environ.get("PATH", "") if path is None else path).split(os.pathsep)
        folders = [Path(one.strip('"')) for one in listed]
        starts = [Path(name)] if re.search(r"[/\\]", name) else [f / name for f in folders if f.is_absolute()]
        endings = ("",) if name.lower().endswith(_STARTABLE) else _STARTABLE
        found = next(filter(os.path.isfile, (f"{one}{ending}" for one in starts for ending in endings)), None)
    return found and str(Path(found).absolute())


def as_started(words: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """The command that gives a program exactly these arguments, and the variables that it needs for that.

    On Windows `npx` and its like are batch files. cmd.exe reads their arguments, and acts on & | ^ and %
    unless they are quoted in its own way. It expands a variable once, and leaves alone what that holds.
    """
    if sys.platform != "win32" or not words[0].lower().endswith(_BATCH):
        return list(words), {}
    if any(re.search("[\r\n]", word) for word in words):
        raise ValueError("a batch file cannot be given an argument of several lines")
    shell = Path(os.environ.get("SYSTEMROOT", r"C:\Windows"), "System32", "cmd.exe")
    line = " ".join(map(_quoted_for_cmd, words))
    return [str(shell), "/d", "/v:off", "/c", f"%{_COMMAND_LINE}%"], {_COMMAND_LINE: line}


def _quoted_for_cmd(word: str) -> str:
    if re.fullmatch(r"[\w@./:+-]+", word, re.ASCII):
        return word
    # A doubled quote is one quote to the program, and keeps cmd.exe inside the quotation.
    return '"' + re.sub(r'(\\*)("|\Z)', r"\1\1\2\2", word) + '"'
