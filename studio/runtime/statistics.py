"""Adds runs up: in all, over time, by team and by agent."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median
from typing import Literal

from studio.project.format import MAIN
from studio.runtime.digest import Digest, Outcome, Sample
from studio.runtime.run_filter import ProjectKey, project_names

Unit = Literal["hour", "day", "week", "month", "year"]
Place = tuple[ProjectKey, str, str]
"""A project, a team and perhaps a node."""
_MOST_PERIODS = 62
_FEWEST_PERIODS = 7
_UNITS: dict[Unit, timedelta] = {
    "hour": timedelta(hours=1),
    "day": timedelta(days=1),
    "week": timedelta(weeks=1),
    "month": timedelta(days=31),
    "year": timedelta(days=366),
}


@dataclass(frozen=True)
class Figures:
    place: Place | None
    """The total has none."""
    name: str
    within: str
    """The project, and for an agent its team."""
    outcomes: Counter[Outcome]
    median: float | None
    slow: int | None
    """The 95th percentile, by nearest rank. Like the median, it is of the `timed`."""
    timed: int
    """How many completed with no reused work."""
    errors: list[tuple[int, str]]
    """For each kind of error, how often it came and its latest message. The most common is first."""
    retries: int
    tokens: int | None
    cost: float
    """Of those whose cost is known."""
    unpriced: int

    @property
    def count(self) -> int:
        return self.outcomes.total()

    @property
    def ended(self) -> int:
        return self.count - self.outcomes["unfinished"]

    @property
    def completion(self) -> float | None:
        return self.outcomes["completed"] / self.ended if self.ended else None


@dataclass(frozen=True)
class Statistics:
    total: Figures
    unit: Unit
    periods: dict[datetime, Counter[Outcome]]
    """By their starts in local time, oldest first, and with no gap."""
    teams: list[Figures]
    agents: list[Figures]


def statistics(runs: Sequence[Digest]) -> Statistics:
    """`runs` are newest first. Unreadable ones are left out."""
    runs = [run for run in runs if run.started]
    groups: dict[Place, list[Sample]] = defaultdict(list)
    for run in runs:
        project = run.project
        for sample in (run.whole, *run.parts):
            groups[project, sample.team, sample.node].append(sample)
    names = project_names(runs)
    teams: list[Figures] = []
    agents: list[Figures] = []
    for place, samples in groups.items():
        project, team, node = place
        path = [names[project], *[team] * (team != MAIN), *[samples[0].title] * bool(node)]
        (agents if node else teams).append(_figures(samples, place, path[-1], " › ".join(path[:-1])))
    return Statistics(_figures([run.whole for run in runs]), *_over_time(runs), teams, agents)


def _figures(
    samples: Sequence[Sample], place: Place | None = None, name: str = "", within: str = ""
) -> Figures:
    times = sorted(one.working for one in samples if one.outcome == "completed" and one.working is not None)
    errors = [one.error for one in samples if one.error]
    latest = dict(reversed(errors))
    tokens = [one.tokens for one in samples if one.tokens is not None]
    costs = [one.cost for one in samples if one.cost is not None]
    return Figures(
        place,
        name,
        within,
        Counter(one.outcome for one in samples),
        median(times) if times else None,
        times[math.ceil(len(times) * 95 / 100) - 1] if times else None,
        len(times),
        [(count, latest[code]) for code, count in Counter(code for code, _ in errors).most_common()],
        sum(one.retries for one in samples),
        sum(tokens) if tokens else None,
        round(math.fsum(costs), 9),
        len(samples) - len(costs),
    )


def _over_time(runs: Sequence[Digest]) -> tuple[Unit, dict[datetime, Counter[Outcome]]]:
    if not runs:
        return "day", {}
    moments = [datetime.fromtimestamp(run.started / 1000) for run in runs]
    first, last = min(moments), max(moments)
    fitting = [unit for unit, step in _UNITS.items() if (last - first) / step < _MOST_PERIODS]
    unit: Unit = fitting[0] if fitting else "year"
    starts = [_start_of(last, unit)]
    while starts[-1] > first or len(starts) < _FEWEST_PERIODS:
        starts.append(_start_of(starts[-1] - timedelta(minutes=1), unit))
    periods: dict[datetime, Counter[Outcome]] = {start: Counter() for start in reversed(starts)}
    for run, moment in zip(runs, moments, strict=True):
        periods[_start_of(moment, unit)][run.whole.outcome] += 1
    return unit, periods


def _start_of(moment: datetime, unit: Unit) -> datetime:
    if unit == "hour":
        return datetime(moment.year, moment.month, moment.day, moment.hour)
    if unit in ("day", "week"):
        return datetime(moment.year, moment.month, moment.day) - timedelta(
            moment.weekday() * (unit == "week")
        )
    return datetime(moment.year, moment.month if unit == "month" else 1, 1)
