"""One call of a team's tool: starts a run, reports on it, and has the client's user decide what it asks."""

import contextlib
import time
from collections.abc import Callable
from typing import Any

import anyio
import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import BaseModel, ValidationError

from studio.errors import StudioError
from studio.serve.callers import Caller
from studio.serve.limits import Allowance
from studio.serve.mcp.asking import can_ask, decision_in, form_for
from studio.serve.service import Result, Service
from studio.serve.wording import MISTAKES, line_in_words
from studio.values import Json

_SECONDS_OF_SILENCE = 10
"""Clients give a call more time whenever they hear of it."""
_SECONDS_BETWEEN_LOOKS = 1
_MOST_MISTAKES = 3
_MOST_FORMS_AT_ONCE = 20
_MOST_ROUNDS = 10
"""The official client gives a call up after so many, and its model would never learn the run's id."""


class _State(BaseModel):
    """From 2026-07-28 on, a call that asks is several requests, and the client carries this between them."""

    run_id: str
    lines: int = 0
    reports: int = 0
    rounds: int = 0
    mistakes: int = 0
    warnings: list[str] = []


class Call:
    def __init__(self, service: Service, context: ServerRequestContext[Any], caller: Caller) -> None:
        self._service, self._context, self._caller = service, context, caller
        self._state = _State(run_id="")
        self._corrections: dict[str, str] = {}
        self._may_ask = can_ask(context.session.client_capabilities)
        self._allowance, self._reported_at = Allowance(100, 10), time.monotonic()

    async def answer(
        self, value: Json, parameters: types.CallToolRequestParams, is_closing: Callable[[], bool]
    ) -> Result | types.InputRequiredResult:
        """If it is cancelled, so is the run, unless that is because the server is closing."""
        try:
            # Otherwise a call that is cancelled at once would never learn which run to cancel.
            with anyio.CancelScope(shield=True):
                if parameters.request_state is None:
                    self._state.run_id = await self._service.start(value, self._caller)
                else:
                    self._state = _State.model_validate_json(parameters.request_state)
                    self._state.rounds += 1
                    self._may_ask &= self._state.rounds < _MOST_ROUNDS
                    await self._take_replies(parameters.input_responses or {})
            return await self._see_through()
        except anyio.get_cancelled_exc_class():
            if self._state.run_id and not is_closing():
                with anyio.CancelScope(shield=True), contextlib.suppress(StudioError):
                    await self._service.cancel(self._state.run_id, self._caller)
            raise

    async def _see_through(self) -> Result | types.InputRequiredResult:
        while True:
            result = await self._settled()
            if result["status"] != "waiting" or not self._may_ask or self._service.is_stopping:
                return result | {"warnings": [*result["warnings"], *self._state.warnings]}
            if self._context.protocol_version in MODERN_PROTOCOL_VERSIONS:
                forms: types.InputRequests = {
                    request["id"]: self._form(request) for request in result["waiting"][:_MOST_FORMS_AT_ONCE]
                }
                state = self._state.model_dump_json()
                return types.InputRequiredResult(input_requests=forms, request_state=state)
            await self._elicit(result["waiting"][0])

    async def _settled(self) -> Result:
        run_id = self._state.run_id
        if (self._context.meta or {}).get("progress_token") is not None:
            # With too many streams open, the call does without its progress.
            with contextlib.suppress(StudioError):
                async with self._service.watching(run_id, self._state.lines) as batches:
                    async for batch in batches:
                        for line in (event for event in batch if event["type"] == "log"):
                            self._state.lines = line["id"]
                            await self._report(line_in_words(line))
                        await self._break_silence("Still at work")
        return await self._service.settled(run_id)

    async def _report(self, words: str) -> None:
        if not self._allowance.take():
            self._state.reports += 1
            self._reported_at = time.monotonic()
            await self._context.session.report_progress(self._state.reports, message=words)

    async def _break_silence(self, words: str) -> None:
        if time.monotonic() - self._reported_at >= _SECONDS_OF_SILENCE:
            await self._report(words)

    def _form(self, request: Json) -> types.ElicitRequest:
        return types.ElicitRequest(params=form_for(request, self._corrections.pop(request["id"], "")))

    async def _elicit(self, request: Json) -> None:
        """The form is withdrawn if the request is decided elsewhere, or its time runs out."""

        async def withdraw_when_moot() -> None:
            with contextlib.suppress(StudioError):
                while not self._service.is_stopping and request["id"] in await self._waiting():
                    await anyio.sleep(_SECONDS_BETWEEN_LOOKS)
                    await self._break_silence("Waits for a person")
            group.cancel_scope.cancel()

        form, context, reply = self._form(request).params, self._context, None
        assert isinstance(form, types.ElicitRequestFormParams)
        async with anyio.create_task_group() as group:
            group.start_soon(withdraw_when_moot)
            try:
                reply = await context.session.elicit_form(
                    form.message, form.requested_schema, context.request_id
                )
            except (MCPError, ValidationError):
                self._may_ask = False
            group.cancel_scope.cancel()
        if reply:
            await self._decide(request, reply)

    async def _waiting(self) -> dict[str, Json]:
        return {one["id"]: one for one in (await self._service.status(self._state.run_id))["waiting"]}

    async def _take_replies(self, replies: types.InputResponses) -> None:
        waiting = await self._waiting()
        for ask_id, reply in replies.items():
            if ask_id not in waiting:
                self._warn("A reply did not count, because its request had been settled in the meantime.")
            elif isinstance(reply, types.ElicitResult):
                await self._decide(waiting[ask_id], reply)

    async def _decide(self, request: Json, reply: types.ElicitResult) -> None:
        try:
            if (decision := decision_in(request, reply)) is None:
                self._may_ask = False
            else:
                await self._service.decide(self._state.run_id, request["id"], self._caller, **decision)
        except StudioError as error:
            self._state.mistakes += error.code in MISTAKES
            if error.code in MISTAKES and self._state.mistakes < _MOST_MISTAKES:
                self._corrections[request["id"]] = error.message
                return
            self._warn(f"The reply to {request['title']} did not count. {error.message}")
            self._may_ask &= error.code == "nothing_waiting"

    def _warn(self, words: str) -> None:
        if words not in self._state.warnings:
            self._state.warnings.append(words)
