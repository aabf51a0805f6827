"""The dialog that shows what goes into a bundle, lets things be left out, and writes it."""

import threading
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from studio.errors import StepError, StudioError
from studio.project import edits
from studio.project.file import dumps
from studio.runtime.amounts import counted
from studio.runtime.bundle.contents import Contents, Source, survey
from studio.runtime.bundle.packing import excess, pack, remarks
from studio.runtime.bundle.screening import Item
from studio.runtime.grants import wanted_by
from studio.runtime.key_moves import into_keyring, where
from studio.runtime.loose_keys import LooseKey
from studio.runtime.runs import Runtime
from studio.ui import theme
from studio.ui.dialogs import Dialog, in_background, pick_file
from studio.ui.document import Document
from studio.ui.keeping.files import Files
from studio.ui.keeping.notices import Notices
from studio.ui.widgets import button, frame, label, row, say, tip

_TICKED, _UNTICKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_NO_KEYRING = "This computer has no working keyring, so the project stays as it is. The bundle has no keys."


def _size(size: int) -> str:
    for unit, factor in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= factor:
            return f"{size / factor:.1f} {unit}"
    return counted(size, "byte")


def _line(parent: QTreeWidget | QTreeWidgetItem, icon: str, *texts: str) -> QTreeWidgetItem:
    made = QTreeWidgetItem(parent, list(texts))
    made.setIcon(0, theme.icon(icon))
    made.setTextAlignment(2, _RIGHT)
    for at, text in enumerate(texts[:2]):
        made.setToolTip(at, tip(text))
    return made


