"""Prints a run's log as it grows, until the run has ended or stands still."""

import math
import time
from collections.abc import Callable

from studio.cli.output import say
from studio.runtime.run import Run
from studio.runtime.trace import STANDING_STILL, Ask, Line, Summary
from studio.values import Json

_SECONDS_BETWEEN_PROGRESS = 2


def in_words(line: Line) -> str:
    """Indented by how deep its step is nested."""
    depth = 0 if line["step"] is None else min(line["step"].count("/") + 1, 8)
    return "  " * depth + " ".join(filter(None, (line["title"], line["text"])))


class Follower:
    def __init__(self, run: Run, lines_seen: int = 0) -> None:
        self.run = run
        self._lines_seen = lines_seen
        self._progress: tuple[str | None, float] = (None, -math.inf)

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

    def follow(self) -> Summary:
        """A run that stands still is let go, so that any process can answer it. Ctrl-C cancels our own."""
        try:
            return self._follow()
        except KeyboardInterrupt:
            if not self.run.is_owned:
                raise
            self.run.cancel()
            return self._follow()

    def _follow(self) -> Summary:
        while True:
            self.run.stirred.clear()
            was_owned = self.run.is_owned
            summary = self.run.poll()
            if lines := self.run.log(self._lines_seen):
                self._lines_seen += len(lines)
                say("\n".join(map(in_words, lines)))
            self._show_progress(summary["progress"])
            if summary["status"] in STANDING_STILL and self.run.is_owned:
                self.run.release()
            elif summary["status"] != "running" and not was_owned and not self.run.is_owned:
                return summary
            self.run.stirred.wait(0.05)

    def _show_progress(self, text: str | None) -> None:
        shown, when = self._progress
        if text and text != shown and time.monotonic() - when >= _SECONDS_BETWEEN_PROGRESS:
            self._progress = (text, time.monotonic())
            say(f"  {text}")
