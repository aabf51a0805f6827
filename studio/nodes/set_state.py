"""Set state: keeps a value under a name, for any later step of the run, in whichever team."""

from collections.abc import Iterator
from typing import Literal

from studio.errors import StepError, StudioError
from studio.nodes.effects import remember
from studio.nodes.kind import NodeKind, Result, Step
from studio.project.catalogue import Settings, setting
from studio.project.fields import PlainField
from studio.project.format import Node
from studio.project.forms import read
from studio.values import as_text


class StateSettings(Settings):
    name: str = setting(
        "",
        "Name of the value",
        "Set state and Read state find a value by it.",
        placeholder="total",
        suggest="state",
    )

    def flaws(self, node: Node) -> Iterator[str]:
        if not self.name.strip():
            yield "does not say which value it means. Enter its name."


class SetStateSettings(StateSettings):
    value: str = setting("{{ input }}", "Value", editor="template")
    how: Literal["set", "append", "add"] = setting(
        "set",
        "What to do",
        "Steps that append or add at the same time lose nothing.",
        labels={"set": "Replace what is there", "append": "Append to a list", "add": "Add to a number"},
    )


async def run(step: Step, settings: SetStateSettings) -> Result:
    value = step.render(settings.value)
    if settings.how == "add":
        try:
            value = read(PlainField(type="number", required=True), value)
        except StudioError:
            message = f"cannot add '{as_text(value)[:60]}', which is no plain number. Correct its value."
            raise StepError("bad_state", message) from None
    await step.do(remember(settings.name.strip(), value, settings.how))
    return Result(step.input)


KIND = NodeKind(
    name="set_state",
    title="Set state",
    summary="Keeps a value for later in the run, and passes on what arrived.",
    tagline="Keeps a value",
    shelf="Steps without a model",
    rank=76,
    settings=SetStateSettings,
    run=run,
)
