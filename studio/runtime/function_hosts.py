"""Starts the processes in which imported code runs, one for each folder, and passes calls to them."""

import asyncio
import contextlib
import itertools
import json
import sys
from pathlib import Path
from subprocess import DEVNULL, PIPE

from studio import programs
from studio.errors import StepError
from studio.nodes.imported import host
from studio.nodes.imported.calls import CallError
from studio.values import Json, encode

_SECONDS_TO_END = 2
_HOSTS_KEPT = 8
_SECONDS_TO_STOP = 5.0
"""For a cancelled call. Only the end of its process stops one that goes on blocking."""


class _Host:
    def __init__(self, folder: Path, cwd: Path) -> None:
        self.retired = False
        """It takes no new calls, and ends with the last of those that it has."""
        self._numbers = itertools.count()
        self._calls: dict[int, asyncio.Future[Json]] = {}
        self._stopping: dict[int, asyncio.TimerHandle] = {}
        self._outbox: asyncio.Queue[bytes] = asyncio.Queue()
        self.life = asyncio.create_task(self._live(folder, cwd))

    @property
    def is_idle(self) -> bool:
        return not self._calls

    async def call(self, request: Json) -> Json:
        number = next(self._numbers)
        answer = self._calls[number] = asyncio.get_running_loop().create_future()
        self._outbox.put_nowait(encode(request | {"id": number}) + b"\n")
        try:
            return await answer
        except asyncio.CancelledError:
            self._outbox.put_nowait(encode({"id": number}) + b"\n")
            self._stopping[number] = asyncio.get_running_loop().call_later(_SECONDS_TO_STOP, self.retire)
            raise
        finally:
            del self._calls[number]
            if self.retired:
                self.retire()

    def retire(self) -> None:
        self.retired = True
        if not self._calls:
            self.end()

    def end(self) -> None:
        self._outbox.put_nowait(b"")

    async def _live(self, folder: Path, cwd: Path) -> None:
        try:
            process = await asyncio.create_subprocess_exec(
                *programs.own_script(host.__file__),
                str(folder),
                stdin=PIPE,
                stdout=PIPE,
                stderr=None if sys.__stderr__ else DEVNULL,
                cwd=cwd,
                limit=2 * host.MAX_RESULT_BYTES,
                start_new_session=True,
                creationflags=programs.NO_WINDOW,
            )
        except OSError as error:
            message = f"could not start Python in {cwd}: {error.strerror}. See that the folder is there."
            self._fail(StepError("python_not_started", message, retryable=True))
            return
        feeding = asyncio.create_task(self._feed(process))
        try:
            assert process.stdout
            while (line := await process.stdout.readline()).endswith(b"\n"):
                answer = json.loads(line)
                if deadline := self._stopping.pop(answer["id"], None):
                    deadline.cancel()
                if (call := self._calls.get(answer["id"])) and not call.done():
                    call.set_result(answer)
        finally:
            self.retired = True
            self.end()
            await feeding
            message = (
                f"got no result, because the process of its code ended abruptly (exit code "
                f"{process.returncode}). Look for a crash or a call of os._exit in that code."
            )
            self._fail(StepError("python_stopped", message, in_doubt=True))

    async def _feed(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin
        while line := await self._outbox.get():
            process.stdin.write(line)
        process.stdin.close()
        try:
            await asyncio.wait_for(process.wait(), _SECONDS_TO_END)
        except TimeoutError:
            with contextlib.suppress(ProcessLookupError):
                process.kill()
            await process.wait()

    def _fail(self, error: StepError) -> None:
        self.retired = True
        for call in self._calls.values():
            if not call.done():
                # Each gets its own, since the runtime rewrites the message.
                own = StepError(error.code, error.message, retryable=error.retryable, in_doubt=error.in_doubt)
                call.set_exception(own)


class Hosts:
    """Lives on the performer's thread."""

    def __init__(self) -> None:
        self._current: dict[tuple[Path, Path], _Host] = {}
        """The one that was used last is at the end."""
        self._living: set[_Host] = set()

    async def call(self, folder: Path, cwd: Path, request: Json, *, first: bool) -> Json:
        """Before the `first` call of a run, a host whose files have changed gives way to a new one."""
        while True:
            if (chosen := self._current.pop((folder, cwd), None)) is None or chosen.retired:
                chosen = _Host(folder, cwd)
                self._living = {chosen, *(one for one in self._living if not one.life.done())}
                self._make_room()
            self._current[folder, cwd] = chosen
            answer = await chosen.call(request | {"first": first})
            if "value" in answer:
                return answer["value"]
            if answer["trouble"] != "stale":
                raise CallError(answer["trouble"], answer["text"])
            chosen.retire()

    def _make_room(self) -> None:
        """Or each project that was ever opened would leave a process behind."""
        for place, one in list(self._current.items())[: 1 - _HOSTS_KEPT]:
            if one.is_idle:
                self._current.pop(place).retire()

    async def close(self) -> None:
        for one in self._living:
            one.end()
        await asyncio.gather(*(one.life for one in self._living), return_exceptions=True)
