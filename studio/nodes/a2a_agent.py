"""A2A agent: finds a remote agent by its card, gives it a task, and passes on its result."""

from collections.abc import Iterator
from functools import partial

from studio.errors import StepError
from studio.nodes.a2a import wire
from studio.nodes.ask import AskSettings
from studio.nodes.effects import ask, keep_file, made, perform
from studio.nodes.kind import Facilities, NodeKind, PassedOver, Receipt, Result, Step
from studio.nodes.web.calling import Access, Target, changes_world_setting, request_for
from studio.nodes.web.filling import fixed_origin
from studio.project.catalogue import setting
from studio.project.check_models import origin_of
from studio.project.format import MAX_SECONDS, Node
from studio.project.wants import Want
from studio.values import Json, as_text, it_said

MOST_QUESTIONS = 20


class _Task(Target):
    task: str = setting(
        "",
        "Task",
        "Sent before whatever arrives.",
        editor="template",
        placeholder="Book a room for this trip.",
    )
    changes_world: bool = changes_world_setting()


class A2ASettings(Access, _Task):
    address: str = setting(
        "",
        "Address",
        "Of the agent, or of its card.",
        editor="template",
        short=True,
        placeholder="https://agent.example.com",
        max_length=8000,
    )
    max_seconds: float = setting(
        3600.0, "Seconds that its task may take", gt=0, le=MAX_SECONDS, advanced=True
    )
    also_at: str = setting(
        "", "Further server", "Needed if the card sends tasks to another server than its own.", advanced=True
    )

    def flaws(self, node: Node) -> Iterator[str]:
        yield from super().flaws(node)
        if self.also_at.strip() and origin_of(self.also_at) is None:
            yield "has a further server that is no address. Enter one such as https://tasks.example.com."

    def wants(self) -> Iterator[Want]:
        yield from super().wants()
        if further := origin_of(self.also_at):
            yield from Access.wants(self.model_copy(update={"address": further}))


async def run(step: Step, settings: A2ASettings) -> Result:
    if step.rehearsal:
        raise PassedOver
    access = request_for(step, settings, "POST", None, changes_world=settings.changes_world)
    effect = partial(perform, "a2a", endpoint=fixed_origin(settings.address))
    finding = {"do": "find", "access": access, "also_at": settings.also_at.strip()}
    [to] = await step.do(effect(finding, label="looks for the agent's card"))
    text = "\n\n".join(filter(None, (as_text(step.render(settings.task)), step.arrived)))
    before: wire.Standing | None = None
    for _ in range(MOST_QUESTIONS + 1):
        thread = {"task": before["task"] if before else "", "context": before["context"] if before else ""}
        sending = {"do": "send", "access": access, "to": to, "text": text, **thread}
        [now] = await step.do(
            effect(sending, label=f"writes to {to['name']}", changes_world=settings.changes_world)
        )
        if now["state"] in wire.WORKING or now == before:
            following = {"do": "follow", "access": access, "to": to, "task": now["task"], "answered": before}
            [now] = await step.do(
                effect(following | {"seconds": settings.max_seconds}, label=f"waits for {to['name']}")
            )
        if now["state"] == "completed":
            details = {"agent": to["name"], "task": now["task"]}
            return Result(await _value_of(step, now["results"] or now["said"]), details=details)
        said = as_text(await _value_of(step, now["said"]))
        if now["state"] != "input_required":
            raise _not_done(to["name"], now["state"], said)
        text, before = await _reply_to(step, to["name"], said), now
    raise StepError("a2a_failed", f"was asked more than {MOST_QUESTIONS} questions. Make its task clearer.")


async def _value_of(step: Step, parts: list[Json]) -> Json:
    """A lone record keeps its shape. Files are kept with the run, and named in the text."""
    values = []
    for part in parts:
        if "raw" in part:
            [path] = await step.do(keep_file(part["name"], part["raw"]))
            await step.do(made(path))
        file = part.get("name", "") + (f": {part['url']}" if "url" in part else "")
        values.append(part.get("text", part.get("data", f"[File {file}]")))
    return values[0] if len(values) == 1 else "\n\n".join(map(as_text, values))


async def _reply_to(step: Step, name: str, said: str) -> str:
    question = AskSettings().question(f"{name} asks:", said or "It needs more to go on.")
    [answer] = await step.do(ask(question))
    if not answer["approved"]:
        message = (
            f"could not finish, because the question of {name} was declined. Retry it to be asked again."
        )
        raise StepError("a2a_declined", message)
    return as_text(answer.get("value", ""))


def _not_done(name: str, state: str, said: str) -> StepError:
    if state == "auth_required":
        message = f"was told by {name} to sign in first.{it_said(said)}"
        return StepError("a2a_sign_in", f"{message} Do that or enter a key, then run it again.")
    what = {"failed": "failed", "rejected": "was turned down", "canceled": "was cancelled"}
    return StepError(
        "a2a_failed",
        f"was told by {name} that the task {what.get(state, 'is in an unknown state')}.{it_said(said)} "
        "Check the task, or ask whoever runs that agent.",
    )


async def _handle(request: Json, facilities: Facilities) -> tuple[Json, Receipt]:
    from studio.nodes.a2a.client import handle

    return await handle(request, facilities)


KIND = NodeKind(
    name="a2a_agent",
    title="A2A agent",
    summary="Gives a task to a remote agent that speaks A2A.",
    tagline="Runs elsewhere",
    shelf="Teamwork",
    rank=58,
    settings=A2ASettings,
    details=("agent", "task"),
    run=run,
    handlers={"a2a": _handle},
)
