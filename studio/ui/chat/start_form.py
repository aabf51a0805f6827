"""The dialog from which a run starts if the team's Input has fields."""

from collections.abc import Callable, Mapping, Sequence

from PySide6.QtWidgets import QWidget

from studio.errors import StepError, StudioError
from studio.project.fields import Field
from studio.runtime.intake import take_in
from studio.ui.dialogs import Dialog, in_background
from studio.ui.running.form import Form
from studio.ui.widgets import button, label, say, shortened
from studio.values import Json

_WARNINGS_SHOWN = 4


class StartDialog(Dialog):
    def __init__(
        self,
        parent: QWidget,
        verb: str,
        fields: Sequence[Field],
        typed: Mapping[str, str],
        start: Callable[[Json], object],
    ) -> None:
        super().__init__(parent, "Start a run", 540)
        self._verb, self._fields, self._start = verb, fields, start
        self._warned: tuple[dict[str, str], list[str]] | None = None
        """The entries and the warnings about them that the user has seen."""
        self.form = Form(fields, typed)
        self._notice = label(wrap=True)
        self._notice.hide()
        self._confirm = button(verb, self._submit, "primary", "run")
        self.arrange(
            label("What should the team work on?", "title"),
            self.form,
            self._notice,
            buttons=[None, button("Cancel", self.reject), self._confirm],
        )
        self._confirm.setDefault(True)
        self.form.enter()

    def _submit(self) -> None:
        if not self.form.is_sound():
            self._say("")
            return
        fields, typed = self._fields, self.form.typed()
        reads_files = any(field.type in ("file", "folder") for field in fields)
        self._say("Reading the files…" * reads_files, "note", busy=True)
        in_background(self, lambda: take_in(fields, typed), self._taken_in, self._failed)

    def _taken_in(self, taken: tuple[Json, list[str]]) -> None:
        record, warnings = taken
        if warnings and self._warned != (self.form.typed(), warnings):
            self._warned = (self.form.typed(), warnings)
            lines = [shortened(warning, 200) for warning in warnings[:_WARNINGS_SHOWN]]
            lines += [f"And {more:,} more."] if (more := len(warnings) - len(lines)) else []
            self._say("\n".join(lines), "warning")
            self._confirm.setText(f"{self._verb} without them")
        elif self.isVisible():
            self.accept()
            self._start(record)

    def _failed(self, error: StudioError | StepError) -> None:
        self._say(error.message)

    def _say(self, text: str, role: str = "error", *, busy: bool = False) -> None:
        self._confirm.setText(self._verb)
        self._confirm.setEnabled(not busy)
        self.form.setEnabled(not busy)
        say(self._notice, text, role)
        self.fit()
