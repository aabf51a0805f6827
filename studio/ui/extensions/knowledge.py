"""Knowledge is indexed in the background, from the moment that its files change."""

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QVBoxLayout

from studio.extensions.knowledge import UNASKED
from studio.project.format import Extension
from studio.runtime.amounts import counted
from studio.ui.document import KNOWLEDGE
from studio.ui.extensions.bench import Bench, Errand
from studio.ui.extensions.part import Part
from studio.ui.widgets import label
from studio.values import Json

_OF_A_SEARCH = ("approval", "top_k", "retrieval", "about")


class IndexPart(Part):
    title, action, verb, doing = "Index", "index", "Index now", "Indexing…"
    follows = "paths"

    @staticmethod
    def subject(extension: Extension) -> object:
        return {key: value for key, value in extension.settings.items() if key not in _OF_A_SEARCH}

    def applies(self) -> bool:
        return bool(self.settings.get("paths"))

    def fill(self, box: QVBoxLayout, result: Json) -> None:
        if result is None:
            box.addWidget(label("Every run first takes in the files that have changed.", "hint", wrap=True))
            return
        how = "by meaning and words" if result["by_meaning"] else "by words only"
        text = (
            f"{counted(result['files'], 'file')}, {counted(result['passages'], 'passage')}. Searched {how}."
        )
        box.addWidget(label(text, "note", wrap=True))
        self.add_problems(box, result["problems"])


class Indexer(QObject):
    """Opening a project starts nothing, and neither does an edit whose files the user has yet to allow."""

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self._bench, self._document = bench, bench.document
        self._seen: list[Errand] = []
        self._later = QTimer(self, singleShot=True, interval=250)
        self._later.timeout.connect(self._index)
        self._document.changed.connect(self._later.start)
        self._document.opened.connect(self._pass_over)

    def _errands(self) -> dict[str, Errand]:
        return {
            name: self._bench.errand(name, IndexPart.subject)
            for name, extension in self._document.project.extensions.items()
            if extension.kind == KNOWLEDGE
        }

    def _pass_over(self) -> None:
        self._seen = list(self._errands().values())

    def _index(self) -> None:
        for name, errand in self._errands().items():
            if errand not in self._seen and not errand.was_begun and (trial := self._bench.trial(name)):
                IndexPart.begin(errand, trial, UNASKED)
        self._pass_over()
