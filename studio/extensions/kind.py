"""How a kind of extension is declared."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from studio.project.catalogue import Declaration


class ToolError(Exception):
    """The tool could not do what was asked. The model is told why, and may try again."""


@dataclass(frozen=True, kw_only=True)
class Tool:
    name: str
    description: str
    parameters: dict[str, Any]
    """A JSON Schema."""
    run: Callable[[dict[str, Any]], str]
    """May block: it is called on a worker thread."""
    changes_world: bool = True
    """If so, it is never repeated after a crash without asking."""


@dataclass(frozen=True, kw_only=True)
class ExtensionKind(Declaration):
    tools: tuple[Tool, ...]
