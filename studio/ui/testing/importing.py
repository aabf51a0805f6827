"""Imports cases from a spreadsheet, after showing how its columns were read."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from studio.errors import StepError, StudioError
from studio.project.cases import with_cases
from studio.project.format import MAIN, Case, Project
from studio.project.in_words import team_title
from studio.runtime.amounts import counted
from studio.runtime.batch.source import read_source
from studio.runtime.bench.check_kinds import in_words
from studio.runtime.bench.sheet import Imported, cases_in
from studio.ui.dialogs import Dialog, in_background
from studio.ui.document import Document
from studio.ui.history.grid import Column, Grid
from studio.ui.testing.controls import choice
from studio.ui.widgets import Elided, button, column, combo_box, frame, label, labelled, row, say, shortened

_MOST_LINES = 10
_EXAMPLE = (
    "Give the sheet a row of headings, and one case in each row below. The column “input” is what the team "
    "is asked. Columns such as “contains”, “expected” or “rubric” become checks."
)


class _Read(NamedTuple):
    sheets: list[str]
    imported: Imported | StudioError


class ImportDialog(Dialog):
    def __init__(self, parent: QWidget, document: Document, path: Path, then: Callable[[Imported], object]):
        super().__init__(parent, "Import test cases", 820)
        self._document, self._path, self._then = document, path, then
        self._project, self._team, self._sheet = document.project, MAIN, ""
        self._imported: Imported | None = None
        self._attempt = 0
        self._sheets = combo_box()
        self._sheets.setAccessibleName("Sheet")
        self._sheets.setPlaceholderText("Another sheet…")
        self._sheets.setFixedWidth(180)
        self._notes = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self._cases = Grid("The cases to add", _columns(self._project), lambda one: one[0], sorted_by=0)
        self._cases.sort_by(0)
        self._cases.setMinimumHeight(230)
        self._found = frame(column(labelled("How the columns were read", self._notes), self._cases, gap=10))
        self._status, self._advice = label(wrap=True), label(_EXAMPLE, "hint", wrap=True)
        self._add = button("Add the cases", self._finish, "primary")
        heading = row(Elided(path.name, "title"), self._sheets)
        heading.setStretch(0, 1)
        if len(self._project.teams) > 1:
            teams = {name: f"For {team_title(name)}" for name in self._project.teams}
            heading.addWidget(team := choice("Team of the cases", teams, MAIN, self._choose_team))
            team.setFixedWidth(200)
        body = (heading, self._status, self._advice, self._found)
        self.arrange(*body, buttons=[None, button("Cancel", self.reject), self._add])
        for one in (self._sheets, self._found):
            one.hide()
        self._add.setDefault(True)
        self._sheets.textActivated.connect(self._choose_sheet)
        self._read()

    def _choose_team(self, team: str) -> None:
        self._team = team
        self._read()

    def _choose_sheet(self, sheet: str) -> None:
        self._sheet = sheet
        self._read()

    def _read(self) -> None:
        path, project, file = self._path, self._project, self._document.file
        team, sheet, attempt = self._team, self._sheet, self._attempt + 1
        self._attempt, self._imported = attempt, None
        needs_sheets = not self._sheets.count() and path.suffix.lower() not in (".csv", ".tsv", ".txt")

        def work() -> _Read:
            sheets: list[str] = []
            with contextlib.suppress(StudioError):
                sheets += read_source(path).sheets if needs_sheets and path.is_file() else []
            try:
                return _Read(sheets, cases_in(path, project, file, team=team, sheet=sheet))
            except StudioError as error:
                return _Read(sheets, error)

        self._add.setEnabled(False)
        say(self._status, "Reading…", "hint")
        self.fit()
        in_background(
            self, work, lambda read: self._show(read) if attempt == self._attempt else None, self._fail
        )

    def _show(self, read: _Read) -> None:
        if len(read.sheets) > 1:
            self._sheets.addItems(read.sheets)
            self._sheets.show()
        if isinstance(imported := read.imported, StudioError):
            self._fail(imported)
            return
        self._imported = imported
        self._notes.setPlainText("\n".join(imported.notes))
        lines = min(_MOST_LINES, sum(1 + len(note) // 110 for note in imported.notes))
        self._notes.setFixedHeight(20 + lines * self._notes.fontMetrics().lineSpacing())
        self._cases.show_rows([(at, *one) for at, one in enumerate(imported.cases.items(), 1)])
        self._add.setText(f"Add {counted(len(imported.cases), 'case')}")
        self._cases.clearSelection()
        self._add.setEnabled(bool(imported.cases))
        if self._attempt == 1:
            self._add.setFocus()
        for one, is_shown in ((self._status, False), (self._advice, False), (self._found, True)):
            one.setVisible(is_shown)
        self.fit()

    def _fail(self, error: StudioError | StepError) -> None:
        say(self._status, shortened(error.message, 900))
        self._advice.show()
        self._found.hide()
        self.fit()

    def _finish(self) -> None:
        if (imported := self._imported) is None:
            return
        if self._document.project is not self._project:
            # The file was changed elsewhere and read anew, so the names may no longer be free.
            self._project = self._document.project
            self._read()
            return
        self._document.edit("import test cases", with_cases(self._project, imported.cases))
        self.accept()
        self._then(imported)


def _columns(project: Project) -> list[Column[tuple[int, str, Case]]]:
    def checks(one: tuple[int, str, Case]) -> str:
        return shortened(" · ".join(in_words(check, project) for check in one[2].checks[:12]), 600) or "None"

    return [
        Column("No.", 62, lambda one: f"{one[0]:,}", lambda one: one[0], on_right=True, most_first=False),
        Column("Case", 260, lambda one: one[1], lambda one: one[1], tip=lambda one: one[1], most_first=False),
        Column("Checks", 0, checks, lambda one: len(one[2].checks), tip=checks),
    ]
