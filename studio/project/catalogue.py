"""What the checks and the window know about a kind of node or extension, without running it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.fields import FieldInfo

Editor = Literal["template", "model", "team"]
"""What a text setting holds. The checks, the plan and the inspector all go by it."""

ERROR_PORT = "error"
EXHAUSTED_PORT = "exhausted"
GATE_PORTS = ("approved", "passed")


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True)

    def holding(self, editor: Editor) -> Iterator[tuple[str, str]]:
        """The label and value of each setting that holds a template, a model's name or a team's name."""
        for name, field in type(self).model_fields.items():
            if hints_of(field).get("editor") == editor:
                yield field.title or name, getattr(self, name)


def setting(default: Any, title: str, description: str, *, editor: Editor, placeholder: str = "") -> Any:
    hints: dict[str, Any] = {"editor": editor, "placeholder": placeholder}
    return Field(default, title=title, description=description, json_schema_extra=hints)


def hints_of(field: FieldInfo) -> Mapping[str, Any]:
    return field.json_schema_extra if isinstance(field.json_schema_extra, dict) else {}


@dataclass(frozen=True, kw_only=True)
class Declaration:
    name: str
    title: str
    summary: str
    settings: type[Settings] = Settings


@dataclass(frozen=True, kw_only=True)
class NodeDeclaration(Declaration):
    tagline: str = ""
    """Two or three words under the title of its card, unless a model or a team is named there."""
    rank: int
    """Its place in the palette."""
    role: Literal["entry", "exit", "task"] = "task"
    ports: tuple[str, ...] = ("out",)
    takes_extensions: bool = False

    @property
    def all_ports(self) -> tuple[str, ...]:
        return (*self.ports, ERROR_PORT, EXHAUSTED_PORT) if self.role == "task" else self.ports


@dataclass(frozen=True)
class Catalogue:
    nodes: Mapping[str, NodeDeclaration]
    extensions: Mapping[str, Declaration]
