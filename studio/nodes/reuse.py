"""Reuse: runs a team, unless it has answered the same input before, in this run or an earlier one."""

from collections.abc import Sequence

from studio.extensions.desk import Workplace
from studio.nodes.effects import call, note, perform
from studio.nodes.kind import NodeKind, Result, Step
from studio.project.catalogue import Known, Settings, setting
from studio.project.format import Node
from studio.values import Json


class ReuseSettings(Settings):
    team: str = setting(
        "",
        "Team to run",
        "It runs only if what arrives, the team or its models are new. Its answer is kept on this computer.",
        editor="team",
    )
    fresh: bool = setting(
        False, "Start afresh", "While this is on, the team runs and replaces what was kept."
    )

    def detail_types(self, node: Node) -> list[Known]:
        return [Known("reused", "yes_no")]


async def run(step: Step, settings: ReuseSettings) -> Result:
    from studio.nodes.pieces.sameness import is_worth_keeping, work_of

    if step.is_test or (work := work_of(step.project, settings.team, step.input)) is None:
        [answer] = await step.do(call(settings.team, step.input))
        return Result(answer, details={"reused": False})
    found = await step.act("recall", work | {"fresh": settings.fresh}, label="looks for an earlier answer")
    if "answer" in found:
        await step.do(note("reused", "gives the answer that it had kept, at no cost"))
        return Result(found["answer"], details={"reused": True})
    [answer] = await step.do(call(settings.team, step.input))
    if is_worth_keeping(step.input, answer):
        request = work | {"key": found["key"], "answer": answer}
        await step.act("keep", request, label="keeps the answer", changes="repeatably")
    return Result(answer, details={"reused": False})


async def drop_answers(step: Step, answers: Sequence[Json]) -> None:
    """For a later step that cannot use them, so that the next run asks for them again."""
    from studio.nodes.pieces.sameness import digest

    is_used = any(
        node.kind == KIND.name for team in step.project.teams.values() for node in team.nodes.values()
    )
    if answers and is_used and not (step.rehearsal or step.is_test):
        wanted = {"kind": KIND.name, "action": "drop", "request": {"answers": list(map(digest, answers))}}
        await step.do(perform("action", wanted, label="has Reuse forget what it cannot use"))


def _drop(place: Workplace, request: Json) -> None:
    from studio.nodes.pieces.answers import drop

    drop(place, request)


def _recall(place: Workplace, request: Json) -> Json:
    from studio.nodes.pieces.answers import recall

    return recall(place, request)


def _keep(place: Workplace, request: Json) -> None:
    from studio.nodes.pieces.answers import keep

    keep(place, request)


KIND = NodeKind(
    name="reuse",
    title="Reuse",
    summary="Runs a team only for what it has not answered before.",
    shelf="Mail and files",
    rank=68,
    settings=ReuseSettings,
    details=("reused",),
    run=run,
    actions={"recall": _recall, "keep": _keep, "drop": _drop},
)
