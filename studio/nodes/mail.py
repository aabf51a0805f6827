"""Mail: reads, labels, drafts or sends, in the account that is attached to it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from studio.errors import StepError, StudioError
from studio.extensions.hooks import Hooks
from studio.extensions.mail.outgoing import Outgoing, as_edited, require_sendable, shown, why_not_unasked
from studio.extensions.mail.settings import AccountSettings
from studio.nodes.approval import answer_schema
from studio.nodes.effects import ask, made, note
from studio.nodes.kind import EffectFailed, NodeKind, PassedOver, Result, Step
from studio.project.catalogue import Known, Settings, later_setting, setting
from studio.project.format import Node
from studio.providers.rehearsal import LABEL
from studio.values import Json, as_text, one_line

_READING = {"action": ["read"]}
_WRITING = {"action": ["draft", "send"]}
_MOST_EDITS = 20
_STAND_IN = {
    "id": f"mail:undated-{'0' * 20}",
    "from": "someone@example.com",
    "from_name": "Someone",
    "to": [],
    "cc": [],
    "subject": f"{LABEL} A stand-in message",
    "date": "2000-01-01T00:00:00+00:00",
    "text": f"{LABEL} A rehearsal does not open the mailbox.",
    "attachments": [],
    "automatic": False,
    "folder": "INBOX",
}


class MailSettings(Settings):
    action: Literal["read", "label", "draft", "send"] = setting(
        "read",
        "What to do",
        labels={"read": "Read messages", "label": "Label a message", "draft": "Save a draft", "send": "Send"},
    )
    folder: str = setting("", "Folder", placeholder="The inbox", only_if=_READING)
    which: Literal["all", "unread"] = setting(
        "all",
        "Which messages",
        "Reading here never marks one as read.",
        labels={"all": "Read and unread", "unread": "Only unread"},
        only_if=_READING,
    )
    days: int = setting(30, "From the last days", "0 for any age.", ge=0, le=36_500, only_if=_READING)
    without_label: str = setting(
        "",
        "Only without this label",
        "Give a message this label when it is done. Each run then takes the oldest that are left.",
        placeholder="Handled",
        only_if=_READING,
    )
    max_messages: int = setting(50, "Most messages in a run", ge=1, le=1000, only_if=_READING)
    message: str = setting(
        "",
        "Message",
        "One that Mail has read, to label or to reply to. If empty, a label goes on what arrives.",
        editor="template",
        short=True,
        only_if={"action": ["label", "draft", "send"]},
    )
    label: str = setting("", "Label", editor="template", short=True, only_if={"action": ["label"]})
    to: str = setting(
        "",
        "To",
        "Leave it empty for a reply, which goes to the sender.",
        editor="template",
        short=True,
        only_if=_WRITING,
    )
    subject: str = setting(
        "", "Subject", "A reply needs none.", editor="template", short=True, only_if=_WRITING
    )
    text: str = setting("{{ input }}", "Text", editor="template", only_if=_WRITING)
    attachments: str = setting(
        "",
        "Attachments",
        "A file or a list of files, which this run was given or has made.",
        editor="template",
        short=True,
        only_if=_WRITING,
    )
    ask: bool = setting(
        True,
        "Ask me before it is sent",
        "You see the whole mail, and can edit it.",
        only_if={"action": ["send"]},
    )
    cc: str = setting("", "Copy to (Cc)", editor="template", short=True, advanced=True, only_if=_WRITING)
    later: bool = later_setting(only_if={"action": ["send"]})

    def gap(self) -> str:
        is_open = self.later and self.action == "send" and not (self.message.strip() or self.to.strip())
        return "Enter the address that it sends to." * is_open

    def caption(self) -> str:
        sends = "Sends, if you agree" if self.ask else "Sends unasked"
        return {"read": "Reads mail", "label": "Labels mail", "draft": "Saves a draft", "send": sends}[
            self.action
        ]

    def flaws(self, node: Node) -> Iterator[str]:
        if len(node.extensions) != 1:
            yield "needs one mail account. Attach the extension Mail account, and no other."
        if self.action == "label" and not self.label.strip():
            yield "has no label to give. Enter one."
        if self.action in ("draft", "send") and self.message.strip() and self.to.strip():
            yield "has both a message to reply to and a recipient. A reply goes to the sender, so empty 'To'."
        if self.action == "send" and not (self.message.strip() or self.to.strip() or self.later):
            yield "has nobody to send to. Enter an address, or a message to reply to."

    def result_fields(self) -> tuple[str, ...] | None:
        return ("to", "cc", "subject", "attachments", "text") if self.action in ("draft", "send") else None

    def field_types(self) -> list[Known]:
        return [
            Known(name, "list" if name == "attachments" else "text") for name in self.result_fields() or ()
        ]

    def detail_types(self, node: Node) -> list[Known]:
        outcomes = ("added", "replaced", "unchanged", "left")
        return [Known("more", "yes_no"), Known("draft", "choice", outcomes), Known("edited", "yes_no")]

    def port_fields(self, port: str) -> list[Known]:
        return [Known("value", "any"), Known("reason")] if port == "rejected" else []


Account = Hooks[AccountSettings]


async def run(step: Step, settings: MailSettings) -> Result:
    name, (_, account) = next(iter(step.extensions.items()))
    if not isinstance(account, AccountSettings):
        raise StepError(
            "bad_settings", f"cannot use '{name}'. Attach the extension Mail account in its place."
        )
    work = {"read": _read, "label": _label, "draft": _draft, "send": _send}[settings.action]
    try:
        return await work(step, settings, Hooks(step, name, account, {}))
    except StudioError as error:
        raise StepError(error.code, f"cannot go on. {error.message}") from None


async def _warn(step: Step, event: str, text: str) -> None:
    await step.do(note(event, f"{step.title} {text}", warning=True))


async def _read(step: Step, settings: MailSettings, account: Account) -> Result:
    if step.rehearsal and not account.settings.is_folder:
        await _warn(step, "rehearsed", "gave a stand-in message, because a rehearsal opens no mailbox.")
        return Result([_STAND_IN], details={"more": False})
    request = settings.model_dump(include={"folder", "which", "days", "max_messages", "without_label"})
    got = await account.act("read", request, label="reads mail")
    return Result(got["messages"], details={"more": got["more"]})


def _message(step: Step, template: str) -> Json:
    """Without its text, which the journal need not hold once more."""
    value = step.render(template)
    if isinstance(value, dict):
        return {"id": value.get("id"), "folder": value.get("folder")}
    return [] if isinstance(value, list) else as_text(value)[:100]


async def _label(step: Step, settings: MailSettings, account: Account) -> Result:
    if step.rehearsal:
        await _warn(step, "rehearsed", "was passed over, because a rehearsal changes nothing.")
        return Result(step.input)
    request = {
        "message": _message(step, settings.message.strip() or "{{ input }}"),
        "label": step.render(settings.label),
    }
    await account.act(
        "label", request, label=f"labels a message: {one_line(as_text(request['label'])[:100])}"
    )
    return Result(step.input)


async def _prepared(step: Step, settings: MailSettings, account: Account) -> Outgoing:
    if step.rehearsal:
        raise PassedOver
    request = {
        name: step.render(getattr(settings, name)) for name in ("to", "cc", "subject", "text", "attachments")
    }
    if settings.message.strip():
        request["message"] = _message(step, settings.message.strip())
    mail: Outgoing = await account.act("prepare", request, label="puts the mail together")
    return mail


def _result(mail: Outgoing, **details: Json) -> Result:
    return Result({"to": "", "cc": "", "subject": "", "attachments": []} | shown(mail), details=details)


async def _draft(step: Step, settings: MailSettings, account: Account) -> Result:
    mail = await _prepared(step, settings, account)
    done = await account.act("draft", mail, label=f"saves a draft: {mail['subject']}")
    if done["path"]:
        await step.do(made(done["path"]))
    return _result(mail, draft=done["outcome"])


async def _send(step: Step, settings: MailSettings, account: Account) -> Result:
    mail = proposed = await _prepared(step, settings, account)
    require_sendable(mail, account.settings)
    if settings.ask:
        mail, refusal = await _approved(step, mail, account.settings)
    elif refusal := why_not_unasked(mail) or None:
        await _warn(step, "not_sent", f"sent nothing to {mail['to'][0]}. {refusal}")
    if refusal is not None:
        return Result({"value": step.input, "reason": refusal}, "rejected", {"edited": False})
    request = {"mail": mail, "unasked": not settings.ask}
    stamp = await account.act("send", request, label=f"sends to {', '.join(mail['to'])}", changes_world=True)
    try:
        if path := await account.act("file_sent", request | stamp, label="files what it has sent"):
            await step.do(made(path))
    except EffectFailed as error:
        if account.settings.is_folder:
            raise
        # The mail is out, and a failed step would invite sending it again.
        await _warn(step, "not_filed", f"sent its mail, but could not file it under Sent. {error}")
    return _result(mail, edited=mail != proposed)


async def _approved(step: Step, mail: Outgoing, account: AccountSettings) -> tuple[Outgoing, str | None]:
    """The mail as the person wants it, or their reason against it. An edit that cannot go out comes back."""
    prompt = f"Send this {'reply' if mail['reply'] else 'mail'} from {account.own_address}?"
    prompt += " It answers a machine or a mailing list." * bool(why_not_unasked(mail))
    value, complaint = shown(mail), ""
    source = {"source": {"name": "The message", "text": mail["reply"]["words"]}} if mail["reply"] else {}
    for _ in range(_MOST_EDITS):
        question = {
            "kind": "approval",
            "prompt": complaint + prompt,
            "value": value,
            "schema": answer_schema({}),
        }
        [answer] = await step.do(ask(question | source))
        if not answer["approved"]:
            return mail, answer.get("reason", "")
        value = answer.get("value", value)
        try:
            require_sendable(edited := as_edited(mail, value), account)
        except StudioError as error:
            complaint = f"{error.message} "
        else:
            return edited, None
    return mail, complaint.strip()


@dataclass(frozen=True, kw_only=True)
class _MailKind(NodeKind):
    def ports_with(self, settings: Settings) -> tuple[str, ...]:
        """Only sending can be rejected."""
        return (
            self.ports if isinstance(settings, MailSettings) and settings.action == "send" else self.ports[:1]
        )


KIND = _MailKind(
    name="mail",
    title="Mail",
    summary="Reads, labels, drafts or sends mail.",
    tagline="Works with mail",
    shelf="Mail and files",
    rank=63,
    settings=MailSettings,
    ports=("out", "rejected"),
    details=("more", "draft", "edited"),
    takes_extensions=True,
    takes_its_time=True,
    run=run,
)
