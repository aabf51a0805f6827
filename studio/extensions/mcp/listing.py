"""Gathers what a server lists, page by page, and remembers it for a while."""

import time
from typing import Any, Literal, NamedTuple

from mcp.shared.exceptions import MCPError
from mcp_types import METHOD_NOT_FOUND

from studio.extensions.desk import Desk
from studio.extensions.kind import ToolError
from studio.extensions.mcp.connection import Connection, request
from studio.extensions.mcp.settings import McpSettings

What = Literal["tools", "resources", "resource_templates", "prompts"]

MOST_PAGES = 200
_MOST_MEGABYTES = 16
_SECONDS_REMEMBERED = 60
"""Not every server says when a list has changed."""
_KNOWN_BY = {"tools": "name", "resources": "uri", "resource_templates": "uri_template", "prompts": "name"}


class _List(NamedTuple):
    items: list[Any]
    is_whole: bool
    made: float


async def listed(desk: Desk[McpSettings], what: What, *, only_some: bool = False) -> list[Any]:
    """`only_some` stops at the first page that has any. Raises `ToolError` if the server refuses."""

    async def work(connection: Connection) -> _List:
        # If the server reports a change meanwhile, this table is no longer the connection's.
        remembered, key = connection.remembered, f"{what} {only_some}"
        if key not in remembered or time.monotonic() - remembered[key].made > _SECONDS_REMEMBERED:
            remembered[key] = await _gathered(connection, what, only_some)
        found: _List = remembered[key]
        return found

    words = what.replace("_", " ")
    try:
        items, is_whole, _ = await request(desk, work)
    except MCPError as error:
        raise ToolError(f'The server did not list its {words}: "{error.message}" Try again later.') from None
    if not is_whole:
        desk.warnings.append(
            f"'{desk.name}' lists its {words} on over {MOST_PAGES} pages, or in over {_MOST_MEGABYTES} MB. "
            "The rest are left out."
        )
    return items


async def _gathered(connection: Connection, what: What, only_some: bool) -> _List:
    client = connection.client
    items: dict[str, Any] = {}
    cursors: list[str | None] = [None]
    # Some servers have tools without saying so.
    is_offered = what == "tools" or getattr(client.server_capabilities, what.replace("_templates", "s"))
    room, is_whole = _MOST_MEGABYTES << 20, True
    while is_offered and is_whole:
        try:
            page = await getattr(client, f"list_{what}")(cursor=cursors[-1])
        except MCPError as error:
            # An empty cursor is a cursor, but some servers write one on their last page.
            if cursors[-1] != "" and (error.code != METHOD_NOT_FOUND or items):
                raise
            break
        for item in getattr(page, what):
            items.setdefault(getattr(item, _KNOWN_BY[what]), item)
        if page.next_cursor in cursors or (only_some and items):
            break
        cursors.append(page.next_cursor)
        room -= len(page.model_dump_json())
        is_whole = len(cursors) <= MOST_PAGES and room > 0
    return _List(list(items.values()), is_whole, time.monotonic())
