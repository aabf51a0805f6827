"""A server on this computer: finds its program, starts it, and keeps the end of what it complains of."""

import asyncio
import contextlib
import os
import re
import sys
import threading
from collections.abc import AsyncIterator
from pathlib import Path

from mcp.client.stdio import StdioServerParameters, stdio_client

from studio import programs
from studio.errors import StepError
from studio.extensions.desk import path_in
from studio.extensions.mcp.launchers import how_to_install, login_path
from studio.extensions.mcp.server import Server
from studio.extensions.mcp.streams import Streams
from studio.redaction import Redactor
from studio.values import one_line

_KEPT_BYTES = 2**16
_QUOTED = 1200
_INHERITED = (
    *("LANG", "LC_ALL", "TZ", "TMPDIR", "TMP", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR"),
    *(
        "HTTP_PROXY",
        "HTTPS_PROXY",
        "ALL_PROXY",
        "NO_PROXY",
        "http_proxy",
        "https_proxy",
        "all_proxy",
        "no_proxy",
    ),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE"),
    *("NPM_CONFIG_REGISTRY", "npm_config_registry", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL"),
)
"""Beside the SDK's few: what a launcher needs to download, and a server to show a window."""


class Program:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._printed = b""
        self._listener: threading.Thread | None = None

    @contextlib.asynccontextmanager
    async def transport(self) -> AsyncIterator[Streams]:
        server = self._server
        env = {name: os.environ[name] for name in _INHERITED if name in os.environ} | dict(server.env)
        if sys.platform == "win32":
            # Names ignore case there, and settings often say Path.
            env = {name.upper(): value for name, value in env.items()}
        found, env["PATH"] = await asyncio.to_thread(_find, server, env.get("PATH"))
        try:
            words, needed = programs.as_started([found, *server.args])
        except ValueError as error:
            raise StepError("mcp_not_found", f"cannot start {found}: {error}. Put it on one line.") from None
        if sys.platform != "win32":
            words = [sys.executable, "-I", "-S", str(Path(__file__).with_name("keeper.py")), *words]
        start = StdioServerParameters(command=words[0], args=words[1:], env=env | needed, cwd=server.folder)
        # No file will do for this, since a server may print its keys.
        heard, printed = os.pipe()
        self._listener = threading.Thread(target=self._listen, args=(heard,), daemon=True)
        self._listener.start()
        with os.fdopen(printed, "w") as errors:
            async with stdio_client(start, errors) as streams:
                errors.close()
                yield streams

    def _listen(self, heard: int) -> None:
        with os.fdopen(heard, "rb", buffering=0) as pipe:
            while chunk := pipe.read(_KEPT_BYTES):
                self._printed = (self._printed + chunk)[-_KEPT_BYTES:]

    async def last_words(self) -> str:
        """A sentence with a space before it, or nothing."""
        if self._listener:
            await asyncio.to_thread(self._listener.join, 1)
        text = re.sub(r"\x1b\[[0-?]*[ -/]*[@-~]", "", self._printed.decode(errors="replace"))
        text = Redactor(key for key in self._server.keys if len(key) > 3).hidden_in(text)
        # Node.js follows the cause with a screenful of places in its own code.
        text = re.sub(r"(?m)^[ \t]+at .*$", "", text)
        text = one_line(text)
        if len(text) > _QUOTED:
            # Between words, so that no half of a key remains which is no longer known for one.
            text = f"… {text[-_QUOTED:].partition(' ')[2]}"
        return f' It printed: "{text}"' if text else ""


def _find(server: Server, given_path: str | None) -> tuple[str, str]:
    """The program, and the PATH on which a launcher finds what it needs in turn."""
    command, path = server.command, os.environ.get("PATH", os.defpath) if given_path is None else given_path
    if re.search(r"[/\\]", command):
        written = path_in((server.folder or Path.cwd()) / "project", command)
        if found := programs.which(str(written.absolute())):
            beside = [str(written.parent), path] if given_path is None else [path]
            return found, os.pathsep.join(beside)
        if written.is_file():
            message = f"cannot start {command}, which is not marked as a program."
            raise StepError(
                "mcp_not_found", f"{message} Enter what runs it, such as node, and it as an argument."
            )
    elif found := programs.which(command, path):
        return found, path
    elif found := programs.which(command, login := login_path()):
        return found, os.pathsep.join([login, path])
    remedy = how_to_install(command)
    if " " in command:
        remedy = "Enter only its name as the program, and each further word as an argument"
    raise StepError(
        "mcp_not_found",
        f"cannot find the program '{command}' on this computer. {remedy}, or browse for it beside "
        "Program in the extension's settings (command).",
    )
