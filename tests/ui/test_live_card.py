"""A card whose reply streams has only a part of it painted anew."""

from PySide6.QtCore import QPoint, QRectF
from PySide6.QtGui import QRegion
from PySide6.QtWidgets import QApplication, QGraphicsScene, QGraphicsView

from studio.ui import theme
from studio.ui.canvas.activity import Activity
from studio.ui.canvas.card import Card
from studio.ui.canvas.face import Face


class View(QGraphicsView):
    painted = QRegion()

    def paintEvent(self, event):
        self.painted = self.painted.united(event.region())
        super().paintEvent(event)


def test_the_part_holds_all_that_changes_and_keeps_clear_of_the_wires(qtbot):
    theme.apply("light")
    scene = QGraphicsScene(QRectF(-40, -40, 300, 200))
    scene.addItem(card := Card("a", Face("agent", "A", "", "", "", "", {}, True, ("out",), frozenset(), ())))
    qtbot.addWidget(view := View(scene))
    view.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.FullViewportUpdate)
    card.show_activity(Activity("running", "one", ""))
    with qtbot.waitExposed(view):
        view.show()
    for _ in range(3):
        QApplication.processEvents()
    before, view.painted = view.viewport().grab().toImage(), QRegion()
    card.show_activity(Activity("running", "many more words " * 9, "", "10 min 20 s"))
    qtbot.waitUntil(lambda: not view.painted.isEmpty())
    part, after = view.painted, view.viewport().grab().toImage()
    points = (QPoint(x, y) for x in range(after.width()) for y in range(after.height()))
    changed = [
        point / after.devicePixelRatio() for point in points if before.pixel(point) != after.pixel(point)
    ]
    assert changed
    assert sum(not part.contains(point) for point in changed) == 0
    assert not any(part.contains(view.mapFromScene(end)) for end in card.ends().values())
