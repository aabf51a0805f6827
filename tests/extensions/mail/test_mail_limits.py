"""Mail that is too large, too much or gone, and what an agent's tools say then."""

import pytest

from studio.errors import StudioError
from studio.extensions.mail import eml_folder, labels, reading, signing_in
from studio.extensions.mail.eml_folder import FolderMailbox
from studio.extensions.mail.mailbox import INBOX, Query
from tests.support.clerk import Clerk
from tests.support.mail_servers import letter
from tests.support.one_step import failure, one_step, output
from tests.support.teams import decided, outcome

REPLY = {"message": "{{ input }}", "text": "Thanks."}


def using(mail, tool, **arguments):
    data = one_step("tool", extensions=["post"], tool=tool)
    data["extensions"] = {"post": {"kind": "mail", "settings": mail.settings | {"approval": "never"}}}
    return outcome(mail.runtime, data, arguments)


def test_attachments_are_cut_by_number_and_by_length(mail, account, monkeypatch):
    monkeypatch.setattr(reading, "MOST_ATTACHMENTS", 2)
    monkeypatch.setattr(reading, "MOST_ATTACHED_CHARACTERS", 5)
    account.put(letter("Files", attachments=[("a.txt", b"one"), ("b.txt", b"two"), ("c.txt", b"three")]))
    [message] = mail("read")
    assert [file["text"] for file in message["attachments"]] == ["one", "tw"]
    assert message["warnings"] == [
        "Only the first 2 of its attachments were read.",
        "Only the first 2 characters of b.txt were read.",
    ]


def test_a_message_gets_only_so_many_labels(mail, account, monkeypatch):
    monkeypatch.setattr(labels, "MOST", 1)
    account.put(letter("Hours"))
    code, _ = mail.failure("label", mail("read")[0], label="{{ ['One', 'Two'] }}")
    assert (code, account.listed()[0].flags) == ("bad_label", set())


def test_files_of_one_name_are_both_attached_and_a_message_goes_as_plain_bytes(mail, account):
    account.put(letter("Files", attachments=[("a.txt", b"one"), ("b.txt", b"two")]))
    [message] = mail("read")
    message["attachments"] = [file | {"name": "a.eml"} for file in message["attachments"]]
    mail("draft", message, **REPLY, attachments="{{ input.attachments }}")
    files = list(account.listed("Drafts")[0].message.iter_attachments())
    second = f"a {message['attachments'][1]['id'][-6:]}.eml"
    assert [(one.get_filename(), one.get_content()) for one in files] == [("a.eml", b"one"), (second, b"two")]
    assert {one.get_content_type() for one in files} == {"application/octet-stream"}


def test_attachments_that_are_too_large_together_are_refused(mail, account, monkeypatch):
    monkeypatch.setattr("studio.extensions.mail.preparing.MOST_MEGABYTES", 0)
    account.put(letter("Files", attachments=[("a.txt", b"one")]))
    code, _ = mail.failure("draft", mail("read")[0], **REPLY, attachments="{{ input.attachments }}")
    assert (code, account.listed("Drafts")) == ("file_too_large", [])


def test_a_mail_without_a_sender_cannot_be_answered(mail, account):
    account.put(b"Subject: Who\r\nMessage-ID: <1@example.com>\r\n\r\nHello.\r\n")
    code, message = mail.failure("draft", mail("read")[0], **REPLY)
    assert (code, 'The mail "Who" has no sender' in message) == ("bad_address", True)


def test_the_tool_says_when_a_part_or_the_message_is_not_there(mail, account, monkeypatch):
    account.put(letter("Hours"))
    known = mail("read")[0]["id"]
    assert (
        "There is no part 2. The last is part 1."
        in failure(using(mail, "read_mail", message=known, part=2))[1]
    )
    monkeypatch.setattr("studio.extensions.mail.imap.ImapMailbox.fetch", lambda *_: None)
    assert "The message has just been deleted." in failure(using(mail, "read_mail", message=known))[1]


def test_a_folder_passes_over_empty_files_and_refuses_too_many(tmp_path, monkeypatch):
    (tmp_path / "a.eml").write_bytes(b"Subject: One\r\n\r\nHello.")
    (tmp_path / "b.eml").touch()
    assert FolderMailbox(tmp_path).search(INBOX, Query()) == ["a.eml"]
    monkeypatch.setattr(eml_folder, "MOST_FILES", 1)
    with pytest.raises(StudioError, match="holds more than 1 messages"):
        FolderMailbox(tmp_path).search(INBOX, Query())


def test_an_agent_never_answers_a_machine_unasked_but_may_write_a_new_mail(mail, account, runtime, server):
    account.put(letter("Away", Auto_Submitted="auto-replied"))
    note, known = {"to": "ann@example.com", "text": "Hello."}, mail("read")[0]["id"]
    clerk = Clerk(runtime, server, "mail", **account.settings)
    assert (clerk("send_mail", **note, reply_to_message=known)[:6], account.sent) == ("Error:", [])
    assert clerk("send_mail", **note, subject="News") == "It has been sent to ann@example.com."


def test_a_rehearsed_tool_opens_no_mailbox(mail, runtime):
    data = one_step("tool", extensions=["post"], tool="read_mail") | {"rehearsal": True}
    data["extensions"] = {"post": {"kind": "mail", "settings": mail.settings}}
    summary = outcome(runtime, data, {"message": "any"})
    assert output(summary) == "(A rehearsal does not open the mailbox.)"
    assert "'post' read no mail, because this is a rehearsal." in summary["warnings"]


def test_a_server_that_takes_no_recipient_for_now_gets_no_mail(mail, account, servers):
    servers.mishaps |= {"RCPT": ["451 Later"]}
    assert (mail.failure("send", to="bo@example.com", ask=False)[0], account.sent) == ("mail_busy", [])


def test_an_account_that_may_not_send_is_checked_without_its_outgoing_server(mail):
    mail.settings |= {"may_send": False, "smtp_port": mail.settings["imap_port"]}
    found = mail.act("check")
    assert (found["sends"], found["problems"]) == (False, [])


def test_a_sign_in_needs_oauth_and_somebody_who_finishes_it(mail, tokens, monkeypatch):
    monkeypatch.setattr(signing_in, "open_page", lambda page: None)
    monkeypatch.setattr(signing_in, "_SECONDS_TO_SIGN_IN", 0)
    with pytest.raises(StudioError, match="does not sign in with the browser"):
        mail.act("sign_in")
    mail.settings |= tokens.settings
    with pytest.raises(StudioError, match="waited ten minutes"):
        mail.act("sign_in")


def test_edits_that_can_never_go_out_end_in_a_rejection(mail, account, monkeypatch):
    monkeypatch.setattr("studio.nodes.mail._MOST_EDITS", 1)
    [ask] = mail.start("send", to="bo@example.com", text="Hello.")["asks"]
    summary = decided(mail.run, {"approved": True, "value": ask["question"]["value"] | {"to": "nobody"}})
    assert (summary["asks"], account.sent) == ([], [])
