"""Keeps one draft for each reply, however often it is asked for, and never touches a person's own words.

A draft's Message-ID holds the mail's key and a digest of what it said. While that still fits, it is ours.
"""

import email.utils
import hashlib
import os
import re

from studio.documents.mail import parse
from studio.extensions.changes_made import change_noted, note_change
from studio.extensions.mail.account import Account, in_mailbox
from studio.extensions.mail.composing import compose
from studio.extensions.mail.mailbox import Head, Mailbox, Query
from studio.extensions.mail.outgoing import Outgoing
from studio.values import Json, encode

_OURS = re.compile(r"<draft\.([0-9a-f]{16})\.([0-9a-f]{16})\.[0-9a-f]+@")


def _digest(data: bytes) -> str:
    letter = parse(data)
    files = [(name, hashlib.sha256(content).hexdigest()) for name, content in letter.attachments]
    said = [letter.to, letter.cc, letter.subject, letter.text.split(), files]
    return hashlib.sha256(encode(said)).hexdigest()[:16]


def drafts_of(box: Mailbox, folder: str, mail: Outgoing) -> tuple[list[tuple[Head, str]], bool]:
    """Those that are still as we wrote them, with their digests, and whether a person has worked on one."""
    answered = mail["reply"]["thread"][-1:] if mail["reply"] else []
    ours, has_theirs = [], False
    for head in list(box.heads(folder, box.search(folder, Query()))):
        if not (mark := _OURS.match(head.letter.message_id)):
            has_theirs |= bool(answered) and head.letter.references[-1:] == answered
        elif mark[1] == mail["key"] and (data := box.fetch(head)):
            if _digest(data) == mark[2]:
                ours.append((head, mark[2]))
            else:
                has_theirs = True
    return ours, has_theirs


async def draft(desk: Account, mail: Outgoing) -> Json:
    """`outcome` is `added`, `replaced`, `unchanged` or `left`. A folder of files also gives the `path`."""

    def work(box: Mailbox) -> Json:
        date = email.utils.formatdate(localtime=True)
        digest = _digest(compose(desk, mail, "", date))
        folder = box.special("Drafts", create=True)
        assert folder
        ours, has_theirs = drafts_of(box, folder, mail)
        if has_theirs:
            subject = mail["subject"][:60]
            desk.warnings.append(f'You have already worked on a draft of "{subject}", so it was left alone.')
            return {"outcome": "left", "path": None}
        path, same = None, next((head for head, one in ours if one == digest), None)
        if not same:
            note_change(desk, outcome := "replaced" if ours else "added")
            domain = desk.settings.own_address.partition("@")[2]
            message_id = f"<draft.{mail['key']}.{digest}.{os.urandom(4).hex()}@{domain}>"
            path = box.add(folder, compose(desk, mail, message_id, date), "Drafts")
        elif outcome := change_noted(desk):
            path = box.path_of(same)
        # Only now, so that a crash leaves one too many for the next attempt to remove, and never none.
        for head, _ in ours:
            if head is not same:
                box.remove(head)
        return {"outcome": outcome or "unchanged", "path": path}

    return await in_mailbox(desk, work)
