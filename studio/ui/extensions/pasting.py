"""The dialog that takes MCP servers in the JSON that their makers publish."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from studio.errors import StepError, StudioError
from studio.project import chips, edits
from studio.ui import theme
from studio.ui.dialogs import Dialog, in_background
from studio.ui.document import Selection, wants_of
from studio.ui.extensions.bench import Bench
from studio.ui.models.editor import tell_key_is_not_kept
from studio.ui.text_boxes import exact_text
from studio.ui.widgets import button, label, labelled, say

if TYPE_CHECKING:
    from studio.extensions.mcp.pasting import Pasted


class PasteDialog(Dialog):
    def __init__(self, parent: QWidget, bench: Bench) -> None:
        super().__init__(parent, "Paste servers", 560)
        self._bench = bench
        self._text = QPlainTextEdit(placeholderText='{"mcpServers": {…}}', tabChangesFocus=True)
        self._text.setFont(theme.fixed_font(12))
        self._text.setMinimumHeight(220)
        self._notice = label(wrap=True)
        self._notice.hide()
        self._confirm = button("Add them", self._read, "primary")
        hint = (
            "From a server's manual, or from another app. Keys in them go to this computer's keyring, "
            "and not into the project."
        )
        self.arrange(
            label("Paste servers", "title"),
            labelled("Settings", self._text, hint),
            self._notice,
            buttons=[None, button("Cancel", self.reject), self._confirm],
        )
        self._text.setFocus()

    def _read(self) -> None:
        text, secrets = exact_text(self._text), self._bench.runtime.secrets

        def work() -> tuple[list["Pasted"], bool]:
            from studio.extensions.mcp.pasting import read_servers

            servers = list(read_servers(text))
            kept = [secrets.store(name, key) for server in servers for name, key in server.keys.items()]
            return servers, all(kept)

        self._confirm.setEnabled(False)
        in_background(self, work, lambda read: self._add(*read), self._failed)

    def _failed(self, error: StudioError | StepError) -> None:
        self._confirm.setEnabled(True)
        say(self._notice, error.message)
        self.fit()

    def _add(self, servers: list["Pasted"], keys_kept: bool) -> None:
        """They take the place of the extension on show, if that is still blank."""
        document = self._bench.document
        project, team, shown = document.project, document.team_name, document.selection.chip
        if not (shown and servers and self.isVisible()):
            return
        if not project.extensions[shown.name].settings:
            project = edits.detach(project, team, *shown)
        added = []
        for server in servers:
            project, chip = chips.add(project, team, shown.node, server.extension, server.name)
            document.note_keys(wants_of(project, chip.name), server.keys)
            added.append(chip)
        self.accept()
        document.edit("add servers", project, select=Selection(chip=added[0]))
        if not keys_kept:
            tell_key_is_not_kept(self._bench.widget)
