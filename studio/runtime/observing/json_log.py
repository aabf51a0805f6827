"""One line of JSON for each run, step and request. None holds what was asked or answered."""

import contextlib
import json
import threading
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from studio.errors import StudioError
from studio.files import reason
from studio.runtime.observing.ids import request_of, span_id, trace_of
from studio.runtime.observing.observer import Sink, error_code_of, kind_of, milliseconds_of
from studio.runtime.trace import StepView, Summary
from studio.values import Json

if TYPE_CHECKING:
    from studio.runtime.run import Run

_LEVELS = {"failed": "error", "interrupted": "warning"}


class JsonLog(Sink):
    def __init__(self, to: Path | TextIO) -> None:
        self._to = to
        self._writing = threading.Lock()
        try:
            self._append("")
        except OSError as error:
            message = f"The log {to} cannot be written: {reason(error)}. Choose another file."
            raise StudioError("log_unwritable", message) from None

    def write(self, event: str, level: str = "info", at: float | None = None, **fields: Json) -> None:
        """`at` is in milliseconds. A log that cannot be written goes without, and the run goes on."""
        moment = datetime.fromtimestamp(time.time() if at is None else at / 1000, UTC)
        stamp = moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        known = {name: value for name, value in fields.items() if value is not None}
        with self._writing, contextlib.suppress(OSError, ValueError):
            self._append(json.dumps({"time": stamp, "level": level, "event": event, **known}) + "\n")

    def _append(self, line: str) -> None:
        if isinstance(self._to, Path):
            # Opened for each line, so that it can be rotated, and several processes can share it.
            with self._to.open("ab") as file:
                file.write(line.encode())
        else:
            self._to.write(line)
            self._to.flush()

    def run_began(self, run: "Run", summary: Summary, *, again: bool) -> None:
        event, at = ("run_resumed", None) if again else ("run_started", summary["started"])
        self.write(event, at=at, **_ids(run, summary), team=summary["team"])

    def step_ended(self, run: "Run", summary: Summary, step: StepView) -> None:
        self.write(
            "step_ended",
            _LEVELS.get(step["state"], "info"),
            step["ended"],
            **_ids(run, summary, step["step"]),
            team=step["team"],
            node=step["node"],
            step=step["step"],
            kind=kind_of(run, step),
            status=step["state"],
            error=error_code_of(run, step),
            duration_ms=milliseconds_of(step),
            retries=step["retries"],
            **_spent(step),
        )

    def run_settled(self, run: "Run", summary: Summary) -> None:
        self.write(
            f"run_{summary['status']}",
            _LEVELS.get(summary["status"], "info"),
            summary["updated"],
            **_ids(run, summary),
            team=summary["team"],
            error=summary["error"] and summary["error"]["code"],
            node=summary["error"] and summary["error"]["node"],
            duration_ms=summary["updated"] - summary["started"],
            **_spent(summary),
        )


def _ids(run: "Run", summary: Summary, place: str = "") -> dict[str, Json]:
    about = summary["about"]
    return {
        "trace_id": f"{trace_of(run.id, about):032x}",
        "span_id": f"{span_id(run.id, place):016x}",
        "request_id": request_of(run.id, about),
        "run_id": run.id,
    }


def _spent(by: StepView | Summary) -> dict[str, Json]:
    if not (usage := by["usage"]):
        return {}
    return {
        "input_tokens": usage["input_tokens"],
        "output_tokens": usage["output_tokens"],
        "cost": by["cost"],
    }
