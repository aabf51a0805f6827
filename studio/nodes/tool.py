"""Tool: runs one tool of an attached extension, without a model."""

from collections.abc import Iterator, Sequence

from studio.errors import StepError
from studio.extensions.kind import Tool, ToolError, tool_failed
from studio.nodes.abilities import Rejected, Usable, abilities_of
from studio.nodes.arguments import fitted
from studio.nodes.kind import NodeKind, PassedOver, Result, Step
from studio.project.catalogue import Settings, setting
from studio.project.format import Node
from studio.project.problem import suggest
from studio.values import Json


class Argument(Settings):
    model_config = Settings.model_config | {"coerce_numbers_to_str": True}

    name: str = setting("", "Name", suggest="arguments")
    value: str = setting("{{ input }}", "Value", editor="template", short=True)


class ToolSettings(Settings):
    tool: str = setting(
        "", "Tool", "Needed only if there are several.", placeholder="The only one", suggest="tools"
    )
    arguments: tuple[Argument, ...] = setting(
        (), "What the tool gets", "With none, it gets whatever arrives.", row="argument"
    )

    def flaws(self, node: Node) -> Iterator[str]:
        if not node.extensions:
            yield "has no tool to run. Attach an extension, such as the calculator."
        names = [row.name.strip() for row in self.arguments]
        for number, name in enumerate(names, 1):
            if not name:
                yield f"has no name for argument no. {number}. Enter one, or remove the row."
            elif name in names[: number - 1]:
                yield f"gives the argument '{name}' twice. Remove one."

    def tool_use(self) -> tuple[str, list[str]]:
        return self.tool.strip(), [row.name.strip() for row in self.arguments]


async def run(step: Step, settings: ToolSettings) -> Result:
    if step.rehearsal and any(kind.discover for kind, _ in step.extensions.values()):
        raise PassedOver
    async with abilities_of(step) as abilities:
        usable = _chosen(abilities.tools, settings.tool.strip())
        tool, usable.hooks.must_succeed = usable.tool, True
        given = {row.name.strip(): step.render(row.value) for row in settings.arguments}
        try:
            arguments = fitted(given or _from_input(step.input, tool), tool.parameters)
        except ToolError as error:
            raise StepError("bad_arguments", f"cannot use {tool.name}. {error}") from None
        try:
            answer, _ = await abilities.use(usable, arguments)
        except Rejected as error:
            why = f' The reason: "{error.reason}"' if error.reason else ""
            message = f"was not allowed to use {tool.name}.{why} To go on after that, wire its error port."
            raise StepError("tool_rejected", message) from None
        except ToolError as error:
            raise tool_failed(tool.name, error) from None
        return Result(answer.text if answer.data is None else answer.data)


def _chosen(tools: Sequence[Usable], wanted: str) -> Usable:
    """A tool goes by its name, or by `extension.name` where two extensions have the same."""
    fitting = [one for one in tools if wanted in ("", one.tool.name, f"{one.hooks.name}.{one.tool.name}")]
    if len(fitting) == 1:
        return fitting[0]
    if not tools:
        raise StepError("unknown_tool", "has no extension that offers a tool. Attach one that does.")
    if fitting:
        names = ", ".join(f"{hooks.name}.{tool.name}" for hooks, tool, _ in fitting)
        raise StepError("unknown_tool", f"has several tools to choose from. Enter one of these: {names}.")
    known = [tool.name for _, tool, _ in tools]
    remedy = suggest(wanted, known, f"Enter one of these: {', '.join(known)}.")
    raise StepError("unknown_tool", f"has no tool called '{wanted}'. {remedy}")


def _from_input(value: Json, tool: Tool) -> dict[str, Json]:
    """A record gives the arguments that it has fields for. Anything else is the one that is needed."""
    parameters = tool.parameters.get("properties", {})
    if isinstance(value, dict) and not value:
        return {}
    if isinstance(value, dict) and (named := {name: value[name] for name in parameters if name in value}):
        return named
    needed = tool.parameters.get("required") or list(parameters)
    return {needed[0]: value} if len(needed) == 1 else {}


KIND = NodeKind(
    name="tool",
    title="Tool",
    summary="Runs one tool of an extension, without a model.",
    tagline="Runs one tool",
    shelf="Steps without a model",
    rank=72,
    settings=ToolSettings,
    takes_extensions=True,
    run=run,
)
