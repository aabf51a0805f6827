"""Remote agent: hands a task to an agent at a web address, and passes on its answer."""

from collections.abc import Iterator, Mapping

from studio.errors import StepError
from studio.nodes.kind import NodeKind, Result, Step
from studio.nodes.web.calling import Access, Target, address_setting, call, changes_world_setting, handle
from studio.project.catalogue import Editor, Known, setting
from studio.project.format import Node
from studio.values import Json, as_text, encode, it_said


class _Task(Target):
    task: str = setting(
        "",
        "Task",
        "Sent along with whatever arrives, the team's request, and the results named here.",
        editor="template",
        placeholder="Check this order for fraud.",
    )
    changes_world: bool = changes_world_setting()


class RemoteAgentSettings(Access, _Task):
    address: str = address_setting("https://example.com/agent")
    all_results: bool = setting(
        False,
        "Send all earlier remote agents' answers",
        "In place of the results that the task names.",
        advanced=True,
    )
    repeatable: bool = setting(
        False,
        "Try again after any failure of its server",
        "Only if doing the task twice does no harm: it may have been done before the failure.",
        advanced=True,
        only_if={"changes_world": [True]},
    )

    def holding(self, editor: Editor, around: Mapping[str, Json] | None = None) -> Iterator[tuple[str, str]]:
        yield from super().holding(editor, around)
        if editor == "template":
            # The engine hands a step the request only if one of its templates names it.
            yield "Request", "{{ request }}"
            if self.all_results:
                yield "Results", "{{ results }}"

    def detail_types(self, node: Node) -> list[Known]:
        return [Known("status", "number")]


async def run(step: Step, settings: RemoteAgentSettings) -> Result:
    results = dict(step.results)
    if settings.all_results:
        results = {name: one for name, one in results.items() if step.team.nodes[name].kind == KIND.name}
    message = {
        "task": as_text(step.render(settings.task)),
        "input": step.input,
        "request": step.request,
        "results": results,
    }
    body = ("application/json", encode(message).decode())
    status, reply = await call(
        step, settings, "POST", body, changes_world=settings.changes_world, repeatable=settings.repeatable
    )
    if isinstance(reply, dict) and _is_not_done(reply):
        raise StepError(
            "remote_agent_failed",
            f"was told by the remote agent that the task was not done.{_why(reply)} "
            "Check the task, or ask whoever runs that agent.",
        )
    output = reply.get("output", reply) if isinstance(reply, dict) else reply
    return Result(output, details={"status": status})


def _is_not_done(reply: dict[str, Json]) -> bool:
    """A served team also reports runs that have no output yet. Elsewhere, "cancelled" may be an answer."""
    return reply.get("status") in (("failed", "cancelled", "waiting") if "run_id" in reply else ("failed",))


def _why(reply: dict[str, Json]) -> str:
    error = reply.get("error") or reply.get("message") or ""
    if isinstance(error, dict):
        error = error.get("message") or error
    return it_said(as_text(error))


KIND = NodeKind(
    name="remote_agent",
    title="Remote agent",
    summary="Hands a task to an agent that runs somewhere else.",
    tagline="Runs elsewhere",
    shelf="Steps without a model",
    rank=71,
    settings=RemoteAgentSettings,
    details=("status",),
    run=run,
    handlers={"http": handle},
)
