"""One editor for each type of setting, chosen from its pydantic declaration."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import TypeAdapter, ValidationError
from pydantic.fields import FieldInfo
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QSyntaxHighlighter
from PySide6.QtWidgets import QCheckBox, QLayout, QMenu, QWidget

from studio.project import edits
from studio.project.catalogue import hints_of
from studio.project.format import Project
from studio.runtime.runs import Runtime
from studio.ui import theme
from studio.ui.document import Document, Selection
from studio.ui.models.editor import ModelDialog
from studio.ui.models.names import listed_name
from studio.ui.text_boxes import LineEditor, TextEditor, exact_text
from studio.ui.widgets import add_entry, button, column, combo_box, label, labelled, menu_button, restyle, say
from studio.values import as_text


@dataclass(frozen=True, eq=False)
class Binding:
    """Ties an editor to one value in the project."""

    document: Document
    runtime: Runtime
    info: FieldInfo
    read: Callable[[], Any]
    put: Callable[[Project, Any], Project]
    names: Callable[[], list[tuple[str, str]]] = list
    """What a template here may mention: words for the user, and the expression."""

    @property
    def title(self) -> str:
        return self.info.title or ""

    def write(self, value: Any, *, typing: bool = False) -> None:
        project = self.put(self.document.project, value)
        self.document.edit(f"change {self.title.lower()}", project, typing=self if typing else None)


@dataclass(frozen=True)
class Field:
    layout: QLayout
    refresh: Callable[[], None]


def field_for(binding: Binding) -> Field:
    annotation = binding.info.annotation
    if editor := hints_of(binding.info).get("editor"):
        return {"template": _template, "model": _model, "team": _team}[editor](binding)
    if annotation is bool:
        return _switch(binding)
    if get_origin(annotation) is Literal:
        labels = hints_of(binding.info).get("labels", {})
        return _choice(binding, lambda: {value: labels.get(value, value) for value in get_args(annotation)})
    return _line(binding)


class _Placeholders(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        for found in re.finditer(r"\{\{[^{]*?\}\}|\{%.*?%\}", text[:10_000]):
            start, length = (
                len(part.encode("utf-16-le", "replace")) // 2 for part in (text[: found.start()], found[0])
            )
            self.setFormat(start, length, theme.colour("accent_text"))


def _line(binding: Binding) -> Field:
    info = binding.info
    editor = LineEditor(placeholderText=hints_of(info).get("placeholder", ""), maxLength=1_000_000)
    complaint = label(wrap=True)
    complaint.hide()
    shown: list[Any] = [object()]

    def typed(text: str) -> None:
        value: Any = text
        try:
            if info.annotation is not str:
                annotation: Any = Annotated[info.annotation, *info.metadata, None]
                value = TypeAdapter(annotation).validate_python(text.strip() or info.default, strict=False)
        except ValidationError as error:
            why = error.errors()[0]
            wrong = (
                "It should be a whole number"
                if why["type"] == "int_parsing"
                else why["msg"].replace("Input", "It")
            )
            say(complaint, f"{wrong}.")
        else:
            say(complaint, "")
            shown[0] = value
            binding.write(value, typing=True)
        restyle(editor, "wrong", bool(complaint.text()))

    def refresh() -> None:
        if (value := binding.read()) != shown[0]:
            shown[0] = value
            editor.setText("" if value is None else as_text(value))
            editor.setCursorPosition(0)

    editor.textEdited.connect(typed)
    layout = labelled(binding.title, editor, info.description or "")
    layout.insertWidget(2, complaint)
    return Field(layout, refresh)


def _template(binding: Binding) -> Field:
    editor = TextEditor(placeholderText=hints_of(binding.info).get("placeholder", ""), undoRedoEnabled=False)
    editor.setTabChangesFocus(True)
    editor.setFixedHeight(116)
    _Placeholders(editor.document())
    shown = [""]

    def typed() -> None:
        # Highlighting counts as a change of text too, and must not make an edit.
        if (text := exact_text(editor)) != shown[0]:
            shown[0] = text
            binding.write(text, typing=True)

    def refresh() -> None:
        if (value := as_text(binding.read())) != shown[0]:
            with QSignalBlocker(editor):
                editor.setPlainText(value)
            shown[0] = exact_text(editor)

    def insert(expression: str) -> None:
        editor.insertPlainText(f"{{{{ {expression} }}}}")
        editor.setFocus()

    def offer_names(menu: QMenu) -> None:
        for words, expression in binding.names():
            add_entry(menu, words, partial(insert, expression))

    editor.textChanged.connect(typed)
    picker = menu_button("Insert", offer_names, "link", "plus")
    return Field(labelled(binding.title, editor, binding.info.description or "", picker), refresh)


def _switch(binding: Binding) -> Field:
    box = QCheckBox(binding.title)
    box.setAccessibleName(binding.title)
    box.clicked.connect(lambda checked: binding.write(checked))
    hint = label(binding.info.description or "", "hint", wrap=True)
    hint.setContentsMargins(26, 0, 0, 0)
    return Field(column(box, hint, gap=3), lambda: box.setChecked(bool(binding.read())))


def _choice(
    binding: Binding,
    options: Callable[[], dict[str, str]],
    more: tuple[str, Callable[[], object]] | None = None,
    *beside: QWidget,
) -> Field:
    """`more` is a last entry that makes a new option."""
    box = combo_box()
    box.setPlaceholderText("Choose…")
    box.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def refresh() -> None:
        box.clear()
        for value, text in options().items():
            box.addItem(text, value)
        if more:
            box.addItem(theme.icon("plus"), more[0])
        box.setCurrentIndex(box.findData(binding.read()))

    def chosen(index: int) -> None:
        if (value := box.itemData(index)) is not None:
            binding.write(value)
        elif more:
            refresh()
            more[1]()

    box.activated.connect(chosen)
    return Field(labelled(binding.title, box, binding.info.description or "", *beside), refresh)


def _model(binding: Binding) -> Field:
    document = binding.document

    def options() -> dict[str, str]:
        return {name: listed_name(model, name) for name, model in document.project.models.items()}

    def edit(name: str | None) -> None:
        ModelDialog(change, document, binding.runtime, name, binding.put).open()

    change = button("Change…", lambda: edit(as_text(binding.read())), "link")
    return _choice(binding, options, ("Add a model…", lambda: edit(None)), change)


def _team(binding: Binding) -> Field:
    document = binding.document

    def options() -> dict[str, str]:
        return {name: name for name in document.project.teams if name != document.team_name}

    def add() -> None:
        name = edits.fresh_id("team", document.project.teams)
        document.edit("add team", binding.put(edits.add_team(document.project, name), name))

    def step_in() -> None:
        if (name := as_text(binding.read())) in document.project.teams:
            document.select(Selection(), name)

    return _choice(binding, options, ("A new team", add), button("Open", step_in, "link"))
