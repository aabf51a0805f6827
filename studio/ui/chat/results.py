"""What comes with an answer: the passages that it cites, and the files that its run made."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFrame, QPlainTextEdit, QWidget

from studio.runtime.trace import Citation
from studio.ui.dialogs import Dialog
from studio.ui.running.made import file_entry, open_file, show_in_folder
from studio.ui.running.strip import Entry, Strip
from studio.ui.running.watch import Watch
from studio.ui.widgets import Elided, button, column, label, shortened


class Results(QFrame):
    def __init__(self, watch: Watch) -> None:
        super().__init__()
        self._watch = watch
        self._shown: tuple[list[Citation], list[Path]] = ([], [])
        self._sources, self._files = Strip("Sources"), Strip("Files")
        self.setLayout(column(self._sources, self._files, gap=4))
        self.hide()
        watch.restarted.connect(lambda: self._show([], []))
        watch.updated.connect(self._follow)

    def _follow(self) -> None:
        """A long run may make thousands, so they are read only when it stands still."""
        run, summary = self._watch.run, self._watch.summary
        if run and summary and summary["status"] != "running":
            self._show(run.citations(), run.files())

    def _show(self, citations: list[Citation], files: list[Path]) -> None:
        if self._shown == (citations, files):
            return
        self._shown, run = (citations, files), self._watch.run
        # Each agent numbers its own, so with several a number needs its agent.
        has_several = len({one["step"] for one in citations}) > 1
        titles = {step["step"]: f"{step['title']} " for step in run.steps()} if run and has_several else {}
        entries = []
        for one in citations:
            place = f", {one['place']}" if one["place"] else ""
            text = f"{titles.get(one['step'], '')}[{one['number']}] {one['name']}{place}"
            entries.append(Entry(text, "knowledge", partial(show_passage, self, one)))
        self.setVisible(bool(citations or files))
        self._sources.show_entries(entries)
        self._files.show_entries([file_entry(self, path) for path in files])


def show_passage(parent: QWidget, citation: Citation) -> None:
    dialog, path = Dialog(parent, "Source", 600), Path(citation["path"])
    title = ", ".join(filter(None, (citation["name"], citation["place"])))
    passage = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
    passage.setPlainText(citation["text"])
    passage.setAccessibleName("Passage")
    passage.setMinimumHeight(260)
    close = button("Close", dialog.reject, "primary")
    dialog.arrange(
        column(
            label(shortened(title, 200), "title", wrap=True), Elided(str(path), "hint", from_left=True), gap=3
        ),
        passage,
        buttons=[
            button("Open the file", partial(open_file, dialog, path), icon="file"),
            button("Show in folder", partial(show_in_folder, dialog, path), "quiet"),
            None,
            close,
        ],
    )
    close.setDefault(True)
    dialog.setFocus()
    dialog.open()
