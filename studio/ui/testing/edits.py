"""Adds, changes, copies, renames and deletes cases, each as one undo step."""

from collections.abc import Callable, Mapping, Sequence

from PySide6.QtWidgets import QWidget

from studio.errors import StudioError
from studio.project.cases import fresh_name, rename_case, with_cases, without_cases
from studio.project.edits import changed
from studio.project.format import MAIN, Case, Check
from studio.runtime.amounts import counted
from studio.ui.dialogs import tell
from studio.ui.document import Document
from studio.ui.editing.name_dialog import NameDialog
from studio.ui.keeping.notices import Notices
from studio.ui.testing.latest import Latest

_SMALL = 20_000


def change_case(document: Document, name: str, case: Case, text: str, typing: object = None) -> None:
    """Raises a `StudioError` past the limits. Weighing all cases at each key would be too slow."""
    project = document.project
    if len(case.model_dump_json(exclude={"recording"})) > _SMALL + len(
        project.tests[name].model_dump_json(exclude={"recording"})
    ):
        with_cases(project, {name: case})
    document.edit(text, changed(project, tests=project.tests | {name: case}), typing=typing)


class Edits:
    def __init__(
        self, page: QWidget, document: Document, notices: Notices, latest: Latest, show: Callable[..., object]
    ) -> None:
        """`show` gets the name of the case to turn to, and `to_edit`."""
        self._page, self._document, self._notices = page, document, notices
        self._latest, self._show = latest, show

    def _add(self, text: str, cases: Mapping[str, Case]) -> None:
        try:
            self._document.edit(text, with_cases(self._document.project, cases))
        except StudioError as error:
            tell(self._page, "Nothing was added", error.message)
        else:
            self._show(next(iter(cases)), to_edit=True)

    def add(self) -> None:
        project = self._document.project
        case = Case(team=MAIN, checks=(Check(kind="contains"),))
        self._add("add test case", {fresh_name("New case", project.tests): case})

    def duplicate(self, names: Sequence[str]) -> None:
        cases = self._document.project.tests
        taken, copies = set(cases), {}
        for name in names:
            taken.add(new := fresh_name(name, taken))
            copies[new] = cases[name]
        if copies:
            self._add("duplicate test case", copies)

    def rename(self, name: str) -> None:
        document = self._document

        def objection(wish: str) -> str:
            is_taken = (new := fresh_name(wish, ())) != name and new in document.project.tests
            return "Another case has this name. Choose another." * is_taken

        def give(wish: str) -> None:
            if name in document.project.tests:
                project, new = rename_case(document.project, name, wish)
                self._latest.results.follow(name, new)
                document.edit("rename test case", project)
                self._show(new, to_edit=False)

        hint = "Say what it tests, such as “A refund is refused after 30 days”."
        NameDialog(self._page, "Rename the case", name, give, hint=hint, objection=objection)

    def delete(self, names: Sequence[str]) -> None:
        if names:
            document = self._document
            document.edit("delete test case", without_cases(document.project, set(names)))
            what = f"the case “{names[0][:80]}”" if len(names) == 1 else counted(len(names), "case")
            self._notices.tell(Notices.PASSING, f"Deleted {what}.", ("Undo it", document.history.undo))
