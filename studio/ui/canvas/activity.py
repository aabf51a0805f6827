"""Sums up the steps of one node, of which a map may run thousands, as one line above its card."""

import re
from dataclasses import dataclass

from studio.runtime.trace import StepState, StepView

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


class Tally:
    def __init__(self) -> None:
        self._calls: dict[StepState, dict[str, Activity]] = {state: {} for state in STATES}
        """For each call that reached the node, its latest round."""

    def add(self, step: StepView) -> None:
        call = re.sub(r"@\d+", "", step["step"])
        for state, calls in self._calls.items():
            if state != step["state"]:
                calls.pop(call, None)
        self._calls[step["state"]][call] = _alone(step)

    def activity(self) -> Activity:
        counts = {state: len(calls) for state, calls in self._calls.items() if calls}
        state = next(iter(counts))
        # The oldest, so that the text stays with one reply until that is finished.
        first = next(iter(self._calls[state].values()))
        if sum(counts.values()) == 1:
            return first
        parts = [f"{counts[state]:,}×"] if counts[state] > 1 and state != "skipped" else []
        parts += [f"{counts[one]:,} {one}" for one in ("done", "failed") if one in counts and one != state]
        return Activity(state, first.text, " · ".join(parts))


def _alone(step: StepView) -> Activity:
    details = []
    _, looped, number = step["step"].rpartition("/")[2].rpartition("@")
    if looped and number != "1":
        details.append(f"round {number}")
    if (
        step["state"] == "done"
        and step["ended"]
        and (seconds := (step["ended"] - step["started"]) / 1000) >= 0.1
    ):
        details.append(f"{seconds:.1f} s" if seconds < 90 else f"{seconds / 60:.0f} min")
    return Activity(step["state"], step["text"][-300:], " · ".join(details))
