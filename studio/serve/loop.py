"""The server's event loop."""

import asyncio
import sys
from typing import Any

if sys.platform == "win32":
    # ERROR_NETNAME_DELETED, ERROR_CONNECTION_ABORTED, WSAECONNABORTED and WSAECONNRESET.
    _CALLER_LEFT = (64, 1236, 10053, 10054)

    class _Patient(asyncio.IocpProactor):
        """asyncio stops listening for good when a caller hangs up before it was accepted."""

        def accept(self, listener: Any) -> asyncio.Future[Any]:
            return asyncio.ensure_future(self._next_caller(listener))

        async def _next_caller(self, listener: Any) -> Any:
            while True:
                try:
                    return await super().accept(listener)
                except OSError as error:
                    if error.winerror not in _CALLER_LEFT:
                        raise

    def new_loop() -> asyncio.AbstractEventLoop:
        return asyncio.ProactorEventLoop(_Patient())

else:
    new_loop = asyncio.new_event_loop
