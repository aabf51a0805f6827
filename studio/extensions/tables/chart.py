"""Draws a bar, line, pie or scatter chart as a PNG."""

import io
import math
import os
import re
import textwrap
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from studio.extensions.tables.chart_fonts import fonts_for, load_matplotlib
from studio.extensions.tables.columns import Stored
from studio.extensions.tables.series import Plot, label_of
from studio.values import one_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DRAWING = threading.Lock()
"""Matplotlib's settings and fonts belong to the whole process."""
_COLOURS = ("#5551e6", "#f29d38", "#1fa396", "#d9558b", "#6db6f2", "#8a6a4f", "#a6c452", "#8b91a1")
_INK, _MUTED, _RULE = "#1b1e28", "#616879", "#e1e3eb"
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "font.size": 10,
    "text.color": _INK,
    "axes.axisbelow": True,
    "axes.edgecolor": "#c9cdd9",
    "axes.labelcolor": _MUTED,
    "axes.labelpad": 8,
    "grid.color": _RULE,
    "legend.frameon": False,
    **{f"axes.spines.{side}": False for side in ("top", "right", "left")},
    **{f"{axis}tick.major.size": 0 for axis in "xy"},
    **{f"{axis}tick.major.pad": 6 for axis in "xy"},
    **{f"{axis}tick.labelcolor": _MUTED for axis in "xy"},
}
_WIDTH, _HEIGHT = 8.0, 4.5
_LONGEST_TITLE = 140
_LINE_OF_LABELS = 84
"""Characters that fit side by side below a chart."""


def draw(plot: Plot, title: str, store: Path) -> tuple[bytes, str]:
    """The picture, and the characters that no font on this computer has."""
    with _DRAWING:
        return _thread_of(os.getpid()).submit(_drawn, plot, title, store).result()


@cache
def _thread_of(process: int) -> ThreadPoolExecutor:
    """Matplotlib keeps its fonts open anew for each thread that draws. A fork has none of our threads."""
    return ThreadPoolExecutor(1, "studio-charts")


def _drawn(plot: Plot, title: str, store: Path) -> tuple[bytes, str]:
    load_matplotlib(store)
    import matplotlib
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    words = [title, plot.across, plot.measure, *plot.series, *map(label_of, plot.labels)]
    families, missing = fonts_for("".join(_line(word, _LONGEST_TITLE) for word in words))
    # The defaults, in case a matplotlibrc lies about.
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    with matplotlib.rc_context(defaults | _STYLE | {"font.family": families}):
        figure = Figure((_WIDTH, _HEIGHT), dpi=200, layout="constrained")
        axes = figure.add_subplot()
        marks = {"bar": _bars, "pie": _pie}.get(plot.kind, _points)(axes, plot)
        heading = textwrap.fill(_line(title, _LONGEST_TITLE), 66)
        figure.suptitle(heading, x=0.02, ha="left", size=13, weight="bold")
        if len(marks) > 1:
            names = [_heading(name, 26) if not plot.measure else _line(name, 26) for name in plot.series]
            across = len(names) if sum(len(name) + 6 for name in names) < _LINE_OF_LABELS else 3
            figure.legend(marks, names, loc="outside lower center", ncols=across, handlelength=1.2)
        figure.get_layout_engine().set(w_pad=0.16, h_pad=0.12)  # type: ignore[union-attr, call-arg]
        FigureCanvasAgg(figure).print_png(picture := io.BytesIO())  # type: ignore[no-untyped-call]
    return picture.getvalue(), missing


def _line(text: str, longest: int = 40) -> str:
    plain = one_line(text)
    return plain if len(plain) <= longest else f"{plain[: longest - 1]}…"


def _heading(name: str, longest: int = 50) -> str:
    words = _line(name.replace("_", " ").replace('"', ""), longest)
    return words[:1].upper() + words[1:]


def _figures(values: Sequence[float]) -> list[str]:
    """All with the same number of decimals, so that they can be compared at a glance."""
    largest = max(map(abs, values), default=0)
    if largest >= 1e15 or 0 < largest < 1e-4:
        return [f"{value:.3g}" for value in values]
    most = 0 if largest >= 1000 or not largest else max(2, 2 - math.floor(math.log10(largest)))
    places = next((n for n in range(most) if all(round(one, n) == round(one, most) for one in values)), most)
    return [f"{value:z,.{places}f}" for value in values]


