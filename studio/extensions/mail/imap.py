"""A mailbox on an IMAP server."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta
from functools import partial
from typing import Any

from imapclient import IMAPClient, imap_utf7

from studio.extensions.kind import ToolError
from studio.extensions.mail.mailbox import FIELDS, INBOX, LABELS, START_BYTES, Head, Query, Role, Uid, head_of

_AT_A_TIME = 200
_SEARCHED_AT_A_TIME = 50_000
"""The answer is one line, and imaplib takes none of more than a megabyte."""
_MOST_REMEMBERED = 20_000
_LONGEST_KEYWORD = 50
"""Dovecot's limit, which a few words outside the Latin alphabet pass."""
_GMAIL = "X-GM-EXT-1"
_GMAILS_OWN = re.compile(
    r"(?i)inbox|sent( mail)?|drafts?|trash|bin|spam|starred|important|unread|chats?|all( mail)?|snoozed|muted"
)
_OBEYED = re.compile(r"(?i)(non?|not)?junk(recorded)?|forwarded|redirected|nil")
"""Keywords that mail programs and spam filters act on."""


class ImapMailbox:
    """For one thread at a time."""

    def __init__(self, client: Any, *, labels_as_folders: bool) -> None:
        self.client = client
        client.normalise_times = False
        self._is_gmail = client.has_capability(_GMAIL)
        self._labels_as_folders = labels_as_folders and not self._is_gmail
        self._heads: dict[tuple[str, int | None, Uid], Head] = {}
        self.begin()

    def begin(self) -> None:
        """Forgets what others may have changed since the last piece of work."""
        self._open: tuple[str, bool] | None = None
        self._about: dict[bytes, Any] = {}
        self._listing: list[tuple[Sequence[bytes], bytes | None, str]] | None = None

    def _select(self, folder: str, *, to_change: bool = False) -> None:
        if self._open not in ((folder, to_change), (folder, True)):
            self._open = None
            self._about = self.client.select_folder(folder, readonly=not to_change)
            self._open = (folder, to_change)

    def _listed(self) -> list[tuple[Sequence[bytes], bytes | None, str]]:
        if self._listing is None:
            self._listing = self.client.list_folders()
        return self._listing

    def folders(self) -> list[str]:
        closed = {b"\\noselect", b"\\nonexistent"}
        names = [name for flags, _, name in self._listed() if not closed & {flag.lower() for flag in flags}]
        return [INBOX, *sorted(name for name in names if name.upper() != INBOX)]

    def _own_folder(self, *path: str, create: bool) -> str | None:
        prefix, between = "", next((mark.decode() for _, mark, _ in self._listed() if mark), "-")
        if self.client.has_capability("NAMESPACE") and (personal := self.client.namespace().personal):
            prefix = personal[0][0]
        name = prefix + between.join(part.replace(between, "_") for part in path)
        found = next((one for one in self.folders() if one.casefold() == name.casefold()), None)
        if found or not create:
            return found
        self.client.create_folder(name)
        self._listing = None
        # Many mail programs show only the folders that are subscribed to.
        with suppress(IMAPClient.Error):
            self.client.subscribe_folder(name)
        return name

    def special(self, role: Role, *, create: bool) -> str | None:
        found: str | None = self.client.find_special_folder(f"\\{role}".encode())
        return found or self._own_folder(role, create=create)

    def label_folder(self, label: str, *, create: bool) -> str | None:
        return None if self._is_gmail else self._own_folder(LABELS, label, create=create)

    def numbering(self, folder: str) -> int | None:
        self._select(folder)
        return self._about.get(b"UIDVALIDITY")

    def search(self, folder: str, query: Query) -> list[Uid]:
        self._select(folder)
        terms: list[object] = ["UNDELETED", *["UNSEEN"] * query.unread]
        # A server counts whole days, in a time zone of its own.
        if query.days:
            terms += ["SINCE", date.today() - timedelta(query.days + 1)]
        if day := query.sent_around:
            terms += ["SENTSINCE", day - timedelta(1), "SENTBEFORE", day + timedelta(2)]
        for word in query.words:
            terms += ["TEXT", word]
        if not query.without_tag:
            return self._search(terms)
        if self._is_gmail:
            label = imap_utf7.encode(_gmail_label(query.without_tag))
            return self._search([*terms, "NOT", "X-GM-LABELS", label])
        try:
            return self._search([*terms, "UNKEYWORD", _keyword(query.without_tag)])
        except IMAPClient.AbortError:
            raise
        except IMAPClient.Error:
            # A server that keeps no keywords may not even search for one.
            self._select(folder, to_change=True)
            if self._keeps(_keyword(query.without_tag)):
                raise
            return self._search(terms)

    def _search(self, terms: list[object]) -> list[Uid]:
        charset = None if all(str(term).isascii() for term in terms) else "UTF-8"
        count, step = self._about.get(b"EXISTS", 0), _SEARCHED_AT_A_TIME
        parts = (f"{at}:{at + step - 1 if at + step <= count else '*'}" for at in range(1, count + 1, step))
        try:
            if count <= step:
                return sorted(self.client.search(terms, charset))
            return sorted({uid for part in parts for uid in self.client.search([part, *terms], charset)})
        except IMAPClient.Error as error:
            # A server need know only ASCII, and Exchange knows no more. Only an agent searches for words.
            if charset and "BADCHARSET" in str(error).upper():
                message = "This mail server searches only for words in plain a to z. Try other words."
                raise ToolError(message) from None
            raise

    def heads(self, folder: str, uids: Sequence[Uid]) -> Iterator[Head]:
        numbering = self.numbering(folder)
        wanted = ["INTERNALDATE", "RFC822.SIZE", f"BODY.PEEK[HEADER.FIELDS ({' '.join(FIELDS)})]"]
        for at in range(0, len(uids), _AT_A_TIME):
            if len(self._heads) > _MOST_REMEMBERED or numbering is None:
                self._heads.clear()
            some = uids[at : at + _AT_A_TIME]
            self._select(folder)
            new = [uid for uid in some if (folder, numbering, uid) not in self._heads]
            for uid, got in self.client.fetch(new, wanted).items():
                if (header := _body_in(got)) is not None:
                    received = when.timestamp() if (when := got.get(b"INTERNALDATE")) else 0
                    size, start = got.get(b"RFC822.SIZE", 0), partial(self._start, folder, uid)
                    self._heads[folder, numbering, uid] = head_of(folder, uid, header, received, size, start)
            yield from [head for uid in some if (head := self._heads.get((folder, numbering, uid)))]

    def _start(self, folder: str, uid: Uid) -> bytes:
        return self._fetch(folder, uid, START_BYTES) or b""

    def fetch(self, head: Head, most: int | None = None) -> bytes | None:
        return self._fetch(head.folder, head.uid, most)

    def _fetch(self, folder: str, uid: Uid, most: int | None) -> bytes | None:
        self._select(folder)
        return _body_in(
            self.client.fetch([uid], [f"BODY.PEEK[]{f'<0.{most}>' if most else ''}"]).get(uid, {})
        )

    def _keeps(self, keyword: str) -> bool:
        """A server that does not say which flags last keeps them all."""
        lasting = {flag.lower() for flag in self._about.get(b"PERMANENTFLAGS", (b"\\*",))}
        return len(keyword) <= _LONGEST_KEYWORD and bool(lasting & {b"\\*", keyword.lower().encode()})

    def tag(self, heads: Sequence[Head], label: str) -> bool:
        if self._labels_as_folders:
            return False
        self._select(heads[0].folder, to_change=True)
        uids = [head.uid for head in heads]
        if self._is_gmail:
            self.client.add_gmail_labels(uids, [_gmail_label(label)], silent=True)
        elif self._keeps(_keyword(label)):
            self.client.add_flags(uids, [_keyword(label)], silent=True)
        else:
            return False
        return True

    def mark_answered(self, head: Head) -> None:
        self._select(head.folder, to_change=True)
        self.client.add_flags([head.uid], ["\\Answered"], silent=True)

    def copy(self, head: Head, folder: str) -> None:
        self._select(head.folder)
        self.client.copy([head.uid], folder)

    def add(self, folder: str, data: bytes, role: Role) -> None:
        self.client.append(folder, data, ["\\Seen", *["\\Draft"] * (role == "Drafts")])
        self._open = None

    def path_of(self, head: Head) -> None:
        """A message on a server is no file."""

    def remove(self, head: Head) -> None:
        self._select(head.folder, to_change=True)
        self.client.delete_messages([head.uid], silent=True)
        # A plain EXPUNGE would also take what the owner has marked, and may still want back.
        if self.client.has_capability("UIDPLUS"):
            self.client.uid_expunge([head.uid])


def _body_in(got: dict[bytes, Any]) -> bytes | None:
    """Servers spell the name of what was asked for in ways of their own."""
    body = next((value for name, value in got.items() if name.startswith(b"BODY[")), None)
    return body if isinstance(body, bytes) else None


def _keyword(label: str) -> str:
    """A keyword is ASCII without spaces. Servers ignore case in it, so accents are spelt in one case."""
    letters = "".join(letter if letter.isascii() else letter.lower() for letter in label.replace(" ", "_"))
    return "Label_" * bool(_OBEYED.fullmatch(label)) + str(imap_utf7.encode(letters).decode())


def _gmail_label(label: str) -> str:
    """Gmail's own labels move or delete a message."""
    return f"{LABELS}/{label}" if _GMAILS_OWN.fullmatch(label.partition("/")[0].strip()) else label
