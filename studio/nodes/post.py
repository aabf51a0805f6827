"""Post: sends a text to a chat through its webhook, after a person has approved it."""

from collections.abc import Iterator
from typing import Literal

from studio.errors import StepError
from studio.extensions.desk import Workplace
from studio.nodes.approval import answer_schema
from studio.nodes.effects import ask, note
from studio.nodes.kind import NodeKind, PassedOver, Result, Step
from studio.project.catalogue import Known, Settings, later_setting, setting
from studio.project.format import Node
from studio.project.wants import Want
from studio.values import Json, as_text

_CHAT = "the chat"


class PostSettings(Settings):
    key: str = setting(
        "",
        "Webhook address",
        "Whoever has it can post, so it is kept in this computer's keyring, never in the project.",
        editor="secret",
    )
    key_env: str = setting(
        "", "Environment variable with the address", "Used if the keyring has none.", advanced=True
    )
    service: Literal["auto", "slack", "discord", "teams", "mattermost", "google_chat"] = setting(
        "auto",
        "Chat service",
        labels={
            "auto": "Tell from the address",
            "slack": "Slack",
            "discord": "Discord",
            "teams": "Microsoft Teams",
            "mattermost": "Mattermost",
            "google_chat": "Google Chat",
        },
    )
    text: str = setting("{{ input }}", "Text", "A long one goes as several messages.", editor="template")
    ask: bool = setting(True, "Ask me before posting", "You can change the text then.")
    max_messages: int = setting(
        10, "Most messages", "If the text needs more, nothing is posted.", ge=1, le=100, advanced=True
    )
    later: bool = later_setting()

    def gap(self) -> str:
        is_open = self.later and not (self.key or self.key_env)
        return "Make an incoming webhook in your chat, and enter its address." * is_open

    def flaws(self, node: Node) -> Iterator[str]:
        if not (self.key or self.key_env or self.later):
            yield "has no webhook address. Make an incoming webhook in your chat, and enter its address."
        elif self.holds_key():
            yield "has its webhook's address written in the project. Store it as its key instead."

    def holds_key(self) -> bool:
        return "://" in self.key + self.key_env

    def wants(self) -> Iterator[Want]:
        if self.key or self.key_env:
            yield Want("post", self.key or self.key_env)
        if self.key:
            yield Want("key", self.key, _CHAT)
        if self.key_env:
            yield Want("variable", self.key_env, _CHAT)

    def detail_types(self, node: Node) -> list[Known]:
        return [Known("messages", "number")]

    def port_fields(self, port: str) -> list[Known]:
        return [Known("value"), Known("reason")] if port == "rejected" else []


async def run(step: Step, settings: PostSettings) -> Result:
    from studio.nodes.chats.services import SERVICES

    value = step.render(settings.text)
    text = "" if value is None else as_text(value, indent=2)
    hook = {"key": settings.key, "key_env": settings.key_env, "service": settings.service}
    # Before the question, so that nobody approves what cannot be sent.
    if not step.rehearsal:
        hook["service"] = await step.act("service", hook, label="looks up its webhook")
    if settings.ask and text.strip():
        where = _CHAT if hook["service"] == "auto" else SERVICES[hook["service"]].title
        schema = answer_schema({"type": "string"})
        question = {"kind": "approval", "prompt": f"Post this to {where}?", "value": text, "schema": schema}
        [answer] = await step.do(ask(question))
        if not answer["approved"]:
            return Result({"value": text, "reason": answer.get("reason", "")}, "rejected", {"messages": 0})
        text = as_text(answer.get("value", text))
    if step.rehearsal:
        raise PassedOver
    return Result(text, details={"messages": await _post(step, hook, text, settings.max_messages)})


async def _post(step: Step, hook: Json, text: str, most: int) -> int:
    from studio.nodes.chats.services import messages_for

    messages = messages_for(hook["service"], text)
    if len(messages) > most:
        raise StepError(
            "value_too_large",
            f"would need {len(messages):,} messages for its text, and may post {most}, so it posted none. "
            "Shorten the text, or allow more (max_messages).",
        )
    if not messages:
        await step.do(
            note("nothing_posted", f"{step.title} had no text, so it posted nothing.", warning=True)
        )
    # Each is an effect of its own, so that a resumed or retried run goes on after the last that was sent.
    for number, message in enumerate(messages, 1):
        label = f"posts message {number} of {len(messages)}" if len(messages) > 1 else "posts its message"
        await step.act("send", hook | {"text": message, "number": number}, label=label, changes="once")
    return len(messages)


async def _service(place: Workplace, request: Json) -> Json:
    from studio.nodes.chats.webhook import service_of

    return await service_of(place, request)


async def _send(place: Workplace, request: Json) -> Json:
    from studio.nodes.chats.webhook import send

    await send(place, request)


KIND = NodeKind(
    name="post",
    title="Post to chat",
    summary="Posts a text to Slack, Teams, Discord, Mattermost or Google Chat.",
    tagline="Posts to a chat",
    shelf="Mail and files",
    rank=66,
    settings=PostSettings,
    ports=("out", "rejected"),
    details=("messages",),
    run=run,
    actions={"service": _service, "send": _send},
)
