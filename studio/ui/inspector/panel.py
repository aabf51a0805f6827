"""Shows the page for what is selected, and keeps it in step with the project."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QScrollArea

from studio.runtime.runs import Runtime
from studio.ui.document import Document
from studio.ui.extensions.bench import Bench
from studio.ui.extensions.knowledge import Indexer
from studio.ui.extensions.page import ExtensionPage
from studio.ui.inspector.node_page import NodePage
from studio.ui.inspector.pages import AttachmentPage, EdgePage, Page, ProjectPage
from studio.ui.running.control import Control


class Inspector(QScrollArea):
    def __init__(
        self, document: Document, runtime: Runtime, control: Control, commands: Sequence[QAction]
    ) -> None:
        """`commands` act on the selected node."""
        super().__init__(widgetResizable=True)
        self._document, self._runtime = document, runtime
        self._commands = commands
        self._bench = Bench(self, document, runtime, control)
        Indexer(self._bench)
        self.setMinimumWidth(300)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._page: Page | None = None
        document.changed.connect(self._follow)
        document.opened.connect(self._rebuild)
        document.checked.connect(lambda: self._page and self._page.show_problems())
        self._follow()

    def _subject(self) -> tuple[object, ...]:
        """What is selected, and what of it a page takes as fixed."""
        team, selection = self._document.team, self._document.selection
        kinds = [team.nodes[node].kind for node in sorted(selection.nodes)]
        ends = [(team.edges[at].origin, team.edges[at].to) for at in sorted(selection.edges)]
        if selection.chip and (extension := self._document.project.extensions.get(selection.chip.name)):
            kinds.append(extension.kind)
        return (self._document.team_name, selection, kinds, ends)

    def _follow(self) -> None:
        if self._page is None or self._page.subject != self._subject():
            self._rebuild()
            return
        for refresh in self._page.refreshers:
            refresh()
        self._page.order_tabs()

    def _rebuild(self) -> None:
        document, selection = self._document, self._document.selection
        page: Page
        if len(selection) > 1:
            page = Page(
                document, self._runtime, "team", f"{len(selection)} selected", "Drag one to move them all."
            )
        elif selection.nodes:
            page = NodePage(document, self._runtime, min(selection.nodes), self._commands)
        elif selection.chip:
            page = ExtensionPage(self._bench, selection.chip)
        elif selection.edges:
            page = EdgePage(document, self._runtime, *selection.edges)
        elif selection.attachments:
            page = AttachmentPage(document, self._runtime, *selection.attachments)
        else:
            page = ProjectPage(document, self._runtime)
        page.subject = self._subject()
        self._page = page
        # The old page may be in the middle of handling the click that replaced it.
        if old := self.takeWidget():
            old.setParent(self)
            old.hide()
            old.deleteLater()
        self.setWidget(page)
        self._follow()
        page.show_problems()
