"""Tells other systems of runs, in JSON logs and OpenTelemetry spans. Only what is asked for is loaded."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from studio.runtime.runs import Runtime

STDERR = "-"


def observe(
    runtime: "Runtime", log: str | TextIO | None, otel: str | None, content: bool, warn: Callable[[str], None]
) -> "Runtime":
    """Closes the runtime if it cannot be observed as asked."""
    try:
        if log:
            from studio.runtime.observing.json_log import JsonLog

            to = sys.stderr if log == STDERR else Path(log).absolute() if isinstance(log, str) else log
            runtime.log = JsonLog(to)
            runtime.observer().sinks.append(runtime.log)
        if otel:
            from studio.runtime.observing.spans import Spans

            runtime.observer().sinks.append(Spans(otel, runtime.secrets, warn, content=content))
        elif content:
            warn(
                "--otel-content (STUDIO_OTEL_CONTENT) has no effect, because no spans are sent. "
                "Name a collector with --otel (STUDIO_OTEL)."
            )
    except BaseException:
        runtime.close()
        raise
    return runtime
