"""A team as a small picture: an icon for each node, and its wires."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPen

from studio.project.edits import attachments_in
from studio.project.format import MAIN, Project, Team
from studio.project.layout import laid_out
from studio.project.plan import placed_edges
from studio.runtime.kinds import CATALOGUE
from studio.ui import theme
from studio.ui.extensions.names import icon_of

_COLUMN, _ROW = 230, 150
"""About how far apart neighbouring cards are on the canvas."""
_LARGEST = 38


class Sketch:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._team = project.teams.get(MAIN, Team())
        layout = laid_out(project, CATALOGUE).layout.get(MAIN, {})
        self._cells = {
            node: QPointF(layout[node][0] / _COLUMN, layout[node][1] / _ROW) for node in self._team.nodes
        }

    def draw(self, painter: QPainter, area: QRectF) -> None:
        if not self._cells:
            return
        xs, ys = zip(*((cell.x(), cell.y()) for cell in self._cells.values()), strict=True)
        across = min(area.width() / (max(xs) - min(xs) + 0.8), 2 * _LARGEST)
        down = min(area.height() / (max(ys) - min(ys) + 0.9), 1.4 * _LARGEST)
        size = min(_LARGEST, 0.74 * across, 0.86 * down)
        middle = QPointF(max(xs) + min(xs), max(ys) + min(ys)) / 2
        at = {
            node: area.center() + QPointF((cell - middle).x() * across, (cell - middle).y() * down)
            for node, cell in self._cells.items()
        }
        self._draw_wires(painter, at, size)
        for node_id, node in self._team.nodes.items():
            tile = _square(at[node_id], size)
            _draw_tile(painter, node.kind, tile, "")
            kinds = [found.kind for name in node.extensions if (found := self._project.extensions.get(name))]
            if kinds and size > 26:
                _draw_tile(painter, icon_of(kinds[0]), _square(tile.bottomRight(), size / 2), "accent_text")

    def _draw_wires(self, painter: QPainter, at: dict[str, QPointF], size: float) -> None:
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for edge in (self._team.edges[one] for one in placed_edges(self._team)):
            start, end = at[edge.source], at[edge.to]
            path, pull = QPainterPath(start), QPointF((end.x() - start.x()) / 2, 0)
            if edge.max_rounds:
                path.cubicTo(start - QPointF(0, 1.1 * size), end - QPointF(0, 1.1 * size), end)
            else:
                path.cubicTo(start + pull, end - pull, end)
            style = Qt.PenStyle.DashLine if edge.max_rounds else Qt.PenStyle.SolidLine
            painter.strokePath(path, QPen(theme.colour("wire"), 1.2, style))
        painter.setPen(QPen(theme.colour("members"), 1.2, Qt.PenStyle.DotLine))
        for attachment in attachments_in(self._team):
            painter.drawLine(at[attachment.owner], at[attachment.node])


def _square(centre: QPointF, size: float) -> QRectF:
    return QRectF(centre.x() - size / 2, centre.y() - size / 2, size, size)


def _draw_tile(painter: QPainter, icon: str, area: QRectF, token: str) -> None:
    """A tile lets what is below shine through, so it gets a backing that hides the wires."""
    radius = min(8, area.width() * 0.27)
    painter.setPen(QPen(theme.colour(token or icon, 0.35), 1))
    painter.setBrush(theme.colour("card"))
    painter.drawRoundedRect(area, radius, radius)
    theme.draw_tile(painter, icon, area, token)
