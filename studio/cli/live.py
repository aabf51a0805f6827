"""A run on a terminal: what has happened scrolls by, and the steps at work are redrawn below it."""

import contextlib
import re
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from studio.cli.screen import Row, Style, draw, one_line, painted, size_of, symbols
from studio.errors import StudioError
from studio.runtime.amounts import cost, counted, duration, tokens_in
from studio.runtime.run import Run
from studio.runtime.trace import Line, StepView, Summary
from studio.runtime.turn import is_record

_SECONDS_A_FRAME = 0.1
_MOST_ROWS = 8
_MOST_TROUBLES = 3
"""That are shown for one map's items. The rest are counted."""
_BAR = 20
_LAST_WORDS = 60
_ROUTINE = ("started", "skipped", "asks its model", "got a re", "waits for a person")
_PLAIN_TO_SEE = ("Run started", "Run resumed", "Run is waiting for a person", "Run completed")
_FINISHED = "finished:"
_CALL = re.compile(r"#(\d+)/")


@dataclass
class _Items:
    """Those of one map, which get a single row however many they are."""

    begun: set[str] = field(default_factory=set)
    busy: Counter[str] = field(default_factory=Counter)
    total: int | None = None
    troubles: int = 0


class Live:
    def __init__(self, run: Run, *, only_troubles: bool = False) -> None:
        self._run = run
        self._only_troubles = only_troubles
        self._symbols = symbols()
        self._steps: dict[str, StepView] = {}
        self._at_work: dict[str, StepView] = {}
        self._doing: dict[str, str] = {}
        self._maps: dict[str, _Items] = {}
        self._busy_in_maps: set[str] = set()
        self._lasting: list[str] = []
        self._drawn_at = 0.0
        self._kinds: dict[tuple[str, str], str] = {}
        with contextlib.suppress(StudioError):
            teams = run.job.project.teams.items()
            self._kinds = {(name, key): one.kind for name, team in teams for key, one in team.nodes.items()}

    def show(self, summary: Summary, lines: Sequence[Line], changed: Sequence[StepView]) -> None:
        self.take(lines, changed)
        if time.monotonic() - self._drawn_at >= _SECONDS_A_FRAME:
            self._draw(list(self._rows(summary)) if summary["status"] == "running" else [])

    def rest(self) -> None:
        self._draw([])

    def take(self, lines: Sequence[Line], changed: Sequence[StepView]) -> None:
        for step in changed:
            self._note(step)
        room = size_of(sys.stderr).columns - 1
        for line in lines:
            if row := self._row_for(line):
                self._lasting.append(painted(row, sys.stderr, room if line["level"] == "info" else None))

    def _draw(self, rows: Sequence[Row]) -> None:
        lasting, self._lasting, self._drawn_at = self._lasting, [], time.monotonic()
        draw(lasting, rows)

    def _item_of(self, key: str) -> tuple[_Items, str] | None:
        """The outermost map that a step runs in, and which item it works on."""
        for call in _CALL.finditer(key) if self._maps else ():
            if items := self._maps.get(key[: call.start()]):
                return items, call[1]
        return None

    def _note(self, step: StepView) -> None:
        key = step["step"]
        if within := self._item_of(key):
            items, item = within
            is_busy = step["state"] in ("running", "waiting", "paused")
            items.begun.add(item)
            items.busy[item] += is_busy - (key in self._busy_in_maps)
            (self._busy_in_maps.add if is_busy else self._busy_in_maps.discard)(key)
            if not items.busy[item]:
                del items.busy[item]
            return
        self._steps[key] = step
        if self._kinds.get((step["team"], step["node"])) == "map":
            self._maps.setdefault(key, _Items())
        if step["state"] in ("running", "waiting"):
            self._at_work[key] = step
        else:
            self._at_work.pop(key, None)

    def _row_for(self, line: Line) -> Row | None:
        key, text, is_trouble = line["step"] or "", line["text"], line["level"] != "info"
        indent, title = _indent(key), line["title"] or ""
        if within := self._item_of(key):
            within[0].troubles += is_trouble
            if not is_trouble or within[0].troubles > _MOST_TROUBLES:
                return None
            title = f"Item {int(within[1]) + 1}: {title}".strip()
        if is_trouble:
            colour: Style = "red" if line["level"] == "error" else "yellow"
            mark = self._symbols.failed if line["level"] == "error" else "!"
            return [(colour, f"{indent}{mark} "), ("", f"{title} {text}".strip())]
        self._doing[key] = "" if "event" in line or text.startswith(("started", "got a re")) else text
        is_routine = text.startswith(_ROUTINE) or text in _PLAIN_TO_SEE or line.get("event") == "completion"
        if is_routine or self._only_troubles:
            return None
        if not text.startswith(_FINISHED) or (step := self._steps.get(key)) is None:
            return [("dim", f"{indent}  {title} {text}" if title else text)]
        if self._kinds.get((step["team"], step["node"])) in ("input", "output"):
            return None
        items = self._maps.get(key)
        figures = [duration((step["ended"] or line["at"]) - step["started"])]
        figures += [counted(tokens_in(step["usage"]), "token")] * bool(step["usage"])
        figures += [counted(len(items.begun), "item"), *_untold(items)] if items else []
        said = "" if items else text.removeprefix(_FINISHED)
        return [
            ("green", f"{indent}{self._symbols.done} "),
            ("", title),
            ("dim", f"  {self._listed(figures)} {said}"),
        ]

    def _rows(self, summary: Summary) -> Iterator[Row]:
        now = time.time() * 1000
        spinner = self._symbols.spinner[int(now / 100) % len(self._symbols.spinner)]
        steps = list(self._at_work.values())
        for step in steps[:_MOST_ROWS]:
            mark: tuple[Style, str] = ("yellow", "?") if step["state"] == "waiting" else ("cyan", spinner)
            yield [
                (mark[0], f"{_indent(step['step'])}{mark[1]} "),
                ("bold", step["title"]),
                ("dim", f"  {_clock(now - step['started'])}  "),
                *self._activity(step),
            ]
        if len(steps) > _MOST_ROWS:
            yield [("dim", f"  and {len(steps) - _MOST_ROWS:,} more")]
        if summary["progress"]:
            yield [("", f"  {summary['progress']}")]
        figures = [_clock(now - summary["started"]), *spending(summary)]
        yield [("dim", self._listed([*figures, "Ctrl-C cancels" * self._run.is_owned]))]

    def _activity(self, step: StepView) -> Row:
        if (items := self._maps.get(step["step"])) and items.begun:
            return self._bar(step["step"], items)
        words = step["text"] or step["thought"]
        if step["state"] == "waiting" or not words.strip() or is_record(words):
            return [("dim", self._doing.get(step["step"], ""))]
        room = min(_LAST_WORDS, max(10, size_of(sys.stderr).columns - len(step["title"]) - 20))
        latest = one_line(words[-2 * room :])
        return [("dim", latest if len(latest) <= room else self._symbols.more + latest[-room:])]

    def _bar(self, key: str, items: _Items) -> Row:
        if items.total is None and (detail := self._run.detail(key)):
            items.total = sum(one["effect"]["type"] == "call" for one in detail["effects"]) or None
        done, total = len(items.begun) - len(items.busy), max(items.total or 0, len(items.begun))
        length = _BAR if size_of(sys.stderr).columns >= 3 * _BAR else 0
        filled = length * done // total
        return [
            ("cyan", self._symbols.filled * filled),
            ("dim", self._symbols.unfilled * (length - filled) + " " * bool(length)),
            ("", f"{done:,} of {total:,}"),
            ("yellow", "".join(f"  {words}" for words in _untold(items))),
        ]

    def _listed(self, figures: Sequence[str]) -> str:
        return f" {self._symbols.between} ".join(filter(None, figures))


def spending(summary: Summary) -> list[str]:
    if not summary["usage"]:
        return []
    return [counted(tokens_in(summary["usage"]), "token"), *[cost(summary["cost"])] * (summary["cost"] != 0)]


def _untold(items: _Items) -> list[str]:
    more = items.troubles - _MOST_TROUBLES
    return [counted(more, "more problem")] if more > 0 else []


def _indent(key: str) -> str:
    return "  " * min(key.count("/"), 8)


def _clock(millis: float) -> str:
    """In whole seconds, since tenths only flicker."""
    return f"{max(0, int(millis // 1000))} s" if millis < 60_000 else duration(millis)
