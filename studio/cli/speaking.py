"""One turn of a chat on a terminal: the answer as its model writes it, and until then who is at work."""

import sys
import time
from collections.abc import Sequence

from studio.cli.arguments import Options
from studio.cli.following import view_of
from studio.cli.output import emit, harmless
from studio.cli.terminal import is_terminal
from studio.runtime.run import Run
from studio.runtime.trace import Line, StepView, Summary
from studio.runtime.turn import TurnState
from studio.values import as_text

_SECONDS_OF_SILENCE = 1
"""After which a reply that has given way to a tool makes room for the progress again."""


class Speaking:
    """A pipe gets only the finished answer, since what was streamed cannot be taken back."""

    def __init__(self, run: Run, options: Options) -> None:
        self._run = run
        self._streams = is_terminal(sys.stdout) and not options.json
        self._progress = view_of(run, options, only_troubles=is_terminal(sys.stderr))
        self._turn: TurnState | None = None
        self._said = ""
        self._is_mid_line = False
        self._spoke_at = 0.0
        self._lines: list[Line] = []
        self._changed: list[StepView] = []

    def show(self, summary: Summary, lines: Sequence[Line], changed: Sequence[StepView]) -> None:
        draft = self._draft(summary, changed) if self._streams else None
        self._lines += lines
        self._changed += changed
        self._spoke_at = time.monotonic() if draft else self._spoke_at
        is_silent = time.monotonic() - self._spoke_at > _SECONDS_OF_SILENCE
        is_over = summary["status"] != "running"
        if summary["status"] == "completed" and summary["note"] is None and self._said:
            self._say(_shown(as_text(summary["output"], indent=2)))
        if is_over or is_silent or any(line["level"] != "info" for line in lines):
            self._end_line()
        # Progress is held back in the middle of a line, which redrawing would erase.
        if not self._is_mid_line:
            self._progress.show(summary, self._lines, self._changed)
            self._lines, self._changed = [], []
        if draft and draft != self._said:
            self._say(draft)

    def rest(self) -> None:
        self._end_line()
        self._progress.rest()

    @property
    def has_spoken(self) -> bool:
        """If so, the answer of a completed run stands on the screen."""
        return bool(self._said)

    def _draft(self, summary: Summary, changed: Sequence[StepView]) -> str | None:
        if not summary["about"]:
            return None
        self._turn = self._turn or TurnState(self._run, summary)
        self._turn.take(self._run, summary, changed)
        step = self._turn.draft
        return _shown(step["text"]) or None if step and step["state"] == "running" else None

    def _say(self, text: str) -> None:
        """A reply that starts anew, as after a tool or a broken connection, gets a paragraph of its own."""
        self._progress.rest()
        if not text.startswith(self._said):
            self._end_line()
            emit("")
            self._said = ""
        if more := text[len(self._said) :]:
            emit(more, end="")
            self._said, self._is_mid_line = text, True

    def _end_line(self) -> None:
        if self._is_mid_line:
            emit("")
            self._is_mid_line = False


def _shown(text: str) -> str:
    # Without its ends, so that half of a Windows line ending is never shown as a control character.
    return harmless(text.strip())
