"""Fail: ends its team with an error of the user's own, so that earlier steps are undone."""

from studio.nodes.kind import EffectFailed, NodeKind, Result, Step
from studio.project.catalogue import Settings, setting
from studio.values import as_text


class FailSettings(Settings):
    message: str = setting("", "Message", editor="template", placeholder="The payment was declined.")


async def run(step: Step, settings: FailSettings) -> Result:
    message = as_text(step.render(settings.message)).strip() or f"The run reached {step.title}, and failed."
    message = message[:10_000] + "." * message[-1].isalnum()
    raise EffectFailed({"code": "failed_on_purpose", "node": step.node, "message": message})


KIND = NodeKind(
    name="fail",
    title="Fail",
    summary="Ends the team with your error message, and undoes earlier steps.",
    tagline="Gives up",
    shelf="Steps without a model",
    rank=78,
    settings=FailSettings,
    ports=(),
    run=run,
)
