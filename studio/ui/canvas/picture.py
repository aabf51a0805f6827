"""Saves the team on show as a picture, without what is selected or running."""

from pathlib import Path

from PySide6.QtCore import QBuffer, QRectF
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QGraphicsItem

from studio.errors import StudioError
from studio.files import reason, write_atomically
from studio.project.format import Project
from studio.ui import theme
from studio.ui.canvas.scene import Scene
from studio.ui.document import Document, Selection

_MARGIN = 24
_LONGEST_SIDE, _MOST_PIXELS = 16_000, 40e6


def _draw(project: Project, team: str, as_svg: bool) -> QImage | bytes:
    document = Document()
    scene = Scene(document)
    document.open(project, None, set())
    document.select(Selection(), team)
    for item in scene.items():
        # A cached card would be drawn as its pixels on the screen.
        item.setCacheMode(QGraphicsItem.CacheMode.NoCache)
    area = scene.itemsBoundingRect().adjusted(-_MARGIN, -_MARGIN, _MARGIN, _MARGIN)
    scale = min(
        2, _LONGEST_SIDE / max(area.size().toTuple()), (_MOST_PIXELS / area.width() / area.height()) ** 0.5
    )
    target = QRectF(0, 0, *(area.size() * (1 if as_svg else scale)).toTuple())
    device: QImage | QSvgGenerator
    if as_svg:
        device, buffer = QSvgGenerator(), QBuffer()
        device.setOutputDevice(buffer)
        device.setSize(target.size().toSize())
        device.setViewBox(target)
    else:
        device = QImage(target.size().toSize(), QImage.Format.Format_RGB32)
    with QPainter(device) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(target.adjusted(0, 0, 1, 1), theme.colour("canvas"))
        scene.render(painter, target, area)
    document.deleteLater()
    return device if isinstance(device, QImage) else bytes(buffer.data().data())


def picture_of(project: Project, team: str) -> QImage:
    image = _draw(project, team, as_svg=False)
    assert isinstance(image, QImage)
    return image


def save_picture(project: Project, team: str, path: Path) -> None:
    if path.suffix.lower() not in (".png", ".svg"):
        raise StudioError("bad_name", f"{path.name} is no name for a picture. Let it end in .png or .svg.")
    drawn = _draw(project, team, path.suffix.lower() == ".svg")
    if isinstance(drawn, QImage):
        drawn.save(buffer := QBuffer(), "PNG")  # type: ignore[call-overload]
        drawn = bytes(buffer.data().data())
    try:
        write_atomically(path, drawn)
    except OSError as error:
        raise StudioError(
            "save_failed", f"{path} could not be saved: {reason(error)}. Save it somewhere else."
        ) from None
