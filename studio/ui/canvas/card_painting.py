"""How a card looks."""

from functools import lru_cache
from typing import TYPE_CHECKING

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QPainter, QPen, QPolygonF, QTextLayout

from studio.project.layout import HEADER, WIDTH
from studio.ui import theme
from studio.ui.canvas.activity import STATES, Activity
from studio.ui.canvas.item import SEVERITY_COLOURS, in_lines, write
from studio.ui.drill.armed import ON_A_CARD
from studio.ui.widgets import shortened

if TYPE_CHECKING:
    from studio.ui.canvas.card import Card

PAD = 11
OVERHANG = 30
"""How far the line above a card may reach past it."""
FAR = 0.42
"""Below this zoom small print cannot be read, so a card shows only its title, in large letters."""
HOOK_COLOURS = {"members": "members", "undo": "warning"}
_PORT_COLOURS = {
    **dict.fromkeys(("approved", "passed", "answered", "done"), "good"),
    **dict.fromkeys(("rejected", "blocked", "declined", "error"), "danger"),
    **dict.fromkeys(("exhausted", "revise"), "warning"),
}
_SMOOTH = QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


def paint(painter: QPainter, card: "Card", zoom: float) -> None:
    painter.setRenderHints(_SMOOTH)
    painter.save()
    if card.activity and card.activity.state == "skipped" and not (card.fault or card.is_uncovered):
        painter.setOpacity(painter.opacity() * (0.7 if card.chosen else 0.45))
    _paint_body(painter, card)
    if card.fault or card.is_uncovered:
        _paint_dashes(painter, card, is_far=zoom < FAR)
    if zoom < FAR:
        _paint_from_afar(painter, card)
    else:
        _paint_heading(painter, card)
        _paint_text(painter, card)
        _paint_chips(painter, card)
        _paint_ports(painter, card)
        _paint_hooks(painter, card)
    painter.restore()
    if card.has_breakpoint:
        _paint_badge(painter, QPointF(1, 3), "waiting", "danger")
    if card.is_pinned:
        _paint_badge(painter, QPointF(WIDTH - 1, 3), "pin", "accent")
    if card.fault or card.is_uncovered:
        _paint_badge(painter, QPointF(1, card.body().bottom() - 1), *_notice_of(card)[1:])
    if card.activity:
        _paint_activity(painter, card.activity, is_far=zoom < FAR)


def _paint_body(painter: QPainter, card: "Card") -> None:
    state = card.activity.state if card.activity else None
    ring = "accent" if card.chosen or card.is_target or card.welcomes else None
    if state in ("running", "waiting", "paused", "failed") and not (card.is_target or card.welcomes):
        ring = STATES[state][2]
    painter.setPen(Qt.PenStyle.NoPen)
    if ring:
        painter.setBrush(theme.colour("accent" if card.chosen else ring, 0.4 if card.is_target else 0.17))
        painter.drawRoundedRect(card.body().adjusted(-4, -4, 4, 4), 15, 15)
    else:
        painter.setBrush(theme.colour("outline", 0.22))
        painter.drawRoundedRect(card.body().adjusted(-0.5, 1, 0.5, 2.5), 12, 12)
    fill = {"running": "lit", "waiting": "warning_soft"}.get(state or "", "card")
    painter.setBrush(theme.colour("lit" if card.is_target else fill))
    painter.setPen(QPen(theme.colour(ring or ("good" if state == "done" else "outline")), 1.6 if ring else 1))
    painter.drawRoundedRect(card.body(), 11, 11)


def _paint_from_afar(painter: QPainter, card: "Card") -> None:
    height, font = card.body().height(), theme.font(24, QFont.Weight.DemiBold)
    painter.fillRect(QRectF(7, 10, 6, height - 20), theme.colour(card.face.kind))
    room = WIDTH - 28 - 26 * bool(card.severity)
    lines = in_lines(card.face.title, font, room, 1 + (height > 70))
    for number, line in enumerate(lines):
        write(painter, QRectF(21, 11 + 30 * number, room, 30), line, font, "text")
    if card.severity:
        theme.draw_icon(
            painter, card.severity, SEVERITY_COLOURS[card.severity], QRectF(WIDTH - 33, 12, 28, 28)
        )


