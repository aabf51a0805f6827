"""The MCP project's own servers and its conformance suite, installed with Node.js on first use."""

import contextlib
import os
import shutil
import socket
import subprocess
from functools import cache
from pathlib import Path

from filelock import FileLock

from tests.support.teams import until

NODE = "22.22.3"
"""The conformance suite does not start on an older one."""
SERVERS = "2026.8.31"
CONFORMANCE = "0.1.16"
_FOLDER = Path(__file__).parents[2] / ".tools" / f"mcp-{NODE}-{SERVERS}-{CONFORMANCE}"
_LOOPBACK_ONLY = Path(__file__).with_name("loopback_only.cjs")


@cache
def node() -> Path:
    _FOLDER.parent.mkdir(exist_ok=True)
    installed = _FOLDER / "installed"
    programs = _FOLDER / "node" / ("" if os.name == "nt" else "bin")
    with FileLock(f"{_FOLDER}.lock"):
        if not installed.exists():
            assert shutil.which("micromamba"), "Install micromamba: these tests get Node.js with it."
            shutil.rmtree(_FOLDER, ignore_errors=True)
            command = ["micromamba", "create", "--yes", "--quiet", "--prefix", str(_FOLDER / "node")]
            channel = ["--override-channels", "--channel", "conda-forge"]
            subprocess.run([*command, *channel, f"nodejs={NODE}"], check=True)
            pinned = (
                f"server-everything@{SERVERS}",
                f"server-filesystem@{SERVERS}",
                f"conformance@{CONFORMANCE}",
            )
            path = os.pathsep.join([str(programs), os.environ["PATH"]])
            command = [shutil.which("npm", path=path), "install", "--prefix", _FOLDER, "--ignore-scripts"]
            packages = [f"@modelcontextprotocol/{one}" for one in pinned]
            subprocess.run([*command, "--no-audit", *packages], check=True, env=os.environ | {"PATH": path})
            installed.touch()
    return Path(shutil.which("node", path=programs))


def command_of(package: str) -> list[str]:
    script = _FOLDER / "node_modules" / "@modelcontextprotocol" / package / "dist" / "index.js"
    return [str(node()), "--require", str(_LOOPBACK_ONLY), str(script)]


def free_port() -> int:
    with socket.socket() as spare:
        spare.bind(("127.0.0.1", 0))
        return spare.getsockname()[1]


@contextlib.contextmanager
def listening(command, port: int, log: Path):
    """Runs a server that takes its port from PORT, and prints "on port N" once it has it."""
    with log.open("wb") as output:
        environment = os.environ | {"PORT": str(port)}
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=environment
        )

    def is_ready():
        assert process.poll() is None, log.read_text(errors="replace")[-2000:]
        return f"on port {port}".encode() in log.read_bytes()

    try:
        until(is_ready)
        yield f"http://127.0.0.1:{port}"
    finally:
        process.kill()
        process.wait()
