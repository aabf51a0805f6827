"""Runs a server, and ends it and all that it started once the app closes this stdin.

The system closes that pipe however the app ends. A server may be busy, or may ignore it, so what the app
writes passes through here. It runs as a script, and not on Windows, where the SDK's job object does this.
"""

import contextlib
import os
import queue
import signal
import subprocess
import sys
import threading
from pathlib import Path

_SECONDS_AFTER_END_OF_INPUT = 1.0
_SECONDS_AFTER_SIGNAL = 0.7
"""Together they stay below the two seconds after which the SDK loses patience."""


def main(command: list[str]) -> int:
    if sys.platform == "win32":
        raise NotImplementedError
    sys.path.append(str(Path(__file__).parents[3]))
    from studio.nodes.child.keeper import adopt_orphans, confine

    adopt_orphans()
    try:
        server = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
    except OSError as error:
        print(f"{command[0]}: {error.strerror}", file=sys.stderr, flush=True)
        return 127
    end_all = confine(server, 0)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    chunks: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    over = threading.Event()

    def read() -> None:
        with contextlib.suppress(OSError):
            while chunk := os.read(0, 2**16):
                chunks.put(chunk)
        chunks.put(b"")
        over.set()

    def write() -> None:
        assert server.stdin
        with contextlib.suppress(OSError), server.stdin:
            for chunk in iter(chunks.get, b""):
                server.stdin.write(chunk)
                server.stdin.flush()

    def wait() -> None:
        server.wait()
        over.set()

    try:
        for work in (read, write, wait):
            threading.Thread(target=work, daemon=True).start()
        over.wait()
        with contextlib.suppress(subprocess.TimeoutExpired):
            return server.wait(_SECONDS_AFTER_END_OF_INPUT)
        with contextlib.suppress(subprocess.TimeoutExpired, OSError):
            os.killpg(server.pid, signal.SIGTERM)
            server.wait(_SECONDS_AFTER_SIGNAL)
        return 1
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        end_all()


if __name__ == "__main__":
    os._exit(main(sys.argv[1:]))
