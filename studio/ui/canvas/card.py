"""A node on the canvas."""

from functools import lru_cache

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QPainter, QPainterPath, QPen, QPolygonF, QTextLayout
from PySide6.QtWidgets import QGraphicsItem, QStyleOptionGraphicsItem, QWidget

from studio.project.catalogue import ERROR_PORT
from studio.project.layout import CHIP, HEADER, PORT_ROW, TEXT, WIDTH
from studio.ui import theme
from studio.ui.canvas.activity import STATES, Activity
from studio.ui.canvas.face import Face
from studio.ui.widgets import shortened

_PAD = 11
_REACH = 13
"""How near the pointer must be to a port."""
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_PORT_COLOURS = {
    **dict.fromkeys(("approved", "passed", "answered", "done"), "good"),
    **dict.fromkeys(("rejected", "blocked", "declined", "error"), "danger"),
    **dict.fromkeys(("exhausted", "revise"), "warning"),
}
HOOK_COLOURS = {"members": "members", "undo": "warning"}


class Card(QGraphicsItem):
    def __init__(self, node: str, face: Face) -> None:
        super().__init__()
        self.node = node
        self.face = face
        self.activity: Activity | None = None
        self.severity: str | None = None
        self.chosen = False
        self.chosen_chip: str | None = None
        self.faulty_chips: frozenset[str] = frozenset()
        self.is_target = False
        self.has_breakpoint = False
        self.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)

    def show_as(self, **changes: object) -> None:
        if changed := {name: value for name, value in changes.items() if getattr(self, name) != value}:
            if "face" in changed:
                self.prepareGeometryChange()
            vars(self).update(changed)
            self.update()

    def _named_ports(self) -> list[str]:
        return [port for port in self.face.ports if port != "out"]

    def _ports_top(self) -> float:
        return (
            HEADER
            + (0 if self.face.text is None else TEXT)
            + CHIP * len(self.face.chips)
            + 3 * bool(self.face.chips)
        )

    def body(self) -> QRectF:
        # The hooks share the last row with the error port, so that selecting a card does not move them.
        rows = len(self._named_ports()) + (bool(self.face.hooks) and ERROR_PORT not in self.face.ports)
        return QRectF(0, 0, WIDTH, self._ports_top() + rows * PORT_ROW + 8 * bool(rows))

    def clearance(self) -> QRectF:
        """What wires keep out of. It has room for the last row, so that selecting a card moves no wire."""
        rows = 1 + sum(port != ERROR_PORT for port in self._named_ports())
        return QRectF(0, -32, WIDTH, 32 + self._ports_top() + rows * PORT_ROW + 18)

    def boundingRect(self) -> QRectF:
        return self.body().adjusted(-_REACH, -26, _REACH, _REACH)

    def shape(self) -> QPainterPath:
        path = QPainterPath()
        path.addRect(self.body().adjusted(-_REACH, 0, _REACH, _REACH * bool(self.face.hooks)))
        return path

    def inlet(self) -> QPointF:
        return QPointF(0, HEADER / 2)

    def eyelet(self) -> QPointF:
        """Where the wire of an attachment ends."""
        return QPointF(WIDTH / 2, 0)

    def outlet(self, port: str) -> QPointF:
        named = self._named_ports()
        return QPointF(
            WIDTH,
            self._ports_top() + 4 + (named.index(port) + 0.5) * PORT_ROW if port in named else HEADER / 2,
        )

    def hook(self, port: str) -> QPointF:
        aside = port == "undo" and "members" in self.face.hooks
        return QPointF(30 if aside else WIDTH / 2, self.body().height())

    def chip_areas(self) -> dict[str, QRectF]:
        top, widest = HEADER + (0 if self.face.text is None else TEXT) - 3, WIDTH - 2 * _PAD
        return {
            name: QRectF(_PAD, top + at * CHIP, min(_on_chip(words)[1], widest), 21)
            for at, (name, (_, words)) in enumerate(self.face.chips.items())
        }

    def chip_at(self, scene_point: QPointF) -> str | None:
        areas = self.chip_areas().items()
        return next((name for name, area in areas if area.contains(scene_point - self.pos())), None)

    def port_at(self, scene_point: QPointF) -> str | None:
        return self._nearest({port: self.outlet(port) for port in self.face.ports}, scene_point)

    def hook_at(self, scene_point: QPointF) -> str | None:
        return self._nearest({port: self.hook(port) for port in self.face.hooks}, scene_point)

    def _nearest(self, places: dict[str, QPointF], scene_point: QPointF) -> str | None:
        distances = {port: QLineF(place, scene_point - self.pos()).length() for port, place in places.items()}
        return min(
            (port for port in distances if distances[port] <= _REACH), key=distances.__getitem__, default=None
        )

    def inlet_at(self, scene_point: QPointF) -> bool:
        return self.face.has_inlet and QLineF(self.inlet(), scene_point - self.pos()).length() <= _REACH

    def paint(
        self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None
    ) -> None:
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing)
        self._paint_body(painter)
        if self.activity and self.activity.state == "skipped":
            painter.setOpacity(0.5)
        theme.draw_tile(painter, self.face.kind, QRectF(_PAD, 11, 30, 30))
        if option.levelOfDetailFromTransform(painter.worldTransform()) < 0.3:
            return
        room = WIDTH - 50 - _PAD - (16 if self.severity else 0)
        _write(
            painter, QRectF(50, 9, room, 18), self.face.title, theme.font(13, QFont.Weight.DemiBold), "text"
        )
        _write(painter, QRectF(50, 27, WIDTH - 50 - _PAD, 16), self.face.subtitle, theme.font(11), "muted")
        if self.severity:
            token = "danger" if self.severity == "error" else "warning"
            theme.draw_icon(painter, self.severity, token, QRectF(WIDTH - 25, 10, 15, 15))
        self._paint_text(painter)
        self._paint_chips(painter)
        self._paint_ports(painter)
        self._paint_hooks(painter)
        painter.setOpacity(1)
        if self.has_breakpoint:
            painter.setPen(QPen(theme.colour("card"), 1.5))
            painter.setBrush(theme.colour("danger"))
            painter.drawEllipse(QPointF(1, 3), 8.5, 8.5)
            theme.draw_icon(painter, "waiting", "card", QRectF(-6, -4, 14, 14))
        if self.activity:
            self._paint_activity(painter, self.activity)

    def _paint_activity(self, painter: QPainter, activity: Activity) -> None:
        word, icon, token = STATES[activity.state]
        text, font = " · ".join(filter(None, (word, activity.detail))), theme.font(11, QFont.Weight.DemiBold)
        width = min(QFontMetricsF(font).horizontalAdvance(text) + 2, WIDTH - 10)
        # A wire may pass behind it.
        painter.fillRect(QRectF(2, -22, width + 18, 15), theme.colour("canvas"))
        theme.draw_icon(painter, icon, token, QRectF(2, -21, 14, 14))
        _write(painter, QRectF(19, -23, width, 18), text, font, token)

    def _paint_body(self, painter: QPainter) -> None:
        state = self.activity.state if self.activity else None
        ring = "accent" if self.chosen or self.is_target else None
        if state in ("running", "waiting", "paused", "failed") and not self.is_target:
            ring = STATES[state][2]
        painter.setPen(Qt.PenStyle.NoPen)
        if ring:
            painter.setBrush(theme.colour("accent" if self.chosen else ring, 0.3 if self.is_target else 0.17))
            painter.drawRoundedRect(self.body().adjusted(-4, -4, 4, 4), 15, 15)
        else:
            painter.setBrush(theme.colour("outline", 0.22))
            painter.drawRoundedRect(self.body().adjusted(-0.5, 1, 0.5, 2.5), 12, 12)
        painter.setBrush(theme.colour({"running": "lit", "waiting": "warning_soft"}.get(state or "", "card")))
        painter.setPen(QPen(theme.colour(ring or "outline"), 1.6 if ring else 1))
        painter.drawRoundedRect(self.body(), 11, 11)

    def _paint_text(self, painter: QPainter) -> None:
        if self.face.text is None:
            return
        live = self.activity.text if self.activity and self.activity.state == "running" else ""
        paragraphs = [shortened(line, 400) for line in (live or self.face.text)[:2000].splitlines()]
        text = "\u2028".join(filter(None, paragraphs)) or self.face.hint
        font, width = theme.font(11), WIDTH - 2 * _PAD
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
            token = "text" if live else "muted" if self.face.text else "faint"
            area = QRectF(_PAD, HEADER - 1 + 16 * number, width + 2, 16)
            _write(painter, area, units[start:end].decode("utf-16-le", "replace").strip(), font, token)

    def _paint_chips(self, painter: QPainter) -> None:
        for name, area in self.chip_areas().items():
            icon, words = self.face.chips[name]
            is_faulty = name in self.faulty_chips
            fill, ink = ("danger_soft", "danger") if is_faulty else ("accent_soft", "accent_text")
            painter.setPen(QPen(theme.colour(ink), 1.4) if name == self.chosen_chip else Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour(fill))
            painter.drawRoundedRect(area, 10.5, 10.5)
            theme.draw_icon(painter, icon, ink, QRectF(area.x() + 7, area.y() + 4, 13, 13))
            _write(
                painter,
                area.adjusted(24, 0, -6, 0),
                _on_chip(words)[0],
                theme.font(11, QFont.Weight.Medium),
                ink,
            )

    def _paint_ports(self, painter: QPainter) -> None:
        named = self._named_ports()
        if named or self.face.hooks:
            painter.setPen(theme.colour("border"))
            painter.drawLine(QLineF(1, self._ports_top(), WIDTH - 1, self._ports_top()))
        for port in named:
            area = QRectF(_PAD, self.outlet(port).y() - 9, WIDTH - _PAD - 13, 18)
            _write(
                painter,
                area,
                port,
                theme.font(11),
                "muted",
                Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter,
            )
        painter.setBrush(theme.colour("card"))
        for port in self.face.ports:
            painter.setPen(QPen(theme.colour(_PORT_COLOURS.get(port, "faint")), 1.8))
            painter.drawEllipse(self.outlet(port), 4.8, 4.8)
        if self.face.has_inlet:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour("accent" if self.is_target else "faint"))
            painter.drawRoundedRect(QRectF(-2.5, HEADER / 2 - 7, 5, 14), 2, 2)

    def _paint_hooks(self, painter: QPainter) -> None:
        for port in self.face.hooks:
            place = self.hook(port)
            area = QRectF(place.x() - 30, place.y() - 24, 60, 18)
            _write(painter, area, port, theme.font(11), "muted", Qt.AlignmentFlag.AlignCenter)
            painter.setBrush(theme.colour("card"))
            painter.setPen(QPen(theme.colour(HOOK_COLOURS[port]), 1.8))
            painter.drawPolygon(diamond(place, 5.5))


@lru_cache(maxsize=1000)
def _on_chip(words: str) -> tuple[str, float]:
    """Its text and its width. Without room for the kind's title, the icon must tell that."""
    metrics = QFontMetricsF(theme.font(11, QFont.Weight.Medium))
    if metrics.horizontalAdvance(words[:80]) + 34 > WIDTH - 2 * _PAD:
        words = words.partition(" · ")[2] or words
    return words, metrics.horizontalAdvance(words[:80]) + 34


def diamond(centre: QPointF, radius: float) -> QPolygonF:
    return QPolygonF([centre + QPointF(x, y) * radius for x, y in ((0, -1), (1, 0), (0, 1), (-1, 0))])


def _write(
    painter: QPainter, area: QRectF, text: str, font: QFont, token: str, align: Qt.AlignmentFlag = _LEFT
) -> None:
    painter.setFont(font)
    painter.setPen(theme.colour(token))
    line = QFontMetricsF(font).elidedText(shortened(text, 200), Qt.TextElideMode.ElideRight, area.width())
    painter.drawText(area, align, line)
