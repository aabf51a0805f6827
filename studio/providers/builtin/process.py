"""Starts and ends the process that runs one model, and explains why it stopped."""

import asyncio
import json
import logging
import mmap
import os
import secrets
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from studio import programs
from studio.errors import StepError
from studio.providers.builtin import child

_GIVEN_UP = b"load_model: failed to load model"


class ModelProcess:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.key = secrets.token_urlsafe(32)
        # A file, because a pipe that nobody reads would fill up and stall the model. `end` closes it.
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._last_words = ""
        self._process = subprocess.Popen(
            programs.own_script(child.__file__),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            bufsize=0,
            # Ctrl-C in a terminal is for the app, which then ends the model in good order.
            start_new_session=True,
            creationflags=programs.NO_WINDOW,
        )

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    async def load(self) -> str:
        """The server's address, once the model is loaded."""
        handshake = asyncio.ensure_future(asyncio.to_thread(self._handshake))
        while not (await asyncio.wait([handshake], timeout=1))[0]:
            # The Windows build has been seen to hang while it clears up after that.
            if self._has_given_up():
                self._process.kill()
        if address := handshake.result():
            return address
        # Its pipe closes a moment before it is gone, and a kill would hide how it ended.
        with suppress(subprocess.TimeoutExpired):
            await asyncio.to_thread(self._process.wait, 5)
        self.end()
        # It has been asked nothing yet, so its words can quote no prompt.
        words = self._last_words.replace(self.key, "[key]").replace(self.path.stem, "[model]")
        self.log_end("did not load", *words.splitlines()[-12:])
        raise self._why_it_did_not_load()

    def log_end(self, how: str, *lines: str) -> None:
        """For a report of the problem."""
        headline = f"The built-in model {how}, and ended with code {self._process.returncode}."
        logging.getLogger("studio.diagnosis").warning("%s", "\n  ".join([headline, *filter(None, lines)]))

    def _has_given_up(self) -> bool:
        # Mapped, since a read would move the place at which the model writes. An empty log cannot be.
        with suppress(OSError, ValueError), mmap.mmap(self._log.fileno(), 0, access=mmap.ACCESS_READ) as log:
            return log.find(_GIVEN_UP) >= 0
        return False

    def _handshake(self) -> str:
        assert self._process.stdin and self._process.stdout
        with suppress(OSError, ValueError), self._process.stdout as answers:
            # Through the pipe, since other users can read a command line.
            self._process.stdin.write(json.dumps({"path": str(self.path), "key": self.key}).encode() + b"\n")
            return answers.readline().decode().strip()
        return ""

    def end(self) -> None:
        """The model holds nothing worth saving, so it is simply killed."""
        self._process.kill()
        if self._process.stdin:
            self._process.stdin.close()
        self._process.wait()
        if not self._log.closed:
            with self._log as log:
                log.seek(max(0, log.seek(0, os.SEEK_END) - 2**14))
                self._last_words = log.read().decode(errors="replace")

    def _why_it_did_not_load(self) -> StepError:
        log, name = self._last_words, self.path.name
        if self._process.returncode in programs.ILLEGAL_INSTRUCTION:
            reason = "this computer's processor is too old for it. Choose a model on a server instead."
        elif "ImportError" in log or "ModuleNotFoundError" in log:
            reason = "a part of Supervisor Studio is missing. Install the app again."
        elif "unknown model architecture" in log:
            reason = f'"{name}" is a kind of model that this version cannot run. Choose another model.'
        elif "failed to load model" in log and "failed to allocate" not in log:
            reason = f'"{name}" is damaged or is not a model. Download it again, or choose another model.'
        else:
            reason = (
                f'there may be too little memory for "{name}". Close other apps, or choose a smaller model.'
            )
        return StepError("local_model_failed", f"could not start the built-in model: {reason}")
