"""A scripted OpenAI-compatible server: real HTTP on loopback, with answers that the test decides."""

import json
import select
import socket
import ssl
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

Body = dict[str, Any]
DONE = b"data: [DONE]\n\n"


@dataclass
class Say:
    """A streamed answer. A call's arguments are an object, or a string that is sent as it is."""

    text: str = ""
    calls: Sequence[tuple[str, Any]] = ()
    usage: tuple[int, int] | None = (10, 5)
    hold: threading.Event | None = None
    """Awaited after the first fragment."""
    finish: str | None = None


@dataclass
class Status:
    """A whole, unstreamed response. A body that is no string is sent as JSON."""

    code: int
    body: Any = ""
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass
class Cut:
    """Streams the text, then drops the connection."""

    text: str = ""


@dataclass
class Raw:
    """A stream of exactly these items: a dict is one event, bytes go as they are, an Event is awaited."""

    chunks: Iterable[Body | bytes | threading.Event]


Answer = str | Say | Status | Cut | Raw
Script = Callable[[Body], Answer]


def delta(finish: str | None = None, **fields: Any) -> Body:
    """One chunk of a streamed chat completion."""
    return {
        "object": "chat.completion.chunk",
        "choices": [{"index": 0, "delta": fields, "finish_reason": finish}],
    }


def _thirds(text: str) -> list[str]:
    size = max(1, -(-len(text) // 3))
    return [text[start : start + size] for start in range(0, len(text), size)]


def _spoken(say: Say, turn: int) -> Iterator[Body | bytes | threading.Event]:
    fragments = [delta(content=piece) for piece in _thirds(say.text)]
    for index, (name, arguments) in enumerate(say.calls):
        opening = {"index": index, "id": f"call-{turn}-{index}", "type": "function"}
        fragments.append(delta(tool_calls=[{**opening, "function": {"name": name, "arguments": ""}}]))
        for piece in _thirds(arguments if isinstance(arguments, str) else json.dumps(arguments)):
            fragments.append(delta(tool_calls=[{"index": index, "function": {"arguments": piece}}]))
    yield delta(role="assistant", content="")
    yield from fragments[:1]
    if say.hold:
        yield say.hold
    yield from fragments[1:]
    yield delta(say.finish or ("tool_calls" if say.calls else "stop"))
    if say.usage:
        yield {"choices": [], "usage": {"prompt_tokens": say.usage[0], "completion_tokens": say.usage[1]}}
    yield DONE


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "_Listener"

    def handle(self) -> None:
        try:
            super().handle()
        except (ConnectionError, ssl.SSLError):
            self.server.owner.hung_up.set()

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def do_GET(self) -> None:
        owner = self.server.owner
        if not self.path.partition("?")[0].endswith("/v1/models"):
            self._send(Status(404, "no such page"))
        elif isinstance(owner.models, Status):
            self._send(owner.models)
        else:
            self._send(Status(200, {"object": "list", "data": [{"id": name} for name in owner.models]}))

    def do_POST(self) -> None:
        owner = self.server.owner
        length = int(self.headers["Content-Length"])
        sent = self.rfile.read(length)
        if len(sent) < length:
            raise ConnectionResetError
        if not self.path.partition("?")[0].endswith("/v1/chat/completions"):
            self._send(Status(404, "no such page"))
            return
        body = json.loads(sent)
        with owner.lock:
            owner.headers.append(self.headers)
            owner.requests.append(body)
        match owner.script(body):
            case str(text):
                self._stream(_spoken(Say(text), len(body["messages"])))
            case Say() as say:
                self._stream(_spoken(say, len(body["messages"])))
            case Raw(chunks):
                self._stream(chunks)
            case Cut(text):
                self._stream((delta(content=piece) for piece in _thirds(text)), whole=False)
            case Status() as status:
                self._send(status)
            case other:
                raise TypeError(f"The script returned {other!r}, which is no answer.")

    def _send(self, status: Status) -> None:
        is_text = isinstance(status.body, str)
        content = (status.body if is_text else json.dumps(status.body)).encode()
        headers = {
            "content-type": "text/plain" if is_text else "application/json",
            "content-length": str(len(content)),
            **{name.lower(): value for name, value in status.headers.items()},
        }
        self._begin(status.code, headers)
        self.wfile.write(content)

    def _stream(self, chunks: Iterable[Body | bytes | threading.Event], *, whole: bool = True) -> None:
        self._begin(200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})
        for chunk in chunks:
            if isinstance(chunk, threading.Event):
                self._await(chunk)
                continue
            if isinstance(chunk, dict):
                # Unescaped like most servers' output, but for lone surrogates, which UTF-8 cannot carry.
                chunk = f"data: {json.dumps(chunk, ensure_ascii=False)}\n\n".encode(errors="backslashreplace")
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        if whole:
            self.wfile.write(b"0\r\n\r\n")

    def _begin(self, code: int, headers: Mapping[str, str]) -> None:
        self.send_response(code)
        for name, value in {**headers, "connection": "close"}.items():
            self.send_header(name, value)
        self.end_headers()

    def _await(self, event: threading.Event) -> None:
        while not event.wait(0.01):
            # The request has been read, so a readable socket is one that the client has closed.
            if self.server.owner.closed or select.select([self.connection], [], [], 0)[0]:
                raise ConnectionResetError


class _Listener(ThreadingHTTPServer):
    request_queue_size = socket.SOMAXCONN
    owner: "ModelServer"


class ModelServer:
    """Serves while its `with` block lasts. `script(body)` runs on each request's own thread."""

    def __init__(self, script: Script, *, tls: ssl.SSLContext | None = None) -> None:
        self.script = script
        self.models: Sequence[str] | Status = ["demo"]
        self.requests: list[Body] = []
        self.headers: list[Any] = []
        """Each request's headers, looked up in any case; an absent one is None."""
        self.hung_up = threading.Event()
        """Set once a client has left in the middle of an answer."""
        self.closed = False
        self.lock = threading.Lock()
        self._listener = _Listener(("127.0.0.1", 0), _Handler)
        self._listener.owner = self
        if tls:
            self._listener.socket = tls.wrap_socket(self._listener.socket, server_side=True)
        self.address = f"127.0.0.1:{self._listener.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.address}/v1"

    def __enter__(self) -> Self:
        threading.Thread(target=self._listener.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.closed = True
        self._listener.shutdown()
        self._listener.server_close()
