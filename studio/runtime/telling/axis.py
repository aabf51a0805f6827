"""The time axis of a waterfall. Where a run stood still for long, it is folded into a narrow band."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from studio.runtime.amounts import duration
from studio.runtime.run import Run
from studio.runtime.trace import STANDING_STILL, Line, Summary

_SHORTEST_LULL = 2000
_LONGEST_SILENCE = 600_000
"""A run in which nothing happens for this long is at a Wait, or its computer sleeps."""
_BAND = 0.07
_ALL_BANDS = 0.35
"""As shares of the time at work."""
_STILL = {"Run is waiting for a person": "waiting for a person", "Run is paused": "paused"}
_ROUND_TIMES = (
    *(step * 10**power for power in range(4) for step in (1, 2, 5)),
    *(1000 * seconds for seconds in (10, 20, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600, 86_400)),
)


class Lull(NamedTuple):
    start: int
    end: int
    why: str

    def __str__(self) -> str:
        return f"{duration(self.end - self.start)} {self.why}"


def lulls_in(run: Run, first: int, count: int) -> list[Lull]:
    """Between the log's lines from `first` to before `count`. Halving reads few lines of a busy run."""

    def between(low: int, before: Line, high: int, after: Line) -> Iterator[Lull]:
        if after["at"] - before["at"] < _SHORTEST_LULL:
            return
        if high - low > 1:
            [line] = run.log(middle := (low + high) // 2, 1)
            yield from between(low, before, middle, line)
            yield from between(middle, line, high, after)
        elif before["step"] is None and before["text"] in _STILL:
            yield Lull(before["at"], after["at"], _STILL[before["text"]])
        elif after["step"] is None and after["text"] == "Run resumed":
            yield Lull(before["at"], after["at"], "interrupted")
        elif after["at"] - before["at"] > _LONGEST_SILENCE:
            yield Lull(before["at"], after["at"], "without an event")

    # A run that changes hands reads its journal anew, and its log may be behind for a moment.
    ends = run.log(first, 1) + run.log(count - 1, 1) if count - first > 1 else []
    return list(between(first, ends[0], count - 1, ends[1])) if len(ends) == 2 else []


def clock_of(summary: Summary, now: int) -> int:
    """The end of what has not ended."""
    is_live = summary["status"] in ("running", *STANDING_STILL)
    return max(now, summary["updated"]) if is_live else summary["updated"]


class Axis:
    def __init__(self, summary: Summary, lulls: Sequence[Lull], now: int) -> None:
        start, self.end = summary["started"], clock_of(summary, now)
        silent = self.end - summary["updated"]
        if silent > (_LONGEST_SILENCE if summary["status"] == "running" else 0):
            why = {"waiting": "waiting for a person", "paused": "paused"}.get(summary["status"])
            lulls = [*lulls, Lull(summary["updated"], self.end, why or "without an event")]
        at_work = max(1, self.end - start - sum(lull.end - lull.start for lull in lulls))
        band = at_work * min(_BAND, _ALL_BANDS / max(1, len(lulls)))
        self.lulls = [lull for lull in lulls if lull.end - lull.start > band]
        self.at_work = max(1, self.end - start - sum(lull.end - lull.start for lull in self.lulls))
        self._band = band
        self._width = self.at_work + band * len(self.lulls)
        self._times: list[int] = [start]
        self._places: list[float] = [0]
        for lull in self.lulls:
            reached = self._places[-1] + lull.start - self._times[-1]
            self._times += [lull.start, lull.end]
            self._places += [reached, reached + band]

    def share(self, time: int | None) -> float:
        """From 0 to 1. None is the end."""
        time = max(self._times[0], self.end if time is None else time)
        at = bisect_right(self._times, time) - 1
        pace = self._band / (self._times[at + 1] - self._times[at]) if at % 2 else 1
        return min(1, (self._places[at] + (time - self._times[at]) * pace) / self._width)

    def ticks(self, most: int) -> list[tuple[float, str]]:
        """Round times at work, each with its share."""
        step = next((one for one in _ROUND_TIMES if one * most >= self.at_work), self.at_work)
        begins = [place - number * self._band for number, place in enumerate(self._places[1::2])]
        return [
            (
                (time + self._band * bisect_right(begins, time)) / self._width,
                duration(time).replace(".0 ", " "),
            )
            for time in range(step, self.at_work, step)
        ]
