"""How the history puts states, times and amounts."""

from datetime import date, datetime

from studio.runtime import amounts
from studio.runtime.retention import Retention
from studio.runtime.statistics import Figures
from studio.runtime.trace import Status
from studio.ui.chat.turn_view import STATUS

_INKS: dict[Status, str] = {
    "running": "accent_text",
    "waiting": "warning",
    "paused": "warning",
    "interrupted": "warning",
    "failed": "danger",
    "cancelled": "muted",
    "completed": "good",
}
STATES = {status: (*STATUS[status], ink) for status, ink in _INKS.items()}
"""A word, an icon and a colour for each, in the order in which they sort."""
NOTHING = "–"


def when(millis: int) -> str:
    if not millis:
        return NOTHING
    moment, today = datetime.fromtimestamp(millis / 1000), date.today()
    if (ago := (today - moment.date()).days) in (0, 1):
        return f"{('Today', 'Yesterday')[ago]} {moment:%H:%M}"
    return f"{moment.day} {moment:%b} {moment:{'%H:%M' if moment.year == today.year else '%Y'}}"


def duration(millis: float | None) -> str:
    return NOTHING if millis is None else amounts.duration(millis)


def number(count: int | None) -> str:
    return NOTHING if count is None else f"{count:,}"


def cost(dollars: float | None) -> str:
    return "Unknown" if dollars is None else amounts.cost(dollars) if dollars else "Free"


def total_cost(figures: Figures) -> str:
    if not figures.unpriced:
        return cost(figures.cost)
    return f"{cost(figures.cost)} + unknown" if figures.cost else cost(None)


def share(part: float | None) -> str:
    """Never rounded to all or to none."""
    if part is None:
        return NOTHING
    return f"{round(part * 100) if part in (0, 1) else min(99, max(1, round(part * 100)))}%"


def space(size: int) -> str:
    for unit, bytes_in in (("GB", 1e9), ("MB", 1e6)):
        if size >= bytes_in:
            return f"{size / bytes_in:.1f} {unit}"
    return f"{max(1, round(size / 1e3))} kB"


def kept(retention: Retention) -> str:
    if retention.days:
        return f"Keep runs for {amounts.counted(retention.days, 'day')}"
    return (
        f"Keep the newest {amounts.counted(retention.newest, 'run')}"
        if retention.newest
        else "Keep runs for ever"
    )
