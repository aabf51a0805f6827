"""One exchange of plain HTTP on a connection of its own, which is how a model nearby is asked.

httpx's own transport spends a millisecond of every call on a pool and on layers that this does not need.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Iterator

import h11
import httpx

_MOST_HEAD_BYTES = 100 * 1024
_READ_BYTES = 2**16
_SECONDS_FOR_AN_ADDRESS = 0.25
"""Before a name's next one is tried too. Windows takes seconds to refuse `::1`."""


@contextlib.contextmanager
def _told_as(timeout: type[httpx.TransportError], failure: type[httpx.TransportError]) -> Iterator[None]:
    try:
        yield
    except TimeoutError as error:
        raise timeout("timed out") from error
    except (OSError, UnicodeError) as error:
        raise failure(str(error)) from error
    except h11.RemoteProtocolError as error:
        raise httpx.RemoteProtocolError(str(error)) from error
    except h11.LocalProtocolError as error:
        raise httpx.LocalProtocolError(str(error)) from error


class _Reader(asyncio.StreamReader):
    """Tells of a reset only after what came before it, which may be the whole answer."""

    _failure: BaseException | None = None

    def set_exception(self, exc: BaseException) -> None:
        self._failure = exc
        self.feed_eof()

    async def read(self, n: int = -1) -> bytes:
        if not (data := await super().read(n)) and self._failure:
            raise self._failure
        return data


class _Exchange(httpx.AsyncByteStream):
    def __init__(self, reader: _Reader, transport: asyncio.Transport, patience: float | None) -> None:
        self._reader, self._transport, self._patience = reader, transport, patience
        self._http = h11.Connection(h11.CLIENT, _MOST_HEAD_BYTES)

    async def ask(self, request: httpx.Request) -> httpx.Response:
        with _told_as(httpx.WriteTimeout, httpx.WriteError):
            head = h11.Request(
                method=request.method, target=request.url.raw_path, headers=request.headers.raw
            )
            events = (head, h11.Data(await request.aread()), h11.EndOfMessage())
            # Not waited for, since a server may refuse a long request before it has read all of it.
            self._transport.write(b"".join(self._http.send(event) or b"" for event in events))
        while not isinstance(answer := await self._next(), h11.Response):
            if not isinstance(answer, h11.InformationalResponse):
                raise httpx.RemoteProtocolError("The server sent no response.")
        about = {"http_version": b"HTTP/" + answer.http_version, "reason_phrase": answer.reason}
        return httpx.Response(
            answer.status_code, headers=answer.headers.raw_items(), stream=self, extensions=about
        )

    async def _next(self) -> object:
        with _told_as(httpx.ReadTimeout, httpx.ReadError):
            while (event := self._http.next_event()) is h11.NEED_DATA:
                async with asyncio.timeout(self._patience):
                    self._http.receive_data(await self._reader.read(_READ_BYTES))
            return event

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while isinstance(event := await self._next(), h11.Data):
            yield bytes(event.data)

    async def aclose(self) -> None:
        self._transport.abort()


class PlainTransport(httpx.AsyncBaseTransport):
    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        limits, host = request.extensions.get("timeout", {}), request.url.raw_host.decode("ascii")
        is_name = ":" not in host and not host.replace(".", "").isdigit()
        reader = _Reader()
        with _told_as(httpx.ConnectTimeout, httpx.ConnectError):
            async with asyncio.timeout(limits.get("connect")):
                transport, _ = await asyncio.get_running_loop().create_connection(
                    lambda: asyncio.StreamReaderProtocol(reader),
                    host,
                    80 if request.url.port is None else request.url.port,
                    happy_eyeballs_delay=_SECONDS_FOR_AN_ADDRESS if is_name else None,
                )
        exchange = _Exchange(reader, transport, limits.get("read"))
        try:
            return await exchange.ask(request)
        except BaseException:
            await exchange.aclose()
            raise
