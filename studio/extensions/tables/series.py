"""Shapes a query's result into the series of a chart, and refuses what would be unreadable or misleading."""

from collections import Counter
from typing import NamedTuple

from studio.extensions.kind import ToolError
from studio.extensions.tables.columns import Stored
from studio.extensions.tables.query import Found

MOST_SERIES = 8
MOST_LABELS = {"bar": 40, "pie": 8}
_SHAPE = "Select the labels or x values first, then one or more columns of numbers."

Point = tuple[Stored, float | None]


class Plot(NamedTuple):
    kind: str
    across: str
    """What the labels or x values are."""
    measure: str
    """What the numbers are, if all series hold the same."""
    series: dict[str, list[Point]]

    @property
    def labels(self) -> list[Stored]:
        return list(dict.fromkeys(x for points in self.series.values() for x, _ in points))


def plot_of(found: Found, kind: str) -> Plot:
    if found.is_cut or not found.rows:
        count = f"more than {len(found.rows):,}" if found.is_cut else "no"
        raise ToolError(f"The query gives {count} rows, so it cannot be drawn. Check its WHERE and GROUP BY.")
    if len(found.columns) < 2:
        raise ToolError(f"The query gives only one column. {_SHAPE}")
    across, *others = found.columns
    series: dict[str, list[Point]] = {}
    # With three columns, the middle one may say which series a row belongs to.
    is_long = len(others) == 2 and any(isinstance(row[1], str) for row in found.rows)
    for x, *values in found.rows:
        named = [(label_of(values[0]), values[1])] if is_long else zip(others, values, strict=True)
        for name, value in named:
            if isinstance(value, str):
                column = others[1] if is_long else name
                raise ToolError(f"The column '{column}' holds text, such as '{value[:60]}'. {_SHAPE}")
            series.setdefault(name, []).append((x, value))
    plot = Plot(kind, across, others[-1] if is_long or len(others) == 1 else "", series)
    _judge(plot)
    return plot


def label_of(value: Stored) -> str:
    return "(empty)" if value is None else str(value)


def _judge(plot: Plot) -> None:
    values = [
        y
        for points in plot.series.values()
        for x, y in points
        if y is not None and (x is not None or plot.kind != "scatter")
    ]
    if not values:
        raise ToolError(f"The query gives no numbers to draw. {_SHAPE}")
    if len(plot.series) > (most := 1 if plot.kind == "pie" else MOST_SERIES):
        raise ToolError(
            f"A {plot.kind} chart shows at most {most} series, not {len(plot.series)}. Select fewer."
        )
    if plot.kind == "scatter":
        if text := next((x for x in plot.labels if isinstance(x, str)), None):
            raise ToolError(f"A scatter chart needs numbers as x values, not '{text[:60]}'. Try bar or line.")
        return
    for points in plot.series.values():
        [(label, count)] = Counter(x for x, _ in points).most_common(1)
        if count > 1:
            raise ToolError(f"'{label_of(label)[:60]}' occurs {count} times. GROUP BY the first column.")
    if (count := len(plot.labels)) > MOST_LABELS.get(plot.kind, count):
        raise ToolError(
            f"A {plot.kind} chart shows at most {MOST_LABELS[plot.kind]} labels, not {count:,}. "
            "Group them, use ORDER BY and LIMIT, or choose another kind."
        )
    if plot.kind == "pie" and (min(values) < 0 or not any(values)):
        raise ToolError("A pie chart needs numbers above zero. Use a bar chart.")
