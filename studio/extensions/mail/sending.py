"""Sends a mail, and afterwards tidies the mailbox as a mail program would."""

import asyncio
import contextlib
import email.utils
import re
import smtplib

from studio.errors import StepError, StudioError
from studio.extensions.mail.account import Account, in_mailbox, signed_in
from studio.extensions.mail.composing import compose
from studio.extensions.mail.connecting import Login, failure, open_smtp
from studio.extensions.mail.drafts import drafts_of
from studio.extensions.mail.mailbox import Mailbox, Query, copies_of, reference_to
from studio.extensions.mail.outgoing import Outgoing, require_sendable
from studio.values import Json, it_said

_AT_ONCE = 2
"""Providers turn away an account that opens many connections."""
_LOOKED_BACK = 200
_SECONDS_TO_TAKE = 600
"""A server may check a whole mail before it answers, and giving up then leaves the sending in doubt."""


async def send(desk: Account, request: Json) -> Json:
    """Gives what `file_sent` needs beside the request."""
    mail: Outgoing = request["mail"]
    require_sendable(mail, desk.settings)
    domain = desk.settings.own_address.partition("@")[2]
    stamp = {
        "message_id": email.utils.make_msgid(domain=domain),
        "date": email.utils.formatdate(localtime=True),
    }
    data = await asyncio.to_thread(compose, desk, mail, **stamp, unasked=request["unasked"])
    if desk.settings.is_folder:
        desk.warnings.append(f"'{desk.name}' is a folder for trying, so its mail was only saved under Sent.")
    else:
        recipients = list(dict.fromkeys([*mail["to"], *mail["cc"]]))
        turns = await desk.services.lasting(
            ("sending", desk.settings.smtp, desk.settings.login),
            lambda: contextlib.nullcontext(asyncio.Semaphore(_AT_ONCE)),
        )
        async with turns:
            await signed_in(desk, lambda login: asyncio.to_thread(_deliver, desk, login, recipients, data))
    return stamp


def _deliver(desk: Account, login: Login, recipients: list[str], data: bytes) -> None:
    """To all of the recipients or to none."""
    server = desk.settings.smtp
    try:
        with contextlib.closing(open_smtp(server, login)) as client:
            size = [f"SIZE={len(data)}"] * client.has_extn("size")
            _expect(client.mail(desk.settings.own_address, size), 250)
            for address in recipients:
                code, words = reply = client.rcpt(address)
                if code >= 500:
                    message = f"sent nothing, because {server.host} refused the recipient {address}."
                    raise StepError("recipient_refused", message + it_said(words.decode(errors="replace")))
                _expect(reply, 250, 251)
            _expect(client.docmd("DATA"), 354)
            text = re.sub(rb"(?m)^\.", b"..", data.removesuffix(b"\r\n"))
            for at in range(0, len(text), 1 << 16):
                client.send(text[at : at + (1 << 16)])
            if not desk.stopped.is_set():
                _finish(client, server.host)
    except OSError as error:
        raise failure(server, error) from None


def _finish(client: smtplib.SMTP, host: str) -> None:
    """Until it has the final dot, a server cannot have taken the mail."""
    assert client.sock
    client.sock.settimeout(_SECONDS_TO_TAKE)
    try:
        client.send(b"\r\n.\r\n")
        code, words = client.getreply()
    except OSError:
        code, words = -1, b""
    if 400 <= code < 600 and words != b"Line too long.":
        raise smtplib.SMTPResponseException(code, words)
    if code != 250:
        raise StepError(
            "mail_in_doubt",
            f"lost the connection to {host} just as the mail went out, so it may have been sent. "
            "Look in your Sent folder, or ask the recipient, before you send it again.",
            in_doubt=True,
        )
    with contextlib.suppress(OSError):
        client.sock.settimeout(2)
        client.quit()


def _expect(reply: tuple[int, bytes], *codes: int) -> None:
    if reply[0] not in codes:
        raise smtplib.SMTPResponseException(*reply)


async def file_sent(desk: Account, request: Json) -> str | None:
    """Comes to the same if it is done again. A folder of files gives the path of the copy."""
    mail: Outgoing = request["mail"]

    def work(box: Mailbox) -> str | None:
        path = None
        if not desk.settings.server_files_sent and (sent := box.special("Sent", create=True)):
            latest = box.heads(sent, box.search(sent, Query())[-_LOOKED_BACK:])
            if filed := [head for head in latest if head.letter.message_id == request["message_id"]]:
                path = box.path_of(filed[0])
            else:
                data = compose(desk, mail, request["message_id"], request["date"], unasked=request["unasked"])
                path = box.add(sent, data, "Sent")
        if drafts := box.special("Drafts", create=False):
            for head, _ in drafts_of(box, drafts, mail)[0]:
                box.remove(head)
        if mail["reply"]:
            with contextlib.suppress(StudioError):
                box.mark_answered(copies_of(box, reference_to(mail["reply"]))[0])
        return path

    return await in_mailbox(desk, work)
