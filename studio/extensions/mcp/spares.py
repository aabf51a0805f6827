"""Closes the connections that nobody needs. Each edit of a server's settings would leave a program behind."""

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from studio import _core
from studio.extensions.desk import Desk
from studio.extensions.mcp.server import Server
from studio.extensions.mcp.settings import McpSettings

if TYPE_CHECKING:
    from studio.extensions.mcp.connection import Connection

_KEPT = 8


class _Use(NamedTuple):
    connection: "Connection"
    run: Path


async def note_use(desk: Desk[McpSettings], server: Server, connection: "Connection") -> None:
    """A server may keep state between calls, so that of a run at work stays, however many there are."""
    latest: dict[Server, _Use] = await desk.services.lasting(__name__, lambda: contextlib.nullcontext({}))
    is_known = latest.pop(server, None) is not None
    latest[server] = _Use(connection, desk.made.parent)
    for other, use in [] if is_known else list(latest.items())[:-_KEPT]:
        if latest.get(other) is use and use.connection.is_idle and not _core.is_owned(use.run):
            del latest[other]
            await use.connection.drop(desk)