def _paint_heading(painter: QPainter, card: "Card") -> None:
    theme.draw_tile(painter, card.face.kind, QRectF(PAD, 11, 30, 30))
    room = WIDTH - 50 - PAD
    title = QRectF(50, 9, room - 16 * bool(card.severity), 18)
    write(painter, title, card.face.title, theme.font(13, QFont.Weight.DemiBold), "text")
    if card.fault or card.is_uncovered:
        words, _, token = _notice_of(card)
        write(painter, QRectF(50, 27, room + 2, 16), words, theme.font(11, QFont.Weight.DemiBold), token)
    else:
        write(painter, QRectF(50, 27, room, 16), card.face.subtitle, theme.font(11), "muted")
    if card.severity:
        theme.draw_icon(
            painter, card.severity, SEVERITY_COLOURS[card.severity], QRectF(WIDTH - 26, 10, 16, 16)
        )


def _notice_of(card: "Card") -> tuple[str, str, str]:
    """Its words, icon and colour."""
    if card.fault:
        return f"Drill: {ON_A_CARD[card.fault]}", "drill", "danger"
    return "No case reaches it", "uncovered", "warning"


def _paint_dashes(painter: QPainter, card: "Card", *, is_far: bool) -> None:
    pen = QPen(theme.colour(_notice_of(card)[2]), 4 if is_far else 1.8)
    pen.setDashPattern([3, 2.2])
    painter.setPen(pen)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(card.body().adjusted(-4, -4, 4, 4), 15, 15)


def _paint_badge(painter: QPainter, centre: QPointF, icon: str, token: str) -> None:
    painter.setPen(QPen(theme.colour("card"), 1.5))
    painter.setBrush(theme.colour(token))
    painter.drawEllipse(centre, 9, 9)
    ink = "on_accent" if token == "accent" else "card"
    theme.draw_icon(painter, icon, ink, QRectF(centre.x() - 7, centre.y() - 7, 14, 14))


def _paint_activity(painter: QPainter, activity: Activity, *, is_far: bool) -> None:
    word, icon, token = STATES[activity.state]
    if is_far:
        theme.draw_icon(painter, icon, token, QRectF(8, -26, 25, 25))
        return
    state = " · ".join(filter(None, (word, activity.detail)))
    parts = [(state, theme.font(11, QFont.Weight.DemiBold), token), (activity.spent, theme.font(11), "muted")]
    left = 19.0
    for text, font, ink in parts:
        width = min(QFontMetricsF(font).horizontalAdvance(text) + 2, WIDTH + OVERHANG - left)
        if text and width > 20:
            # A wire may pass behind it.
            painter.fillRect(QRectF(left - 6, -22, width + 6, 15), theme.colour("canvas"))
            write(painter, QRectF(left, -23, width, 18), text, font, ink)
        left += width + 5
    theme.draw_icon(painter, icon, token, QRectF(2, -21, 14, 14))


def _paint_text(painter: QPainter, card: "Card") -> None:
    if card.face.text is None:
        return
    live = card.activity.text if card.activity and card.activity.state == "running" else ""
    paragraphs = [shortened(line, 400) for line in (live or card.face.words)[:2000].splitlines()]
    text = "\u2028".join(filter(None, paragraphs)) or card.face.hint
    font, width = theme.font(11), WIDTH - 2 * PAD
    layout = QTextLayout(text, font)
    layout.beginLayout()
    lines = []
    while (line := layout.createLine()).isValid():
        line.setLineWidth(width)
        lines.append((2 * line.textStart(), 2 * (line.textStart() + line.textLength())))
    layout.endLayout()
    # Qt counts in UTF-16 units. A reply shows its newest two lines, and a setting its first two.
    units = text.encode("utf-16-le", "replace")
    shown = lines[-2:]
    if not live and len(lines) > 2:
        shown = [lines[0], (lines[1][0], len(units))]
    for number, (start, end) in enumerate(shown):
        token = "text" if live else "muted" if card.face.text else "faint"
        area = QRectF(PAD, HEADER - 1 + 16 * number, width + 2, 16)
        write(painter, area, units[start:end].decode("utf-16-le", "replace").strip(), font, token)


