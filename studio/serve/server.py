"""Listens on a port, and serves until it is told to stop."""

import asyncio
import contextlib
import errno
import ipaddress
import logging
import socket
import sys
from collections.abc import Iterator
from typing import Any

import uvicorn

from studio.errors import StudioError
from studio.files import reason
from studio.runtime.event_loop import allow_open_files
from studio.serve.access import Access
from studio.serve.app import application
from studio.serve.loop import new_loop
from studio.serve.service import MAX_RUNS, Service

_SECONDS_FOR_LAST_ANSWERS = 2
_OPEN_FILES = MAX_RUNS * 32
"""Each run holds a caller, a journal, a lock and its own connections."""


class Server:
    """It holds its port from the start. `run` blocks, and any thread or signal handler may call `stop`."""

    def __init__(self, service: Service, access: Access, host: str, port: int) -> None:
        config = uvicorn.Config(
            application(service, access),
            http="h11",
            ws="none",
            lifespan="off",
            log_config=None,
            # It would print tracebacks, and a line for whatever a stranger sends. The gate reports faults.
            log_level=logging.CRITICAL,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            # Otherwise it would read WEB_CONCURRENCY.
            workers=1,
            timeout_graceful_shutdown=_SECONDS_FOR_LAST_ANSWERS,
        )
        self._service = service
        self._uvicorn = _Uvicorn(config, service)
        self._socket = _listening(host, port)
        bound, port = self._socket.getsockname()[:2]
        address = ipaddress.ip_address(bound)
        self.is_private = address.is_loopback
        if address.is_unspecified:
            bound = "::1" if address.version == 6 else "127.0.0.1"
        self.url = f"http://[{bound}]:{port}" if address.version == 6 else f"http://{bound}:{port}"

    def run(self) -> None:
        allow_open_files(_OPEN_FILES)
        with self._socket, asyncio.Runner(loop_factory=new_loop) as runner:
            runner.run(self._serve())

    def stop(self) -> None:
        self._uvicorn.should_exit = True

    async def _serve(self) -> None:
        asyncio.get_running_loop().set_exception_handler(self._on_stray_error)
        await self._uvicorn.serve([self._socket])

    def _on_stray_error(self, _: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        # A connection that breaks, or cannot be accepted just now, is no fault of ours.
        if (error := context.get("exception")) and not isinstance(error, OSError | StudioError):
            self._service.note_fault(error)


class _Uvicorn(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, service: Service) -> None:
        super().__init__(config)
        self._service = service

    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Its own way raises the signal again, which would end the process before the runtime is closed."""
        yield

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await self._service.stop()
        await super().shutdown(sockets)


def _listening(host: str, port: int) -> socket.socket:
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, proto=socket.IPPROTO_TCP)
    except (OSError, UnicodeError):
        message = f"There is no address '{host[:80]}'. Give --host one of this computer's, such as 127.0.0.1."
        raise StudioError("cannot_listen", message) from None
    family, kind, protocol, _, address = min(found, key=lambda one: one[0] != socket.AF_INET)
    try:
        with contextlib.ExitStack() as on_failure:
            # Only if the protocol is named does asyncio turn off the delay of small packets.
            listener = on_failure.enter_context(socket.socket(family, kind, protocol))
            if sys.platform == "win32":
                # There, "reuse" would let another program take the port from under us.
                listener.setsockopt(socket.SOL_SOCKET, socket.SO_EXCLUSIVEADDRUSE, 1)
            else:
                listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.bind(address)
            listener.listen(socket.SOMAXCONN)
            on_failure.pop_all()
    except OSError as error:
        remedy = "Choose another with --port, or --port 0 for any free one."
        if error.errno == errno.EADDRINUSE:
            raise StudioError("port_in_use", f"Port {port} is in use by another program. {remedy}") from None
        if error.errno != errno.EACCES:
            remedy = "Give --host an address of this computer, such as 127.0.0.1."
        message = f"The server cannot listen on port {port} of {host}: {reason(error)}. {remedy}"
        raise StudioError("cannot_listen", message) from None
    return listener
