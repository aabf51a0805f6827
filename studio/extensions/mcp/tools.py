"""What a server offers, as tools for an agent and as a description for the window."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import mcp_types as types
from mcp import Client
from mcp.shared.exceptions import MCPError, UrlElicitationRequiredError

from studio.extensions.desk import Desk
from studio.extensions.kind import Answer, Arguments, Tool, ToolError
from studio.extensions.mcp.connection import request
from studio.extensions.mcp.content import answer_from, line_about
from studio.extensions.mcp.listing import What, listed
from studio.extensions.mcp.questions import agrees_to_visit
from studio.extensions.mcp.server import server_of
from studio.extensions.mcp.settings import McpSettings
from studio.extensions.mcp.signing_in import forget
from studio.nodes.arguments import fitted
from studio.project.problem import suggest
from studio.values import Json, as_text

_Desk = Desk[McpSettings]
_Result = TypeVar("_Result")


async def discover(desk: _Desk) -> list[Tool]:
    settings = desk.settings
    own = {tool.name: _tool(tool) for tool in await listed(desk, "tools")}
    readers: list[Tool] = []
    if settings.resources and (await _has(desk, "resources") or await _has(desk, "resource_templates")):
        readers += _RESOURCE_TOOLS
    if settings.prompts and await _has(desk, "prompts"):
        readers += _PROMPT_TOOLS
    readers = [replace(tool, name=f"mcp_{tool.name}") if tool.name in own else tool for tool in readers]
    chosen = [name.strip() for name in settings.tools if name.strip()]
    for name in chosen:
        if name not in own and all(tool.name != name for tool in readers):
            remedy = suggest(name, own, "Remove it from the extension's tools.")
            desk.warnings.append(f"'{desk.name}' has no tool called '{name}'. {remedy}")
    return [*(tool for name, tool in own.items() if name in chosen or not chosen), *readers]


async def describe(desk: _Desk) -> Json:
    tools = [_tool(tool) for tool in await listed(desk, "tools")]
    resources = [*await _optional(desk, "resources"), *await _optional(desk, "resource_templates")]
    prompts = await _optional(desk, "prompts")

    async def name(connection: Any) -> str:
        about = connection.client.server_info
        return f"{about.title or about.name} {about.version}".strip() if about else desk.settings.caption()

    return {
        "server": await request(desk, name),
        "tools": [
            {"name": tool.name, "description": tool.description, "changes_world": tool.changes_world}
            for tool in tools
        ],
        "resources": len(resources),
        "prompts": len(prompts),
    }


async def sign_out(desk: _Desk) -> bool:
    """Closes the connection too. Returns whether there was a sign-in."""
    server = await server_of(desk)
    await desk.services.drop(server)
    return bool(server.url) and await forget(server, desk.services)


async def _has(desk: _Desk, what: What) -> bool:
    return bool(await _optional(desk, what, only_some=True))


async def _optional(desk: _Desk, what: What, *, only_some: bool = False) -> list[Any]:
    """A server's tools are of use even if its other lists are broken."""
    try:
        return await listed(desk, what, only_some=only_some)
    except ToolError as error:
        desk.warnings.append(f"'{desk.name}' is used in part. {error}")
        return []


def _tool(tool: types.Tool) -> Tool:
    changes_world = not (tool.annotations and tool.annotations.read_only_hint is True)
    return Tool(
        name=tool.name,
        description=tool.description or tool.title or "",
        # Some providers refuse an object without these.
        parameters=tool.input_schema | {"properties": tool.input_schema.get("properties") or {}},
        run=partial(_use, tool.name, changes_world),
        changes_world=changes_world,
    )


