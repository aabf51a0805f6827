"""A node on the canvas: its measures and its state."""

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPixmap
from PySide6.QtWidgets import QGraphicsItem, QStyleOptionGraphicsItem, QWidget

from studio.project.catalogue import ERROR_PORT
from studio.project.joining import End
from studio.project.layout import CHIP, HEADER, PORT_ROW, TEXT, WIDTH
from studio.ui.canvas import card_painting
from studio.ui.canvas.activity import Activity
from studio.ui.canvas.card_painting import PAD, on_chip
from studio.ui.canvas.face import Face
from studio.ui.canvas.item import FADED, Item

_REACH = 13
"""How near the pointer must be to a port."""
_LIVE = QRectF(PAD - 1, -26, WIDTH - 2 * PAD + 2, 26 + HEADER + TEXT)
"""Holds the newest words and a short time spent, and keeps clear of the wires at both sides."""
_SHORT = 12
_Cache = QGraphicsItem.CacheMode


class Card(Item):
    def __init__(self, node: str, face: Face) -> None:
        super().__init__()
        self.node = node
        self.face = face
        self.activity: Activity | None = None
        self.severity: str | None = None
        self.chosen_chip: str | None = None
        self.faulty_chips: frozenset[str] = frozenset()
        self.is_target = False
        """What is being dragged would land here."""
        self.welcomes: bool | None = None
        """While something is dragged, whether it may land here."""
        self.has_breakpoint = False
        self.is_pinned = False
        self.fault: str | None = None
        """How the next drill has it go wrong."""
        self.is_uncovered = False
        self._held: tuple[float, float] | None = None
        self._picture: QPixmap | None = None
        self.restyle()

    def hold(self, zoom: float | None, pixel_ratio: float = 1) -> None:
        """Has its picture at this zoom stretched to any other, instead of painted anew. None ends that."""
        self._held, self._picture = None if zoom is None else (zoom, pixel_ratio), None
        self._choose_cache()
        self.update()

    def _choose_cache(self) -> None:
        # Qt's own cache of a fixed size is not drawn to scale, and only `update` would refresh a live one.
        mode = _Cache.NoCache if self._held or _is_live(self.activity) else _Cache.DeviceCoordinateCache
        if mode != self.cacheMode():
            self.setCacheMode(mode)

    def show_activity(self, activity: Activity | None) -> None:
        """While a reply streams only its part is painted, since `update` has every wire painted too."""
        if activity == self.activity:
            return
        if _is_live(activity) and _is_live(self.activity):
            self.activity, self._picture = activity, None
            for view in self.scene().views():
                view.viewport().update(view.mapFromScene(_LIVE.translated(self.pos())).boundingRect())
        else:
            self.show_as(activity=activity)

    def restyle(self) -> None:
        face, self._picture = self.face, None
        self.named_ports = [port for port in face.ports if port != "out"]
        self._chips_top = HEADER + (0 if face.text is None else TEXT)
        self.ports_top = self._chips_top + CHIP * len(face.chips) + 3 * bool(face.chips)
        # The hooks share the last row with the error port, so that selecting a card does not move them.
        rows = len(self.named_ports) + (bool(face.hooks) and ERROR_PORT not in face.ports)
        self._height = self.ports_top + rows * PORT_ROW + 8 * bool(rows)
        self.setRect(self.body().adjusted(-_REACH, -26, card_painting.OVERHANG + 2, _REACH))
        self.setZValue(self.chosen)
        self.setOpacity(FADED if self.welcomes is False else 1)
        self._choose_cache()

    def body(self) -> QRectF:
        return QRectF(0, 0, WIDTH, self._height)

    def area(self) -> QRectF:
        """Its body on the scene."""
        return QRectF(self.x(), self.y(), WIDTH, self._height)

    def clearance(self) -> QRectF:
        """What wires keep out of. It has room for the last row, so that selecting a card moves no wire."""
        rows = 1 + sum(port != ERROR_PORT for port in self.named_ports)
        return QRectF(self.x(), self.y() - 32, WIDTH, 32 + self.ports_top + rows * PORT_ROW + 18)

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
        named = self.named_ports
        return QPointF(
            WIDTH, self.ports_top + 4 + (named.index(port) + 0.5) * PORT_ROW if port in named else HEADER / 2
        )

    def hook(self, port: str) -> QPointF:
        aside = port == "undo" and "members" in self.face.hooks
        return QPointF(30 if aside else WIDTH / 2, self._height)

    def chip_areas(self) -> dict[str, QRectF]:
        top, widest = self._chips_top - 3, WIDTH - 2 * PAD
        return {
            name: QRectF(PAD, top + at * CHIP, min(on_chip(words)[1], widest), 21)
            for at, (name, (_, words)) in enumerate(self.face.chips.items())
        }

    def chip_at(self, scene_point: QPointF) -> str | None:
        areas = self.chip_areas().items()
        return next((name for name, area in areas if area.contains(scene_point - self.pos())), None)

    def ends(self) -> dict[End, QPointF]:
        """Where wires can be taken hold of, on the scene."""
        found = {End(self.node, "outlet", port): self.outlet(port) for port in self.face.ports}
        for port in self.face.hooks:
            found[End(self.node, "undo" if port == "undo" else "members")] = self.hook(port)
        if self.face.has_inlet:
            found[End(self.node, "inlet")] = self.inlet()
        return {end: place + self.pos() for end, place in found.items()}

    def end_at(self, scene_point: QPointF) -> End | None:
        distances = {end: QLineF(place, scene_point).length() for end, place in self.ends().items()}
        return min(
            (end for end in distances if distances[end] <= _REACH), key=distances.__getitem__, default=None
        )

    def paint(
        self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None
    ) -> None:
        if self._held is None:
            card_painting.paint(painter, self, option.levelOfDetailFromTransform(painter.worldTransform()))
            return
        if self._picture is None:
            self._picture = self._picture_at(*self._held)
        painter.drawPixmap(self.rect(), self._picture, QRectF())

    def _picture_at(self, zoom: float, pixel_ratio: float) -> QPixmap:
        area = self.rect()
        picture = QPixmap((area.size() * zoom * pixel_ratio).toSize())
        picture.fill(Qt.GlobalColor.transparent)
        with QPainter(picture) as painter:
            painter.scale(picture.width() / area.width(), picture.height() / area.height())
            painter.translate(-area.topLeft())
            card_painting.paint(painter, self, zoom)
        return picture


def _is_live(activity: Activity | None) -> bool:
    """Its reply streams, and all that may change lies within `_LIVE`."""
    if activity is None or activity.state != "running":
        return False
    return bool(activity.text) and not activity.detail and len(activity.spent) <= _SHORT
