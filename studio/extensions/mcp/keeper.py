"""Runs a server, and ends it and all that it started once the app closes this stdin.

The system closes that pipe however the app ends. A server may be busy, or may ignore it, so what the app
writes passes through here. So does what the server writes, because the SDK would read a line of any length.
It runs as a script, and not on Windows, where the SDK's job object does this.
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
_SECONDS_FOR_LAST_OUTPUT = 5
_MOST_MEGABYTES = 64


def main(command: list[str]) -> int:
    if sys.platform == "win32":
        raise NotImplementedError
    sys.path.append(str(Path(__file__).parents[3]))
    from studio.nodes.child.keeper import adopt_orphans, confine

    adopt_orphans()
    try:
        server = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
        )
    except OSError as error:
        print(f"{command[0]}: {error.strerror}", file=sys.stderr, flush=True)
        return 127
    end_all = confine(server, 0)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    chunks: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    over = threading.Event()

    taken = 0

    def give_up(why: str) -> None:
        print(f"\n[It was stopped for {why}.]", file=sys.stderr, flush=True)
        over.set()

    def read() -> None:
        given = 0
        with contextlib.suppress(OSError):
            while chunk := os.read(0, 2**16):
                if (given := given + len(chunk)) - taken > _MOST_MEGABYTES << 20:
                    give_up(f"leaving over {_MOST_MEGABYTES} MB of messages unread")
                    return
                chunks.put(chunk)
        chunks.put(b"")
        over.set()

    def write() -> None:
        nonlocal taken
        assert server.stdin
        with contextlib.suppress(OSError), server.stdin:
            for chunk in iter(chunks.get, b""):
                server.stdin.write(chunk)
                server.stdin.flush()
                taken += len(chunk)

    def pass_on() -> None:
        assert server.stdout
        line = 0
        with contextlib.suppress(OSError), open(1, "wb", closefd=False) as app:
            while chunk := os.read(server.stdout.fileno(), 2**16):
                line = len(chunk.rpartition(b"\n")[2]) + line * (b"\n" not in chunk)
                if line > _MOST_MEGABYTES << 20:
                    give_up(f"sending over {_MOST_MEGABYTES} MB in one message")
                    return
                app.write(chunk)
                app.flush()

    def wait() -> None:
        server.wait()
        over.set()

    (passing := threading.Thread(target=pass_on, daemon=True)).start()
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
        passing.join(_SECONDS_FOR_LAST_OUTPUT)


if __name__ == "__main__":
    os._exit(main(sys.argv[1:]))
