"""Team as a tool: an agent hands a task to another team of the project, when it sees fit."""

from collections.abc import Sequence
from typing import Any

from studio.errors import StudioError
from studio.extensions.desk import Desk
from studio.extensions.hooks import Hooks
from studio.extensions.kind import Answer, Arguments, ExtensionKind, ExtensionSettings, Tool, ToolError
from studio.nodes.arguments import fitted
from studio.nodes.effects import call, note
from studio.nodes.input import input_fields
from studio.project.catalogue import setting
from studio.project.fields import Field, record, schema_of
from studio.project.forms import filled_in
from studio.values import Json, as_text


class TeamToolSettings(ExtensionSettings):
    team: str = setting("", "Team", editor="team")
    description: str = setting(
        "",
        "What it is good for",
        "The agent reads this to decide when to use the team.",
        placeholder="Looks up an order by its number.",
    )
    max_uses: int = setting(5, "Most uses", "In one step of an agent.", ge=1, le=1000)

    def caption(self) -> str:
        return self.team

    def most_runs(self) -> int:
        return self.max_uses


def _parameters(fields: Sequence[Field]) -> Json:
    if not fields:
        return record(task={"type": "string", "description": "All that the team needs to know."})
    # Only the person at this computer may name a path.
    fields = [field for field in fields if field.type not in ("file", "folder")]
    schema = schema_of([field.model_copy(update={"required": True}) for field in fields])
    for field in fields:
        schema["properties"][field.name] |= {"description": field.description} if field.description else {}
    return schema | {"required": [field.name for field in fields if field.required]}


async def _discover(desk: Desk[TeamToolSettings]) -> list[Tool]:
    """Running a team changes nothing by itself: its own steps ask before they do."""
    team = desk.settings.team
    description = desk.settings.description or f"Hands a task to the team '{team}', and returns its answer."
    parameters = _parameters(input_fields(desk.project.teams[team]))
    return [Tool(name=team, description=description, parameters=parameters, changes_world=False)]


class TeamTool(Hooks[TeamToolSettings]):
    def __init__(self, *given: Any) -> None:
        super().__init__(*given)
        self._uses = 0

    async def use(self, tool: Tool, arguments: Arguments) -> Answer:
        team = self.settings.team
        arguments = fitted(arguments, tool.parameters)
        fields = input_fields(self.step.project.teams[team])
        try:
            value = filled_in(fields, arguments) if fields else arguments["task"]
        except StudioError as error:
            raise ToolError(error.message) from None
        self._uses += 1
        if self._uses > self.settings.max_uses:
            raise ToolError(
                f"It may be used at most {self.settings.max_uses} times. Go on with what you have."
            )
        [outcome] = await self.step.exchange([call(team, value)])
        if outcome["type"] == "value":
            return Answer(as_text(outcome["value"]), outcome["value"])
        if outcome["type"] == "skipped":
            raise ToolError(f"The team gave no answer. {outcome['why']}")
        why = outcome["error"]["message"]
        await self.step.do(
            note("unanswered", f"The team '{team}' failed {self.step.title}. {why}", warning=True)
        )
        raise ToolError(f"The team failed. {why}")


KIND = ExtensionKind(
    name="team_tool",
    title="Team as a tool",
    summary="Lets an agent hand a task to another team.",
    rank=51,
    settings=TeamToolSettings,
    discover=_discover,
    hooks=TeamTool,
)
