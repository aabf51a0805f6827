"""The earlier versions of the open project: to name, compare and restore."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QListWidgetItem, QWidget

from studio.errors import StepError, StudioError
from studio.project.format import Project
from studio.runtime.home import Home
from studio.runtime.loose_keys import with_keys_from, without_keys
from studio.runtime.versions import Version, Versions
from studio.ui import paths, theme
from studio.ui.dialogs import Dialog, tell
from studio.ui.document import Document
from studio.ui.history.words import when
from studio.ui.keeping.comparison import ComparisonView, WideDialog, wrapping_list
from studio.ui.keeping.files import Files
from studio.ui.keeping.notices import Notices
from studio.ui.keeping.replacing import about_missing_keys, replace_project
from studio.ui.keeping.restoring import with_later_cases
from studio.ui.widgets import button, column, combo_box, frame, label, labelled, row


def _ask_for_name(parent: QWidget, name: str, then: Callable[[str], object]) -> None:
    """A name that is there may be taken away, but a new one cannot be empty."""
    dialog, box = Dialog(parent, "Name this version"), QLineEdit(name, maxLength=100)

    def confirm() -> None:
        dialog.accept()
        then(box.text().strip())

    keep = button("Keep it", confirm, "primary")
    keep.setEnabled(bool(name))
    box.textChanged.connect(lambda text: keep.setEnabled(bool(name or text.strip())))
    box.setPlaceholderText("Before the new reviewer")
    dialog.arrange(
        label("Name this version", "title"),
        labelled("Name of the version", box, "A version with a name is kept for ever."),
        buttons=[None, button("Cancel", dialog.reject), keep],
    )
    keep.setDefault(True)
    box.selectAll()
    box.setFocus()
    dialog.open()


def name_the_present(files: Files, document: Document, home: Home) -> None:
    """With its unsaved edits, which stay unsaved. Versions belong to a file, so there must be one."""
    if (path := document.path) is None:
        files.save_as(partial(name_the_present, files, document, home))
        return

    def keep(name: str) -> None:
        versions, project, saved = Versions(home, path), document.project, files.disk.saved

        def work() -> None:
            versions.record([saved] if saved else [])
            versions.keep(project, name)

        files.scribe.do(
            files.notices,
            work,
            lambda _: files.notices.tell(Notices.PASSING, f"This version is kept as “{name}”."),
            lambda error: tell(files.notices, "The version was not kept", error.message),
        )

    _ask_for_name(files.notices, "", keep)


class VersionsDialog(WideDialog):
    def __init__(self, files: Files, document: Document, home: Home, path: Path) -> None:
        super().__init__(files.notices, "Versions")
        self._files, self._document, self._path = files, document, path
        self._store = Versions(home, path)
        self._versions: list[Version] = []
        self._list = wrapping_list("Versions")
        self._view = ComparisonView()
        self._against = combo_box()
        self._against.setAccessibleName("What to show")
        self._against.addItems(["What has changed since this version", "What this version changed"])
        self._against.setMinimumWidth(290)
        self._name = button("Name it…", self._rename, icon="pin")
        self._restore = button("Restore this version", self._bring_back, "primary")
        side = frame(column(self._list, self._name))
        side.setFixedWidth(190)
        hint = label(
            "Every save keeps a version. Older ones are thinned out, unless they have a name.", "hint"
        )
        self.arrange(
            row(label("Versions", "title"), None, self._against),
            row(side, self._view, gap=14),
            buttons=[hint, None, button("Close", self.reject), self._restore],
        )
        self._list.currentRowChanged.connect(self._compare)
        self._against.activated.connect(self._compare)
        self._list.setFocus()
        self._compare()
        self._view.say("Reading…")
        self._load(partial(self._store.follow, files.disk.saved or document.project))

    def _load(self, first: Callable[[], object]) -> None:
        def work() -> list[Version]:
            first()
            return self._store.all()

        self._files.scribe.do(self, work, self._show, self._failed)

    def _failed(self, error: StudioError | StepError) -> None:
        self._view.say(error.message)

    def _show(self, versions: list[Version]) -> None:
        # The latest is mostly what is open, so the one before it has something to show.
        is_latest_open = len(versions) > 1 and self._document.history.isClean()
        at = self._list.currentRow() if self._versions else int(is_latest_open)
        self._list.clear()
        self._versions = versions
        times = Counter(when(version.milliseconds) for version in versions)
        for version in versions:
            moment = when(version.milliseconds)
            if times[moment] > 1 and ":" in moment:
                moment += f":{version.milliseconds // 1000 % 60:02}"
            moment += "\nThe latest" * (version is versions[0] and len(versions) > 1)
            icon = theme.icon("pin", "accent_text") if version.name else theme.icon("history")
            self._list.addItem(QListWidgetItem(icon, f"{version.name}\n{moment}".strip()))
        self._list.setCurrentRow(at)
        if not versions:
            self._view.say("There are no versions yet. Save the project, and its first one will be here.")

    def _chosen(self) -> Version | None:
        return self._versions[at] if 0 <= (at := self._list.currentRow()) < len(self._versions) else None

    def _read(self, version: Version) -> Project:
        return paths.moved(self._store.read(version), version.saved_in or self._path, self._path)

    def _compare(self) -> None:
        version, present = self._chosen(), self._document.project
        for control in (self._name, self._restore, self._against):
            control.setEnabled(version is not None)
        if version is None:
            return
        earlier = self._versions[self._list.currentRow() + 1 :]
        if self._against.currentIndex() == 0:
            self._view.compare(lambda: (self._read(version), without_keys(present)))
        elif earlier:
            self._view.compare(lambda: (self._read(earlier[0]), self._read(version)))
        else:
            self._view.say("This is the earliest version, so there is none to compare it with.")

    def _rename(self) -> None:
        if version := self._chosen():
            _ask_for_name(
                self, version.name, lambda name: self._load(partial(self._store.rename, version, name))
            )

    def _bring_back(self) -> None:
        if (version := self._chosen()) is None:
            return
        document, notices, present = self._document, self._files.notices, self._document.project

        def work() -> tuple[Project, str]:
            project, missing = with_keys_from(self._read(version), present)
            project, about_cases = with_later_cases(project, present)
            return project, about_cases + about_missing_keys(missing)

        def done(restored: tuple[Project, str]) -> None:
            self.accept()
            replace_project(document, "restore version", restored[0])
            called = f"“{version.name}”" if version.name else f"“{when(version.milliseconds)}”"
            if document.project is present:
                text = f"The version {called} is the same as what is open."
                notices.tell(Notices.PASSING, text + restored[1])
                return
            text = f"The version {called} is restored. The file changes when you save."
            undo = ("Undo the restore", document.history.undo)
            notices.tell(Notices.PASSING, text + restored[1], undo)

        self._files.scribe.do(self, work, done, self._failed)
