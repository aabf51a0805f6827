"""The inspector's page for one node."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QSizePolicy, QVBoxLayout

from studio.nodes import only_new, reuse, table
from studio.project import edits
from studio.project.edits import Attachment
from studio.project.format import Node, Project
from studio.project.plan import settings_of
from studio.project.problem import Problem
from studio.project.readable import Reader
from studio.project.renaming import retitled
from studio.project.wants import Want
from studio.runtime.kinds import CATALOGUE, NODES
from studio.ui.document import Selection
from studio.ui.extensions.chip_list import chip_list
from studio.ui.inspector.binding import Binding, Field
from studio.ui.inspector.form import part_form, settings_form
from studio.ui.inspector.lists import Order
from studio.ui.inspector.pages import Context, Page
from studio.ui.text_boxes import LineEditor
from studio.ui.widgets import (
    Fold,
    action_button,
    column,
    empty,
    frame,
    label,
    labelled,
    row,
)

_MAIN_COMMAND = "Run again from here"


class NodePage(Page):
    def __init__(self, context: Context, node_id: str, commands: Sequence[QAction]) -> None:
        self._id, document = node_id, context.document
        kind = NODES.get(name := document.team.nodes[node_id].kind)
        summary = kind.summary if kind else "This version does not know this kind. It is kept as it is."
        super().__init__(context, name if kind else "unknown", kind.title if kind else name, summary)
        if kind and kind.role == "task":
            self._add_commands(commands)
        self._add_title()
        if kind is None:
            return
        self._add_description()
        if kind is only_new.KIND:
            self._add_seen()
        if kind is reuse.KIND:
            from studio.ui.inspector.reused import ReusedBox

            self.body.addWidget(ReusedBox(self.runtime.home.extensions / kind.name))
        if kind.takes_members or self._node.members:
            self._add_members()
        advanced = column(gap=14)
        settings = self.bind(lambda: self._node.settings, self._put_settings)
        if kind is table.KIND:
            self._add_table(settings, advanced)
        else:
            self.add(settings_form(kind.settings, settings, advanced))
        if kind.takes_extensions:
            self.add(chip_list(document, lambda: self._id))
        if kind.role == "task":
            policy = self.bind(lambda: self._node.policy, lambda to, value: self._changed(to, policy=value))
            self.add(part_form(policy), advanced)
            self.body.addWidget(Fold("More settings", advanced))

    @property
    def _node(self) -> Node:
        return self.document.team.nodes[self._id]

    def _changed(self, project: Project, **changes: Any) -> Project:
        return edits.change_node(project, self.document.team_name, self._id, **changes)

    def _put_settings(self, project: Project, settings: dict[str, Any]) -> Project:
        return edits.change_settings(project, self.document.team_name, self._id, settings, CATALOGUE)

    def _add_commands(self, commands: Sequence[QAction]) -> None:
        """One keeps its words, and the lesser ones are icons."""
        line = row(None, gap=3)
        for command in commands:
            made = action_button(command)
            made.setProperty("role", "node_command")
            made.setAccessibleName(command.text())
            if command.text() == _MAIN_COMMAND:
                made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
                # With a wide font it gives way, and does not widen the page.
                made.setMinimumWidth(120)
                made.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
            line.insertWidget(0 if command.text() == _MAIN_COMMAND else -1, made)
        self.body.addLayout(line)

    def _add_title(self) -> None:
        editor = LineEditor(maxLength=200)
        editor.textEdited.connect(partial(self._retitle, editor))

        def refresh() -> None:
            editor.setPlaceholderText(self._id)
            if editor.text() != self._node.title:
                editor.setText(self._node.title)

        self.add(Field(labelled("Name", editor), refresh))

    def _retitle(self, editor: LineEditor, title: str) -> None:
        """An id that was made from the title follows it, so that templates read `results.writer`."""
        document, old = self.document, self._id
        project, self._id = retitled(document.project, document.team_name, old, title, CATALOGUE)
        if self._id != old:
            self.subject = (document.team_name, Selection.node(self._id), *self.subject[2:])
            document.pass_marks(old, self._id)
        document.edit("rename", project, select=Selection.node(self._id), typing=editor)

    def _add_description(self) -> None:
        def put(project: Project, node: Node) -> Project:
            return self._changed(project, description=node.description)

        form = part_form(self.bind(lambda: self._node, put), ["description"], description={"lines": True})
        box = frame(form.layout)
        # The box must not vanish under the cursor when its last letter is deleted.
        had_one = bool(self._node.description)

        def refresh() -> None:
            is_member = any(self._id in node.members for node in self.document.team.nodes.values())
            box.setVisible(is_member or had_one or bool(self._node.description))
            form.refresh()

        self.body.addWidget(box)
        self.refreshers.append(refresh)

    def _add_seen(self) -> None:
        from studio.runtime.seen.lists import SeenList
        from studio.ui.inspector.seen import SeenBox

        document, home = self.document, self.runtime.home
        now = None

        def seen() -> SeenList:
            """A page outlives its node for a moment."""
            nonlocal now
            if now is None or self._id in document.team.nodes:
                now = SeenList(home, document.project, document.file, (document.team_name, self._id))
            return now

        self.body.addWidget(SeenBox(seen))

    def _add_table(self, settings: Binding, advanced: QVBoxLayout) -> None:
        from studio.ui.inspector.workbook import WorkbookBox

        def read() -> table.TableSettings:
            found = settings_of(self._node, CATALOGUE)
            return found if isinstance(found, table.TableSettings) else table.TableSettings()

        box, first = WorkbookBox(self.document, self.runtime.home.samples, read), ("file", "sheet")
        others = [key for key in table.TableSettings.model_fields if key not in first]
        self.add(settings_form(table.TableSettings, replace(settings, picked=box.take), advanced, first))
        self.add(Field(column(box), box.refresh))
        self.add(settings_form(table.TableSettings, settings, advanced, others))

    def _add_members(self) -> None:
        document, listed = self.document, column(gap=4)
        shown: list[str] | None = None

        def move(at: int, by: int) -> None:
            members = list(self._node.members)
            members.insert(at + by, members.pop(at))
            document.edit("reorder members", self._changed(document.project, members=tuple(members)))

        def remove(at: int) -> None:
            gone = {Attachment(self._id, "members", self._node.members[at])}
            document.edit("remove member", edits.remove(document.project, document.team_name, (), (), gone))

        def refresh() -> None:
            nonlocal shown
            if shown == (titles := [document.team.title_of(member) for member in self._node.members]):
                return
            shown = titles
            empty(listed)
            for at, title in enumerate(titles):
                order = Order(title, partial(move, at), partial(remove, at))
                line = row(label(f"{at + 1}.  {title}", wrap=True), order.layout, margins=(10, 4, 3, 4))
                line.setStretch(0, 1)
                listed.addWidget(frame(line, "note"))
                order.show_place(at, len(titles))
            if not titles:
                how = "None yet. Drag from the diamond below this card onto each of them."
                listed.addWidget(label(how, "hint", wrap=True))

        self.add(Field(labelled("Members", frame(listed)), refresh))

    def wants(self) -> list[Want]:
        return list(settings_of(self._node, CATALOGUE).wants())

    def reader(self, is_condition: bool) -> Reader:
        return Reader(self.document.team_name, self._id, None, is_condition)

    def concerns(self, problem: Problem) -> bool:
        return problem.node == self._id
