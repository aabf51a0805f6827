"""What the inspector's pages share, and those for an edge and an attachment."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

from pydantic.fields import FieldInfo
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QLayout, QVBoxLayout, QWidget

from studio.project import edits
from studio.project.edits import Attachment
from studio.project.format import Edge, Project
from studio.project.problem import Problem
from studio.project.readable import Reader
from studio.project.wants import Want
from studio.runtime.runs import Runtime
from studio.ui import theme
from studio.ui.document import Document
from studio.ui.inspector.binding import Binding, Field
from studio.ui.inspector.form import part_form
from studio.ui.inspector.sight import Sight
from studio.ui.layouts import held_by
from studio.ui.running.watch import Watch
from studio.ui.widgets import Fold, column, icon_button, label, row


class Context(NamedTuple):
    document: Document
    runtime: Runtime
    watch: Watch


class _Tile(QWidget):
    def __init__(self, kind: str, token: str) -> None:
        super().__init__()
        self._kind, self._token = kind, token
        self.setFixedSize(36, 36)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            theme.draw_tile(painter, self._kind, QRectF(self.rect()), self._token)


def _in_order(layout: QLayout | None) -> Iterator[QWidget]:
    for one in held_by(layout) if layout else ():
        if isinstance(one, QWidget):
            yield one
        yield from _in_order(one.layout() if isinstance(one, QWidget) else one)


class Page(QFrame):
    tile_colour = ""

    def __init__(self, context: Context, icon: str, title: str, summary: str) -> None:
        super().__init__()
        self.document, self.runtime, self._watch = context
        document = context.document
        self.subject: tuple[object, ...] = ()
        """Set by the inspector, which makes a new page when this no longer matches."""
        self.refreshers: list[Callable[[], None]] = []
        self._stops: list[QWidget] = []
        self._sights: dict[bool, Sight] = {}
        self.heading = row(
            _Tile(icon, self.tile_colour),
            column(label(title, "strong", wrap=True), label(summary, "hint", wrap=True), gap=1),
            gap=10,
        )
        self.heading.setStretch(1, 1)
        if document.selection:
            self.heading.addWidget(icon_button("delete", "Delete", document.delete_selection))
        self.body = column(self.heading, gap=14)
        self.setLayout(column(self.body, None, gap=14, margins=(16, 14, 16, 16)))

    def bind(self, read: Callable[[], Any], put: Callable[[Project, Any], Project]) -> Binding:
        """For a whole form, which derives a binding for each of its fields."""
        return Binding(
            self.document, self.runtime, FieldInfo(), read, put, self._sight, self._order_tabs, self.wants
        )

    def add(self, field: Field, to: QVBoxLayout | None = None) -> None:
        (self.body if to is None else to).addLayout(field.layout)
        self.refreshers.append(field.refresh)

    def refresh(self) -> None:
        for sight in self._sights.values():
            sight.follow()
        for refresh in self.refreshers:
            refresh()
        self._order_tabs()

    def _sight(self, is_condition: bool) -> Sight:
        if is_condition not in self._sights:
            reader = partial(self.reader, is_condition)
            self._sights[is_condition] = Sight(self, self.document, self._watch, reader)
        return self._sights[is_condition]

    def _order_tabs(self) -> None:
        """Qt goes by the order of creation, in which a new row would come last of all."""
        stops = [one for one in _in_order(self.layout()) if one.focusPolicy() & Qt.FocusPolicy.TabFocus]
        if stops != self._stops:
            self._stops = stops
            for before, after in pairwise(stops):
                self.setTabOrder(before, after)

    def reader(self, is_condition: bool) -> Reader:
        return Reader(self.document.team_name, "")

    def wants(self) -> list[Want]:
        return []

    def concerns(self, problem: Problem) -> bool:
        return False

    def in_words(self, problem: Problem) -> str:
        return problem.words

    def follow_check(self) -> None:
        """Called when the project has been checked."""


class EdgePage(Page):
    def __init__(self, context: Context, at: int) -> None:
        self._at, document = at, context.document
        team = document.team
        edge = team.edges[at]
        port = f" ({edge.port})" if edge.port else ""
        super().__init__(
            context,
            "edge",
            "Edge",
            f"From {team.title_of(edge.source)}{port} to {team.title_of(edge.to)}",
        )
        whole, advanced = self.bind(lambda: document.team.edges[at], self._put), column(gap=14)
        self.add(part_form(whole, ["when"]))
        self.add(part_form(whole, ["max_rounds"]), None if edge.max_rounds else advanced)
        self.add(part_form(whole, ["required"]))
        if not edge.max_rounds:
            self.body.addWidget(Fold("More settings", advanced))

    def _put(self, project: Project, edge: Edge) -> Project:
        return edits.change_edge(project, self.document.team_name, self._at, **vars(edge))

    def reader(self, is_condition: bool) -> Reader:
        edge = self.document.team.edges[self._at]
        return Reader(self.document.team_name, edge.source, edge)

    def concerns(self, problem: Problem) -> bool:
        return self._at in problem.edges


class AttachmentPage(Page):
    def __init__(self, context: Context, attachment: Attachment) -> None:
        owner, node = map(context.document.team.title_of, (attachment.owner, attachment.node))
        if attachment.port == "members":
            icon, title, summary = "supervisor", "Member", f"{node} works for {owner}"
            about = f"{node} runs only when {owner} calls on it, and its result goes back there."
        else:
            icon, title, summary = "undo", "Undo", f"{node} takes back the work of {owner}"
            about = f"{node} runs only if {owner} has finished and the team then fails."
        super().__init__(context, icon, title, summary)
        self.body.addWidget(label(about, wrap=True))
