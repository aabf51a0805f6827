"""With `--json-log -`, makes every line of stderr JSON, for whatever collects a container's output."""

import io
import sys
from typing import TextIO

from studio.runtime.observing.json_log import JsonLog


class _Messages(io.TextIOBase):
    def __init__(self, real: TextIO) -> None:
        self._real = real
        self._log = JsonLog(real)

    def fileno(self) -> int:
        return self._real.fileno()

    def write(self, text: str) -> int:
        if text.strip():
            level, _, rest = text.partition(": ")
            level, message = (level, rest) if level in ("error", "warning") else ("info", text)
            self._log.write("message", level, message=message.strip())
        return len(text)


def wrap_stderr() -> TextIO:
    """Returns the real one."""
    real, sys.stderr = sys.stderr, _Messages(sys.stderr)
    return real
