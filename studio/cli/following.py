"""Shows a run as it goes, until it has ended or stands still."""

import math
import sys
import time
from collections.abc import Callable, Sequence
from typing import Protocol

from studio.cli.arguments import Options
from studio.cli.output import say
from studio.cli.terminal import takes_escapes
from studio.runtime.result import as_left, bench_field
from studio.runtime.run import Run
from studio.runtime.trace import STANDING_STILL, Ask, Line, StepView, Summary, without_retry
from studio.values import Json

_SECONDS_BETWEEN_PROGRESS = 2


def in_words(line: Line) -> str:
    """Indented by how deep its step is nested."""
    depth = 0 if line["step"] is None else min(line["step"].count("/") + 1, 8)
    return "  " * depth + " ".join(filter(None, (line["title"], line["text"])))


def as_told(lines: list[Line], summary: Summary) -> list[Line]:
    return [line | {"text": without_retry(line["text"])} for line in lines] if bench_field(summary) else lines


class View(Protocol):
    def show(self, summary: Summary, lines: Sequence[Line], changed: Sequence[StepView]) -> None:
        """Gets the log's new lines, and the steps that have changed."""

    def rest(self) -> None:
        """Leaves the terminal ready for other output."""


class Plain:
    """Each line of the log, for a pipe or a file."""

    def __init__(self, *, only_troubles: bool = False) -> None:
        self._only_troubles = only_troubles
        self._progress: tuple[str | None, float] = (None, -math.inf)

    def show(self, summary: Summary, lines: Sequence[Line], changed: Sequence[StepView]) -> None:
        if shown_lines := [line for line in lines if line["level"] != "info" or not self._only_troubles]:
            say("\n".join(map(in_words, shown_lines)))
        text, (shown, when) = summary["progress"], self._progress
        if text and text != shown and time.monotonic() - when >= _SECONDS_BETWEEN_PROGRESS:
            self._progress = (text, time.monotonic())
            say(f"  {text}")

    def rest(self) -> None:
        pass


def view_of(run: Run, options: Options, *, only_troubles: bool = False) -> View:
    if options.plain or not takes_escapes(sys.stderr):
        return Plain(only_troubles=only_troubles)
    from studio.cli.live import Live

    return Live(run, only_troubles=only_troubles)


class Follower:
    def __init__(self, run: Run, lines_seen: int = 0, view: View | None = None) -> None:
        self.run = run
        self._lines_seen = lines_seen
        self._view = view or Plain()
        self._trace, self._version = run.trace, 0

    def decide(self, ask: Ask, answer: Json) -> Summary:
        self.run.decide(ask["id"], answer)
        summary = self.follow()
        if self.run.was_too_late(ask["id"]):
            say(f"warning: The time to answer {ask['title']} had run out, so its default counts.")
        elif self.run.was_overtaken(ask["id"]):
            say(
                f"warning: Somebody else decided the request of {ask['title']} first, so their answer counts."
            )
        return summary

    def steer(self, action: Callable[[Run], None]) -> Summary:
        action(self.run)
        return self.follow()

    def follow(self, patience: float = math.inf) -> Summary:
        """A run that stands still is let go, so that any process can answer it. Ctrl-C cancels our own.

        `patience` is how many seconds to wait for a run that goes on elsewhere.
        """
        try:
            return self._follow(time.monotonic() + patience)
        except KeyboardInterrupt:
            if not self.run.is_owned:
                raise
            self.run.cancel()
            return self._follow(math.inf)
        finally:
            self._view.rest()

    def _follow(self, until: float) -> Summary:
        while True:
            self.run.stirred.clear()
            was_owned = self.run.is_owned
            summary = self.run.poll()
            lines = as_told(self.run.log(self._lines_seen), summary)
            self._lines_seen += len(lines)
            # Read after the lines, so that none is about a step which the view has yet to hear of.
            self._view.show(summary, lines, [] if isinstance(self._view, Plain) else self._changed())
            is_elsewhere = not was_owned and not self.run.is_owned
            if summary["status"] in STANDING_STILL and self.run.is_owned:
                self.run.release()
            elif is_elsewhere and (summary["status"] != "running" or time.monotonic() > until):
                return summary
            elif self.run.stalled:
                return as_left(self.run, summary) if until == math.inf else summary
            self.run.stirred.wait(0.05)

    def _changed(self) -> list[StepView]:
        if (trace := self.run.trace) is not self._trace:
            self._trace, self._version = trace, 0
        since, self._version = self._version, trace.version()
        return self.run.steps(since)
