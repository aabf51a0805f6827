"""The answer, and before it the replies as they stream in."""

import contextlib
import re

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QFont, QMouseEvent, QTextBlockFormat, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QTextEdit

from studio.errors import StudioError
from studio.runtime.trace import ENDED, Citation, StepView, Summary
from studio.ui import theme
from studio.ui.chat.results import show_passage
from studio.ui.running.watch import Watch
from studio.ui.widgets import shortened
from studio.values import as_text

_STEPS_SHOWN = 6
_WARNINGS_SHOWN = 3
_TAIL = 4000
_ANSWER_SHOWN = 200_000
_MARKS = re.compile(r"\[\d{1,4}(?:\s?[,;–-]\s?\d{1,4}){0,50}\]")

Paragraph = tuple[str, str, bool]
"""Its text, its colour, and whether it is a heading."""


class Answer(QTextEdit):
    def __init__(self, watch: Watch) -> None:
        super().__init__(readOnly=True, undoRedoEnabled=False)
        self.setAccessibleName("Answer")
        # The panel grows before what stands below can squeeze the answer out.
        self.setMinimumHeight(105)
        self.document().setDocumentMargin(1)
        self._watch = watch
        self._streams: dict[str, StepView] = {}
        self._shown: list[Paragraph] = []
        self._cited: dict[str, Citation] = {}
        self._following = True
        self.viewport().setMouseTracking(True)
        bar = self.verticalScrollBar()
        # A banner that appears below takes room away, and the newest text should stay in view.
        bar.rangeChanged.connect(lambda _, most: bar.setValue(most) if self._following else None)
        bar.actionTriggered.connect(self._note_scrolling)
        watch.restarted.connect(self._clear)
        watch.updated.connect(self._follow)

    def _clear(self) -> None:
        self._streams.clear()
        self._cited.clear()
        self._following = True
        self._write([])

    def _follow(self) -> None:
        if (summary := self._watch.summary) is None:
            return
        if summary["status"] in ENDED:
            self._streams, self._following = {}, False
            self._cited = _by_number(self._watch.run.citations() if self._watch.run else [])
            self._write(_warnings(summary) + _ending(summary))
            return
        for step in self._watch.changed_steps:
            if step["step"] in self._streams or (
                (step["text"] or step["thought"]) and not self._is_input(step)
            ):
                self._streams[step["step"]] = step
        # Those still at work come last, so that a supervisor's answer follows its members' results.
        steps = sorted(
            self._streams.values(), key=lambda one: (not one["ended"], one["ended"] or one["started"])
        )
        self._streams = {step["step"]: step for step in steps[-_STEPS_SHOWN:]}
        paragraphs: list[Paragraph] = []
        for step in self._streams.values():
            paragraphs.append((step["title"], "accent_text", True))
            paragraphs += [(f"Thinking: {step['thought'][-400:]}", "faint", False)] * bool(
                step["thought"] and not step["text"]
            )
            paragraphs += [(step["text"][-_TAIL:], "text", False)] * bool(step["text"])
        if summary["progress"] and summary["status"] == "running":
            paragraphs.append((summary["progress"], "muted", False))
        self._write(paragraphs or [("Working…", "faint", False)] * (summary["status"] == "running"))

    def _is_input(self, step: StepView) -> bool:
        """It would only repeat the question."""
        with contextlib.suppress(StudioError):
            if not step["edges"] and self._watch.run:
                return self._watch.run.job.project.teams[step["team"]].nodes[step["node"]].kind == "input"
        return not step["edges"]

    def _note_scrolling(self) -> None:
        bar = self.verticalScrollBar()
        self._following = bool(self._streams) and bar.sliderPosition() >= bar.maximum()

    def _write(self, paragraphs: list[Paragraph], *, again: bool = False) -> None:
        if paragraphs == self._shown and not again:
            return
        self._shown = paragraphs
        bar = self.verticalScrollBar()
        position = bar.value()
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        cursor.select(QTextCursor.SelectionType.Document)
        cursor.removeSelectedText()
        for number, (text, token, is_heading) in enumerate(paragraphs):
            style, block = QTextCharFormat(), QTextBlockFormat()
            style.setForeground(theme.colour(token))
            style.setFont(theme.font(12, QFont.Weight.DemiBold) if is_heading else theme.font(14))
            block.setTopMargin(10 if is_heading else 2)
            if number:
                cursor.insertBlock(block)
            self._insert(cursor, text, style)
        cursor.endEditBlock()
        bar.setValue(bar.maximum() if self._following else position if self._streams else 0)

    def _insert(self, cursor: QTextCursor, text: str, style: QTextCharFormat) -> None:
        """The numbers of the passages that are cited become links."""
        at = 0
        for marks in _MARKS.finditer(text) if self._cited else ():
            for number in re.finditer(r"\d+", marks[0]):
                if number[0] in self._cited:
                    link = QTextCharFormat(style)
                    link.setAnchor(True)
                    link.setAnchorHref(number[0])
                    link.setForeground(theme.colour("accent_text"))
                    # A single digit is hard to hit, so its brackets belong to it.
                    start = marks.start() + number.start() - (number.start() == 1)
                    end = marks.start() + number.end() + (number.end() == len(marks[0]) - 1)
                    cursor.insertText(text[at:start], style)
                    cursor.insertText(text[start:end], link)
                    at = end
        cursor.insertText(text[at:], style)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        is_link = bool(self.anchorAt(event.position().toPoint()))
        self.viewport().setCursor(
            Qt.CursorShape.PointingHandCursor if is_link else Qt.CursorShape.IBeamCursor
        )

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        citation = self._cited.get(self.anchorAt(event.position().toPoint()))
        if citation and event.button() == Qt.MouseButton.LeftButton and not self.textCursor().hasSelection():
            show_passage(self, citation)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange and getattr(self, "_shown", None):
            self._write(self._shown, again=True)


def _by_number(citations: list[Citation]) -> dict[str, Citation]:
    """Without a number that two agents gave to different passages, since either could be meant."""
    found = {str(one["number"]): one for one in citations}
    unclear = {
        str(one["number"])
        for one in citations
        if any(one[key] != found[str(one["number"])][key] for key in ("path", "text"))
    }
    return {number: one for number, one in found.items() if number not in unclear}


def _warnings(summary: Summary) -> list[Paragraph]:
    """They come first, because below a long answer nobody would see them."""
    distinct = list(dict.fromkeys(summary["warnings"]))
    lines = [f"Warning: {shortened(warning, 400)}" for warning in distinct[:_WARNINGS_SHOWN]]
    lines += [f"The log has {more:,} more."] if (more := len(distinct) - len(lines)) else []
    return [(line, "warning", True) for line in lines]


def _ending(summary: Summary) -> list[Paragraph]:
    if summary["error"]:
        return [(summary["error"]["message"], "danger", False)]
    if summary["status"] == "cancelled":
        return [("The run was stopped.", "muted", False)]
    if summary["note"]:
        return [(f"There is no answer. {summary['note']}", "muted", False)]
    text = as_text(summary["output"], indent=2)
    notes = ["Only the start is shown. Copy takes all of it."] * (len(text) > _ANSWER_SHOWN)
    answer = (text[:_ANSWER_SHOWN], "text", False) if text else ("The answer is empty.", "muted", False)
    return [answer, *((note, "warning", True) for note in notes)]
