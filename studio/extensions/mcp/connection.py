"""One connection to a server, shared by all steps and runs, and opened anew when it has died."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from importlib.metadata import version
from typing import Any, Self, TypeVar

from mcp import Client
from mcp.shared.exceptions import ConnectionClosedError, MCPError
from mcp_types import ElicitRequestParams, ElicitResult, Implementation
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from studio.errors import StepError
from studio.extensions.desk import Desk
from studio.extensions.mcp import failures, web
from studio.extensions.mcp.calls import Call, Turns, current_call
from studio.extensions.mcp.program import Program
from studio.extensions.mcp.questions import answer_to
from studio.extensions.mcp.server import Server, server_of
from studio.extensions.mcp.settings import McpSettings
from studio.extensions.mcp.signing_in import APP_NAME, auth_for
from studio.extensions.mcp.spares import note_use
from studio.extensions.mcp.streams import Transport, watched

_Result = TypeVar("_Result")

# Python would print the SDK's tracebacks in the terminal, with whatever a server has sent.
for _name in ("mcp.client", "mcp.shared", "mcp.os", "client"):
    logging.getLogger(_name).addHandler(logging.NullHandler())
    logging.getLogger(_name).propagate = False


async def request(
    desk: Desk[McpSettings],
    work: Callable[["Connection"], Awaitable[_Result]],
    *,
    changes_world: bool = False,
    may_ask: bool = False,
) -> _Result:
    """Raises `MCPError` if the server answers with one, and `StepError` for all else.

    Work is repeated here only if the server has not taken it, or if it changes nothing.
    """
    server = await server_of(desk)
    reconnected = False
    while True:
        connection = await desk.services.lasting(server, lambda: Connection(server).opened(desk))
        await note_use(desk, server, connection)
        call = Call(desk, changes_world=changes_world, may_ask=may_ask)
        try:
            if connection.has_ended and not reconnected:
                reconnected = True
                await connection.drop(desk)
                continue
            result = await connection.carry_out(call, work)
        except Exception as raised:
            error = failures.cause_of(raised)
            # The way to the server can break while the way back stays open.
            connection.has_ended |= (
                isinstance(error, ConnectionClosedError) and str(error) == "Connection closed"
            )
            if failures.is_forgotten_session(error, call, connection.is_old) and not reconnected:
                connection.has_ended = True
            elif not call.spoilt:
                if failures.is_servers_answer(error, call):
                    raise error from None
                raise failures.explained(error, call, await connection.last_words()) from None
        else:
            if not call.spoilt:
                return result


class Connection:
    client: Client

    def __init__(self, server: Server) -> None:
        self.has_ended = False
        self.remembered: dict[str, Any] = {}
        """What the server has listed. It is replaced when the server says that a list has changed."""
        self._server = server
        self._program: Program | None = None
        self._calls: set[Call] = set()
        self._turns = Turns()
        self._is_dropped = False

    @property
    def is_idle(self) -> bool:
        return not self._calls

    @property
    def is_old(self) -> bool:
        """It has a session, and may ask a question at any time."""
        return self._version not in MODERN_PROTOCOL_VERSIONS

    @contextlib.asynccontextmanager
    async def opened(self, desk: Desk[McpSettings]) -> AsyncIterator[Self]:
        call = Call(desk)
        desk.progress(f"Connecting to {desk.settings.place}")
        async with contextlib.AsyncExitStack() as stack:
            try:
                async with self._attending(call):
                    self.client = await self._connect(stack, call)
            except Exception as error:
                raise await self._start_failure(failures.cause_of(error), call) from None
            self._version = self.client.protocol_version
            if not self.is_old:
                stack.callback(asyncio.create_task(self._listen()).cancel)
            try:
                yield self
            finally:
                self.has_ended = True

    async def _connect(self, stack: contextlib.AsyncExitStack, call: Call) -> Client:
        server = self._server
        if server.command:
            self._program = Program(server)
            with contextlib.suppress(_Stopped):
                return await self._enter(stack, self._program.transport(), "auto")
            # Some older servers exit at any first message but the handshake.
            self._program = Program(server)
            return await self._enter(stack, self._program.transport(), "legacy")
        has_key = any(name.lower() == "authorization" for name, _ in server.headers)
        auth = None if has_key else await auth_for(server, call.desk.services, lambda: list(self._calls))
        try:
            return await self._enter(stack, web.streamable(server, auth), "auto")
        except MCPError:
            if call.status in (400, 404, 405):
                status = call.status
                with contextlib.suppress(Exception):
                    return await self._enter(stack, web.old_sse(server, auth), "legacy")
                call.status = status
            raise

    async def _enter(self, stack: contextlib.AsyncExitStack, transport: Transport, mode: str) -> Client:
        self.has_ended = False
        client = Client(
            watched(transport, lambda: setattr(self, "has_ended", True)),
            mode=mode,
            client_info=Implementation(
                name="supervisor-studio", title=APP_NAME, version=version("supervisor-studio")
            ),
            elicitation_callback=self._on_question,
            message_handler=self._on_message,
            input_required_max_rounds=50,
            # By then the tool has done its work, and an error would only have a model repeat it.
            validate_tool_results=False,
            cache=None,
        )
        try:
            return await stack.enter_async_context(client)
        except Exception as raised:
            error = failures.cause_of(raised)
            raise (
                _Stopped if self._program and isinstance(error, ConnectionClosedError) else error
            ) from error.__cause__

    async def _start_failure(self, error: BaseException, call: Call) -> StepError:
        place = call.desk.settings.place
        if isinstance(error, _Stopped):
            message = f"could not start {place}, which stopped at once.{await self.last_words()}"
            return StepError("mcp_not_started", f"{message} Check its program, arguments and keys.")
        if self._program and isinstance(error, OSError) and not isinstance(error, TimeoutError):
            message = (
                f"could not start {place}: {error.strerror}. Check its program, and the project's folder."
            )
            return StepError("mcp_not_started", message)
        return failures.explained(error, call, await self._program.last_words() if self._program else "")

    async def last_words(self) -> str:
        return await self._program.last_words() if self._program and self.has_ended else ""

    async def drop(self, desk: Desk[McpSettings]) -> None:
        """Of several calls that find it dead, a later one must not close its successor."""
        if not self._is_dropped:
            self._is_dropped = True
            await desk.services.drop(self._server)

    @contextlib.asynccontextmanager
    async def _attending(self, call: Call) -> AsyncIterator[None]:
        self._calls.add(call)
        try:
            async with call.timed():
                yield
        finally:
            self._calls.discard(call)
            self._turns.leave(call)

    async def carry_out(self, call: Call, work: Callable[[Self], Awaitable[_Result]]) -> _Result:
        async with self._attending(call):
            if call.may_ask and self.is_old:
                await self._turns.take(call)
            if self.has_ended:
                place = call.desk.settings.place
                message = f"lost its connection to {place}.{await self.last_words()} Try again."
                raise StepError("mcp_cut_off", message, retryable=True)
            return await work(self)

    async def _on_question(self, context: Any, params: ElicitRequestParams) -> ElicitResult:
        call = current_call()
        call = call if call and call.may_ask else self._turns.asker()
        if call is None:
            return ElicitResult(action="cancel")
        asking = asyncio.create_task(self._ask(call, params))
        ending = asyncio.create_task(call.over.wait())
        try:
            await asyncio.wait([asking, ending], return_when=asyncio.FIRST_COMPLETED)
            return asking.result() if asking.done() else ElicitResult(action="cancel")
        finally:
            asking.cancel()
            ending.cancel()

    async def _ask(self, call: Call, params: ElicitRequestParams) -> ElicitResult:
        with call.paused():
            async with self._turns.stepping_aside(call) if self.is_old else contextlib.nullcontext():
                return await answer_to(call.desk, params)

    async def _on_message(self, message: Any) -> None:
        if getattr(message, "method", "").endswith("/list_changed"):
            self.remembered = {}

    async def _listen(self) -> None:
        """Since 2026-07-28, a server tells of changes only those who ask it to."""
        able = self.client.server_capabilities
        lists = {"tools": able.tools, "resources": able.resources, "prompts": able.prompts}
        wanted: dict[str, Any] = {
            f"{name}_list_changed": True for name, one in lists.items() if one and one.list_changed
        }
        if wanted:
            # Without it, lists still expire.
            with contextlib.suppress(Exception):
                async with self.client.listen(**wanted) as changes:
                    async for _ in changes:
                        self.remembered = {}


class _Stopped(Exception):
    """The program ended before it had answered."""
