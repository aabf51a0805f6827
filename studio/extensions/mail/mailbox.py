"""What a server and a folder of files have in common, and how a message is known and found again."""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from email.parser import BytesHeaderParser
from typing import Literal, NamedTuple, Protocol

from studio.documents.mail import Letter, parse
from studio.errors import StudioError
from studio.project.problem import suggest
from studio.values import Json, one_line

INBOX = "INBOX"
LABELS = "Labels"
"""The folder that holds a folder for each label, where there is no better way."""
_TELLING = ("Message-ID", "From", "Sender", "Reply-To", "To", "Date", "Subject")
_OF_MACHINES = ("List-Id", "List-Unsubscribe", "X-Autoreply", "X-Autorespond")
FIELDS = (
    *_TELLING,
    *_OF_MACHINES,
    "References",
    "In-Reply-To",
    "Auto-Submitted",
    "Precedence",
    "Return-Path",
)
"""All that `head_of` looks at."""
START_BYTES = 1 << 20
"""How much of a message is read where the whole is not needed or is too large."""
_MOST_COMPARED = 10_000
_ID = re.compile(r"mail:(\d{8}|undated)-[0-9a-f]{20}")
_NOBODY = re.compile(r"(?i)(mailer-daemon|postmaster|(do[-_.]?not|no)[-_.]?reply)([-+.][^@]*)?@")

Uid = int | str
Role = Literal["Drafts", "Sent"]


class Head(NamedTuple):
    """What is known of a message without its body."""

    folder: str
    uid: Uid
    id: str
    received: float
    size: int
    letter: Letter
    automatic: bool
    """A machine or a mailing list sent it, so a reply could start a loop."""


@dataclass(frozen=True)
class Query:
    unread: bool = False
    days: int = 0
    """Received within so many. With 0, at any time."""
    sent_around: date | None = None
    words: tuple[str, ...] = ()
    without_tag: str = ""


class Mailbox(Protocol):
    """Folders are named as `folders` gives them. What fails raises an OSError or IMAP's own error."""

    def folders(self) -> list[str]: ...

    def special(self, role: Role, *, create: bool) -> str | None: ...

    def label_folder(self, label: str, *, create: bool) -> str | None: ...

    def numbering(self, folder: str) -> int | None:
        """While it stays the same, a later message has a higher uid. None where that never holds."""

    def search(self, folder: str, query: Query) -> list[Uid]:
        """Oldest first. It may give more than was asked for by date."""

    def heads(self, folder: str, uids: Sequence[Uid]) -> Iterator[Head]:
        """In that order, without those that are gone."""

    def fetch(self, head: Head, most: int | None = None) -> bytes | None:
        """Leaves it unread. None if it is gone."""

    def tag(self, heads: Sequence[Head], label: str) -> bool:
        """False if labels cannot be put on the messages themselves."""

    def mark_answered(self, head: Head) -> None: ...

    def copy(self, head: Head, folder: str) -> None: ...

    def add(self, folder: str, data: bytes, role: Role) -> str | None:
        """The path, if it became a file."""

    def path_of(self, head: Head) -> str | None:
        """If it is a file."""

    def remove(self, head: Head) -> None: ...


def head_of(
    folder: str, uid: Uid, header: bytes, received: float, size: int, start: Callable[[], bytes]
) -> Head:
    """The id outlasts a move, a new numbering and a change of provider.

    A Message-ID alone would not do: a stranger can copy one, and some senders reuse theirs or give none.
    """
    letter, fields = parse(header), dict[str, str]()
    for name, value in BytesHeaderParser().parsebytes(header.removeprefix(b"\xef\xbb\xbf")).raw_items():
        fields.setdefault(name.lower(), "".join(str(value).split()))
    known = {name: fields.get(name.lower(), "") for name in FIELDS}
    digest = hashlib.sha256("\n".join(known[name] for name in _TELLING).encode(errors="surrogateescape"))
    if not (letter.message_id and letter.date):
        digest.update(b"".join(re.split(rb"\r?\n\r?\n", start(), maxsplit=1)[-1].split()))
    day = letter.date.date().isoformat().replace("-", "") if letter.date else "undated"
    automatic = bool(
        any(known[name] for name in _OF_MACHINES)
        or not re.match(r"(?i)no\b|$", known["Auto-Submitted"])
        or known["Precedence"].lower() in ("bulk", "list", "junk", "auto_reply")
        or known["Return-Path"] == "<>"
        or _NOBODY.match(letter.sender)
    )
    return Head(folder, uid, f"mail:{day}-{digest.hexdigest()[:20]}", received, size, letter, automatic)


def folder_named(box: Mailbox, name: str) -> str:
    """In any case, and with / between a folder and one inside it, whatever the server puts there."""

    def plain(text: str) -> str:
        folded = one_line(unicodedata.normalize("NFC", text)).casefold()
        return re.sub(r"\s*[./\\]\s*", "/", folded).removeprefix("inbox/")

    if plain(name) in ("", "inbox"):
        return INBOX
    folders = box.folders()
    if (
        found := name
        if name in folders
        else next((one for one in folders if plain(one) == plain(name)), None)
    ):
        return found
    remedy = suggest(name, folders, f"It has: {', '.join(folders[:20])}.")
    raise StudioError("mail_folder_missing", f"The mailbox has no folder '{one_line(name)}'. {remedy}")


def reference_to(value: Json) -> dict[str, str]:
    """All that is believed of a record: which message it means, and where to look first."""
    record = value if isinstance(value, dict) else {"id": value}
    if not _ID.fullmatch(found := str(record.get("id")).strip()):
        remedy = "Use Map to take them one at a time." if isinstance(value, list) else ""
        raise StudioError(
            "not_a_message",
            f"What it was given is {'a list, and ' * bool(remedy)}not a message from the mailbox. "
            + (remedy or "Give it a message as Mail has read it, or that message's id."),
        )
    return {"id": found, "folder": folder if isinstance(folder := record.get("folder"), str) else INBOX}


def copies_in(box: Mailbox, folder: str, wanted: str, *, by_day: bool = True) -> list[Head]:
    """The day in a message's id keeps the search small."""
    query = Query()
    with suppress(ValueError):
        # A server may judge a date outside these years in a way of its own.
        if by_day and 1971 < (day := date.fromisoformat(wanted[5:13])).year < 2100:
            query = Query(sent_around=day)
    uids = box.search(folder, query)[-_MOST_COMPARED:]
    return [head for head in box.heads(folder, uids) if head.id == wanted]


def copies_of(box: Mailbox, reference: dict[str, str]) -> list[Head]:
    """Those in the first folder that has the message."""
    folders = sorted(box.folders(), key=lambda one: (one != reference["folder"], one != INBOX, LABELS in one))
    # The last search is for a date that the server has read in another way.
    for folder, by_day in [*((one, True) for one in folders), (folders[0], False)]:
        if found := copies_in(box, folder, reference["id"], by_day=by_day):
            return found
    raise StudioError("message_gone", "The message is no longer in the mailbox. It may have been deleted.")
