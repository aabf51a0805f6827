"""The inspector's pages: for a node, an edge, several things, or the project itself."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from pydantic.fields import FieldInfo
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QMenu, QVBoxLayout, QWidget

from studio.project import edits
from studio.project.catalogue import hints_of
from studio.project.format import MAIN, Edge, Node, Policy, Project
from studio.project.plan import upstream_of
from studio.project.problem import Problem
from studio.runtime.kinds import CATALOGUE, EXTENSIONS, NODES
from studio.runtime.runs import Runtime
from studio.ui import theme
from studio.ui.document import Document, Selection
from studio.ui.inspector.fields import Binding, field_for
from studio.ui.text_boxes import LineEditor
from studio.ui.widgets import (
    add_entry,
    button,
    column,
    empty,
    frame,
    icon_button,
    label,
    labelled,
    menu_button,
    row,
)


class _Tile(QWidget):
    def __init__(self, kind: str) -> None:
        super().__init__()
        self._kind = kind
        self.setFixedSize(36, 36)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            theme.draw_tile(painter, self._kind, QRectF(self.rect()))


class Page(QFrame):
    def __init__(self, document: Document, runtime: Runtime, icon: str, title: str, summary: str) -> None:
        super().__init__()
        self.document, self.runtime = document, runtime
        self.subject: tuple[object, ...] = ()
        """Set by the inspector, which makes a new page when this no longer matches."""
        self.refreshers: list[Callable[[], None]] = []
        self._shown_problems: list[Problem] = []
        self._problems = column(gap=6)
        self.heading = row(
            _Tile(icon),
            column(label(title, "strong", wrap=True), label(summary, "hint", wrap=True), gap=1),
            gap=10,
        )
        self.heading.setStretch(1, 1)
        if document.selection:
            self.heading.addWidget(icon_button("delete", "Delete", document.delete_selection))
        self.body = column(self.heading, gap=14)
        # Above the fields, a problem that came up while typing would push them from under the pointer.
        self.setLayout(column(self.body, self._problems, None, gap=14, margins=(16, 14, 16, 16)))

    def add(
        self,
        info: FieldInfo,
        read: Callable[[], Any],
        put: Callable[[Project, Any], Project],
        to: QVBoxLayout | None = None,
    ) -> None:
        field = field_for(Binding(self.document, self.runtime, info, read, put, self.names))
        (self.body if to is None else to).addLayout(field.layout)
        self.refreshers.append(field.refresh)

    def names(self) -> list[tuple[str, str]]:
        return []

    def concerns(self, problem: Problem) -> bool:
        return False

    def show_problems(self) -> None:
        here = [problem for problem in self.document.problems if problem.team == self.document.team_name]
        problems = [problem for problem in here if self.concerns(problem)][:5]
        if problems == self._shown_problems:
            return
        self._shown_problems = problems
        empty(self._problems)
        for problem in problems:
            box = column(label(problem.message, "small", wrap=True), gap=4, margins=(10, 8, 10, 8))
            if problem.fix:
                box.addLayout(
                    row(button("Make it required", partial(self.document.fix, problem), "link"), None)
                )
            self._problems.addWidget(frame(box, problem.severity))


class NodePage(Page):
    def __init__(self, document: Document, runtime: Runtime, node_id: str) -> None:
        self._id = node_id
        kind = NODES.get(name := document.team.nodes[node_id].kind)
        summary = kind.summary if kind else "This version does not know this kind. It is kept as it is."
        super().__init__(
            document, runtime, name if kind else "unknown", kind.title if kind else name, summary
        )
        self._add_title()
        if kind is None or kind.role != "task":
            return
        advanced = column(gap=14)
        for key, info in kind.settings.model_fields.items():
            to = advanced if hints_of(info).get("advanced") else None
            self.add(info, partial(self._setting, key, info), partial(self._put_setting, key, info), to)
        if kind.takes_extensions:
            self._add_extensions()
        for key, info in Policy.model_fields.items():
            self.add(info, partial(self._policy, key), partial(self._put_policy, key), advanced)
        self._add_folded(advanced)

    @property
    def _node(self) -> Node:
        return self.document.team.nodes[self._id]

    def _changed(self, project: Project, **changes: Any) -> Project:
        return edits.change_node(project, self.document.team_name, self._id, **changes)

    def _setting(self, key: str, info: FieldInfo) -> Any:
        return self._node.settings.get(key, info.default)

    def _put_setting(self, key: str, info: FieldInfo, project: Project, value: Any) -> Project:
        settings = self._node.settings | {key: value}
        if value == info.default:
            del settings[key]
        return self._changed(project, settings=settings)

    def _policy(self, key: str) -> Any:
        return getattr(self._node.policy, key)

    def _put_policy(self, key: str, project: Project, value: Any) -> Project:
        return self._changed(project, policy=edits.changed(self._node.policy, **{key: value}))

    def _add_title(self) -> None:
        editor = LineEditor(maxLength=200)
        editor.textEdited.connect(partial(self._retitle, editor))

        def refresh() -> None:
            editor.setPlaceholderText(self._id)
            if editor.text() != self._node.title:
                editor.setText(self._node.title)

        self.body.addLayout(labelled("Name", editor))
        self.refreshers.append(refresh)

    def _retitle(self, editor: LineEditor, title: str) -> None:
        """An id that was made from the title follows it, so that templates read `results.writer`."""
        document, old = self.document, self._id
        project = self._changed(document.project, title=title)
        stem = edits.fresh_id(self._node.title, (), self._node.kind)
        if re.fullmatch(rf"{stem}(_\d+)?", old):
            self._id = edits.fresh_id(title, document.team.nodes.keys() - {old}, self._node.kind)
            project = edits.rename_node(project, document.team_name, old, self._id, CATALOGUE)
            self.subject = (document.team_name, Selection.node(self._id), *self.subject[2:])
        document.edit("rename", project, select=Selection.node(self._id), typing=editor)

    def _add_extensions(self) -> None:
        document, chips = self.document, column(gap=4)
        shown: list[tuple[str, ...] | None] = [None]

        def offer(menu: QMenu) -> None:
            for kind in EXTENSIONS.values():
                add_entry(menu, kind.title, partial(document.attach, self._id, kind.name), kind.name)

        def detach(name: str) -> None:
            document.edit(
                "remove extension", edits.detach(document.project, document.team_name, self._id, name)
            )

        def refresh() -> None:
            if shown[0] == self._node.extensions:
                return
            shown[0] = self._node.extensions
            empty(chips)
            for name in self._node.extensions:
                extension = document.project.extensions.get(name)
                title = (
                    EXTENSIONS[extension.kind].title if extension and extension.kind in EXTENSIONS else name
                )
                remove = icon_button("close", f"Remove {title}", partial(detach, name))
                chips.addWidget(frame(row(label(title), None, remove, margins=(10, 2, 3, 2)), "note"))
            if not self._node.extensions:
                chips.addWidget(label("None yet. Drag one onto this agent's card.", "hint", wrap=True))

        self.body.addLayout(
            labelled("Extensions", frame(chips), "", menu_button("Add", offer, "link", "plus"))
        )
        self.refreshers.append(refresh)

    def _add_folded(self, fields: QVBoxLayout) -> None:
        folded = frame(fields)

        def toggle() -> None:
            folded.setVisible(folded.isHidden())
            switch.setIcon(theme.icon("right" if folded.isHidden() else "down"))

        switch = button("More settings", toggle, "quiet", "right")
        self.body.addLayout(row(switch, None))
        self.body.addWidget(folded)
        folded.hide()

    def names(self) -> list[tuple[str, str]]:
        team = self.document.team
        earlier = [
            (f"The result of {team.title_of(node)}", f"results.{node}")
            for node in upstream_of(team, self._id)
        ]
        return [("What arrives here", "input"), ("The team's question", "request"), *earlier[:30]]

    def concerns(self, problem: Problem) -> bool:
        return problem.node == self._id and not problem.is_loose_end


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
        for key, info in Edge.model_fields.items():
            if info.title:
                self.add(info, partial(self._read, key), partial(self._put, key))

    def _read(self, key: str) -> Any:
        return getattr(self.document.team.edges[self._at], key)

    def _put(self, key: str, project: Project, value: Any) -> Project:
        return edits.change_edge(project, self.document.team_name, self._at, **{key: value})

    def concerns(self, problem: Problem) -> bool:
        return self._at in problem.edges


class ProjectPage(Page):
    def __init__(self, document: Document, runtime: Runtime) -> None:
        super().__init__(document, runtime, "team", "Project", "Select a node or an edge to change it here.")
        self.add(
            Project.model_fields["name"],
            lambda: document.project.name,
            lambda project, name: edits.changed(project, name=name),
        )
        if document.project.description:
            self.body.addWidget(label(document.project.description, "hint", wrap=True))
        if document.team_name != MAIN:
            self.body.addLayout(row(button("Delete this team", self._delete_team, "danger", "delete"), None))

    def _delete_team(self) -> None:
        self.document.edit(
            "delete team", edits.remove_team(self.document.project, self.document.team_name), team=MAIN
        )
