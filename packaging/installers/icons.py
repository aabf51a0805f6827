"""Draws the app's icon in the sizes and formats that the systems want."""

import io

from PIL import Image
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from installers.target import ROOT

SVG = ROOT / "resources/icons/app.svg"


def icon(size: int, form: str = "PNG", margin: float = 0) -> bytes:
    """`form` is PNG, ICO or ICNS; the last two also hold the smaller sizes. `margin` is a share of a side."""
    image = QImage(size, size, QImage.Format.Format_RGBA8888)
    image.fill(0)
    with QPainter(image) as painter:
        edge = size * margin
        QSvgRenderer(str(SVG)).render(painter, QRectF(edge, edge, size - 2 * edge, size - 2 * edge))
    file = io.BytesIO()
    Image.frombytes("RGBA", (size, size), bytes(image.constBits())).save(file, form)
    return file.getvalue()
