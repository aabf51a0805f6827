"""Group: peers that talk, in turns, as a moderator picks them, or by handing off to each other."""

import re
from collections.abc import Iterable
from typing import Literal

from studio.nodes import structured
from studio.nodes.effects import call_member, note
from studio.nodes.kind import NodeKind, Result, Step
from studio.nodes.members import member_named, members_of, no_members, reply_in, roster
from studio.nodes.signals import NEXT, last_line, without_done
from studio.nodes.structured import decide, said
from studio.project.catalogue import Known, Settings, setting
from studio.project.fields import record
from studio.project.format import DEFAULT_MODEL, Node
from studio.providers import rehearsal
from studio.values import Json, as_text

_DIRECT = "Everybody reads your message, unless it begins with @name: then only that member does."
_ENDING = "If the task is finished, end with a last line that says only DONE."
_HANDOFF = "To hand the task to another member, end with the line NEXT: name. Otherwise the talk ends."
_NOBODY = "(nobody)"
_MODERATED = {"mode": ["moderator"]}


class GroupSettings(Settings):
    mode: Literal["turns", "moderator", "handoff"] = setting(
        "turns",
        "Who speaks next",
        labels={
            "turns": "Each in turn",
            "moderator": "A moderator picks",
            "handoff": "The speaker hands off",
        },
    )
    instructions: str = setting("", "Instructions for the moderator", editor="template", only_if=_MODERATED)
    model: str = setting(DEFAULT_MODEL, "The moderator's model", editor="model", only_if=_MODERATED)
    max_rounds: int = setting(10, "Maximum rounds", "One member speaks in each.", ge=1, le=200)
    stop_when: str = setting(
        "",
        "Stop when",
        "The talk ends at the first message for which this holds.",
        editor="condition",
        placeholder="'agreed' in input.text",
    )
    result: Literal["last", "transcript"] = setting(
        "last", "What goes on", labels={"last": "The last message", "transcript": "The whole talk"}
    )

    def flaws(self, node: Node) -> Iterable[str]:
        return no_members(node)

    def most_calls(self, node: Node) -> int:
        return self.max_rounds * structured.MOST_CALLS * (self.mode == "moderator")

    def most_runs(self) -> int:
        return self.max_rounds

    def detail_types(self, node: Node) -> list[Known]:
        return [
            Known("messages", "records"),
            Known("rounds", "number"),
            Known("ended", "choice", ("done", "condition", "max_rounds")),
        ]

    def condition_fields(self, node: Node) -> list[Known]:
        people = [Known(name, "choice", node.members) for name in ("sender", "to")]
        return [Known("text"), *people, Known("round", "number")]


async def run(step: Step, settings: GroupSettings) -> Result:
    members = members_of(step)
    messages: list[Json] = []
    speaker: str | None = members[0]
    ended, rounds = "max_rounds", 0
    while rounds < settings.max_rounds:
        if settings.mode == "moderator":
            speaker = await _moderate(step, settings, messages)
        elif settings.mode == "turns":
            speaker = members[rounds % len(members)]
        if speaker is None:
            ended = "done"
            break
        rounds += 1
        [outcome] = await step.exchange([call_member(speaker, _briefing(step, settings, speaker, messages))])
        message, following, done = _read(step, speaker, rounds, reply_in(outcome))
        if message["text"].strip() or message["metadata"]:
            messages.append(message)
            await step.do(
                note("message", f"hears {_heading(step, message)}: {message['text'][:200]}", message)
            )
        if settings.mode == "handoff" and not following and (meant := last_line(message["text"], NEXT)[1]):
            warning = f"The talk of {step.title} ended, because '{meant[1]}', named as next, is no member."
            await step.do(note("unfinished", warning, warning=True))
        if done or (settings.mode == "handoff" and following is None):
            ended = "done"
            break
        if settings.stop_when.strip() and step.holds(settings.stop_when, message):
            ended = "condition"
            break
        speaker = following
    last = messages[-1]["text"] if messages else ""
    value = _transcript(step, messages) if settings.result == "transcript" else last
    return Result(value, details={"messages": messages, "rounds": rounds, "ended": ended})


