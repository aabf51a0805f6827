"""Supervisor: decides which of its members do what, and writes the answer from their results."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal

from studio.nodes import structured
from studio.nodes.conversation import answer_in
from studio.nodes.effects import call_member, chat, note
from studio.nodes.headings import WIDER_REQUEST
from studio.nodes.imported.target import folder_setting, name_in, target_flaws, target_setting, want_of
from studio.nodes.kind import NodeKind, Result, Step
from studio.nodes.members import member_named, members_of, no_members, reply_in, roster
from studio.nodes.reading import laid_out
from studio.nodes.rules import ruled
from studio.nodes.structured import decide, said
from studio.project.catalogue import Editor, Known, Settings, setting
from studio.project.fields import record
from studio.project.format import DEFAULT_MODEL, Node
from studio.project.wants import Want
from studio.providers import rehearsal
from studio.providers.chat import Message
from studio.values import Json, as_text

_ROLE = "You lead a team. Decide which of its members should work on the request. The members:"
_SHAPE = (
    'Answer with only a JSON object. "delegations" lists, in order, each "member" that is needed and its '
    '"task" in full; it is empty if none is needed. "together" is true if they can work at the same time, '
    'and false if one needs the result of another. "reasoning" says why, in one sentence.'
)
_AGAIN = "Decide again. If these results are enough for the answer, delegate nothing."
_SYNTHESIS = "Write the final answer to the request, using the results of your team. Give only the answer."


class Example(Settings):
    request: str = setting("", "Request", lines=True)
    members: tuple[str, ...] = setting(
        (), "Goes to", "In the order of their work.", row="member", suggest="members"
    )


class SupervisorSettings(Settings):
    instructions: str = setting(
        "",
        "Instructions",
        "How it should share out the work, and what its answer should be like.",
        editor="template",
        placeholder="Use as few members as the request needs.",
    )
    model: str = setting(DEFAULT_MODEL, "Model", editor="model")
    strategy: Literal["auto", "sequential", "parallel", "adaptive"] = setting(
        "auto",
        "Members work",
        labels={
            "auto": "In turn or together, as it decides",
            "sequential": "In turn",
            "parallel": "Together",
            "adaptive": "As it decides after each result",
        },
    )
    synthesise: bool = setting(True, "Write the answer itself", "Otherwise the members' results go on.")
    max_delegations: int = setting(
        10, "Maximum delegations", "How many tasks it may hand to its members.", ge=1, le=1000, advanced=True
    )
    examples: tuple[Example, ...] = setting(
        (), "Examples", "A small model decides far better with a few of these.", row="example", advanced=True
    )
    rule: str = target_setting(
        "Routing rule",
        "A Python function, as module:name, that chooses the members in place of the model.",
        placeholder="None: the model decides",
        advanced=True,
    )
    folder: str = folder_setting("Folder of the rule's module")

    @property
    def has_rule(self) -> bool:
        return bool(self.rule.strip())

    def holding(self, editor: Editor, around: Mapping[str, Any] | None = None) -> Iterator[tuple[str, str]]:
        if editor != "model" or self.synthesise or not self.has_rule:
            yield from super().holding(editor, around)

    def flaws(self, node: Node) -> Iterable[str]:
        return [*no_members(node), *(target_flaws(self.rule) if self.has_rule else ())]

    def wants(self) -> Iterable[Want]:
        return [want_of(self.rule, self.folder)] * self.has_rule

    def caption(self) -> str:
        return f"Rule: {name_in(self.rule)}" * self.has_rule

    def most_calls(self, node: Node) -> int:
        decisions = self.max_delegations if self.strategy == "adaptive" else 1
        return decisions * structured.MOST_CALLS * (not self.has_rule) + self.synthesise

    def most_runs(self) -> int:
        return self.max_delegations

    def detail_types(self, node: Node) -> list[Known]:
        return [
            Known("members", "list", node.members),
            Known("delegations", "records"),
            Known("together", "yes_no"),
        ]


async def run(step: Step, settings: SupervisorSettings) -> Result:
    instructions = as_text(step.render(settings.instructions))
    done: list[Json] = []
    reasons: list[str] = []
    together = False
    while True:
        decision = await _decide(step, settings, instructions, done)
        planned = decision["delegations"]
        at_once = {"parallel": True, "sequential": False}.get(settings.strategy, decision["together"])
        at_once = at_once and len(planned) > 1
        if settings.strategy == "adaptive" and not at_once:
            planned = planned[:1]
        reasons.append(decision["reasoning"])
        together |= at_once
        whom = (" and " if at_once else ", then ").join(step.team.title_of(one["member"]) for one in planned)
        chosen = decision | {"delegations": planned, "together": at_once}
        await step.do(note("routing", f"chooses {whom or 'nobody'}: {decision['reasoning']}", chosen))
        for batch in [planned] if at_once else ([one] for one in planned):
            done += await _delegate(step, batch, done, settings.has_rule)
        if settings.strategy != "adaptive" or not planned:
            break
        if len(done) >= settings.max_delegations:
            warning = (
                f"{step.title} stopped at its maximum of {settings.max_delegations} delegations, "
                "and may have wanted more. Raise it (max_delegations) if the answer falls short."
            )
            await step.do(note("unfinished", warning, warning=True))
            break

    members = list(dict.fromkeys(one["member"] for one in done))
    details = {"members": members, "delegations": done, "together": together, "reasoning": " ".join(reasons)}
    if not settings.synthesise:
        if len(done) == 1 and done[0]["result"] is not None:
            return Result(done[0]["result"], details=details)
        return Result(_results(step, done) if done else step.input, details=details)
    brief = [said("system", instructions, _SYNTHESIS), said("user", _progress(step, done))]
    _, reply = await step.do(
        note("synthesis", f"writes the answer from {len(done)} result{'s' * (len(done) != 1)}"),
        chat(settings.model, {"messages": brief}),
    )
    return Result(answer_in(reply), details=details)


async def _decide(step: Step, settings: SupervisorSettings, instructions: str, done: list[Json]) -> Json:
    members, room = members_of(step), settings.max_delegations - len(done)
    if settings.has_rule:
        return await ruled(step, settings.rule, settings.folder, done, room)
    delegation = record(member={"type": "string", "enum": members}, task={"type": "string"})
    schema = record(
        delegations={"type": "array", "items": delegation, "maxItems": room},
        together={"type": "boolean"},
        reasoning={"type": "string"},
    )
    messages = [
        said("system", instructions, f"{_ROLE}\n{roster(step)}", _SHAPE, f"Delegate at most {room} times."),
        *_examples(step, settings),
        said("user", _progress(step, done), _AGAIN * bool(done)),
    ]
    unused = [member for member in members if all(one["member"] != member for one in done)]
    rehearsed = _decision(unused[:room], "Do your part.", f"{rehearsal.LABEL} Each member gets one turn.")
    return await decide(step, settings.model, messages, schema, rehearsed=rehearsed | {"together": False})


def _decision(members: list[str], task: str, reasoning: str) -> Json:
    delegations = [{"member": member, "task": task} for member in members]
    return {"delegations": delegations, "together": len(members) > 1, "reasoning": reasoning}


def _examples(step: Step, settings: SupervisorSettings) -> Iterable[Message]:
    """An example that names somebody who is not a member would teach a wrong answer, and is left out."""
    for example in settings.examples:
        members = [member_named(step, name) or "" for name in example.members]
        if example.request and all(members):
            reasoning = f"This needs {' and '.join(members) or 'nobody'}."
            yield said("user", example.request)
            yield said("assistant", as_text(_decision(members, example.request, reasoning)))


async def _delegate(step: Step, batch: list[Json], done: list[Json], by_rule: bool) -> list[Json]:
    titles = [step.team.title_of(one["member"]) for one in batch]
    given = [
        note("delegation", f"gives {title} the task: {one['task']}", one)
        for title, one in zip(titles, batch, strict=True)
    ]
    calls = [call_member(one["member"], _input(step, one, done, by_rule)) for one in batch]
    outcomes = (await step.exchange([*given, *calls], all_or_nothing=True))[len(given) :]
    finished = [one | {"result": reply_in(outcome)} for one, outcome in zip(batch, outcomes, strict=True)]
    await step.do(
        *(
            note("completion", f"has {'no' if one['result'] is None else 'the'} result of {title}", one)
            for title, one in zip(titles, finished, strict=True)
        )
    )
    return finished


def _input(step: Step, delegation: Json, done: list[Json], by_rule: bool) -> Json:
    """A rule's members are often functions, which need a value as it is."""
    if not by_rule:
        return _task(step, delegation["task"], done)
    return delegation.get("input", _task(step, "", done) if done else step.input)


def _task(step: Step, task: str, done: list[Json]) -> str:
    """A task alone would lose what only the request holds, such as a pasted document."""
    task = task if task.strip() else step.arrived
    parts = [task]
    if step.arrived.strip() != task.strip():
        parts.append(WIDER_REQUEST + step.arrived)
    if done:
        parts.append(f"Results so far:\n\n{_results(step, done)}")
    return "\n\n".join(parts)


def _results(step: Step, done: list[Json]) -> str:
    return "\n\n".join(
        f"## {step.team.title_of(one['member'])}\n"
        + ("(It gave no result.)" if one["result"] is None else laid_out(one["result"]))
        for one in done
    )


def _progress(step: Step, done: list[Json]) -> str:
    return f"{step.arrived}\n\nThe team's results:\n\n{_results(step, done)}" if done else step.arrived


KIND = NodeKind(
    name="supervisor",
    title="Supervisor",
    summary="Shares the work among its members, then answers.",
    shelf="Teamwork",
    rank=50,
    settings=SupervisorSettings,
    details=("members", "delegations", "together", "reasoning"),
    takes_members=True,
    run=run,
)
