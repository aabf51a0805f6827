"""Tool: runs one tool of an attached extension, without a model."""

import contextlib
import json
from collections.abc import Iterator

from studio.errors import StepError
from studio.extensions.kind import Tool
from studio.nodes.effects import perform
from studio.nodes.kind import NodeKind, Result, Step
from studio.project.catalogue import Settings, setting
from studio.project.format import Node
from studio.project.problem import suggest
from studio.values import Json, as_text, encode

_TYPES: dict[str, tuple[str, tuple[type, ...]]] = {
    "integer": ("a whole number", (int,)),
    "number": ("a number", (int, float)),
    "boolean": ("yes or no", (bool,)),
    "array": ("a list", (list,)),
    "object": ("a record", (dict,)),
}
_TRUTHS = {"yes": True, "true": True, "no": False, "false": False}


class Argument(Settings):
    model_config = Settings.model_config | {"coerce_numbers_to_str": True}

    name: str = setting("", "Name")
    value: str = setting("{{ input }}", "Value", editor="template", short=True)


class ToolSettings(Settings):
    tool: str = setting("", "Tool", "Needed only if there are several.", placeholder="The only one")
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


async def run(step: Step, settings: ToolSettings) -> Result:
    extension, tool = _chosen(step, settings.tool.strip())
    given = {row.name.strip(): step.render(row.value) for row in settings.arguments}
    arguments = _fitted(given or _from_input(step.input, tool), tool)
    request = {"extension": extension, "tool": tool.name, "arguments": arguments, "must_succeed": True}
    label = f"uses {tool.name}: {', '.join(map(as_text, arguments.values()))[:200]}"
    [text] = await step.do(perform("tool", request, label=label, changes_world=tool.changes_world))
    return Result(text)


def _chosen(step: Step, wanted: str) -> tuple[str, Tool]:
    """A tool goes by its name, or by `extension.name` where two extensions have the same."""
    tools = [(extension, tool) for extension, kind in step.extensions.items() for tool in kind.tools]
    fitting = [(name, tool) for name, tool in tools if wanted in ("", tool.name, f"{name}.{tool.name}")]
    if len(fitting) == 1:
        return fitting[0]
    if not tools:
        raise StepError("unknown_tool", "has no extension that offers a tool. Attach one that does.")
    if fitting:
        names = ", ".join(f"{name}.{tool.name}" for name, tool in fitting)
        raise StepError("unknown_tool", f"has several tools to choose from. Enter one of these: {names}.")
    known = [tool.name for _, tool in tools]
    remedy = suggest(wanted, known, f"Enter one of these: {', '.join(known)}.")
    raise StepError("unknown_tool", f"has no tool called '{wanted}'. {remedy}")


def _from_input(value: Json, tool: Tool) -> dict[str, Json]:
    """A record gives the arguments that it has fields for. Anything else is the one that is needed."""
    parameters = tool.parameters.get("properties", {})
    if isinstance(value, dict) and (named := {name: value[name] for name in parameters if name in value}):
        return named
    needed = tool.parameters.get("required") or list(parameters)
    return {needed[0]: value} if len(needed) == 1 else {}


def _fitted(arguments: dict[str, Json], tool: Tool) -> dict[str, Json]:
    parameters = tool.parameters.get("properties", {})
    for name in arguments:
        if name not in parameters and not tool.parameters.get("additionalProperties"):
            remedy = suggest(name, parameters, f"It takes: {', '.join(parameters) or 'nothing'}.")
            raise StepError("bad_arguments", f"gives {tool.name} '{name}', which it does not take. {remedy}")
    if missing := [name for name in tool.parameters.get("required", ()) if name not in arguments]:
        raise StepError(
            "bad_arguments", f"gives {tool.name} no '{missing[0]}', which it needs. Add it as an argument."
        )
    return {
        name: _typed(name, value, parameters.get(name, {}).get("type")) for name, value in arguments.items()
    }


def _typed(name: str, value: Json, wanted: Json) -> Json:
    """What is typed into a row is text, so it is read as the type that the tool declares."""
    if wanted == "string":
        return as_text(value)
    if not isinstance(wanted, str) or wanted not in _TYPES:
        return value
    words, types = _TYPES[wanted]
    read = value
    if isinstance(value, str):
        read = _TRUTHS.get(value.strip().lower())
        with contextlib.suppress(ValueError, RecursionError):
            read = json.loads(encode(json.loads(value)))
    if wanted == "integer" and isinstance(read, float) and read.is_integer():
        return int(read)
    if type(read) not in types:
        raise StepError(
            "bad_arguments",
            f"needs {words} for '{name}', but got '{as_text(value)[:60]}'. Correct that argument.",
        )
    return read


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
