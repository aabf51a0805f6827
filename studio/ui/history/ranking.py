"""Teams or agents in rank order, with a bar under each figure."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from studio.runtime.amounts import counted
from studio.runtime.statistics import Figures
from studio.ui import theme
from studio.ui.history import words
from studio.ui.history.grid import Column, Grid, Index
from studio.ui.history.timeline import OUTCOMES

ERRORS_SHOWN = 3
_ROW = 42


def common_errors(one: Figures) -> list[str]:
    lines = [f"{count:,}× {' '.join(message.split())}" for count, message in one.errors[:ERRORS_SHOWN]]
    if rest := sum(count for count, _ in one.errors[ERRORS_SHOWN:]):
        lines[-1] += f" (and {counted(rest, 'error')} of other kinds)"
    return lines


def outcomes(one: Figures) -> str:
    return ", ".join(
        f"{one.outcomes[key]:,} {word.lower()}" for key, (word, _, _) in OUTCOMES.items() if one.outcomes[key]
    )


def _name(one: Figures) -> str:
    return f"{one.name[:200]}\n{one.within[:300]}".strip()


def _timed(one: Figures) -> str:
    return f"Of the {one.timed:,} that completed and reused no work"


def _priced(one: Figures) -> str:
    return (
        f"The cost of {one.unpriced:,} of {one.count:,} is unknown" if one.unpriced else words.total_cost(one)
    )


_WORKING = "working time, without waiting for a person"
_COLUMNS: list[Column[Figures]] = [
    Column("Name", 260, _name, lambda one: one.name.casefold(), tip=_name, most_first=False),
    Column(
        "Runs", 0, lambda one: words.number(one.count), lambda one: one.count, "How often it ran", outcomes
    ),
    Column(
        "Median time",
        0,
        lambda one: words.duration(one.median),
        lambda one: one.median,
        f"Half took no more {_WORKING}",
        _timed,
    ),
    Column(
        "95th percentile",
        0,
        lambda one: words.duration(one.slow),
        lambda one: one.slow,
        f"19 in 20 took no more {_WORKING}",
        _timed,
    ),
    Column(
        "Completed",
        0,
        lambda one: words.share(one.completion),
        lambda one: one.completion,
        "Of those that ended",
        outcomes,
        most_first=False,
    ),
    Column(
        "Errors",
        0,
        lambda one: words.number(one.outcomes["failed"]),
        lambda one: one.outcomes["failed"],
        "How often it failed",
        lambda one: "\n".join(common_errors(one)),
    ),
    Column(
        "Retries",
        0,
        lambda one: words.number(one.retries),
        lambda one: one.retries,
        "Calls that failed, and were made again or given to a fallback",
    ),
    Column("Tokens", 0, lambda one: words.number(one.tokens), lambda one: one.tokens, "In and out together"),
    Column(
        "Cost",
        170,
        words.total_cost,
        lambda one: None if one.unpriced and not one.cost else one.cost,
        "In US dollars",
        _priced,
    ),
]
_INKS = {"Completed": "good", "Errors": "danger", "Retries": "warning"}


class Ranking(Grid):
    def __init__(self) -> None:
        super().__init__("Ranking", _COLUMNS, lambda one: one.place, sorted_by=1)
        self.verticalHeader().setDefaultSectionSize(_ROW)
        self._cells = _Cells(self)
        self.setItemDelegate(self._cells)

    def make_room_for(self, rows: int) -> None:
        """And no more, so that what stands below it stays near."""
        self.setMaximumHeight(self.horizontalHeader().sizeHint().height() + _ROW * max(rows, 2) + 4)

    def show_figures(self, figures: Sequence[Figures]) -> None:
        most = {
            column.title: max((column.value(one) or 0 for one in figures), default=0)
            for column in _COLUMNS[1:]
        }
        # The two times share a scale, so that they can be compared.
        self._cells.most = most | {"Median time": most["95th percentile"], "Completed": 1}
        self.show_rows(figures)


class _Cells(QStyledItemDelegate):
    def __init__(self, ranking: Ranking) -> None:
        super().__init__(ranking)
        self._ranking = ranking
        self.most: dict[str, float] = {}

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        one, column = self._ranking.rows[index.row()], _COLUMNS[index.column()]
        if option.state & QStyle.StateFlag.State_Selected:
            has_focus = option.state & QStyle.StateFlag.State_HasFocus
            painter.fillRect(option.rect, theme.colour("accent_soft" if has_focus else "hover"))
        area = QRectF(option.rect).adjusted(8, 4, -14, -4)
        painter.save()
        if column.title in self.most:
            _write(painter, area.adjusted(0, 0, 0, -12), column.text(one), 13, "text")
            if (value := column.value(one)) is not None:
                part = value / (self.most[column.title] or 1)
                _bar(
                    painter,
                    QRectF(area.left(), area.bottom() - 9, area.width(), 5),
                    part,
                    _INKS.get(column.title, "accent"),
                )
        else:
            _write(painter, area.adjusted(0, 0, 0, -14 * bool(one.within)), one.name, 13, "text")
            _write(painter, area.adjusted(0, 19, 0, 0), one.within, 11, "muted")
        painter.restore()


def _write(painter: QPainter, area: QRectF, text: str, size: int, token: str) -> None:
    painter.setFont(theme.font(size))
    painter.setPen(theme.colour(token))
    line = painter.fontMetrics().elidedText(text[:300], Qt.TextElideMode.ElideRight, int(area.width()))
    painter.drawText(area, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, line)


def _bar(painter: QPainter, track: QRectF, part: float, token: str) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.colour("outline", 0.4))
    painter.drawRoundedRect(track, 2.5, 2.5)
    if part:
        track.setWidth(max(3, track.width() * part))
        painter.setBrush(theme.colour(token))
        painter.drawRoundedRect(track, 2.5, 2.5)
