"""Approval: a person approves, edits or rejects what arrives."""

from studio.nodes.effects import ask
from studio.nodes.kind import NodeKind, Result, Step
from studio.project.catalogue import Settings, setting
from studio.values import as_text

_ANSWER = {
    "type": "object",
    "properties": {"approved": {"type": "boolean"}, "value": {}, "reason": {"type": "string"}},
    "required": ["approved"],
}


class ApprovalSettings(Settings):
    prompt: str = setting(
        "",
        "Question",
        "Shown above what is to be approved.",
        editor="template",
        placeholder="May this go on?",
    )


async def run(step: Step, settings: ApprovalSettings) -> Result:
    prompt = as_text(step.render(settings.prompt)) or "May this go on?"
    question = {"kind": "approval", "prompt": prompt, "value": step.input, "schema": _ANSWER}
    [answer] = await step.do(ask(question))
    if answer["approved"]:
        return Result(answer.get("value", step.input), "approved")
    return Result({"value": step.input, "reason": answer.get("reason", "")}, "rejected")


KIND = NodeKind(
    name="approval",
    title="Approval",
    summary="Waits for you to approve, edit or reject.",
    tagline="Asks you first",
    rank=30,
    settings=ApprovalSettings,
    ports=("approved", "rejected"),
    run=run,
)
