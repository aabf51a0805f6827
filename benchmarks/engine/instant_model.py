"""A model server that answers at once, in a process of its own. It prints its port."""

import asyncio
import contextlib
import json
import re
import subprocess
import sys

ANSWER = "Both views agree."
_DECISION = {
    "delegations": [
        {"member": "first", "task": "Argue for it."},
        {"member": "second", "task": "Argue back."},
    ],
    "together": False,
    "reasoning": "Both are needed.",
}


def _response(text):
    half = len(text) // 2
    deltas = [({"content": text[:half]}, None), ({"content": text[half:]}, None), ({}, "stop")]
    events = [{"choices": [{"index": 0, "delta": delta, "finish_reason": end}]} for delta, end in deltas]
    events.append({"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 5}})
    body = "".join(f"data: {json.dumps(event)}\n\n" for event in events) + "data: [DONE]\n\n"
    head = f"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nContent-Length: {len(body)}"
    return f"{head}\r\nConnection: close\r\n\r\n{body}".encode()


_DECIDING, _ANSWERING = _response(json.dumps(_DECISION)), _response(ANSWER)


class _Instant(asyncio.Protocol):
    def connection_made(self, transport):
        self._transport, self._request = transport, b""

    def data_received(self, data):
        self._request += data
        head, gap, body = self._request.partition(b"\r\n\r\n")
        if gap and len(body) >= int(re.search(rb"content-length: (\d+)", head.lower())[1]):
            self._transport.write(_DECIDING if b"delegations" in body else _ANSWERING)
            self._transport.close()


@contextlib.contextmanager
def instant_model():
    with subprocess.Popen([sys.executable, __file__], stdout=subprocess.PIPE) as server:
        try:
            yield int(server.stdout.readline())
        finally:
            server.terminate()


async def _serve():
    server = await asyncio.get_running_loop().create_server(_Instant, "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(_serve())
