"""JSON-RPC: reads a call, picks its version and its method, and frames what comes of it."""

import contextlib
import json
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from studio.errors import StudioError
from studio.serve.a2a import old
from studio.serve.a2a.card import VERSIONS, address_of, card_of
from studio.serve.a2a.errors import error_of, is_callers
from studio.serve.a2a.listing import Lister
from studio.serve.a2a.requests import Listing, Naming, Sending, read
from studio.serve.a2a.shapes import WORKING
from studio.serve.a2a.tasks import Stream, Tasks, no_push
from studio.serve.body import json_in
from studio.serve.callers import Caller
from studio.serve.refusals import as_json, refusal
from studio.serve.site import Site
from studio.serve.stream import SECONDS_BETWEEN_KEEP_ALIVES
from studio.values import Json

_EXAMPLE = '{"jsonrpc": "2.0", "id": 1, "method": "GetTask", "params": {"id": "…"}}'


@dataclass
class _Call:
    id: Json = None
    method: str = ""
    is_old: bool = False

    def answer(self, result: Json) -> Json:
        if self.is_old:
            result = old.result_for(result, is_last=self._is_last(result))
        return {"jsonrpc": "2.0", "id": self.id, "result": result}

    def failure(self, error: StudioError) -> Json:
        return {"jsonrpc": "2.0", "id": self.id, "error": error_of(error)}

    def _is_last(self, event: Json) -> bool:
        """Only the status that a run settles in has its result beside it."""
        update = event.get("statusUpdate", {})
        goes_on = (WORKING, "TASK_STATE_INPUT_REQUIRED") if self.method == "SubscribeToTask" else ()
        return "metadata" in update and update["status"]["state"] not in goes_on


class Agent:
    def __init__(self, site: Site, path: str) -> None:
        self._site, self._path, self._tasks = site, path, Tasks(site)
        self._lister = Lister(site, self._tasks)

    def card(self, request: Request) -> Response:
        card = card_of(self._site.service, address_of(self._site, request.headers) + self._path)
        return as_json(card if _version_of(request) == VERSIONS[0] else old.card_for(card))

    async def answer(self, request: Request, caller: Caller) -> Response:
        call = _Call()
        try:
            parameters = _read_call(await json_in(request), _version_of(request), call)
            match call.method:
                case "SendStreamingMessage":
                    stream = self._tasks.stream(read(Sending, parameters), caller)
                case "SubscribeToTask":
                    stream = self._tasks.subscribe(read(Naming, parameters))
                case _:
                    return as_json(call.answer(await self._result(call.method, parameters, caller)))
            # Up to its first event, it can still be refused like any other call.
            frames = self._frames(await anext(stream), stream, call, request)
            return StreamingResponse(
                frames, headers={"x-accel-buffering": "no"}, media_type="text/event-stream"
            )
        except StudioError as error:
            if is_callers(error):
                return as_json(call.failure(error))
            usual = refusal(error)
            wait = {name: text for name, text in usual.headers.items() if name == "retry-after"}
            return as_json(call.failure(error), usual.status_code, wait)

    async def _result(self, method: str, parameters: Json, caller: Caller) -> Json:
        match method:
            case "SendMessage":
                return await self._tasks.send(read(Sending, parameters), caller)
            case "GetTask":
                return await self._tasks.get(read(Naming, parameters))
            case "CancelTask":
                return await self._tasks.cancel(read(Naming, parameters), caller)
            case "ListTasks":
                return await self._lister.page(read(Listing, parameters))
            case "GetExtendedAgentCard":
                raise StudioError("unsupported", "There is no extended card. Read the usual one.")
        raise no_push()

    async def _frames(
        self, first: list[Json], stream: Stream, call: _Call, request: Request
    ) -> AsyncIterator[str]:
        async with contextlib.aclosing(stream):
            yield "".join(_framed(call.answer(event)) for event in first)
            written = time.monotonic()
            try:
                async for batch in stream:
                    if await request.is_disconnected():
                        return
                    if batch or time.monotonic() - written >= SECONDS_BETWEEN_KEEP_ALIVES:
                        yield "".join(_framed(call.answer(event)) for event in batch) or ": keep-alive\n\n"
                        written = time.monotonic()
            except StudioError as error:
                yield _framed(call.failure(error))


def _framed(answer: Json) -> str:
    return f"data: {json.dumps(answer, separators=(',', ':'))}\n\n"


def _version_of(request: Request) -> str:
    """Without its patch number, which does not count."""
    named = request.headers.get("a2a-version") or request.query_params.get("A2A-Version", "")
    return ".".join(named.strip().split(".")[:2])


def _read_call(body: Json, version: str, call: _Call) -> Json:
    """Fills `call` in as far as it gets, and gives the parameters as 1.0 has them."""
    match body:
        case {"id": str() | int() as name} if not isinstance(name, bool):
            call.id = name
    match body:
        case {"jsonrpc": "2.0", "method": str(method)} if call.id is not None:
            pass
        case _:
            raise StudioError(
                "bad_call", f"The body is not one JSON-RPC call with an id. Send, say: {_EXAMPLE}"
            )
    if version not in ("", *VERSIONS):
        raise StudioError("bad_version", f"That version of A2A is not served. Use {' or '.join(VERSIONS)}.")
    # No version means 0.3, but that has none of the newer names, so these can only mean 1.0.
    call.is_old = version == "0.3" or (not version and method in old.METHODS)
    methods = old.METHODS if call.is_old else {name: name for name in (*old.METHODS.values(), "ListTasks")}
    if method not in methods:
        message = f"A2A {VERSIONS[call.is_old]} has no such method. Use one of: {', '.join(methods)}."
        raise StudioError("unknown_method", message)
    call.method, parameters = methods[method], {} if body.get("params") is None else body["params"]
    return old.parameters_from(parameters) if call.is_old else parameters
