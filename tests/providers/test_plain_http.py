import asyncio
import socket
import struct
import sys

import httpx
import pytest

from studio.providers.network import new_client

OK = b"HTTP/1.1 200 OK\r\n"


def exchange(answer, *, then_close=True, host="127.0.0.1"):
    """What the server heard, and the response."""

    async def main():
        heard, over = [], asyncio.Event()

        async def serve(reader, writer):
            heard.append(await reader.readuntil(b"hello"))
            writer.write(answer)
            if not then_close:
                await over.wait()
            writer.close()

        async with await asyncio.start_server(serve, "127.0.0.1") as server, new_client() as client:
            url = f"http://{host}:{server.sockets[0].getsockname()[1]}/a b?c=d"
            try:
                return heard, await client.post(
                    url, content=b"hello", timeout=httpx.Timeout(30, read=30 if then_close else 0.05)
                )
            finally:
                over.set()

    return asyncio.run(main())


@pytest.mark.parametrize(
    "answer",
    [
        OK + b"Content-Length: 3\r\n\r\ntea",
        OK + b"Transfer-Encoding: chunked\r\n\r\n1\r\nt\r\n2\r\nea\r\n0\r\n\r\n",
        b"HTTP/1.0 200 OK\r\n\r\ntea",
        b"HTTP/1.1 103 Early Hints\r\n\r\n" + OK + b"\r\ntea",
    ],
)
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_each_way_to_end_a_body_is_read(answer, host):
    [heard], response = exchange(answer, host=host)
    assert (response.status_code, response.text) == (200, "tea")
    assert heard.startswith(b"POST /a%20b?c=d HTTP/1.1\r\nHost: " + host.encode())


@pytest.mark.parametrize(
    ("answer", "then_close", "error"),
    [
        (b"", True, httpx.RemoteProtocolError),
        (b"SSH-2.0\r\n\r\n", True, httpx.RemoteProtocolError),
        (OK + b"Content-Length: 9\r\n\r\ntea", True, httpx.RemoteProtocolError),
        (OK + b"Long: " + b"x" * 400_000, True, httpx.RemoteProtocolError),
        (b"", False, httpx.ReadTimeout),
        (OK + b"\r\ntea", False, httpx.ReadTimeout),
    ],
    ids=["nothing", "no http", "cut", "endless head", "silent", "stalls"],
)
def test_a_bad_answer_is_one_of_httpxs_errors(answer, then_close, error):
    with pytest.raises(error):
        exchange(answer, then_close=then_close)


@pytest.mark.skipif(sys.platform == "win32", reason="There a reset discards what has not been read.")
@pytest.mark.parametrize(("head", "is_whole"), [(b"Content-Length: 3\r\n", True), (b"", False)])
def test_what_came_before_a_reset_is_read_first(head, is_whole):
    async def main():
        has_head, is_reset, pieces = asyncio.Event(), asyncio.Event(), []

        async def some_rounds():
            for _ in range(20):
                await asyncio.sleep(0)

        async def serve(reader, writer):
            await reader.readuntil(b"\r\n\r\n")
            writer.write(OK + head + b"\r\n")
            await has_head.wait()
            writer.write(b"tea")
            await some_rounds()
            at_once = struct.pack("ii", 1, 0)
            writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, at_once)
            writer.transport.abort()
            await some_rounds()
            is_reset.set()

        async with await asyncio.start_server(serve, "127.0.0.1") as server, new_client() as client:
            url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
            async with client.stream("GET", url) as response:
                has_head.set()
                await is_reset.wait()
                try:
                    async for piece in response.aiter_raw():
                        pieces.append(piece)
                except httpx.ReadError:
                    return pieces, False
        return pieces, True

    assert asyncio.run(main()) == ([b"tea"], is_whole)
