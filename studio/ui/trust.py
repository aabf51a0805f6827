"""Asks before a project does what the user has not allowed it yet."""

from collections.abc import Callable, Iterator, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QPlainTextEdit, QScrollArea, QWidget

from studio.errors import StudioError
from studio.project.wants import Want
from studio.runtime import grants
from studio.runtime.home import Home
from studio.runtime.job import Job
from studio.ui import theme
from studio.ui.approvals.unseen import revealed
from studio.ui.dialogs import Dialog, tell
from studio.ui.document import Document
from studio.ui.widgets import button, column, frame, label, picture, row, shortened

_TITLE = "Trust this project?"
_GROUPS = (
    ("Programs", "tool", ("command",)),
    ("Code", "python", ("code",)),
    ("Folders and files", "files", ("write", "change", "read", "file", "notes", "seen")),
    ("Mail and chat", "inbox", ("send", "post", "mailbox")),
    ("Hosts", "http", ("private", "web", "host")),
    ("Keys", "guardrail", ("key", "variable")),
)
"""What can do the most harm comes first."""
_WIDTH, _TALLEST = 640, 440
_MOST_LINES = 200
"""Longer code gets a box that scrolls by itself, since a label lays all its text out at once."""


def with_trust(parent: QWidget, document: Document, home: Home, job: Job, then: Callable[[], object]) -> None:
    def allow() -> None:
        document.grants |= set(job.wants)
        try:
            if document.path:
                grants.remember(home, document.path, job.wants)
        except StudioError as error:
            tell(parent, "The run cannot go on", error.message)
        else:
            then()

    if wanted := [want for want in job.wants if want not in document.allowed]:
        _TrustDialog(parent, job, wanted, allow).open()
    else:
        then()


class _TrustDialog(Dialog):
    def __init__(self, parent: QWidget, job: Job, wanted: Sequence[Want], allow: Callable[[], None]) -> None:
        super().__init__(parent, _TITLE, _WIDTH)

        def confirm() -> None:
            self.accept()
            allow()

        groups = []
        for title, icon, kinds in _GROUPS:
            if lines := [line for want in wanted if want.kind in kinds for line in _lines(job, want)]:
                heading = row(picture(icon, "text"), label(title, "strong"), None)
                groups.append(column(heading, column(*lines, gap=6, margins=(23, 0, 0, 0)), gap=6))
        listed = frame(column(*groups, None, gap=16, margins=(14, 12, 14, 12)))
        area = QScrollArea(widgetResizable=True)
        area.setAccessibleName("What it wants")
        area.setProperty("role", "wants")
        area.setWidget(listed)
        needed = listed.heightForWidth(_WIDTH - 64) + 12
        area.setMinimumHeight(min(_TALLEST, needed))
        goes_on = needed > _TALLEST and len(wanted) > 1
        refuse = button("Do not run", self.reject, "primary")
        advice = "Allow this only if you wrote it, or trust its author."
        advice += " If this list changes, you are asked again."
        box = frame(column(area, margins=(1, 1, 1, 1)), "row")
        self.arrange(
            label(_TITLE, "title"),
            label(f"It wants to (scroll down to see all {len(wanted)}):" if goes_on else "It wants to:"),
            box,
            label(advice, "hint", wrap=True),
            buttons=[None, button("Allow and run", confirm), refuse],
        )
        self.fit()
        refuse.setDefault(True)
        self.setFocus()


def _lines(job: Job, want: Want) -> Iterator[QWidget]:
    title, settings = job.step_wants.get(want, ("", None))
    if want.kind != "code" or settings is None:
        yield _whole(f"•  {want}")
        return
    yield _whole(f"•  {want}, in {shortened(title, 80)}:")
    for _, code in settings.holding("code"):
        text = code.strip("\n").replace("\r\n", "\n").expandtabs(4)
        shown: QWidget
        if text.count("\n") > _MOST_LINES:
            shown = QPlainTextEdit(revealed(text), readOnly=True)
            shown.setMinimumHeight(300)
        else:
            shown = _whole(text, "code")
        shown.setAccessibleName(f"The code in {shortened(title, 80)}")
        shown.setFont(theme.fixed_font(12))
        yield shown


def _whole(text: str, role: str = "") -> QLabel:
    """Nothing is cut off or invisible: a word that is too long makes the list scroll sideways."""
    made = label(revealed(text), role, wrap=True)
    made.setMinimumWidth(0)
    made.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return made
