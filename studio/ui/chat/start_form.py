"""The form from which a run starts if the team's Input has fields."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from PySide6.QtWidgets import QFrame

from studio.errors import StepError, StudioError
from studio.project.fields import Field
from studio.runtime.intake import take_in
from studio.ui.dialogs import ask, in_background
from studio.ui.running.form import Form
from studio.ui.widgets import column, label, say, shortened
from studio.values import Json

_WARNINGS_SHOWN = 4


class StartForm(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.fields: Sequence[Field] = ()
        self._form: Form | None = None
        self._offered: dict[str, str] = {}
        self._reading: object = None
        self._notice = label(wrap=True)
        self._body = column(self._notice, gap=5)
        self.setLayout(self._body)
        self._notice.hide()

    def typed(self) -> dict[str, str]:
        return self._form.typed() if self._form else {}

    def in_brief(self) -> str:
        typed = self.typed()
        entries = (
            Path(typed[field.name]).name if field.type in ("file", "folder") else typed[field.name]
            for field in self.fields
        )
        return " · ".join(filter(None, entries))

    @property
    def is_untouched(self) -> bool:
        return self.typed() == self._offered

    def offer(self, fields: Sequence[Field], typed: Mapping[str, str]) -> None:
        self.set_fields(fields, typed)
        self._offered = self.typed()

    def set_fields(self, fields: Sequence[Field], typed: Mapping[str, str]) -> None:
        self.give_up()
        if self._form:
            self._form.hide()
            self._form.deleteLater()
        self.fields, self._form = fields, Form(fields, typed, compact=True) if fields else None
        if self._form:
            self._body.insertWidget(0, self._form, 1)

    def take(self, paths: Sequence[Path]) -> None:
        """Each goes into the next field of its kind."""
        typed, free, left = self.typed(), list(self.fields), []
        for path in paths:
            if field := next(
                (one for one in free if one.type == ("folder" if path.is_dir() else "file")), None
            ):
                free.remove(field)
                typed[field.name] = str(path)
            else:
                left.append(path.name)
        self.set_fields(self.fields, typed)
        if left:
            say(
                self._notice,
                f"The form has no field for {shortened(', '.join(left), 80)}. Add one to the Input.",
            )

    def enter(self) -> None:
        if self._form:
            self._form.enter()

    def give_up(self) -> None:
        """Whatever is being read is no longer wanted."""
        self._reading = None
        say(self._notice, "")

    def submit(self, verb: str, start: Callable[[Json], object], show: Callable[[], object]) -> None:
        """`show` brings the form into view, when it has something to say."""
        if self._form is None or self._reading:
            return
        say(self._notice, "")
        fields, typed, reading = self.fields, self.typed(), object()
        if not self._form.is_sound():
            show()
            # Only an entry that is in view can take the focus.
            self._form.is_sound()
            return
        if not any(field.type in ("file", "folder") and typed[field.name].strip() for field in fields):
            start(take_in(fields, typed)[0])
            return

        def is_wanted() -> bool:
            is_current = self._reading is reading
            if is_current:
                self.give_up()
            return is_current and typed == self.typed()

        def done(taken: tuple[Json, list[str]]) -> None:
            record, warnings = taken
            lines = [shortened(warning, 200) for warning in warnings[:_WARNINGS_SHOWN]]
            lines += [f"And {more:,} more."] if (more := len(warnings) - len(lines)) else []
            if not is_wanted():
                return
            if lines:
                choices = (("Cancel", None), (f"{verb} without them", lambda: start(record)))
                ask(self, "Not all of it could be read", "\n\n".join(lines), *choices)
            else:
                start(record)

        def failed(error: StudioError | StepError) -> None:
            if is_wanted():
                say(self._notice, error.message)

        self._reading = reading
        show()
        say(self._notice, "Reading the files… Esc gives it up.", "note")
        self.enter()
        in_background(self, lambda: take_in(fields, typed), done, failed)
