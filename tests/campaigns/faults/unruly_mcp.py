"""An MCP server that behaves until the request `WHEN`, and then has one bad `HABIT`. It runs as a script.

Its arguments are HABIT and WHEN. With a third it listens on loopback, and prints its port.
"""

import contextlib
import itertools
import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HABIT, WHEN = sys.argv[1:3]
TOOL = {"name": "look", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}
USUAL = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {"listChanged": True}},
        "serverInfo": {"name": "unruly", "version": "1"},
    },
    "tools/list": {"tools": [TOOL]},
    "tools/call": {"content": [{"type": "text", "text": "seen"}]},
}
_BLOCK = b"x" * 2**16


def message(**fields):
    return json.dumps({"jsonrpc": "2.0"} | fields).encode() + b"\n"


def replies(request):
    """The bytes to send. Each whole message ends its line."""
    method, number = request.get("method"), request.get("id")
    if method is None or number is None:
        return
    if method not in USUAL:
        yield message(id=number, error={"code": -32601, "message": "Unknown."})
    elif method != WHEN or HABIT == "none":
        yield message(id=number, result=USUAL[method])
    elif HABIT == "pages":
        page = int(request.get("params", {}).get("cursor") or 0)
        tools = [TOOL | {"name": f"t{page}-{at}", "description": "x" * 2000} for at in range(2000)]
        yield message(id=number, result={"tools": [TOOL, *tools], "nextCursor": str(page + 1)})
    else:
        yield from _instead_of_an_answer(request)


def _instead_of_an_answer(request):
    token = request.get("params", {}).get("_meta", {}).get("progressToken", 0)
    for count in itertools.count():
        match HABIT:
            case "hang":
                threading.Event().wait()
            case "die":
                yield b'{"jsonrpc": "2.0", "resu'
                os._exit(3)
            case "line" | "body":
                yield _BLOCK
            case "stderr":
                os.write(2, _BLOCK)
            case "chatter":
                yield b"still working\n" * 100
            case "logs":
                yield message(method="notifications/message", params={"level": "info", "data": "x" * 30_000})
            case "progress":
                told = {"progressToken": token, "progress": count, "message": "x" * 30_000}
                yield message(method="notifications/progress", params=told)
            case "changes":
                yield message(method="notifications/tools/list_changed")
            case "pings":
                # It reads none of the answers, each of which repeats its long id.
                yield message(method="ping", id=f"{count}{'x' * 30_000}")


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        is_stream = HABIT != "body"
        with contextlib.suppress(ConnectionError):
            self.send_response(200 if "id" in request and "method" in request else 202)
            self.send_header("Content-Type", "text/event-stream" if is_stream else "application/json")
            self.end_headers()
            begins = True
            for data in replies(request):
                ends = data.endswith(b"\n")
                self.wfile.write(b"data: " * (is_stream and begins) + data + b"\n" * ends)
                begins = ends


if sys.argv[3:]:
    listener = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(listener.server_port, flush=True)
    listener.serve_forever()
for line in sys.stdin:
    for piece in replies(json.loads(line)):
        sys.stdout.buffer.write(piece)
        sys.stdout.flush()
