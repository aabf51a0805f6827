"""Who is at work on a turn, and their last few words."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from studio.runtime.trace import StepView
from studio.runtime.turn import is_record, without_syntax
from studio.ui import theme
from studio.ui.widgets import shortened

_LEFT = 19
_STRIDE = 700
_WRAPPED = Qt.TextFlag.TextWordWrap.value


class Voice(NamedTuple):
    title: str
    words: str = ""
    is_done: bool = False


def voice_of(step: StepView) -> Voice:
    text, is_done = step["text"] or step["thought"], step["state"] == "done"
    # The start moves in strides, or every new word would wrap all the lines anew.
    words = text[:_STRIDE] if is_done else text[max(0, len(text) // _STRIDE - 1) * _STRIDE :]
    words = without_syntax(words) if is_record(text) else words
    words = " ".join(re.sub(r"(?m)\*\*|`|^#+ ", "", words).split())
    return Voice(step["title"], f"Thinking: {words}" if words and not step["text"] else words, is_done)


class Voices(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("At work")
        self.setFont(theme.font(12))
        self.shown: Sequence[Voice] = ()
        self.hide()

    def show_voices(self, voices: Sequence[Voice]) -> None:
        if voices != self.shown:
            self.shown = voices
            self.setAccessibleDescription(", ".join(voice.title for voice in voices if not voice.is_done))
            self.setVisible(bool(voices))
            self._fit()
            self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        line = self.fontMetrics().lineSpacing()
        self.setFixedHeight(sum(line + 3 + self._height_below(voice) for voice in self.shown))

    def _height_below(self, voice: Voice) -> int:
        """One that has finished shrinks to a line."""
        if voice.is_done or not voice.words:
            return 0
        metrics, speaking = self.fontMetrics(), sum(bool(one.words) and not one.is_done for one in self.shown)
        if (most := 5 - speaking) <= 1:
            return metrics.lineSpacing()
        needed = metrics.boundingRect(QRect(0, 0, self.width() - _LEFT, 0), _WRAPPED, voice.words).height()
        return min(needed, most * metrics.lineSpacing())

    def paintEvent(self, event: QPaintEvent) -> None:
        line, y, bold = self.fontMetrics().lineSpacing(), 0, theme.font(12, QFont.Weight.DemiBold)
        with QPainter(self) as painter:
            for voice in self.shown:
                icon, ink = ("done", "muted") if voice.is_done else ("more", "accent_text")
                theme.draw_icon(painter, icon, ink, QRectF(0, y + (line - 14) / 2, 14, 14))
                painter.setFont(bold)
                painter.setPen(theme.colour(ink))
                title = shortened(voice.title, 70)
                painter.drawText(QRect(_LEFT, y, self.width() - _LEFT, line), 0, title)
                painter.setFont(self.font())
                painter.setPen(theme.colour("muted"))
                if voice.is_done:
                    x = _LEFT + QFontMetrics(bold).horizontalAdvance(title) + 8
                    words = self.fontMetrics().elidedText(
                        voice.words, Qt.TextElideMode.ElideRight, self.width() - x
                    )
                    painter.drawText(QRect(x, y, self.width() - x, line), 0, words)
                below = self._height_below(voice)
                if below:
                    area = QRect(_LEFT, y + line, self.width() - _LEFT, below)
                    painter.drawText(area, _WRAPPED | Qt.AlignmentFlag.AlignBottom.value, voice.words)
                y += line + 3 + below