async def _use(name: str, changes_world: bool, desk: _Desk, arguments: Arguments) -> Answer:
    async def on_progress(progress: float, total: float | None, message: str | None) -> None:
        amount = f"{progress:g} of {total:g}" if total else f"{progress:g}"
        desk.progress(f"{name}: {' '.join(message.split())} ({amount})" if message else f"{name}: {amount}")

    result = await _sent(
        desk, lambda client: client.call_tool(name, arguments, progress_callback=on_progress), changes_world
    )
    answer = await asyncio.to_thread(answer_from, desk, name, result.content, result.structured_content)
    if result.is_error:
        raise ToolError(answer.text or "The server reported an error, and gave no reason.")
    return answer


async def _sent(
    desk: _Desk, send: Callable[[Client], Awaitable[_Result]], changes_world: bool = False
) -> _Result:
    while True:
        try:
            return await request(
                desk, lambda one: send(one.client), changes_world=changes_world, may_ask=True
            )
        except MCPError as error:
            if not (pages := _pages_wanted(error)):
                raise ToolError(error.message) from None
        # With this error a server says that it has done nothing yet.
        for page in pages:
            done = f"Have you finished on the page that '{desk.name}' asked for?"
            if not await agrees_to_visit(desk, page) or await desk.ask(done, ()) is None:
                raise ToolError(
                    "The person did not finish on the web page that this needs, so it was not done."
                )


def _pages_wanted(error: MCPError) -> list[types.ElicitRequestURLParams]:
    try:
        return UrlElicitationRequiredError.from_error(error.error).elicitations
    except (ValueError, TypeError, AttributeError):
        return []


async def _list_resources(desk: _Desk, arguments: Arguments) -> str:
    lines = [line_about(one.uri, one) for one in await listed(desk, "resources")]
    if templates := await listed(desk, "resource_templates"):
        lines.append("Templates, whose {parts} you fill in:")
        lines += [line_about(one.uri_template, one) for one in templates]
    return "\n".join(lines)


async def _read_resource(desk: _Desk, arguments: Arguments) -> Answer:
    result = await _sent(desk, lambda client: client.read_resource(arguments["uri"]))
    return await asyncio.to_thread(answer_from, desk, "resource", result.contents)


async def _list_prompts(desk: _Desk, arguments: Arguments) -> str:
    lines = []
    for prompt in await listed(desk, "prompts"):
        lines.append(f"- {prompt.name}: {prompt.description or prompt.title or ''}".removesuffix(": "))
        for one in prompt.arguments or ():
            need = "required" if one.required else "optional"
            lines.append(f"  - {one.name} ({need}): {one.description or ''}".removesuffix(": "))
    return "\n".join(lines)


async def _get_prompt(desk: _Desk, arguments: Arguments) -> Answer:
    given = {
        name: as_text(value) for name, value in arguments.get("arguments", {}).items() if value is not None
    }
    result = await _sent(desk, lambda client: client.get_prompt(arguments["name"], given))
    has_roles = any(message.role != "user" for message in result.messages)
    parts = [part for one in result.messages for part in (f"## {one.role}" * has_roles, one.content)]
    return await asyncio.to_thread(answer_from, desk, arguments["name"], parts)


def _reader(run: Callable[..., Awaitable[str | Answer]], description: str, **parameters: Json) -> Tool:
    """Its first parameter is required."""
    schema = {"type": "object", "properties": parameters, "required": list(parameters)[:1]}

    async def checked(desk: _Desk, arguments: Arguments) -> str | Answer:
        return await run(desk, fitted(arguments, schema))

    name = run.__name__.lstrip("_")
    return Tool(name=name, description=description, parameters=schema, run=checked, changes_world=False)


_RESOURCE_TOOLS = (
    _reader(_list_resources, "Lists the documents and data that this server has to read."),
    _reader(
        _read_resource,
        "Reads one of this server's resources.",
        uri={"type": "string", "description": "As it is listed, or a template with its parts filled in."},
    ),
)
_PROMPT_TOOLS = (
    _reader(_list_prompts, "Lists this server's ready-made prompts, with their arguments."),
    _reader(
        _get_prompt,
        "Gives the text of one of this server's prompts.",
        name={"type": "string"},
        arguments={"type": "object", "description": "Those that the prompt lists, by name."},
    ),
)
