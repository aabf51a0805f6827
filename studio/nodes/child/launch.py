"""The app's side of running code: starts the keeper, holds it to its limits, and explains the outcome."""

import asyncio
import contextlib
import json
import os
from pathlib import Path

from studio import programs
from studio.errors import StepError
from studio.nodes.child.keeper import EXIT_OUT_OF_MEMORY
from studio.nodes.kind import Receipt
from studio.values import Json, encode, one_line

MAX_RESULT_BYTES = 25 * 2**20
LONGEST_PRINT = 10_000
_LONGEST_IN_LOG = 120
_INHERITED = ("PATH", "LANG", "LC_ALL", "TZ", "TMPDIR", "TEMP", "TMP", "SSL_CERT_FILE")
_SECONDS_TO_END = 5


class _Listener(asyncio.SubprocessProtocol):
    """Keeps the result, and only the end of what is printed, so that neither can fill the memory."""

    def __init__(self) -> None:
        self.result = bytearray()
        self.printed = b""
        self.exited = asyncio.Event()
        self.over = asyncio.Event()
        """The result is in, or never will be."""
        self.drained = asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes | bytearray) -> None:
        if fd == 2:
            self.printed = (self.printed + data)[-LONGEST_PRINT:]
        elif not self.over.is_set():
            self.result += data
            if len(self.result) > MAX_RESULT_BYTES:
                self.over.set()

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd != 0:
            (self.over if fd == 1 else self.drained).set()

    def process_exited(self) -> None:
        self.exited.set()


async def attempt(request: Json) -> tuple[Json, Receipt]:
    transport, listener = await _start()
    leash = transport.get_pipe_transport(0)
    assert isinstance(leash, asyncio.WriteTransport)
    try:
        leash.write(encode(request) + b"\n")
        async with asyncio.timeout(request["seconds"]):
            await listener.over.wait()
    except TimeoutError:
        raise StepError(
            "python_timeout",
            f"was stopped, because its code ran for more than {request['seconds']:g} s. "
            "Look for a loop that never ends, or allow it more time (timeout).",
            in_doubt=True,
        ) from None
    finally:
        # At this the keeper ends everything. Killing it instead would leave the rest running.
        if not leash.is_closing():
            leash.abort()
        await _let_end(transport, listener)

    value = _value_in(listener, transport.get_returncode(), request["megabytes"])
    printed = listener.printed.decode(errors="replace")
    line = one_line(printed)
    ending = "…" * (len(line) > _LONGEST_IN_LOG) + line[-_LONGEST_IN_LOG:]
    note = f"ran its code, which printed: {ending}" if ending else "ran its code"
    return {"value": value, "printed": printed}, {"note": note}


async def _start() -> tuple[asyncio.SubprocessTransport, _Listener]:
    inherited = (*_INHERITED, *programs.WINDOWS_VARIABLES)
    environment = {name: os.environ[name] for name in inherited if name in os.environ}
    try:
        return await asyncio.get_running_loop().subprocess_exec(
            _Listener,
            *(programs.python(), "-I", "-S", str(Path(__file__).with_name("keeper.py"))),
            # NumPy would take memory for a thread on each core.
            env=environment | {"OPENBLAS_NUM_THREADS": "1"},
            # A signal to the app's whole group must leave the keeper alive to clear up.
            start_new_session=True,
            creationflags=programs.NO_WINDOW,
        )
    except OSError as error:
        raise StepError(
            "python_not_started",
            f"could not start Python: {error.strerror}. Close other apps, or run fewer steps at once.",
            retryable=True,
        ) from None


async def _let_end(transport: asyncio.SubprocessTransport, listener: _Listener) -> None:
    """Sees the keeper out even if the step is cancelled again, as it is when the app closes."""
    cancelled = None
    deadline = asyncio.get_running_loop().time() + _SECONDS_TO_END
    with contextlib.closing(transport), contextlib.suppress(TimeoutError):
        while not (listener.exited.is_set() and listener.drained.is_set()):
            try:
                async with asyncio.timeout_at(deadline):
                    await listener.exited.wait()
                    await listener.drained.wait()
            except asyncio.CancelledError as error:
                cancelled = error
    if cancelled:
        raise cancelled


def _value_in(listener: _Listener, exit_code: int | None, megabytes: int) -> Json:
    if len(listener.result) > MAX_RESULT_BYTES:
        raise StepError(
            "python_bad_result", f"got more than {MAX_RESULT_BYTES >> 20} MB from its code. Return less."
        )
    try:
        outcome = json.loads(listener.result)
    except (ValueError, RecursionError):
        outcome = {"trouble": "memory"} if exit_code == EXIT_OUT_OF_MEMORY else None
    match outcome:
        case {"value": value}:
            return value
        case {"trouble": "error", "line": line, "text": str(text)}:
            place = f"at line {line} of its code" if line else "in its code"
            message = (
                f"met an error {place}: {one_line(text).rstrip('.')}. Correct the code, or what it gets."
            )
            raise StepError("python_error", message)
        case {"trouble": "not_json", "text": str(text)}:
            raise StepError(
                "python_bad_result",
                f"cannot pass on what its code returned: {one_line(text)}. "
                "Return text, numbers, True, False, None, lists or dictionaries.",
            )
        case {"trouble": "arguments", "text": str(text)}:
            message = f"was not run, because its arguments do not fit. {one_line(text)}. Correct them."
            raise StepError("python_bad_arguments", message)
        case {"trouble": "hints", "text": str(text)}:
            raise StepError(
                "python_bad_hints",
                f"has a function that cannot be a tool: {one_line(text).rstrip('.')}. "
                "Use types such as str, int, list or dict, or begin a helper's name with _.",
            )
        case {"trouble": "memory"}:
            raise StepError(
                "python_memory",
                f"was stopped, because its code needed more than {megabytes:,} MB of memory. "
                "Work on less at once, or allow it more (max_megabytes).",
            )
    raise StepError(
        "python_stopped",
        f"got no result, because its code ended abruptly (exit code {exit_code}). "
        "Make sure that it returns a value, and has enough memory (max_megabytes).",
    )
