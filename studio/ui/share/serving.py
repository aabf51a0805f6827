"""Starts, watches and ends the process that serves a team. The window never waits for it, but to close."""

import contextlib
import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, QProcess, QTimer, Signal

from studio import programs
from studio.errors import StepError, StudioError
from studio.project.edits import changed
from studio.project.file import dumps
from studio.project.format import Project
from studio.runtime.job import Job
from studio.runtime.readiness import require_keys
from studio.serve.access import new_token
from studio.ui.dialogs import in_background
from studio.values import Json

if TYPE_CHECKING:
    from studio.ui.window import Window

USUAL_PORT = 8000
_PORT = "port to serve on"
_TOPIC = "serving"
_MILLIS_TO_END = 10_000


@dataclass(frozen=True)
class Offer:
    """What is served, and to whom."""

    job: Job
    name: str
    project: Project
    """As the canvas had it, even if the job rehearses."""
    file: Path | None
    path: Path | None
    is_public: bool
    rehearses: bool
    port: int
    token: str


class Serving(QObject):
    changed = Signal()

    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self._window, self._document = window, window.document
        self.offer: Offer | None = None
        """From the wish to start until the wish to stop."""
        self.addresses: list[str] = []
        """Empty until it listens."""
        self.trouble = self.remark = ""
        self.is_of_open_project = True
        self._process: QProcess | None = None
        self._heard: Offer | None = None
        """The offer that the process was started for."""
        self._order: tuple[Offer, bytes] | None = None
        self._document.opened.connect(self._follow_opening)
        self._document.changed.connect(self._follow_edit)
        window.closing.connect(self._end_for_good)
        window.installEventFilter(self)

    @property
    def last_port(self) -> int:
        port = self._window.runtime.home.read_table("window").get(_PORT)
        return port if isinstance(port, int) and 0 < port < 65536 else USUAL_PORT

    @property
    def is_behind(self) -> bool:
        """Whether the project has changed since, in more than its looks and its test cases."""
        if self.offer is None or not self.is_of_open_project:
            return False
        served, now = self.offer.project, self._document.project
        is_same = (
            changed(now, layout=served.layout, sticky_notes=served.sticky_notes, tests=served.tests) == served
        )
        return not is_same or self.offer.file != self._document.file

    def start(self, job: Job, *, is_public: bool, rehearses: bool, port: int) -> None:
        """It takes the place of what is served. Links keep working only if that was the same project."""
        document, secrets = self._document, self._window.runtime.secrets
        token = self.offer.token if self.offer and self.is_of_open_project else new_token()
        secrets.conceal(token)
        place = (document.name, document.project, document.file, document.path)
        offer = Offer(job, *place, is_public, rehearses, port, token)
        self.stop()
        self.offer, self.is_of_open_project = offer, True
        self.changed.emit()

        def order() -> bytes:
            require_keys(job, secrets)
            # Without a keyring, only this process has them.
            keys = {want.what: secrets.stored(want.what) for want in job.wants if want.kind == "key"}
            told = {
                "project": dumps(job.project),
                "file": offer.file and str(offer.file),
                "keys": {name: key for name, key in keys.items() if key},
            }
            return f"{json.dumps(told | {'is_public': is_public, 'port': port, 'token': token})}\n".encode()

        def launch(line: bytes) -> None:
            if self.offer is offer:
                self._order = offer, line
                self._launch()

        def refuse(error: StudioError | StepError) -> None:
            if self.offer is offer:
                self._fail(error.message)

        in_background(self, order, launch, refuse)

    def stop(self) -> None:
        self.offer = self._order = self._heard = None
        self.addresses, self.trouble, self.remark = [], "", ""
        self._window.files.notices.dismiss(_TOPIC)
        if process := self._process:
            process.closeWriteChannel()
            QTimer.singleShot(_MILLIS_TO_END, process, process.kill)
        self.changed.emit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # A window that stays in the tray for its triggers counts as closed. A minimised one does not.
        if event.type() == QEvent.Type.Hide and not event.spontaneous() and self.offer:
            self.stop()
        return False

    def _launch(self) -> None:
        """Once the one before has given up the port and its runs."""
        if self._process or not self._order:
            return
        (self._heard, line), self._order = self._order, None
        self._process = process = QProcess(self)
        process.setStandardErrorFile(QProcess.nullDevice())
        process.readyReadStandardOutput.connect(self._read)
        process.finished.connect(self._ended)
        process.errorOccurred.connect(self._follow_error)
        program, *arguments = programs.own_script(str(Path(__file__).with_name("child.py")))
        process.start(program, arguments)
        process.write(line)

    def _read(self) -> None:
        while self._process and self._process.canReadLine():
            message = json.loads(bytes(self._process.readLine().data()))
            if self._heard:
                self._hear(self._heard, message)

    def _hear(self, offer: Offer, message: Json) -> None:
        match message:
            case {"ready": {"hosts": hosts, "port": port}}:
                self.addresses = [f"http://{host}:{port}" for host in hosts]
                self.offer = replace(offer, port=port)
                if port != offer.port:
                    self.remark = f"Port {offer.port} is in use or not allowed, so it took port {port}."
                else:
                    with contextlib.suppress(StudioError):
                        self._window.runtime.home.update_table("window", {_PORT: port})
            case {"error": why}:
                self._fail(why)
            # What it says of single runs is in the Inbox and the History.
            case {"news": str(news)} if news.startswith(("warning: ", "error: ")):
                self.remark = news.partition(" ")[2]
        self.changed.emit()

    def _follow_error(self, error: QProcess.ProcessError) -> None:
        if error == QProcess.ProcessError.FailedToStart:
            self._ended()

    def _ended(self) -> None:
        self._read()
        if process := self._process:
            self._process = None
            process.deleteLater()
        if self._heard:
            self._fail("The server has ended unexpectedly. Start it again, and its unfinished runs go on.")
        self._launch()

    def _fail(self, why: str) -> None:
        was_listening = bool(self.addresses)
        self.stop()
        self.trouble = why
        if was_listening or self._window.isActiveWindow():
            self._window.files.notices.tell(_TOPIC, f"The team is not served. {why}", role="warning")
        self.changed.emit()

    def _follow_edit(self) -> None:
        if self.offer:
            self.changed.emit()

    def _follow_opening(self) -> None:
        path = self._document.path
        self.is_of_open_project = bool(self.offer and path and path == self.offer.path)
        self._follow_edit()

    def _end_for_good(self) -> None:
        self.stop()
        if (process := self._process) and not process.waitForFinished(_MILLIS_TO_END):
            process.kill()
            process.waitForFinished()
