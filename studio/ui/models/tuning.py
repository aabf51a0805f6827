"""A model's limits, circuit breaker and prices."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QFrame, QGridLayout

from studio.project import edits
from studio.project.format import Model
from studio.ui.value_box import ValueBox
from studio.ui.widgets import frame, labelled


class Tuning(QFrame):
    def __init__(self, model: Model) -> None:
        super().__init__()
        declared = {key: info for key, info in Model.model_fields.items() if info.title}
        self._values: dict[str, Any] = {key: getattr(model, key) for key in (*declared, "timeout")}
        self._boxes: list[ValueBox] = []
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(14)
        for at, (key, info) in enumerate(declared.items()):
            box = ValueBox(info, partial(self._values.__setitem__, key))
            box.show_value(self._values[key])
            self._boxes.append(box)
            layout = labelled(info.title or key, box, info.description or "")
            layout.insertWidget(2, box.complaint)
            layout.addStretch()
            grid.addWidget(frame(layout), at // 2, at % 2)
            grid.setColumnStretch(at % 2, 1)

    def wrong_entry(self) -> ValueBox | None:
        return next((box for box in self._boxes if box.complaint.text()), None)

    def applied_to(self, model: Model) -> Model:
        return edits.changed(model, **self._values)
