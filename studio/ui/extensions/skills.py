"""The skills that were found in the chosen folders."""

from PySide6.QtWidgets import QVBoxLayout

from studio.project.format import Extension
from studio.ui.extensions.part import Part
from studio.ui.widgets import column, frame, label, shortened
from studio.values import Json

_MOST_SHOWN = 100


class SkillsPart(Part):
    title, action, verb, doing = "Skills found", "list", "Look now", "Looking…"
    follows = "paths"
    starts_when_shown = True

    @staticmethod
    def subject(extension: Extension) -> object:
        return extension.settings.get("paths")

    def applies(self) -> bool:
        return bool(self.settings.get("paths"))

    def fill(self, box: QVBoxLayout, result: Json) -> None:
        if result is None:
            box.addWidget(label("Not looked for yet.", "hint"))
            return
        self.add_problems(box, result["problems"])
        for skill in result["skills"][:_MOST_SHOWN]:
            name = label(shortened(skill["name"], 64), "strong", wrap=True)
            about = label(shortened(skill["description"], 160), "hint", wrap=True)
            box.addWidget(frame(column(name, about, gap=2, margins=(10, 6, 10, 7)), "row"))
        if (more := len(result["skills"]) - _MOST_SHOWN) > 0:
            box.addWidget(label(f"And {more:,} more.", "hint"))
        elif not result["skills"]:
            box.addWidget(label("None.", "hint"))
