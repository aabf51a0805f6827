"""Brings back the edits that an app left unsaved when it ended without being asked to."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from studio.errors import StudioError
from studio.project import edits
from studio.runtime.amounts import counted
from studio.runtime.drafts import Draft, Slot, left_behind
from studio.runtime.home import Home
from studio.runtime.loose_keys import with_keys_from
from studio.runtime.versions import fingerprint
from studio.ui.dialogs import ask
from studio.ui.document import Document
from studio.ui.keeping.disk import read, stamp_of
from studio.ui.keeping.notices import Notices, Offer
from studio.ui.keeping.replacing import about_missing_keys, replace_project
from studio.ui.widgets import shortened

if TYPE_CHECKING:
    from studio.ui.keeping.files import Files

_TOPIC = "recovery"


class Recovery:
    def __init__(self, files: "Files", document: Document, home: Home) -> None:
        self._files, self._document, self._home = files, document, home
        self._notices = files.notices

    def _drafts(self) -> dict[str, Draft]:
        found = {}
        for name, draft in left_behind(self._home):
            if isinstance(draft, Draft):
                found[name] = draft
            else:
                self._notices.tell("damaged draft", draft.message, role="warning")
        return found

    def bring_back(self, path: Path | None) -> bool:
        """The latest edits to this file, or without one, the latest of all."""
        fitting = (name for name, draft in self._drafts().items() if path is None or draft.path == path)
        return any(map(self._recover, fitting))

    def offer_the_rest(self) -> None:
        """One at a time. Those that the user passes over stay for the next start."""
        self._notices.dismiss(_TOPIC)
        if drafts := self._drafts():
            name, draft = next(iter(drafts.items()))
            title = shortened(draft.project.name or (draft.path.stem if draft.path else "Untitled"), 60)
            more = f" So were those to {counted(len(drafts) - 1, 'other project')}." * (len(drafts) > 1)
            self._notices.tell(
                _TOPIC,
                f"Your unsaved edits to “{title}” were kept when the app last ended.{more}",
                ("Open them", partial(self._files.when_saved, partial(self._open, name))),
                ("Delete them…", partial(self._ask_to_delete, name, title)),
            )

    def _open(self, name: str) -> None:
        if not self._recover(name):
            self._notices.tell(Notices.PASSING, "Those edits are saved by now, or open in another window.")
        self.offer_the_rest()

    def _ask_to_delete(self, name: str, title: str) -> None:
        def delete() -> None:
            if slot := Slot.claimed(self._home, name):
                slot.discard()
            self.offer_the_rest()

        text = f"The unsaved edits to “{title}” are then lost for good."
        ask(self._notices, "Delete these edits?", text, ("Delete", delete), ("Cancel", None))

    def _recover(self, name: str) -> bool:
        if (slot := Slot.claimed(self._home, name)) is None:
            return False
        try:
            draft = slot.read()
        except StudioError:
            slot.release()
            return False
        files, document = self._files, self._document
        stamp = stamp_of(draft.file) if draft.file else None
        try:
            saved = read(draft.file) if draft.file else None
        except StudioError:
            saved = None
        start = saved or edits.new_project()
        project, missing = with_keys_from(draft.project, start)
        if project == start:
            slot.discard()
            return False
        files.show(start, draft.file, as_copy=not (draft.path and saved), stamp=stamp)
        replace_project(document, "recover unsaved edits", project, draft.team)
        document.grants |= draft.allowed
        files.autosave.adopt(slot)
        files.places.frame_recovered()

        text, role = "Your unsaved edits are back.", "note"
        offers: list[Offer] = [("Discard them", partial(document.history.setIndex, 0))]
        if draft.path and saved is None:
            why = "is gone" if stamp is None else "cannot be read"
            text, role = f"{text} Their file {draft.path} {why}, so saving will ask where.", "warning"
            offers = [("Save as…", files.save_as)]
        elif draft.path and saved:
            offers.insert(0, ("Compare…", partial(files.disk.compare, "Your unsaved edits", saved, project)))
            if fingerprint(saved) != draft.began_from:
                files.disk.is_contested = True
                text, role = f"{text} {draft.path.name} was changed elsewhere meanwhile.", "warning"
        self._notices.tell(Notices.PASSING, text + about_missing_keys(missing), *offers, role=role)
        return True
