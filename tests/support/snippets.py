"""Finds the fenced blocks of a page, and runs them as a reader would, one after another in one folder."""

import contextlib
import json
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

from tests.support.node_peers import free_port
from tests.support.teams import until

_BLOCK = re.compile(r"(?ms)^(?:<!-- file: (\S+) -->\n+)?( *)```(\w*)\n(.*?)^\2```")
_LASTING = {"studio serve": "Serving", "studio worker": "Working for"}
"""Commands that run until they are stopped, and what each prints once it is ready."""


class Block(NamedTuple):
    language: str
    text: str
    file: str
    """The name that it is saved under first, if any."""


def blocks_of(page):
    found = _BLOCK.findall(page.read_text(encoding="utf-8"))
    return [Block(language, textwrap.dedent(text), file) for file, _, language, text in found]


def values_in(text):
    """A block may hold one value, several, or the inside of an object or a list."""
    for whole in (text, f"{{{text}}}", f"[{text}]"):
        with contextlib.suppress(ValueError):
            return [json.loads(whole)]
    assert text.count("\n") > 1, f"This is not JSON: {text}"
    return [value for line in text.splitlines(keepends=True) for value in values_in(line)]


class Reader(contextlib.ExitStack):
    """`temporal` gives a server's HOST:PORT, and is called only if a block needs one."""

    def __init__(self, folder, temporal):
        super().__init__()
        self._folder, self._temporal, self._port = folder, temporal, str(free_port())
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        self._environment = os.environ | {"PATH": path, "STUDIO_TOKEN": "token-of-the-manual-0123456789"}

    def shell(self, text):
        text = self._here(text)
        if ready := next((words for start, words in _LASTING.items() if text.startswith(start)), None):
            self._leave_running(text, ready)
        else:
            self._run(["bash", "-eo", "pipefail", "-c", text], text)

    def python(self, text):
        """Lines `# > text` say what it prints."""
        (self._folder / "example.py").write_text(self._here(text), encoding="utf-8")
        printed = self._run([sys.executable, "example.py"], text)
        assert printed.splitlines() == re.findall(r"(?m)^ *# >(?: (.*))?$", text)

    def _here(self, text):
        text = re.sub(r"\b8000\b", self._port, text)
        return re.sub(r"(localhost|127\.0\.0\.1):7233", lambda _: self._temporal(), text)

    def _run(self, command, text):
        done = subprocess.run(command, **self._setting(), capture_output=True, encoding="utf-8")
        assert (done.returncode, "Traceback" in done.stderr) == (0, False), (
            f"{text}\n{done.stdout}{done.stderr}"
        )
        return done.stdout

    def _setting(self):
        return {"cwd": self._folder, "env": self._environment, "stdin": subprocess.DEVNULL}

    def _leave_running(self, text, ready):
        log = self._folder.parent / f"printed-{os.urandom(3).hex()}"
        with log.open("wb") as output:
            process = subprocess.Popen(
                ["bash", "-c", f"exec {text}"], **self._setting(), stdout=output, stderr=output
            )
        self.enter_context(process)
        self.callback(process.terminate)
        until(lambda: ready in log.read_text(encoding="utf-8") or process.poll() is not None)
        assert process.poll() is None, log.read_text(encoding="utf-8")
