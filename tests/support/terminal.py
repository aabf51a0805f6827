"""The real command in a real terminal emulator: a tmux server of the test's own."""

import contextlib
import os
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from tests.support.teams import STUDIO

_SECONDS = 60
ENDED = "[exit "


class Terminal:
    def __init__(self, socket):
        self._command = ["tmux", "-u", "-S", str(socket), "-f", os.devnull]

    def tmux(self, *words, **options):
        done = subprocess.run([*self._command, *words], capture_output=True, encoding="utf-8", **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def text(self, *, styles=False):
        """All that a person can see, also by scrolling back."""
        lines = self.tmux("capture-pane", "-p", "-S", "-", *["-e"] * styles).splitlines()
        return "\n".join(line.rstrip() for line in lines).strip("\n")

    def shows(self, wanted):
        deadline = time.monotonic() + _SECONDS
        while wanted not in (text := self.text()):
            assert time.monotonic() < deadline, f"{wanted!r} never came:\n{text[-2000:]}"
            assert ENDED not in text or wanted in self.text(), f"It ended without {wanted!r}:\n{text}"
            time.sleep(0.02)
        return text

    def press(self, *keys):
        """A key by its name, such as Enter, Up or C-c, or else text."""
        self.tmux("send-keys", "--", *keys)


@contextlib.contextmanager
def in_terminal(*arguments, columns=80, lines=24, **variables):
    """A variable that is None is unset."""
    assert shutil.which("tmux"), "Install tmux."
    chosen = {"TERM": "screen", "LC_ALL": "C.UTF-8"} | variables
    settings = [f"{name}={value}" for name, value in chosen.items() if value is not None]
    command = shlex.join(["env", *settings, *STUDIO, *map(str, arguments)])
    # The shell outlives a Ctrl-C, and the last command keeps the screen up.
    script = f'trap : INT; {command}; echo "{ENDED}$?]"; exec cat'
    environment = {
        name: value for name, value in os.environ.items() if name not in ("NO_COLOR", "TMUX", *chosen)
    }
    # Not in the test's own folder, since a socket's path must be short.
    with tempfile.TemporaryDirectory() as folder:
        terminal = Terminal(Path(folder, "socket"))
        terminal.tmux(
            "new-session", "-d", "-x", str(columns), "-y", str(lines), "sh", "-c", script, env=environment
        )
        try:
            yield terminal
        finally:
            terminal.tmux("kill-server")
