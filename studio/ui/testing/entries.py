"""The entries of a form in a case's editor: for the Input's fields, or those that a person is asked for."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QLayout, QLineEdit, QWidget

from studio.errors import StudioError
from studio.nodes.input import input_fields
from studio.project.entries import entries_of, sample_entries
from studio.project.fields import Field
from studio.project.format import Team
from studio.project.forms import read
from studio.runtime.bench.inputs import question_of
from studio.ui import paths
from studio.ui.dialogs import pick_file, usual_folder
from studio.ui.testing.controls import GrowingEditor, choice, line_box, titled_lines
from studio.ui.testing.tie import Tie
from studio.ui.widgets import button, column, label, row, shortened
from studio.values import Json, as_text
from studio.writing.records import label_of

_PLACEHOLDERS = {
    "number": "A number",
    "date": "A date, such as 2030-01-31",
    "list": "One item on each line",
    "file": "A file in the project’s folder",
    "folder": "A folder in the project’s folder",
}
_OUTSIDE = (
    "A case reads only what lies in the saved project’s folder. Move it there, or make the case from a run."
)


def input_entries(tie: Tie) -> QLayout:
    fields = input_fields(tie.project.teams.get(tie.case.team, Team()))
    if not fields:
        text = "" if tie.case.input is None else as_text(tie.case.input)
        take = partial(_set_input, tie, "input")
        return column(GrowingEditor("Input of the case", text, take, "What the team is asked", lines=2))

    def record() -> dict[str, Json]:
        """As a run reads it: names in any case, and a bare text for the first field."""
        given = tie.case.input if isinstance(tie.case.input, dict) else {fields[0].name: tie.case.input}
        names = {one.name.casefold(): one.name for one in fields} | {one.name: one.name for one in fields}
        return {
            names.get(name) or names.get(name.strip().casefold(), name): one for name, one in given.items()
        }

    def put(field: Field, text: str) -> None:
        _set_input(tie, ("input", field.name), record() | {field.name: text})

    entries = column(form_entries(tie, "Input", fields, record, put))
    known = {field.name for field in fields}
    if strays := [name for name in record() if name not in known]:
        text = f"It has entries for which the Input has no field: {shortened(', '.join(strays), 120)}."

        def drop() -> None:
            tie.set("change input", input={name: one for name, one in record().items() if name in known})

        entries.addLayout(line := row(label(text, "warning", wrap=True), button("Remove them", drop, "link")))
        line.setStretch(0, 1)
    return entries


def _set_input(tie: Tie, typing: object, value: Json) -> None:
    tie.set("change input", typing, input=value)


def form_entries(
    tie: Tie,
    within: str,
    fields: Sequence[Field],
    record: Callable[[], dict[str, Json]],
    put: Callable[[Field, str], object],
) -> QLayout:
    lines = []
    for field in fields:
        name, flaw = f"{within}, {label_of(field.name)}", label(wrap=True)
        line = row(*_entry(tie, name, field, record().get(field.name), partial(put, field)), gap=4)
        line.setStretch(0, 1)
        lines.append((label_of(field.name), column(line, flaw, gap=4)))
        tie.flaws.append((flaw, partial(_flaw, tie, field, record)))
    return titled_lines(*lines)


def _flaw(tie: Tie, field: Field, record: Callable[[], dict[str, Json]]) -> str | None:
    try:
        read(field, value := record().get(field.name))
    except StudioError as error:
        return error.message
    is_path = field.type in ("file", "folder") and isinstance(value, str) and value.strip()
    return _OUTSIDE if is_path and not sample_entries([field], record(), tie.document.file) else None


def _entry(tie: Tie, name: str, field: Field, value: Json, take: Callable[[str], object]) -> list[QWidget]:
    text = entries_of([field], {field.name: value})[field.name]
    placeholder = ". ".join(filter(None, ("Optional" * (not field.required), _PLACEHOLDERS.get(field.type))))
    if field.type in ("choice", "yes_no"):
        listed = field.choices if field.type == "choice" else ("Yes", "No")
        options = ({} if field.required else {"": "Leave it empty"}) | {one: one for one in listed if one}
        chosen = next((one for one in options if one.casefold() == text.strip().casefold()), text)
        return [choice(name, options, chosen, take, "Choose…")]
    if field.type in ("text", "list"):
        return [GrowingEditor(name, text, take, placeholder)]
    if field.type not in ("file", "folder"):
        return [line_box(name, text, take, placeholder)]
    if isinstance(value, dict | list):
        text, placeholder = "", f"Kept in the case: {shortened(question_of({'': value}).lstrip(': '), 60)}"
    box = line_box(name, text, take, placeholder)
    browse = button("Browse…", partial(_browse, tie, field, box), "link")
    browse.setAccessibleName(f"Browse for {field.name}")
    return [box, browse]


def _browse(tie: Tie, field: Field, box: QLineEdit) -> None:
    def take(path: Path) -> None:
        box.setText(paths.written(path, tie.document.file))
        box.textEdited.emit(box.text())

    pattern = "All files (*)" * (field.type == "file")
    pick_file(box, f"Choose a {field.type}", usual_folder(tie.document.file), pattern, take)
