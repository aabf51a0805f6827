"""Makes one attempt at an HTTP request, and reads its answer as a value."""

import asyncio
import contextlib

import httpx

from studio.errors import StepError
from studio.nodes.kind import Facilities, Receipt
from studio.nodes.web.calling import Request
from studio.nodes.web.failures import Failures
from studio.nodes.web.key import key_for
from studio.project.check_models import host_of
from studio.values import Json, decode

MAX_REDIRECTS = 5
_CONNECT_SECONDS = 15
_USUAL_HEADERS = {
    "Accept": "application/json, */*;q=0.8",
    "Accept-Encoding": "identity",
    "User-Agent": "SupervisorStudio",
    # If a kept connection fails, nobody can tell whether the server had the request.
    "Connection": "close",
}


async def attempt(request: Request, facilities: Facilities) -> tuple[Json, Receipt]:
    host = host_of(request["url"])
    key = await key_for(request, facilities, host)
    failures = Failures(request, host, key)
    headers = httpx.Headers(_USUAL_HEADERS, encoding="utf-8")
    headers.update(httpx.Headers(request["headers"], encoding="utf-8"))
    if key:
        headers[request["key_header"]] = key.header_value(request)
    try:
        async with asyncio.timeout(request["seconds"]):
            response, content = await _fetch(facilities.client(), request, headers, failures)
    except (httpx.RequestError, TimeoutError) as error:
        raise failures.of_transport(error) from None
    except (httpx.InvalidURL, UnicodeError):
        raise StepError("http_bad_value", f"cannot use its address at {host}. Check its spelling.") from None

    status, text = response.status_code, _text_of(response, content)
    try:
        body = key.hidden_in(_value_of(response, text or ""))
    except RecursionError:
        body = key.hidden_in(text)
    is_refusal = 400 <= status < 500 and status not in (408, 429)
    if not (response.is_success or status == 304 or (is_refusal and request["pass_refusals"])):
        raise failures.of_status(response, body)
    if text is None:
        raise failures.not_text()
    return {"status": status, "body": body}, {"note": f"got the answer {status} ({len(content):,} bytes)"}


async def _fetch(
    client: httpx.AsyncClient, request: Request, headers: httpx.Headers, failures: Failures
) -> tuple[httpx.Response, bytes]:
    method, url, body = request["method"], httpx.URL(request["url"]), request["body"]
    # Shorter than the whole wait, so that a connection that was never made is known as such.
    timeout = httpx.Timeout(None, connect=min(_CONNECT_SECONDS, request["seconds"] * 0.9)).as_dict()
    for _ in range(MAX_REDIRECTS + 1):
        # The client is shared by all projects, so its cookies are neither sent nor added to.
        outgoing = httpx.Request(method, url, headers=headers, content=body, extensions={"timeout": timeout})
        async with contextlib.aclosing(await client.send(outgoing, stream=True)) as response:
            client.cookies.clear()
            if response.next_request is None:
                return response, await _read(response, request["max_megabytes"] * 2**20, failures)
        target = response.next_request.url
        if (target.scheme, target.host, target.port, target.userinfo) != (
            url.scheme,
            url.host,
            url.port,
            b"",
        ):
            raise failures.moved(response.headers["location"])
        url = target
        if response.status_code == 303 or (response.status_code in (301, 302) and method == "POST"):
            if response.status_code == 301:
                # Following it would drop the body, and pass off a mere page as success.
                raise failures.renamed(response.headers["location"])
            failures.took_effect = request["changes_world"]
            method, body = "HEAD" if method == "HEAD" else "GET", None
            headers.pop("content-type", None)
    raise failures.going_in_circles()


async def _read(response: httpx.Response, limit: int, failures: Failures) -> bytes:
    # Compression within compression could fill the memory from a single piece.
    if "," in response.headers.get("content-encoding", ""):
        raise failures.not_text()
    content = bytearray()
    async for piece in response.aiter_bytes():
        content += piece
        if len(content) > limit:
            if response.is_error:
                return b""
            raise failures.too_large()
    return bytes(content)


def _text_of(response: httpx.Response, content: bytes) -> str | None:
    """None for what is not text."""
    kind = response.headers.get("content-type", "").lower()
    if content and kind.startswith(("image/", "audio/", "video/", "application/pdf")) and "xml" not in kind:
        return None
    try:
        text = content.decode(response.charset_encoding or "utf-8", "replace")
    except (LookupError, ValueError):
        text = content.decode("utf-8", "replace")
    return None if "\0" in text else text.removeprefix("\ufeff")


def _value_of(response: httpx.Response, text: str) -> Json:
    if "json" in response.headers.get("content-type", "").lower() or text.lstrip().startswith(("{", "[")):
        with contextlib.suppress(ValueError):
            return decode(text)
    return text
