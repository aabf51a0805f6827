"""The plain HTTP face: `/`, `/health` and the routes under `/workflow/`."""

import asyncio
import contextlib
import re
from functools import cached_property

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from studio.errors import StudioError
from studio.serve import webhook
from studio.serve.access import SIGNER
from studio.serve.answers import UNSET
from studio.serve.body import input_in, json_in, record_in, text_in
from studio.serve.callers import Caller, caller_of
from studio.serve.health import Health
from studio.serve.own_runs import USUAL_PAGE
from studio.serve.page import page
from studio.serve.picture import described
from studio.serve.refusals import answer, as_json
from studio.serve.site import Site
from studio.serve.stream import EventStream
from studio.values import Json

KEY = "Idempotency-Key"
KEY_SHAPE = "[ -~]{1,255}"
_SECONDS_TO_CANCEL = 10


def mount(site: Site) -> None:
    face = _Face(site)
    site.routes += [
        Route("/", face.front, methods=["GET", "POST"]),
        Route("/health", Health(site.runtime).answer),
        Route("/workflow/start", face.start, methods=["POST"]),
        Route(webhook.PATH, face.hook, methods=["POST"]),
        Route("/workflow/status/{run_id}", face.status),
        Route("/workflow/events/{run_id}", face.events),
        Route("/workflow/cancel/{run_id}", face.cancel, methods=["POST"]),
        Route("/workflow/retry/{run_id}", face.retry, methods=["POST"]),
        Route("/workflow/history", face.history),
        Route("/workflow/approvals", face.approvals),
        Route("/workflow/approve/{run_id}", face.approve, methods=["POST"]),
        Route("/workflow/reject/{run_id}", face.reject, methods=["POST"]),
        Route("/workflow/answer/{run_id}", face.answer, methods=["POST"]),
        Route("/workflow/team", face.team),
    ]


class _Face:
    def __init__(self, site: Site) -> None:
        self._service = site.service
        self._page = page()

    async def front(self, request: Request) -> Response:
        if request.method != "POST":
            return self._page
        key = self._key_or_room(request)
        value, after = input_in(await json_in(request))
        return answer(await self._service.run(value, _caller(request), key=key, after=after))

    async def start(self, request: Request) -> Response:
        key = self._key_or_room(request)
        value, after = input_in(await json_in(request))
        return await self._accepted(await self._service.start(value, _caller(request), key=key, after=after))

    async def hook(self, request: Request) -> Response:
        caller = caller_of(request.scope, "webhook")
        # A signature covers only the body, so whoever overheard it could otherwise repeat it under new keys.
        is_signed = caller.name == SIGNER
        headers = (webhook.SIGNATURE,) if is_signed else (KEY, *webhook.DELIVERY_HEADERS)
        key = self._key_or_room(request, *headers)
        value = webhook.for_fields(self._service.fields, await webhook.posted_in(request))
        run_id = await self._service.start(value, caller, key=key)
        # Nor may it read the answer that way.
        return (
            as_json({"run_id": run_id}, 202, _location(run_id)) if is_signed else await self._accepted(run_id)
        )

    async def status(self, request: Request) -> Response:
        return as_json(await self._service.status(_run_id(request)))

    async def events(self, request: Request) -> Response:
        after = _number(request.headers.get("last-event-id") or "0", "Last-Event-ID")
        return EventStream(self._service, _run_id(request), after)

    async def cancel(self, request: Request) -> Response:
        await self._service.cancel(run_id := _run_id(request), _caller(request))
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_SECONDS_TO_CANCEL):
                return answer(await self._service.settled(run_id))
        return await self._accepted(run_id)

    async def retry(self, request: Request) -> Response:
        key = _key_in(request, KEY)
        return await self._accepted(await self._service.retry(_run_id(request), _caller(request), key=key))

    async def history(self, request: Request) -> Response:
        query = request.query_params
        limit = _number(query.get("limit", str(USUAL_PAGE)), "'limit'")
        return as_json(await self._service.history(limit, query.get("before"), query.get("status")))

    async def approvals(self, _: Request) -> Response:
        return as_json(await self._service.approvals())

    async def approve(self, request: Request) -> Response:
        body = await record_in(request, "id", "value")
        return await self._decided(request, body, approved=True, value=body.get("value", UNSET))

    async def reject(self, request: Request) -> Response:
        body = await record_in(request, "id", "reason")
        return await self._decided(request, body, approved=False, reason=text_in(body, "reason") or "")

    async def answer(self, request: Request) -> Response:
        if "value" not in (body := await record_in(request, "id", "value")):
            raise StudioError(
                "bad_request", """The body has no 'value'. Send, for example: {"value": "Yes"}"""
            )
        return await self._decided(request, body, approved=True, value=body["value"], as_answer=True)

    async def team(self, _: Request) -> Response:
        # Laying a large team out takes a while.
        return as_json(await asyncio.to_thread(lambda: self._described))

    @cached_property
    def _described(self) -> Json:
        return described(self._service.job)

    def _key_or_room(self, request: Request, *headers: str) -> str | None:
        """A full server reads no body, unless the request may be one that it has already."""
        if (key := _key_in(request, *(headers or [KEY]))) is None:
            self._service.require_room()
        return key

    async def _accepted(self, run_id: str) -> Response:
        return as_json(await self._service.status(run_id), 202, _location(run_id))

    async def _decided(self, request: Request, body: dict[str, Json], **decision: Json) -> Response:
        await self._service.decide(
            run_id := _run_id(request), text_in(body, "id"), _caller(request), **decision
        )
        return answer(await self._service.settled(run_id))


def _caller(request: Request) -> Caller:
    return caller_of(request.scope, "http")


def _run_id(request: Request) -> str:
    return str(request.path_params["run_id"])


def _location(run_id: str) -> dict[str, str]:
    return {"location": f"/workflow/status/{run_id}"}


def _key_in(request: Request, *headers: str) -> str | None:
    for header in headers:
        if (key := request.headers.get(header)) is not None:
            if not re.fullmatch(KEY_SHAPE, key):
                message = (
                    f"{header} is empty, too long or not ASCII. Send 1 to 255 characters, such as a UUID."
                )
                raise StudioError("bad_request", message)
            return key
    return None


def _number(text: str, what: str) -> int:
    if not re.fullmatch("[0-9]{1,9}", text):
        raise StudioError("bad_request", f"{what} is not a whole number, or too large. Send one such as 20.")
    return int(text)
