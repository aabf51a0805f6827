"""The lasting notes of a Memory, to read and delete."""

from collections.abc import Callable
from datetime import datetime
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QVBoxLayout

from studio.project.format import Extension
from studio.runtime.amounts import counted
from studio.ui.dialogs import ask, tell
from studio.ui.extensions.bench import Bench, Errand
from studio.ui.extensions.part import Part
from studio.ui.widgets import button, column, frame, icon_button, label, row, shortened
from studio.values import Json


class NotesPart(Part):
    title, action, verb, doing = "Notes", "notes", "Read now", "Reading…"
    follows = "notebook"
    starts_when_shown = True

    def __init__(self, bench: Bench, name: Callable[[], str]) -> None:
        super().__init__(bench, name)
        self._forgetting = Errand(self)
        self._forgetting.changed.connect(self._forgotten)
        bench.control.watch.updated.connect(self._follow_run)

    @staticmethod
    def subject(extension: Extension) -> object:
        return extension.settings.get("notes"), extension.settings.get("notebook")

    def applies(self) -> bool:
        return self.settings.get("notes") is True

    def fill(self, box: QVBoxLayout, result: Json) -> None:
        if not result:
            box.addWidget(label("Not read yet." if result is None else "None yet.", "hint"))
            return
        for note in result:
            text = label(note["text"], "small", wrap=True)
            text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            when = label(f"{datetime.fromtimestamp(note['at'] / 1000):%d %b %Y, %H:%M}", "hint")
            forget = partial(self._forget, {"id": note["id"]})
            delete = icon_button(
                "delete", f"Delete the note: {shortened(note['text'], 40)}", forget, small=True
            )
            box.addWidget(frame(column(row(when, None, delete), text, gap=0, margins=(10, 4, 4, 7)), "row"))
        box.addLayout(row(button("Delete all notes…", partial(self._ask, len(result)), "link"), None))

    def _ask(self, count: int) -> None:
        text = f"This deletes {counted(count, 'note')}, for every project that uses this notebook."
        choices = (("Delete them", partial(self._forget, {"all": True})), ("Cancel", None))
        ask(self, "Delete all notes?", f"{text} It cannot be undone.", *choices)

    def _forget(self, which: Json) -> None:
        self.bench.with_trial(
            self.name, lambda trial: self._forgetting.begin(trial, lambda *_: trial.act("forget", which))
        )

    def _forgotten(self) -> None:
        if self._forgetting.error:
            tell(self, "Nothing was deleted", self._forgetting.error)
        elif not self._forgetting.is_busy:
            self.start_unasked()

    def _follow_run(self) -> None:
        if (summary := self.bench.control.watch.summary) and summary["status"] != "running":
            self.start_unasked()
