"""Sums up the steps of one node, of which a map may run thousands, as one line above its card."""

import re
from dataclasses import dataclass, replace

from studio.runtime.amounts import counted, duration, tokens_in
from studio.runtime.trace import StepState, StepView
from studio.runtime.turn import is_record, without_syntax

STATES: dict[StepState, tuple[str, str, str]] = {
    "waiting": ("Waiting for you", "waiting", "warning"),
    "running": ("Working", "run", "accent_text"),
    "paused": ("Paused here", "breakpoint", "warning"),
    "done": ("Done", "done", "good"),
    "failed": ("Failed", "close", "danger"),
    "cancelled": ("Stopped", "stop", "muted"),
    "skipped": ("Skipped", "skipped", "muted"),
}
"""A word, an icon and a colour for each, so that colour never says it alone. The first takes precedence."""


@dataclass(frozen=True)
class Activity:
    state: StepState
    text: str
    detail: str
    spent: str = ""
    """Its time and tokens, over all its rounds and calls."""


class Tally:
    def __init__(self) -> None:
        self._calls: dict[StepState, dict[str, StepView]] = {state: {} for state in STATES}
        """For each call that reached the node, its latest round."""
        self._states: dict[str, StepState] = {}
        self._spent: dict[str, tuple[int, int]] = {}
        """Each step's milliseconds and tokens."""
        self._time = self._tokens = 0
        self._began: dict[str, int] = {}
        """For the steps that are at work."""

    @property
    def is_working(self) -> bool:
        return bool(self._began)

    def add(self, step: StepView) -> None:
        key, state, tokens = step["step"], step["state"], tokens_in(step["usage"])
        call = re.sub(r"@\d+", "", key) if "@" in key else key
        if (before := self._states.get(call, state)) != state:
            del self._calls[before][call]
        self._states[call], self._calls[state][call] = state, step
        time = step["ended"] - step["started"] if step["ended"] else 0
        old_time, old_tokens = self._spent.get(key, (0, 0))
        self._spent[key] = (time, tokens)
        self._time += time - old_time
        self._tokens += tokens - old_tokens
        if step["state"] == "running":
            self._began[key] = step["started"]
        else:
            self._began.pop(key, None)

    def activity(self, now: int) -> Activity:
        """`now` is in milliseconds since the epoch."""
        time = self._time + sum(now - began for began in self._began.values())
        if self._began:
            time -= time % 1000
        # A step that only passes something on takes no time worth telling.
        spent = [duration(time)] if time >= 100 or (time and self._tokens) else []
        spent += [counted(self._tokens, "token")] if self._tokens else []
        return replace(self._state(), spent=" · ".join(spent))

    def _state(self) -> Activity:
        counts = {state: len(calls) for state, calls in self._calls.items() if calls}
        state = next(iter(counts))
        # The oldest, so that the text stays with one reply until that is finished.
        first = _alone(next(iter(self._calls[state].values())))
        if sum(counts.values()) == 1:
            return first
        parts = [f"{counts[state]:,}×"] if counts[state] > 1 and state != "skipped" else []
        parts += [f"{counts[one]:,} {one}" for one in ("done", "failed") if one in counts and one != state]
        return Activity(state, first.text, " · ".join(parts))


def _alone(step: StepView) -> Activity:
    _, looped, number = step["step"].rpartition("/")[2].rpartition("@")
    details = [f"round {number}"] * bool(looped and number != "1") + ["pinned"] * step["pinned"]
    text = step["text"][-300:]
    return Activity(
        step["state"], without_syntax(text) if is_record(step["text"]) else text, " · ".join(details)
    )
