"""A run's news as a stream of JSON events, the same for Python, HTTP, MCP and A2A."""

import json
from collections import deque
from typing import TYPE_CHECKING, Self

from studio.values import Json

if TYPE_CHECKING:
    from studio.runtime.run import Run

Event = dict[str, Json]
_MOST_UNREAD_PIECES = 50_000


class EventReader:
    """Each `read` gives what is new since the last one. Poll the run first, so that its trace is fresh.

    - `text`: a piece of a model's reply. Only the process that performs the call has these, and only live.
    - `log`: a line of the log. Its `id` counts from 1 and is the same in every process, so a reader
      that comes back gives the last one as `after`.
    - `step`: a step that has changed its state. A new reader gets each step as it stands.
    """

    def __init__(self, run: "Run", after: int = 0, *, text: bool = True) -> None:
        self._run = run
        self._lines = after
        self._trace, self._version = run.trace, 0
        self._states: dict[str, tuple[str, int]] = {}
        self._pieces: deque[Event] = deque(maxlen=_MOST_UNREAD_PIECES)
        if text:
            run.listeners = (*run.listeners, self._hear)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._run.listeners = tuple(one for one in self._run.listeners if one != self._hear)

    def _hear(self, step: str, piece: str, thought: bool) -> None:
        self._pieces.append({"type": "text", "step": step, "text": piece, "thought": thought})

    def read(self) -> list[Event]:
        if (trace := self._run.trace) is not self._trace:
            self._trace, self._version = trace, 0
        version = trace.version()
        steps = json.loads(trace.steps(self._version))
        self._version = version
        lines = json.loads(trace.log(self._lines, 2**32))
        # Taken last and given first, so that no piece follows the end of its step.
        events = [self._pieces.popleft() for _ in range(len(self._pieces))]
        events += (
            {"type": "log", "id": number, **line} for number, line in enumerate(lines, self._lines + 1)
        )
        self._lines += len(lines)
        for step in steps:
            if self._states.get(step["step"]) != (state := (step["state"], step["retries"])):
                self._states[step["step"]] = state
                events.append({"type": "step", **step})
        return events
