"""Team: runs another team of the project as one node."""

from studio.nodes.effects import call
from studio.nodes.kind import NodeKind, Result, Step
from studio.project.catalogue import Settings, setting


class TeamSettings(Settings):
    team: str = setting(
        "", "Team to run", "It gets what arrives here, and its answer goes on.", editor="team"
    )


async def run(step: Step, settings: TeamSettings) -> Result:
    [answer] = await step.do(call(settings.team, step.input))
    return Result(answer)


KIND = NodeKind(
    name="team",
    title="Team",
    summary="Runs another team as one step.",
    rank=40,
    settings=TeamSettings,
    run=run,
)
