"""Wait: lets time pass. A resumed run waits only for what is left."""

from studio.nodes.effects import wait
from studio.nodes.kind import NodeKind, Result, Step
from studio.project.catalogue import Settings, setting
from studio.project.format import MAX_SECONDS


class WaitSettings(Settings):
    seconds: float = setting(1, "Seconds", ge=0, le=MAX_SECONDS)


async def run(step: Step, settings: WaitSettings) -> Result:
    await step.do(wait(settings.seconds, f"waits {settings.seconds:.10g} s"))
    return Result(step.input)


KIND = NodeKind(
    name="wait",
    title="Wait",
    summary="Lets some time pass, then passes on what arrived.",
    tagline="Lets time pass",
    shelf="Steps without a model",
    rank=75,
    settings=WaitSettings,
    takes_its_time=True,
    run=run,
)
