"""The MCP server of some teams, whatever carries its messages."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from typing import Any

import anyio
import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.request_state import RequestStateBoundary, RequestStateSecurity
from mcp.shared.exceptions import MCPError

from studio.errors import StudioError
from studio.runtime.result import nothing_ran
from studio.serve.callers import Caller, caller_of, traceparent_in
from studio.serve.mcp import tools
from studio.serve.mcp.call import Call
from studio.serve.service import Result, Service
from studio.values import Json, as_text

_NAME = "supervisor-studio"
_SECONDS_TO_DECIDE = 30 * 86_400

# Without a handler, Python would print the SDK's tracebacks for whatever a client gets wrong.
logging.getLogger("mcp").addHandler(logging.NullHandler())


class Teams:
    def __init__(self, services: Sequence[Service], where: str) -> None:
        """`where` tells where a person decides, as the end of a sentence."""
        self._services, self._where = tools.by_name(services), where
        listed = [*(tools.team_tool(*pair) for pair in self._services.items()), tools.result_tool()]
        self._tools = {tool.name: tool for tool in listed}
        self.names = list(self._tools)
        self._note_fault = services[0].note_fault
        self.is_closing = False
        """Calls that end from now on leave their runs as they are."""
        self.server: Server[Any] = Server(
            _NAME,
            title="Supervisor Studio",
            version=version(_NAME),
            on_list_tools=self._list,
            on_call_tool=self._call,
            # No argument is mirrored in a header.
            get_tool_input_schema=lambda _: None,
        )
        sealing = RequestStateSecurity.ephemeral(ttl=_SECONDS_TO_DECIDE)
        self.server.middleware.append(RequestStateBoundary(sealing, default_audience=_NAME))

    async def _list(self, *_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(self._tools.values()))

    async def _call(
        self, context: ServerRequestContext[Any], parameters: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        if parameters.name not in self._tools:
            message = f"There is no tool '{parameters.name[:80]}'. The tools are: {', '.join(self._tools)}."
            raise MCPError(types.INVALID_PARAMS, message)
        arguments: dict[str, Json] = parameters.arguments or {}
        result: Result | types.InputRequiredResult
        try:
            if service := self._services.get(parameters.name):
                value = arguments if service.fields else tools.only_argument(arguments, "input")
                call = Call(service, context, _caller(context))
                result = await call.answer(value, parameters, lambda: self.is_closing)
            else:
                result = await self._result_of(as_text(tools.only_argument(arguments, "run_id")).strip())
        except Exception as error:
            result = nothing_ran(error if isinstance(error, StudioError) else self._note_fault(error))
        return tools.outcome(result, self._where) if isinstance(result, dict) else result

    async def _result_of(self, run_id: str) -> Result:
        for service in self._services.values():
            try:
                with anyio.move_on_after(tools.SECONDS_TO_WAIT):
                    return await service.settled(run_id)
                return await service.status(run_id)
            except StudioError as error:
                if error.code != "unknown_run":
                    raise
        raise StudioError("unknown_run", "No team here has a run of that id. Give the whole id.")


def _caller(context: ServerRequestContext[Any]) -> Caller:
    caller = Caller("mcp") if context.request is None else caller_of(context.request.scope, "mcp")
    traceparent = traceparent_in(str((context.meta or {}).get("traceparent")))
    return replace(caller, traceparent=traceparent or caller.traceparent)
