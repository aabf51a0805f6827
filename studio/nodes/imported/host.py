"""The process in which imported code runs. It reads requests as lines of JSON, and answers each by its id.

It lives as long as the app, so modules keep their state and clients, and ends when its stdin is closed.
"""

import asyncio
import contextlib
import importlib
import json
import os
import signal
import sys
import threading
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, BinaryIO

from studio.nodes.imported.calls import CallError, carry_out
from studio.nodes.imported.importing import found
from studio.nodes.imported.places import SHARED, Place
from studio.values import Json, encode

MAX_RESULT_BYTES = 25 * 2**20


class _Host:
    def __init__(self, folder: str, answers: BinaryIO) -> None:
        self._folder = folder
        self._answers = answers
        self._answering = threading.Lock()
        self._requests: SimpleQueue[Json] = SimpleQueue()
        self._calls: dict[int, Future[None]] = {}
        self._files: dict[str, int | None] = {}
        self._modules = 0

    def listen(self, requests: BinaryIO) -> None:
        """On a thread of its own, so that the end is noticed while an import hangs."""
        for line in requests:
            if line.endswith(b"\n"):
                self._requests.put(json.loads(line))
        if sys.platform != "win32" and os.getpgrp() == os.getpid():
            os.killpg(0, signal.SIGKILL)
        os._exit(0)

    def serve(self) -> None:
        """Imports happen on the main thread and outside any event loop, as a script expects."""
        while True:
            request = self._requests.get()
            number = request["id"]
            if "target" not in request:
                if call := self._calls.get(number):
                    call.cancel()
            elif request["first"] and any(_changed_at(file) != then for file, then in self._files.items()):
                self._answer({"id": number, "trouble": "stale", "text": ""})
            else:
                self._begin(number, request)

    def _begin(self, number: int, request: Json) -> None:
        try:
            if request["target"].partition(":")[0] not in sys.modules:
                importlib.invalidate_caches()
            code = found(request["target"])
        except CallError as error:
            self._answer({"id": number, "trouble": error.trouble, "text": error.text})
        else:
            call = asyncio.run_coroutine_threadsafe(self._attend(number, code, request), SHARED.loop())
            self._calls[number] = call
            call.add_done_callback(lambda _: self._calls.pop(number))
        self._note_files()

    async def _attend(self, number: int, code: object, request: Json) -> None:
        """Also a cancelled call is answered, once it has really stopped."""
        try:
            self._answer({"id": number, "value": await carry_out(code, request, Place(patient=True))})
        except (Exception, asyncio.CancelledError) as error:
            self._answer({"id": number, "trouble": getattr(error, "trouble", "raised"), "text": str(error)})

    def _answer(self, answer: dict[str, Any]) -> None:
        if len(line := encode(answer)) > MAX_RESULT_BYTES:
            text = f"it is larger than {MAX_RESULT_BYTES >> 20} MB"
            line = encode({"id": answer["id"], "trouble": "not_json", "text": text})
        with self._answering, contextlib.suppress(OSError):
            self._answers.write(line + b"\n")
            self._answers.flush()

    def _note_files(self) -> None:
        """The user's own, which they may edit between two runs."""
        if len(sys.modules) != self._modules:
            self._modules = len(sys.modules)
            for module in list(sys.modules.values()):
                file = str(getattr(module, "__dict__", {}).get("__file__"))
                if file.startswith(self._folder) and "site-packages" not in file and file not in self._files:
                    self._files[file] = _changed_at(file)


def _changed_at(file: str) -> int | None:
    try:
        return os.stat(file).st_mtime_ns  # noqa: PTH116
    except OSError:
        return None


def main() -> None:
    folder = sys.argv.pop()
    # The code must neither read the requests nor print into the answers.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    sys.path.insert(0, folder)
    sys.dont_write_bytecode = True
    host = _Host(folder, answers)
    threading.Thread(target=host.listen, args=(requests,), daemon=True).start()
    host.serve()


if __name__ == "__main__":
    main()