def _scale(axis: Any, values: Sequence[float]) -> None:
    from matplotlib.ticker import MaxNLocator

    are_whole = all(value == int(value) for value in values)
    are_years = are_whole and all(1900 <= value <= 2100 for value in values) and axis.axis_name == "x"
    axis.set_major_locator(MaxNLocator(7, integer=are_whole, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(
        lambda value, _: format(round(float(value), 12), "z.0f" if are_years else "z,.12g")
    )


def _rows(plot: Plot, labels: Sequence[Stored]) -> list[list[float]]:
    """A series has a gap where it has no value, which is not the same as zero."""
    known = [{x: y for x, y in points if y is not None} for points in plot.series.values()]
    return [[values.get(label, math.nan) for label in labels] for values in known]


def _bars(axes: "Axes", plot: Plot) -> list[Any]:
    rows, labels = _rows(plot, plot.labels), [_line(label_of(label)) for label in plot.labels]
    values = [value for row in rows for value in row if not math.isnan(value)]
    shown, count = dict(zip(values, _figures(values), strict=True)), len(rows) * len(labels)
    lie_down = (max(map(len, labels)) + 2) * len(labels) > _LINE_OF_LABELS
    has_room = count <= 40 if lie_down else (max(map(len, shown.values())) + 1) * count <= _LINE_OF_LABELS
    if lie_down:
        axes.figure.set_figheight(min(9.5, max(3.2, 1.5 + len(labels) * (0.16 + 0.14 * len(rows)))))  # type: ignore[union-attr]
        axes.set_ylim(len(labels) - 0.4, -0.6)
    else:
        spare = max(0.6, (5 - len(labels)) / 2)
        axes.set_xlim(-spare, len(labels) - 1 + spare)
    marks, thickness = [], (0.62 if len(rows) == 1 else 0.78) / len(rows)
    for at, row in enumerate(rows):
        places = [place + (at - (len(rows) - 1) / 2) * thickness for place in range(len(labels))]
        marks.append((axes.barh if lie_down else axes.bar)(places, row, thickness, color=_COLOURS[at]))
        if has_room:
            axes.bar_label(marks[-1], [shown.get(value, "") for value in row], padding=4, size=9)
    along, up = (axes.yaxis, axes.xaxis) if lie_down else (axes.xaxis, axes.yaxis)
    along.set_ticks(range(len(labels)), labels, color=_INK)
    _scale(up, values)
    up.grid(True)
    up.set_label_text(_heading(plot.measure))
    (axes.set_xmargin if lie_down else axes.set_ymargin)(0.12)
    axes.spines["bottom"].set_visible(False)
    (axes.axvline if lie_down else axes.axhline)(0, color="#969cac", linewidth=1, clip_on=False)
    return marks


def _pie(axes: "Axes", plot: Plot) -> list[Any]:
    [points] = plot.series.values()
    values = [value or 0 for _, value in points]
    ring = {"width": 0.42, "edgecolor": "white", "linewidth": 2}
    wedges = axes.pie(values, colors=_COLOURS, startangle=90, counterclock=False, wedgeprops=ring)[0]
    names = [
        f"{_line(label_of(label), 30)}:  {figure} ({value / sum(values):.1%})"
        for (label, _), value, figure in zip(points, values, _figures(values), strict=True)
    ]
    axes.set_position((0.0, 0.0, 0.48, 0.88))
    axes.figure.legend(
        wedges, names, loc="center left", bbox_to_anchor=(0.47, 0.44), labelspacing=1.1, handlelength=1
    )
    return []


def _points(axes: "Axes", plot: Plot) -> list[Any]:
    if plot.kind == "scatter":
        pairs = [[point for point in points if None not in point] for points in plot.series.values()]
        drawn: list[tuple[Any, Any]] = [([x for x, _ in one], [y for _, y in one]) for one in pairs]
        _scale(axes.xaxis, [x for xs, _ in drawn for x in xs])
        size = 6 if sum(map(len, pairs)) < 500 else 3
        look: dict[str, Any] = {"linestyle": "", "marker": "o", "markersize": size, "alpha": 0.7, "mew": 0}
    else:
        places = _places(axes, plot.labels)
        drawn = [(list(places.values()), row) for row in _rows(plot, list(places))]
        # Between two gaps, a value has no line to show it.
        has_gaps = any(math.isnan(y) for _, row in drawn for y in row)
        size = 5 if len(places) <= 31 else 2 * has_gaps
        look = {"linewidth": 2.2 if len(places) < 100 else 1.2, "marker": "o", "markersize": size}
    marks = [axes.plot(*one, color=colour, **look)[0] for one, colour in zip(drawn, _COLOURS, strict=False)]
    values = [y for _, row in drawn for y in row if not math.isnan(y)]
    if plot.kind == "line" and 0 <= min(values) < 0.6 * max(values):
        axes.set_ylim(0, 1.08 * max(values))
    _scale(axes.yaxis, values)
    axes.grid(axis="both" if plot.kind == "scatter" else "y")
    axes.set(xlabel=_heading(plot.across), ylabel=_heading(plot.measure))
    return marks


def _places(axes: "Axes", labels: Sequence[Stored]) -> dict[Stored, Any]:
    """Numbers and dates are spaced by their distance, and anything else evenly."""
    from matplotlib import dates

    numbers = sorted(label for label in labels if isinstance(label, int | float))
    if len(numbers) == len(labels):
        _scale(axes.xaxis, numbers)
        return {number: number for number in numbers}
    moments = {label: moment for label in labels if (moment := _moment(label))}
    if len(moments) == len(labels) > 2:
        locator = dates.AutoDateLocator(minticks=3, maxticks=13)  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
        return dict(sorted(moments.items(), key=lambda item: item[1]))
    names = [_line(label_of(label), 20) for label in labels]
    step = math.ceil((max(map(len, names)) + 2) * len(names) / _LINE_OF_LABELS)
    axes.set_xticks(range(0, len(names), step), names[::step])
    return {label: at for at, label in enumerate(labels)}


def _moment(label: Stored) -> datetime | None:
    if not (isinstance(label, str) and re.match(r"(1[6-9]|2\d)\d\d-\d\d", label)):
        return None
    try:
        return datetime.fromisoformat(label + "-01" * (len(label) == 7)).replace(tzinfo=None)
    except ValueError:
        return None
