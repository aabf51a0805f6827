"""How a kind of extension is declared.

It has two sides. Tools and actions do the work, at a `Desk`, and what they return is journaled.
`Hooks` take part in the agent's step, and are deterministic like it.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from studio.errors import StepError
from studio.project.catalogue import ExtensionDeclaration, Settings, setting
from studio.values import Json

if TYPE_CHECKING:
    from studio.extensions.desk import Desk
    from studio.extensions.hooks import Hooks
    from studio.nodes.kind import Step

Arguments: TypeAlias = dict[str, Any]


class ToolError(Exception):
    """The tool could not do what was asked. The model is told why, and may try again.

    What no other arguments could mend, such as a missing key, is a `StepError`.
    """


def tool_failed(name: str, error: Exception) -> StepError:
    return StepError("tool_failed", f'got an error from {name}: "{error}" Check what it is given.')


class Answer(NamedTuple):
    """What a tool gives. One that has only text may return just that."""

    text: str
    """For a model."""
    data: Json = None
    """If there is any, a Tool node passes this on instead of the text."""
    files: Sequence[Path] = ()
    """Those that it made, which are listed with the run."""


@dataclass(frozen=True, kw_only=True)
class Tool:
    name: str
    description: str
    parameters: dict[str, Any]
    """A JSON Schema. Unless the tool was discovered, `run` gets only arguments of its names and types."""
    run: Callable[["Desk[Any]", Arguments], str | Answer | Awaitable[str | Answer]] | None = None
    """A plain function may block, since it gets a worker thread. None where `Hooks.use` does the work."""
    changes_world: bool = True
    """If so, a person approves it by default, and it is never repeated after a crash without asking."""
    for_model: bool = True
    """Otherwise only a Tool node and "Try it" can use it."""


Action = Callable[["Desk[Any]", Json], Json | Awaitable[Json]]
"""Work that is no tool: hooks and the window ask for it. Like a tool, a plain function gets a thread."""


class ExtensionSettings(Settings):
    approval: Literal["changes", "always", "never"] = setting(
        "changes",
        "Ask me before a tool runs",
        labels={"changes": "When it changes something", "always": "Always", "never": "Never"},
    )


@dataclass(frozen=True, kw_only=True)
class ExtensionKind(ExtensionDeclaration):
    settings: type[ExtensionSettings] = ExtensionSettings
    tools: Callable[[Any], Sequence[Tool]] = lambda settings: ()
    """Those that the settings alone tell."""
    discover: Callable[["Desk[Any]"], Sequence[Tool] | Awaitable[Sequence[Tool]]] | None = None
    """Finds the others. It is called when a step starts and before each use, so it should remember."""
    discovers: Callable[[Any], bool] = lambda settings: True
    """Whether these settings leave anything for `discover` to find."""
    foresee: Callable[[Any], Mapping[str, Json] | None] = lambda settings: None
    """The parameters of the tools that `discover` will find, where the settings alone tell their names."""
    actions: Mapping[str, Action] = field(default_factory=dict)
    hooks: "Callable[[Step, str, Any, dict[str, Any]], Hooks[Any]] | None" = None
    """A subclass of `Hooks`, or a function that picks one by the settings."""

    def known_tools(self, settings: Any) -> Mapping[str, Json] | None:
        if (found := self.foresee(settings) if self.discover and self.discovers(settings) else {}) is None:
            return None
        return {**{tool.name: tool.parameters for tool in self.tools(settings)}, **found}


class Attached(NamedTuple):
    kind: ExtensionKind
    settings: ExtensionSettings