async def _moderate(step: Step, settings: GroupSettings, messages: list[Json]) -> str | None:
    members = members_of(step)
    choices = [*members, _NOBODY] if messages else members
    brief = [
        said(
            "system",
            as_text(step.render(settings.instructions)),
            f"You moderate a talk. Pick who speaks next. The members:\n{roster(step)}",
            f'Answer with only a JSON object: "next" is a member, or "{_NOBODY}" once the task is finished; '
            '"reasoning" says why, in one sentence.',
        ),
        said("user", step.arrived, _transcript(step, messages)),
    ]
    spoken = {message["sender"] for message in messages}
    rehearsed = {
        "next": next((choice for choice in choices if choice not in spoken), _NOBODY),
        "reasoning": f"{rehearsal.LABEL} Each member speaks once.",
    }
    schema = record(next={"type": "string", "enum": choices}, reasoning={"type": "string"})
    pick = await decide(step, settings.model, brief, schema, what="next speaker", rehearsed=rehearsed)
    await step.do(note("routing", f"picks {step.team.title_of(pick['next'])}: {pick['reasoning']}", pick))
    return None if pick["next"] == _NOBODY else str(pick["next"])


def _briefing(step: Step, settings: GroupSettings, speaker: str, messages: list[Json]) -> str:
    heard = [one for one in messages if one["to"] is None or speaker in (one["sender"], one["to"])]
    parts = [
        step.arrived,
        f"You are {speaker}, and work on this in a group:\n{roster(step)}",
        f"Said so far:\n\n{_transcript(step, heard)}" if heard else "",
        f"Write your next message. {_DIRECT} {_HANDOFF if settings.mode == 'handoff' else _ENDING}",
    ]
    return "\n\n".join(filter(None, parts))


def _read(step: Step, sender: str, number: int, reply: Json) -> tuple[Json, str | None, bool]:
    """The message, whom it hands off to, and whether it ends the talk.

    A member with fields says the same in `text`, `to`, `next` and `done`; its other fields are metadata.
    """
    metadata = {}
    if isinstance(reply, dict):
        metadata = {
            name: value for name, value in reply.items() if name not in ("text", "to", "next", "done")
        }
        text = as_text(reply.get("text") or "") if "text" in reply else as_text(metadata)
        to, following, done = (
            member_named(step, reply.get("to")),
            reply.get("next"),
            reply.get("done") is True,
        )
    else:
        text, done = without_done("" if reply is None else as_text(reply))
        rest, handoff = last_line(text, NEXT)
        # A last line such as "Next: buy milk" is part of the message.
        following = member_named(step, handoff and handoff[1])
        text = rest if following else text
        addressed = re.match(r"\s*@(\w+)[:,]?\s*", text)
        to = member_named(step, addressed and addressed[1])
        text = text[addressed.end() :] if addressed and to else text
    message = {"sender": sender, "to": to, "text": text, "round": number, "metadata": metadata}
    return message, member_named(step, following), done


def _heading(step: Step, message: Json) -> str:
    to = step.team.title_of(message["to"]) if message["to"] else "everybody"
    return f"{step.team.title_of(message['sender'])} to {to}"


def _transcript(step: Step, messages: list[Json]) -> str:
    def written(message: Json) -> str:
        metadata = as_text(message["metadata"]) if message["metadata"] else ""
        lines = (f"## {_heading(step, message)}", message["text"], metadata * (metadata != message["text"]))
        return "\n".join(filter(None, lines))

    return "\n\n".join(map(written, messages))


KIND = NodeKind(
    name="group",
    title="Group",
    summary="Lets its members talk a task through.",
    tagline="Peers talk",
    shelf="Teamwork",
    rank=55,
    settings=GroupSettings,
    details=("messages", "rounds", "ended"),
    takes_members=True,
    conditions_read_input=False,
    run=run,
)