def _paint_chips(painter: QPainter, card: "Card") -> None:
    for name, area in card.chip_areas().items():
        icon, words = card.face.chips[name]
        is_faulty = name in card.faulty_chips
        fill, ink = ("danger_soft", "danger") if is_faulty else ("accent_soft", "accent_text")
        painter.setPen(QPen(theme.colour(ink), 1.4) if name == card.chosen_chip else Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour(fill))
        painter.drawRoundedRect(area, 10.5, 10.5)
        theme.draw_icon(
            painter, "error" if is_faulty else icon, ink, QRectF(area.x() + 7, area.y() + 4, 13, 13)
        )
        write(
            painter,
            area.adjusted(24, 0, -6, 0),
            on_chip(words)[0],
            theme.font(11, QFont.Weight.Medium),
            ink,
        )


def _paint_ports(painter: QPainter, card: "Card") -> None:
    """A port that is in use is filled. A free one shows a plus, since a click there offers a node."""
    if card.named_ports or card.face.hooks:
        painter.setPen(theme.colour("border"))
        painter.drawLine(QLineF(1, card.ports_top, WIDTH - 1, card.ports_top))
    for port in card.named_ports:
        area = QRectF(PAD, card.outlet(port).y() - 9, WIDTH - PAD - 13, 18)
        write(painter, area, port, theme.font(11), "muted", _RIGHT)
    for port in card.face.ports:
        ink, place = theme.colour(_PORT_COLOURS.get(port, "faint")), card.outlet(port)
        is_wired = port in card.face.wired
        painter.setPen(QPen(ink, 1.5))
        painter.setBrush(ink if is_wired else theme.colour("card"))
        painter.drawEllipse(place, *(4, 4) if is_wired else (6.5, 6.5))
        if not is_wired:
            _paint_plus(painter, place)
    if card.face.has_inlet:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour("accent" if card.is_target or card.welcomes else "faint"))
        painter.drawRoundedRect(QRectF(-2.5, HEADER / 2 - 7, 5, 14), 2, 2)


def _paint_hooks(painter: QPainter, card: "Card") -> None:
    for port in card.face.hooks:
        place = card.hook(port)
        area = QRectF(place.x() - 30, place.y() - 26, 60, 18)
        write(painter, area, port, theme.font(11), "muted", Qt.AlignmentFlag.AlignCenter)
        painter.setBrush(theme.colour("card"))
        painter.setPen(QPen(theme.colour(HOOK_COLOURS[port]), 1.5))
        painter.drawPolygon(diamond(place, 8))
        _paint_plus(painter, place)


def _paint_plus(painter: QPainter, centre: QPointF) -> None:
    for arm in (QPointF(3, 0), QPointF(0, 3)):
        painter.drawLine(centre - arm * 0.8, centre + arm * 0.8)


@lru_cache(maxsize=1000)
def on_chip(words: str) -> tuple[str, float]:
    """Its text and its width. Without room for the kind's title, the icon must tell that."""
    metrics = QFontMetricsF(theme.font(11, QFont.Weight.Medium))
    if metrics.horizontalAdvance(words[:80]) + 34 > WIDTH - 2 * PAD:
        words = words.partition(" · ")[2] or words
    return words, metrics.horizontalAdvance(words[:80]) + 34


def diamond(centre: QPointF, radius: float) -> QPolygonF:
    return QPolygonF([centre + QPointF(x, y) * radius for x, y in ((0, -1), (1, 0), (0, 1), (-1, 0))])
