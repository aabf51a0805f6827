"""MCP server: the tools, resources and prompts of a program or a web service that speaks MCP."""

import asyncio
import importlib
from typing import Any

from studio.extensions.desk import Desk
from studio.extensions.kind import ExtensionKind, Tool
from studio.extensions.mcp.settings import McpSettings
from studio.values import Json


async def _tools() -> Any:
    """The SDK takes a second to import, for which no other step should wait."""
    return await asyncio.to_thread(importlib.import_module, "studio.extensions.mcp.tools")


async def _discover(desk: Desk[McpSettings]) -> list[Tool]:
    return list(await (await _tools()).discover(desk))


async def _describe(desk: Desk[McpSettings], request: Json) -> Json:
    return await (await _tools()).describe(desk)


async def _sign_out(desk: Desk[McpSettings], request: Json) -> Json:
    return await (await _tools()).sign_out(desk)


KIND = ExtensionKind(
    name="mcp",
    title="MCP server",
    summary="Gives an agent the tools of another program or service.",
    rank=60,
    settings=McpSettings,
    discover=_discover,
    actions={"describe": _describe, "sign_out": _sign_out},
)
