"""Read state: gives the value that a Set state step has kept."""

from studio.nodes.effects import recall
from studio.nodes.kind import NodeKind, Result, Step
from studio.nodes.set_state import StateSettings
from studio.project.catalogue import setting


class ReadStateSettings(StateSettings):
    default: str = setting("", "If nothing was kept", editor="template", short=True)


async def run(step: Step, settings: ReadStateSettings) -> Result:
    [value] = await step.do(recall(settings.name.strip()))
    return Result(step.render(settings.default) if value is None else value)


KIND = NodeKind(
    name="read_state",
    title="Read state",
    summary="Gives a value that was kept earlier in the run.",
    tagline="Reads a value",
    shelf="Steps without a model",
    rank=77,
    settings=ReadStateSettings,
    run=run,
)
