"""What the inspector's pages share, and those for an edge, an attachment and the project itself."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

from pydantic.fields import FieldInfo
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QLayout, QVBoxLayout, QWidget

from studio.project import edits
from studio.project.edits import Attachment
from studio.project.estimate import worst_case
from studio.project.format import DEFAULT_RETRIES, MAIN, Edge, Project
from studio.project.problem import Problem
from studio.project.wants import Want
from studio.runtime.kinds import CATALOGUE
from studio.runtime.runs import Runtime
from studio.ui import theme
from studio.ui.document import Document
from studio.ui.inspector.binding import Binding, Field
from studio.ui.inspector.form import part_form
from studio.ui.inspector.mentions import Mention, for_edge
from studio.ui.widgets import Fold, button, column, empty, frame, icon_button, label, row, say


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
    for item in (layout.itemAt(at) for at in range(layout.count())) if layout else ():
        if item and (widget := item.widget()):
            yield widget
            yield from _in_order(widget.layout())
        elif item:
            yield from _in_order(item.layout())


class Page(QFrame):
    tile_colour = ""

    def __init__(self, document: Document, runtime: Runtime, icon: str, title: str, summary: str) -> None:
        super().__init__()
        self.document, self.runtime = document, runtime
        self.subject: tuple[object, ...] = ()
        """Set by the inspector, which makes a new page when this no longer matches."""
        self.refreshers: list[Callable[[], None]] = []
        self._stops: list[QWidget] = []
        self._shown_problems: list[Problem] = []
        self._problems = column(gap=6)
        self.heading = row(
            _Tile(icon, self.tile_colour),
            column(label(title, "strong", wrap=True), label(summary, "hint", wrap=True), gap=1),
            gap=10,
        )
        self.heading.setStretch(1, 1)
        if document.selection:
            self.heading.addWidget(icon_button("delete", "Delete", document.delete_selection))
        self.body = column(self.heading, gap=14)
        # Above the fields, a problem that came up while typing would push them from under the pointer.
        self.setLayout(column(self.body, self._problems, None, gap=14, margins=(16, 14, 16, 16)))

    def bind(self, read: Callable[[], Any], put: Callable[[Project, Any], Project]) -> Binding:
        """For a whole form, which derives a binding for each of its fields."""
        return Binding(self.document, self.runtime, FieldInfo(), read, put, self.mentions, self.wants)

    def add(self, field: Field, to: QVBoxLayout | None = None) -> None:
        (self.body if to is None else to).addLayout(field.layout)
        self.refreshers.append(field.refresh)

    def order_tabs(self) -> None:
        """Qt goes by the order of creation, in which a new row would come last of all."""
        stops = [one for one in _in_order(self.layout()) if one.focusPolicy() & Qt.FocusPolicy.TabFocus]
        if stops != self._stops:
            self._stops = stops
            for before, after in pairwise(stops):
                self.setTabOrder(before, after)

    def mentions(self) -> list[Mention]:
        return []

    def wants(self) -> list[Want]:
        return []

    def concerns(self, problem: Problem) -> bool:
        return False

    def in_words(self, problem: Problem) -> str:
        return problem.message

    def show_problems(self) -> None:
        here = [one for one in self.document.problems if one.team in (self.document.team_name, None)]
        problems = [problem for problem in here if self.concerns(problem)][:5]
        if problems == self._shown_problems:
            return
        self._shown_problems = problems
        empty(self._problems)
        for problem in problems:
            box = column(label(self.in_words(problem), "small", wrap=True), gap=4, margins=(10, 8, 10, 8))
            if problem.fix:
                box.addLayout(
                    row(button("Make it required", partial(self.document.fix, problem), "link"), None)
                )
            self._problems.addWidget(frame(box, problem.severity))


class EdgePage(Page):
    def __init__(self, document: Document, runtime: Runtime, at: int) -> None:
        self._at = at
        team = document.team
        edge = team.edges[at]
        port = f" ({edge.port})" if edge.port else ""
        super().__init__(
            document,
            runtime,
            "edge",
            "Edge",
            f"From {team.title_of(edge.source)}{port} to {team.title_of(edge.to)}",
        )
        self.add(part_form(self.bind(lambda: document.team.edges[at], self._put)))

    def _put(self, project: Project, edge: Edge) -> Project:
        return edits.change_edge(project, self.document.team_name, self._at, **vars(edge))

    def mentions(self) -> list[Mention]:
        return for_edge(self.document.team, self.document.team.edges[self._at])

    def concerns(self, problem: Problem) -> bool:
        return self._at in problem.edges


class AttachmentPage(Page):
    def __init__(self, document: Document, runtime: Runtime, attachment: Attachment) -> None:
        owner, node = map(document.team.title_of, (attachment.owner, attachment.node))
        if attachment.port == "members":
            icon, title, summary = "supervisor", "Member", f"{node} works for {owner}"
            about = f"{node} runs only when {owner} calls on it, and its result goes back there."
        else:
            icon, title, summary = "undo", "Undo", f"{node} takes back the work of {owner}"
            about = f"{node} runs only if {owner} has finished and the team then fails."
        super().__init__(document, runtime, icon, title, summary)
        self.body.addWidget(label(about, wrap=True))


class ProjectPage(Page):
    def __init__(self, document: Document, runtime: Runtime) -> None:
        super().__init__(document, runtime, "team", "Project", "Select a node or an edge to change it here.")
        self.add(part_form(self.bind(lambda: document.project, lambda _, project: project), ["name"]))
        if document.project.description:
            self.body.addWidget(label(document.project.description, "hint", wrap=True))
        self._estimate = label(role="note", wrap=True)
        self._estimate.hide()
        self.body.addWidget(self._estimate)
        limits = self.bind(lambda: document.project.limits, lambda to, value: edits.changed(to, limits=value))
        policy = self.bind(
            lambda: document.team.policy,
            lambda to, value: edits.with_team(to, document.team_name, policy=value),
        )
        # The format's own placeholders speak for a node, which falls back on these.
        defaults = part_form(
            policy,
            retries={"placeholder": str(DEFAULT_RETRIES)},
            timeout={"placeholder": "No limit"},
            fallback_model={"placeholder": "None"},
        )
        for title, form in (
            ("Limits of a run", part_form(limits)),
            ("Defaults for this team's nodes", defaults),
        ):
            self.body.addWidget(Fold(title, form.layout))
            self.refreshers.append(form.refresh)
        if document.team_name != MAIN:
            self.body.addLayout(row(button("Delete this team", self._delete_team, "danger", "delete"), None))

    def show_problems(self) -> None:
        project = self.document.project
        is_sound = self.document.is_checked and all(one.severity != "error" for one in self.document.problems)
        say(self._estimate, str(worst_case(project, CATALOGUE)) if is_sound else "", "note")

    def _delete_team(self) -> None:
        self.document.edit(
            "delete team", edits.remove_team(self.document.project, self.document.team_name), team=MAIN
        )
