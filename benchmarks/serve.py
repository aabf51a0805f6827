"""Requests a second that `studio serve` answers, against a bare Starlette endpoint on the same server.

python benchmarks/serve.py [CLIENTS [SECONDS]]
"""

import asyncio
import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil

TOKEN = "a-token-for-the-benchmark"
PROJECT = {
    "format": 1,
    "teams": {
        "main": {
            "nodes": {
                "ask": {"kind": "input"},
                "say": {"kind": "template", "settings": {"text": "{{ input }}!"}},
                "answer": {"kind": "output"},
            },
            "edges": [{"from": "ask", "to": "say"}, {"from": "say", "to": "answer"}],
        }
    },
}
BARE = """
import json, socket, uvicorn
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

async def say(request):
    return JSONResponse({"output": (await request.json())["input"] + "!"})

listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
listener.bind(("127.0.0.1", 0))
listener.listen(socket.SOMAXCONN)
print(json.dumps({"url": f"http://127.0.0.1:{listener.getsockname()[1]}"}), flush=True)
app = Starlette(routes=[Route("/", say, methods=["POST"])])
uvicorn.Server(uvicorn.Config(app, http="h11", ws="none", log_level="critical")).run([listener])
"""


@contextlib.contextmanager
def started(*arguments: str, home: str) -> Iterator[tuple[int, psutil.Process]]:
    environment = os.environ | {"STUDIO_HOME": home, "STUDIO_TOKEN": TOKEN}
    with subprocess.Popen([sys.executable, *arguments], env=environment, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout
            url = json.loads(process.stdout.readline())["url"]
            yield int(url.rpartition(":")[2]), psutil.Process(process.pid)
        finally:
            process.terminate()


def request(line: str, *, keyed: bool = False) -> bytes:
    body = '{"input": "Hello"}' * line.startswith("POST")
    key = f"idempotency-key: {os.urandom(16).hex()}\r\n" * keyed
    headers = f"host: localhost\r\nauthorization: Bearer {TOKEN}\r\n{key}content-length: {len(body)}"
    return f"{line} HTTP/1.1\r\n{headers}\r\n\r\n{body}".encode()


async def load(
    port: int, make: Callable[[], bytes], clients: int, seconds: float
) -> tuple[list[float], bytes]:
    """On plain sockets, since an HTTP library would cost more than the server. Every answer is checked."""
    times: list[float] = []

    async def client() -> bytes:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        with contextlib.closing(writer):
            while True:
                sent = time.perf_counter()
                writer.write(make())
                head = await reader.readuntil(b"\r\n\r\n")
                body = await reader.readexactly(int(head.partition(b"content-length: ")[2].split()[0]))
                assert head.startswith(b"HTTP/1.1 200") and json.loads(body)["output"] == "Hello!", body
                times.append(time.perf_counter() - sent)
                if sent > end:
                    return body

    end = time.perf_counter() + seconds
    return times, (await asyncio.gather(*(client() for _ in range(clients))))[0]


def main() -> None:
    clients, seconds = map(int, [*sys.argv[1:], *("200", "5")[len(sys.argv) - 1 :]])
    rates: list[float] = []

    def measure(name: str, server: tuple[int, psutil.Process], make: Callable[[], bytes]) -> bytes:
        port, process = server
        alone, body = asyncio.run(load(port, make, 1, 1))
        began, used = time.perf_counter(), sum(process.cpu_times()[:2])
        times, _ = asyncio.run(load(port, make, clients, seconds))
        rates.append(len(times) / (time.perf_counter() - began))
        cpu = (sum(process.cpu_times()[:2]) - used) / len(times)
        print(
            f"{name:<22}{rates[-1]:>8,.0f}{rates[-1] / rates[0]:>8.2f}{cpu * 1000:>8.2f}"
            f"{statistics.median(alone) * 1000:>10.1f}{statistics.quantiles(times, n=100)[-1] * 1000:>10.0f}"
            f"{process.memory_info().rss / 2**20:>6.0f}"
        )
        return body

    print(f"{f'{clients} clients':<22}a second   ratio  CPU ms  alone ms    p99 ms    MB")
    with tempfile.TemporaryDirectory() as home:
        with started("-c", BARE, home=home) as server:
            measure("bare Starlette", server, lambda: request("POST /"))
        (file := Path(home, "team.json")).write_text(json.dumps(PROJECT))
        with started("-m", "studio", "serve", str(file), "--port", "0", "--json", home=home) as server:
            run_id = json.loads(measure("POST /", server, lambda: request("POST /")))["run_id"]
            measure("POST / with a key", server, lambda: request("POST /", keyed=True))
            measure("GET /workflow/status", server, lambda: request(f"GET /workflow/status/{run_id}"))


if __name__ == "__main__":
    main()
