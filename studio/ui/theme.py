"""Colours, type and icons, all from the tokens in resources/themes."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from string import Template

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QIconEngine, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from studio import bundled

CHOICES = {"system": "Follow the system", "light": "Light", "dark": "Dark"}
_FOLDER = bundled.RESOURCES / "themes"
_PALETTE = {
    "Window": "panel",
    "Base": "field",
    "AlternateBase": "hover",
    "Button": "card",
    "WindowText": "text",
    "Text": "text",
    "ButtonText": "text",
    "PlaceholderText": "faint",
    "Highlight": "accent",
    "HighlightedText": "on_accent",
}
_tokens: dict[str, str] = {}


def apply(choice: str) -> None:
    with applying(choice):
        pass


@contextmanager
def applying(choice: str) -> Iterator[None]:
    """The style sheet comes last, since Qt would work it out anew each time a widget gets a parent."""
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    if choice not in ("light", "dark"):
        choice = "dark" if application.styleHints().colorScheme() == Qt.ColorScheme.Dark else "light"
    tokens = json.loads((_FOLDER / f"{choice}.json").read_bytes())
    if tokens == _tokens:
        yield
        return
    if not _tokens:
        application.setStyle("Fusion")
        application.setFont(font(13))
    _tokens.update(tokens)
    colour.cache_clear()
    palette = QPalette()
    for role, token in _PALETTE.items():
        palette.setColor(QPalette.ColorRole[role], colour(token))
    application.setPalette(palette)
    yield
    # The sheets of the window's parts come after the common one, so that their rules win.
    sheets = sorted(_FOLDER.glob("*.qss"), key=lambda path: (path.stem != "style", path.stem))
    style = Template("\n".join(path.read_text(encoding="utf-8") for path in sheets))
    application.setStyleSheet(style.substitute(tokens, folder=_FOLDER.as_posix()))


@lru_cache(maxsize=1000)
def colour(token: str, alpha: float = 1) -> QColor:
    """Shared, so not to be changed. A kind with no colour of its own gets the muted one."""
    found = QColor(_tokens.get(token, _tokens["muted"]))
    found.setAlphaF(alpha)
    return found


@cache
def font(pixels: int, weight: QFont.Weight = QFont.Weight.Normal) -> QFont:
    chosen = QFontDatabase.systemFont(QFontDatabase.SystemFont.GeneralFont)
    if chosen.family() in ("Sans Serif", "sans-serif", "DejaVu Sans"):
        # No desktop has named a font, and the usual last resort is very wide.
        chosen.setFamilies(["Inter", "Noto Sans", "Liberation Sans", "DejaVu Sans"])
    chosen.setPixelSize(pixels)
    chosen.setWeight(weight)
    # Hinted text changes its width as the canvas zooms.
    chosen.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
    return chosen


@cache
def fixed_font(pixels: int) -> QFont:
    chosen = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    chosen.setStyleHint(QFont.StyleHint.Monospace)
    chosen.setPixelSize(pixels)
    return chosen


@cache
def has_icon(name: str) -> bool:
    return (bundled.RESOURCES / "icons" / f"{name}.svg").is_file()


@cache
def _drawing(name: str, ink: str) -> QSvgRenderer:
    path = bundled.RESOURCES / "icons" / f"{name if has_icon(name) else 'unknown'}.svg"
    text = path.read_text(encoding="utf-8")
    return QSvgRenderer(text.replace("currentColor", ink).encode())


def draw_icon(painter: QPainter, name: str, token: str, area: QRectF) -> None:
    _drawing(name, colour(token).name()).render(painter, area)


def draw_tile(painter: QPainter, kind: str, area: QRectF, token: str = "") -> None:
    """A kind's icon on a square of its own colour, unless another is named."""
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour(token or kind, 0.14))
    radius = min(8, area.width() * 0.27)
    painter.drawRoundedRect(area, radius, radius)
    inset = area.width() * (0.19 if area.width() > 24 else 0.14)
    draw_icon(painter, kind, token or kind, area.adjusted(inset, inset, -inset, -inset))


class _ThemedIcon(QIconEngine):
    """Looks its colour up when it is painted, so it follows the theme."""

    def __init__(self, name: str, token: str) -> None:
        super().__init__()
        self._name, self._token = name, token

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        draw_icon(
            painter, self._name, "outline" if mode == QIcon.Mode.Disabled else self._token, QRectF(rect)
        )

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        if size.isEmpty():
            return QPixmap()
        picture = QPixmap(size)
        picture.fill(Qt.GlobalColor.transparent)
        with QPainter(picture) as painter:
            self.paint(painter, picture.rect(), mode, state)
        return picture

    def clone(self) -> QIconEngine:
        return _ThemedIcon(self._name, self._token)


@cache
def icon(name: str, token: str = "muted") -> QIcon:
    return QIcon(_ThemedIcon(name, token))
