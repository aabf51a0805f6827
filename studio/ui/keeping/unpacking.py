"""Opens a bundle, once it has been unpacked in the background."""

from functools import partial
from pathlib import Path

from studio.errors import StepError, StudioError
from studio.runtime.amounts import counted
from studio.runtime.bundle.unpacking import Unpacked, unpack
from studio.runtime.home import Home
from studio.ui.dialogs import in_background, tell, usual_folder
from studio.ui.document import Document
from studio.ui.keeping.files import Files
from studio.ui.keeping.notices import Notices

_TOPIC = "unpacking"


def open_bundle(files: Files, document: Document, home: Home, bundle: Path) -> None:
    notices, left = files.notices, document.project

    def show(unpacked: Unpacked) -> None:
        if files.open(unpacked.project):
            text = f"{bundle.name} was unpacked into {unpacked.project.parent}."
            if links := unpacked.links:
                text += f" It had {counted(len(links), 'link')}, such as {links[0]}. Links are left out."
            notices.tell(Notices.PASSING, text)

    def done(unpacked: Unpacked) -> None:
        notices.dismiss(_TOPIC)
        # The user has already been asked about all edits but those made meanwhile.
        if document.project == left:
            show(unpacked)
        else:
            files.when_saved(partial(show, unpacked))

    def failed(error: StudioError | StepError) -> None:
        notices.dismiss(_TOPIC)
        tell(notices, "This bundle cannot be opened", error.message)

    notices.tell(_TOPIC, f"Unpacking {bundle.name}…")
    in_background(
        notices, partial(unpack, bundle, home, bundle.absolute().parent, usual_folder()), done, failed
    )