class SharingDialog(Dialog):
    def __init__(self, files: Files, document: Document, runtime: Runtime) -> None:
        super().__init__(files.notices, "Share as a bundle", 820)
        self._files, self._document, self._runtime = files, document, runtime
        self._contents: Contents | None = None
        self._items: list[tuple[QTreeWidgetItem, Item]] = []
        self._keys: list[tuple[QTreeWidgetItem, LooseKey]] = []
        self._cases: QTreeWidgetItem | None = None
        self._own_size = 0
        self._stop = threading.Event()
        self._tree = QTreeWidget()
        self._tree.setUniformRowHeights(True)
        self._tree.setMinimumHeight(280)
        self._tree.setAccessibleName("What goes into the bundle")
        self._tree.setProperty("role", "bundle")
        self._tree.setHeaderLabels(["Ticked things go in", "Remark", "Size"])
        self._tree.headerItem().setTextAlignment(2, _RIGHT)
        self._tree.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        header = self._tree.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        header.resizeSection(0, 350)
        header.resizeSection(2, 80)
        self._about_keys, self._remarks = label(role="small", wrap=True), label(wrap=True)
        self._store = button("Move to the keyring", self._move_keys)
        line = row(self._about_keys, self._store, margins=(10, 6, 8, 6))
        line.setStretch(0, 1)
        self._key_offer = frame(line, "warning")
        self._total = label(role="hint")
        self._write = button("Save the bundle…", self._choose_place, "primary")
        about = "One zip file with the project, its documents and its skills, and without your keys."
        self.arrange(
            label("Share as a bundle", "title"),
            label(f"{about} Whoever gets it opens it with File › Open.", wrap=True),
            self._tree,
            self._key_offer,
            self._remarks,
            buttons=[self._total, None, button("Cancel", self.reject), self._write],
        )
        # Ticking a folder changes each of its files in turn, and counting once is enough.
        counting = QTimer(self, singleShot=True, interval=0)
        counting.timeout.connect(self._count)
        self._tree.itemChanged.connect(lambda: counting.start())
        self.rejected.connect(self._stop.set)
        self._survey()

    def _survey(self, news: str = "") -> None:
        document, home = self._document, self._runtime.home
        project, file = edits.changed(document.project, name=document.name), document.file
        self._write.setEnabled(False)
        self._key_offer.hide()
        self._remarks.hide()
        self._total.setText("Looking through the files…")
        in_background(
            self,
            lambda: (survey(project, file, home), len(dumps(project).encode(errors="replace"))),
            lambda found: self._show(*found, news),
            self._failed,
        )

    def _show(self, contents: Contents, own_size: int, news: str) -> None:
        ticks = {item.name: _TICKED for item in contents.suggested()}
        ticks |= {item.name: line.checkState(0) for line, item in self._items}
        no_secrets = {key.text for line, key in self._keys if line.checkState(0) == _TICKED}
        with_cases = self._with_cases
        self._contents, self._own_size, self._items, self._keys = contents, own_size, [], []
        tree = self._tree
        tree.blockSignals(True)
        tree.clear()
        _line(tree, "team", f"The project “{contents.project.name}”", "Always goes in", _size(own_size))
        self._cases = None
        if count := len(contents.project.tests):
            self._cases = _line(tree, "team", counted(count, "test case"), "They hold texts from your runs")
            self._cases.setCheckState(0, _TICKED if with_cases else _UNTICKED)
        for source in contents.sources.values():
            self._add_source(source, ticks)
        if refused := [item for one in contents.sources.values() for item in one.items if item.refusal]:
            group = _line(tree, "skipped", f"Stays out: {counted(len(refused), 'file')}")
            for item in dict.fromkeys(refused):
                _line(group, "file", item.name, item.refusal)
            group.setExpanded(True)
        if contents.keys:
            group = _line(tree, "guardrail", "Keys and passwords", "Tick one only if it is no secret")
            for key in contents.keys:
                hidden = f"{key.text[: len(key.text) // 6][:4]}…, {counted(len(key.text), 'character')}"
                self._keys.append((_line(group, "guardrail", where(contents.project, key), hidden), key))
                self._keys[-1][0].setCheckState(0, _TICKED if key.text in no_secrets else _UNTICKED)
            group.setExpanded(True)
        tree.blockSignals(False)
        say(self._remarks, " ".join([news, *remarks(contents)]).strip(), "note")
        self._count()

    def _add_source(self, source: Source, ticks: dict[str, Qt.CheckState]) -> None:
        if not (items := [item for item in source.items if not item.refusal]):
            return
        parent: QTreeWidget | QTreeWidgetItem = self._tree
        if source.is_folder or len(items) > 1:
            name = "The project's folder" if source.place == "." else source.place
            size = _size(sum(item.size for item in items))
            parent = _line(self._tree, "files", name, source.doubt or counted(len(items), "file"), size)
            parent.setToolTip(0, tip(str(source.path)))
            parent.setFlags(parent.flags() | Qt.ItemFlag.ItemIsAutoTristate)
            parent.setExpanded(len(items) <= 6 or any(item.doubt for item in items))
        for item in sorted(items, key=lambda item: (not item.doubt, item.name)):
            doubt = item.doubt or (source.doubt if parent is self._tree else "")
            line = _line(parent, "file", item.name.removeprefix(f"{source.place}/"), doubt, _size(item.size))
            line.setToolTip(0, tip(str(item.path)))
            line.setCheckState(0, ticks.get(item.name, _UNTICKED))
            self._items.append((line, item))

    @property
    def _with_cases(self) -> bool:
        return self._cases is not None and self._cases.checkState(0) == _TICKED

    def _chosen(self) -> list[Item]:
        return [item for line, item in self._items if line.checkState(0) == _TICKED]

    def _secret(self) -> list[LooseKey]:
        return [key for line, key in self._keys if line.checkState(0) != _TICKED]

    def _count(self) -> None:
        assert self._contents
        items, keys = {item.name: item for item in self._chosen()}.values(), self._secret()
        size = _size(self._own_size + sum(item.size for item in items))
        self._total.setText(excess(items) or f"{counted(len(items) + 1, 'file')}, {size}")
        self._write.setEnabled(not excess(items))
        stuck = into_keyring(self._contents.project, keys).stuck if keys else []
        text = (
            f"The bundle goes without {counted(len(keys), 'key')}. Your own project still has what you typed."
        )
        if stuck:
            text += f" {counted(len(stuck), 'key')} cannot come from the keyring, as in a prompt or in code."
        self._about_keys.setText(text)
        self._store.setVisible(len(stuck) < len(keys))
        self._key_offer.setVisible(bool(keys))
        self.fit()

    def _move_keys(self) -> None:
        document, secrets = self._document, self._runtime.secrets
        moves = into_keyring(document.project, self._secret())

        def done(kept: bool) -> None:
            self._store.setEnabled(True)
            if not kept:
                self._failed(StudioError("no_keyring", _NO_KEYRING))
                return
            document.edit("move keys to the keyring", moves.project)
            document.note_keys(wanted_by(moves.project), moves.entries)
            moved = counted(len(moves.entries), "key")
            self._survey(f"The keyring now holds {moved}. Save the project to clear its file too.")

        self._store.setEnabled(False)
        in_background(
            self, lambda: all(secrets.store(*one) for one in moves.entries.items()), done, self._failed
        )

    def _failed(self, error: StudioError | StepError) -> None:
        say(self._remarks, error.message)
        if self._contents:
            self._count()

    def _choose_place(self) -> None:
        pick_file(
            self, "Save the bundle", self._files.proposed(".zip"), "Bundles (*.zip)", self._pack, save=True
        )

    def _pack(self, target: Path) -> None:
        contents, items, keys, stop = self._contents, self._chosen(), self._secret(), self._stop
        assert contents
        if not self._with_cases:
            contents = replace(contents, project=edits.changed(contents.project, tests={}))
            keys = [key for key in keys if key.place[0] != "tests"]
        if target.resolve() == self._document.path:
            self._failed(StudioError("bad_bundle", "That is the project's own file. Choose another name."))
            return

        def done(_: None) -> None:
            self.accept()
            self._files.notices.tell(Notices.PASSING, f"The bundle is saved as {target}.")

        self._write.setEnabled(False)
        self._total.setText("Packing…")
        in_background(self, lambda: pack(contents, items, keys, target, stop), done, self._failed)
