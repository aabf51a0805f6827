"""The process that serves for the window, so that no caller can slow or crash that. It needs no Qt.

It reads one line of JSON, and serves until its input closes, which also happens if the window dies.
It writes lines of JSON: `ready` or `error`, and any `news`.
"""

import json
import os
import signal
import threading
from pathlib import Path

from studio.errors import StudioError
from studio.project.file import loads
from studio.runtime.faults import Catcher
from studio.runtime.home import Home
from studio.runtime.job import Job
from studio.runtime.runs import Runtime
from studio.serve.access import Access
from studio.serve.hosting import Hosting
from studio.ui.share.addresses import own_addresses, own_names
from studio.values import Json


class _Window:
    def __init__(self) -> None:
        # No program that a step starts is to read or write these. On Windows, a thread that waits for the
        # standard input would also hold up whatever else touches it.
        self._orders, self._reports = os.fdopen(os.dup(0), "rb"), os.dup(1)
        nowhere = os.open(os.devnull, os.O_RDWR)
        for standard in (0, 1):
            os.dup2(nowhere, standard)
        self._lock = threading.RLock()

    def order(self) -> Json:
        return json.loads(self._orders.readline() or "null")

    def await_leaving(self) -> None:
        while os.read(self._orders.fileno(), 1):
            pass

    def report(self, **message: Json) -> None:
        with self._lock:
            try:
                os.write(self._reports, f"{json.dumps(message)}\n".encode())
            except OSError:
                return

    def tell(self, news: str) -> None:
        self.report(news=news[:2000])


def _hosting(runtime: Runtime, order: Json, window: _Window) -> Hosting:
    job, file = Job.checked(loads(order["project"])), order["file"] and Path(order["file"])
    host, names = ("0.0.0.0", own_names()) if order["is_public"] else ("127.0.0.1", [])
    access = Access(order["token"], host, names)
    try:
        return Hosting(runtime, [job], file, access, host, order["port"], window.tell)
    except StudioError as error:
        if error.code not in ("port_in_use", "cannot_listen"):
            raise
    return Hosting(runtime, [job], file, access, host, 0, window.tell)


def _serve(order: Json, window: _Window) -> None:
    with Runtime(Home.find()) as runtime:
        for name, key in order["keys"].items():
            runtime.secrets.hold(name, key)
        hosting = _hosting(runtime, order, window)

        def stop_with_the_window() -> None:
            window.await_leaving()
            hosting.stop()

        threading.Thread(target=stop_with_the_window, daemon=True).start()
        signal.signal(signal.SIGTERM, lambda *_: hosting.stop())
        hosts = own_addresses() if order["is_public"] else ["127.0.0.1"]
        window.report(ready={"hosts": hosts, "port": int(hosting.url.rpartition(":")[2])})
        hosting.run()


def main() -> None:
    # Ctrl-C in the window's terminal reaches us too, but the window may yet decide to stay.
    signal.signal(signal.SIGINT, lambda *_: None)
    window = _Window()
    with Catcher(window.tell) as catcher:
        try:
            if order := window.order():
                _serve(order, window)
        except StudioError as error:
            window.report(error=error.message)
        except Exception as error:
            window.report(error=catcher.record(error))


if __name__ == "__main__":
    main()
