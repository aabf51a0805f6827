"""Serves on the standard streams, which nothing else in the process or below it may then use."""

import asyncio
import contextlib
import os
import sys
import threading
from collections.abc import AsyncIterator, Callable
from typing import TYPE_CHECKING, Any, cast

from studio.errors import StudioError

if TYPE_CHECKING:
    from studio.serve.mcp.server import Teams


class Wire:
    """Takes the streams for good. From here on stdin is empty and stdout is stderr, for children too.

    The SDK does the same only while it serves, and cannot be stopped while it waits for a line.
    """

    def __init__(self) -> None:
        try:
            self._in = os.fdopen(os.dup(0), encoding="utf-8", errors="replace")
            self._out = os.fdopen(os.dup(1), "w", encoding="utf-8", newline="\n")
        except OSError:
            message = "There is no stdin or no stdout. Have an MCP client start this command."
            raise StudioError("usage", message) from None
        nothing = os.open(os.devnull, os.O_RDWR)
        os.dup2(nothing, 0)
        os.dup2(nothing if sys.__stderr__ is None else 2, 1)
        os.close(nothing)
        if sys.platform == "win32":
            from mcp.os.win32.utilities import rebind_std_handle_to_fd

            rebind_std_handle_to_fd(0)
            rebind_std_handle_to_fd(1)
        self._is_stopped = False
        self._hear: Callable[[str | None], None] = lambda _: None

    def stop(self) -> None:
        """As if the client had left. Any thread or signal handler may call it."""
        self._is_stopped = True
        self._hear(None)

    async def serve(self, teams: "Teams") -> None:
        """Until the client leaves."""
        import anyio
        from mcp.server.stdio import stdio_server

        # The SDK only iterates over it.
        lines = cast(Any, self._lines(teams))
        try:
            async with stdio_server(lines, anyio.wrap_file(self._out)) as (reader, writer):
                await teams.server.run(reader, writer, teams.server.create_initialization_options())
        except* OSError:
            # The client has gone without reading its answer.
            with contextlib.suppress(OSError):
                self._out.close()

    async def _lines(self, teams: "Teams") -> AsyncIterator[str]:
        loop, lines = asyncio.get_running_loop(), asyncio.Queue[str | None]()

        def hear(line: str | None) -> None:
            with contextlib.suppress(RuntimeError):
                loop.call_soon_threadsafe(lines.put_nowait, line)

        self._hear = hear
        threading.Thread(target=self._read, name="MCP input", daemon=True).start()
        while not self._is_stopped and (line := await lines.get()) is not None:
            # Some Windows programs begin a pipe with a byte order mark.
            if line := line.removeprefix("\ufeff").strip():
                yield line
        teams.is_closing = True

    def _read(self) -> None:
        with contextlib.suppress(OSError):
            for line in self._in:
                self._hear(line)
        self._hear(None)
