"""Asks before a project does what the user has not allowed it yet."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from studio.errors import StudioError
from studio.runtime import grants
from studio.runtime.home import Home
from studio.runtime.job import Job
from studio.ui.dialogs import ask, tell
from studio.ui.document import Document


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
        listed = "".join(f"\n•  {job.in_words(want)}" for want in wanted)
        text = f"It wants to:\n{listed}\n\nAllow this only if you trust its author."
        ask(parent, "Trust this project?", text, ("Allow and run", allow), ("Do not run", None))
    else:
        then()
