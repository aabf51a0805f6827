"""Shows the page for what is selected, and keeps it in step with the project."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QMenu, QScrollArea

from studio.runtime.runs import Runtime
from studio.ui.document import Document
from studio.ui.extensions.bench import Bench
from studio.ui.extensions.knowledge import Indexer
from studio.ui.inspector.notices import Notices
from studio.ui.inspector.pages import AttachmentPage, Context, EdgePage, Page
from studio.ui.inspector.project_page import ProjectPage, form_of
from studio.ui.inspector.selection_pages import NotePage, SeveralPage
from studio.ui.running.control import Control
from studio.ui.widgets import column


class Inspector(QFrame):
    def __init__(
        self, document: Document, runtime: Runtime, control: Control, commands: Sequence[QAction]
    ) -> None:
        """`commands` act on the selected node."""
        super().__init__()
        self._document, self._context = document, Context(document, runtime, control.watch)
        self._commands = commands
        self.offer_commands: Callable[[QMenu], None] = lambda menu: None
        """Fills a menu with what can be done to the selection."""
        self._bench = Bench(self, document, runtime, control)
        Indexer(self._bench)
        self._area, self._notices = QScrollArea(widgetResizable=True), Notices(document)
        self._area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setLayout(column(self._area, self._notices, gap=0))
        self.setMinimumWidth(300)
        self._page: Page | None = None
        document.changed.connect(self._follow)
        document.opened.connect(self._rebuild)
        document.checked.connect(self._follow_check)

    def _subject(self) -> tuple[object, ...]:
        """What is selected, and what of it a page takes as fixed."""
        team, selection = self._document.team, self._document.selection
        kinds = [team.nodes[node].kind for node in sorted(selection.nodes)]
        ends = [(team.edges[at].origin, team.edges[at].to) for at in sorted(selection.edges)]
        if selection.chip and (extension := self._document.project.extensions.get(selection.chip.name)):
            kinds.append(extension.kind)
        form = () if selection else form_of(self._document.project)
        return (self._document.team_name, selection, kinds, ends, form)

    def _follow(self) -> None:
        if self._page is None and not self._document.selection:
            # The first project is being opened, and gets its page then.
            return
        if self._page is None or self._page.subject != self._subject():
            self._rebuild()
        else:
            self._page.refresh()

    def _follow_check(self) -> None:
        document = self._document
        if page := self._page:
            known = document.problems if document.is_checked else []
            here = [one for one in known if one.team in (document.team_name, None) and page.concerns(one)]
            self._notices.show_problems(here, page.in_words)
            page.follow_check()

    def _make_page(self) -> Page:
        context, selection = self._context, self._document.selection
        if len(selection) > 1:
            return SeveralPage(context, self.offer_commands)
        if selection.nodes:
            from studio.ui.inspector.node_page import NodePage

            return NodePage(context, min(selection.nodes), self._commands)
        if selection.chip:
            from studio.ui.extensions.page import ExtensionPage

            return ExtensionPage(context, self._bench, selection.chip)
        if selection.edges:
            return EdgePage(context, *selection.edges)
        if selection.attachments:
            return AttachmentPage(context, *selection.attachments)
        return NotePage(context, *selection.notes) if selection.notes else ProjectPage(context)

    def _rebuild(self) -> None:
        page = self._page = self._make_page()
        page.subject = self._subject()
        # The old page may be in the middle of handling the click that replaced it.
        if old := self._area.takeWidget():
            old.setParent(self)
            old.hide()
            old.deleteLater()
        self._area.setWidget(page)
        page.refresh()
        self._follow_check()
