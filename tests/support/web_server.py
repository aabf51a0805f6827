"""A scripted web service on loopback, which notes every request as it came over the wire."""

import contextlib
import json
import select
import threading
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Literal


@dataclass
class Answer:
    """A body that is neither text nor bytes is sent as JSON."""

    body: Any = "ok"
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    trouble: Literal["cut", "stall", "endless", "drip"] | None = None


@dataclass
class Seen:
    method: str
    target: str
    headers: Message
    body: str


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def serve(self):
        owner = self.server.owner
        body = self.rfile.read(int(self.headers["Content-Length"] or 0)).decode()
        owner.seen.append(Seen(self.command, self.path, self.headers, body))
        answer = owner.answers[min(len(owner.seen), len(owner.answers)) - 1]
        with contextlib.suppress(ConnectionError):
            self._send(answer)
        if answer.trouble:
            owner.hung_up.set()

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_CONNECT = serve

    def _send(self, answer):
        is_json = not isinstance(answer.body, str | bytes)
        content = json.dumps(answer.body) if is_json else answer.body
        content = content.encode() if isinstance(content, str) else content
        length = 2**40 if answer.trouble else len(content)
        usual = {"Content-Type": "application/json" if is_json else "text/plain", "Content-Length": length}
        self.send_response(answer.status)
        for name, value in (usual | answer.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)
        while answer.trouble == "endless":
            self.wfile.write(b"x" * 2**16)
        while answer.trouble == "drip" and not select.select([self.connection], [], [], 0.02)[0]:
            self.wfile.write(b"x")
        if answer.trouble == "stall":
            self.rfile.read(1)


class WebServer:
    """Gives its `answers` in turn, and the last one from then on."""

    def __init__(self, tls=None):
        self.answers = [Answer()]
        self.seen = []
        self.hung_up = threading.Event()
        self._listener = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._listener.owner = self
        if tls:
            self._listener.socket = tls.wrap_socket(self._listener.socket, server_side=True)
        self.port = self._listener.server_port
        self.host = f"127.0.0.1:{self.port}"
        self.origin = f"{'https' if tls else 'http'}://{self.host}"

    def __enter__(self):
        threading.Thread(target=self._listener.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._listener.shutdown()
        self._listener.server_close()
