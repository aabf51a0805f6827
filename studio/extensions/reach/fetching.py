"""Fetches an address that a model chose. Each hop is judged, and connects to a number that was judged."""

import asyncio
import contextlib
import itertools
import socket
from collections.abc import AsyncIterator, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import httpx

from studio.errors import StepError
from studio.extensions.kind import ToolError
from studio.extensions.reach.guard import Guard, is_number, parsed, site_of
from studio.extensions.reach.settings import ReachSettings
from studio.nodes.web.failures import Failures, Terms
from studio.nodes.web.key import Key
from studio.nodes.web.sending import CONNECT_SECONDS, USUAL_HEADERS, read_body
from studio.providers.network import is_certificate_failure, open_route, proxy_for

MAX_REDIRECTS = 10
_MOST_NUMBERS_TRIED = 4
# Any other might hold a password that the model was given for the first server.
_HARMLESS_HEADERS = ("accept", "accept-language", "user-agent")


@dataclass(frozen=True)
class Outgoing:
    url: httpx.URL
    method: str = "GET"
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes | None = None
    key: Key = field(default_factory=Key)
    """Among the headers, if there is one."""

    @property
    def changes_world(self) -> bool:
        return self.method not in ("GET", "HEAD")


class Fetched(NamedTuple):
    url: httpx.URL
    """After any redirects."""
    response: httpx.Response
    content: bytes
    failures: Failures


@contextlib.contextmanager
def told_to_the_model(*, changes_world: bool = False) -> Iterator[None]:
    """The model can choose another address. But what may have arrived fails the step, or it might resend."""
    try:
        yield
    except StepError as error:
        if changes_world and error.in_doubt:
            raise
        raise ToolError(f"The tool {error.message}") from None


async def fetch(outgoing: Outgoing, settings: ReachSettings) -> Fetched:
    """A request that has a key, or changes something, is not sent on: its redirect is its answer."""
    url, headers, guard = outgoing.url, outgoing.headers, settings.guard()
    terms = Terms(
        seconds=settings.timeout, max_megabytes=settings.max_megabytes, changes_world=outgoing.changes_world
    )
    failures = Failures(terms, _named(url), outgoing.key)
    progress = _Progress(asyncio.get_running_loop().time() + settings.timeout)
    try:
        async with asyncio.timeout_at(progress.deadline):
            for _ in range(MAX_REDIRECTS + 1):
                failures.host = _named(url)
                async with _answer(outgoing, url, headers, guard, progress) as response:
                    if not response.has_redirect_location or outgoing.changes_world or outgoing.key:
                        return Fetched(url, response, await read_body(response, failures), failures)
                target = _next_hop(url, response, guard)
                if (target.scheme, target.netloc) != (url.scheme, url.netloc):
                    headers = {name: headers[name] for name in headers if name.lower() in _HARMLESS_HEADERS}
                url = target
    except (httpx.RequestError, TimeoutError, OSError) as error:
        is_unsent = isinstance(error, TimeoutError) and not progress.has_sent
        raise failures.of_transport(httpx.ConnectTimeout("") if is_unsent else error) from None
    raise failures.going_in_circles()


def _named(url: httpx.URL) -> str:
    return url.netloc.decode()


def _next_hop(url: httpx.URL, response: httpx.Response, guard: Guard) -> httpx.URL:
    try:
        target = parsed(str(url.join(response.headers["location"])))
        guard.admit(site_of(target))
    except (httpx.InvalidURL, ValueError):
        raise ToolError(f"{_named(url)} redirects to something that is not a web address.") from None
    except ToolError as error:
        raise ToolError(f"{_named(url)} redirects to another address. {error}") from None
    return target


@dataclass
class _Progress:
    deadline: float
    has_sent: bool = False

    async def note(self, event: str, details: Mapping[str, object]) -> None:
        """httpcore calls this. Asking a proxy for a tunnel sends nothing to the server yet."""
        if event.endswith("send_request_headers.started"):
            self.has_sent |= getattr(details["request"], "method", b"") != b"CONNECT"


@contextlib.asynccontextmanager
async def _answer(
    outgoing: Outgoing, url: httpx.URL, headers: Mapping[str, str], guard: Guard, progress: _Progress
) -> AsyncIterator[httpx.Response]:
    site = site_of(url)
    guard.admit(site)
    proxy = await asyncio.to_thread(proxy_for, url)
    numbers = [site.host] if is_number(site.host) else await _numbers_of(url)
    guard.admit_numbers(site, numbers)
    # A proxy does its own look-up, and often is the only one that can.
    ways = [url] if proxy else [url.copy_with(host=number) for number in numbers[:_MOST_NUMBERS_TRIED]]
    if not ways:
        raise ToolError(f"No server called {site.host} was found. Check its spelling, and the connection.")

    sent = httpx.Headers(USUAL_HEADERS | {"Host": _named(url)}, encoding="utf-8")
    sent.update(httpx.Headers(headers, encoding="utf-8"))
    left = progress.deadline - asyncio.get_running_loop().time()
    extensions = {
        "timeout": httpx.Timeout(None, connect=min(CONNECT_SECONDS, left) / len(ways)).as_dict(),
        "trace": progress.note,
    } | ({} if proxy else {"sni_hostname": site.host})
    # One for each hop, so that no connection which was checked for one name serves another.
    async with await asyncio.to_thread(open_route, url, lambda _: proxy) as transport:
        for way in ways:
            request = httpx.Request(
                outgoing.method, way, headers=sent, content=outgoing.body, extensions=extensions
            )
            try:
                response = await transport.handle_async_request(request)
                break
            except (httpx.ConnectError, httpx.ConnectTimeout) as error:
                if way is ways[-1] or is_certificate_failure(error):
                    raise
        async with contextlib.aclosing(response):
            yield response


async def _numbers_of(url: httpx.URL) -> list[str]:
    """IPv6 and IPv4 take turns, since either may be broken here."""
    try:
        found = await asyncio.get_running_loop().getaddrinfo(url.raw_host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return []
    numbers = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    families = (
        [one for one in numbers if (":" in one) == (":" in numbers[0])],
        [one for one in numbers if (":" in one) != (":" in numbers[0])],
    )
    return [one for pair in itertools.zip_longest(*families) for one in pair if one]
