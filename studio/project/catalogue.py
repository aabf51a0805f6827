"""What the checks and the window know about a kind of node or extension, without running it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, NamedTuple, get_args

from pydantic import BaseModel, ConfigDict, Field
from pydantic.fields import FieldInfo

from studio.project.format import Node
from studio.project.wants import Want

Editor = Literal[
    "template", "condition", "model", "team", "code", "secret", "file", "folder", "paths", "program"
]
"""What a text setting holds. The checks, the plan and the inspector all go by it.

A `secret` is the name of an entry in the keyring, never the secret itself. A `file`, a `folder`, and
each of a list of `paths` to either, is relative to the project. A `program` is a command's name or path.
"""
Shelf = Literal["Basics", "Teamwork", "People and checks", "Mail and files", "Steps without a model"]

ERROR_PORT = "error"
EXHAUSTED_PORT = "exhausted"
GATE_PORTS = ("approved", "passed")
REFUSAL_PORTS = ("rejected", "blocked")


class Known(NamedTuple):
    """A field as the condition builder and the picker of results offer it."""

    name: str
    type: str = "text"
    """That of a field in `studio.project.fields`, or `records` for a list of those, or `any`."""
    choices: tuple[str, ...] = ()
    """All that it can be, or that a list can hold."""
    inner: tuple[str, ...] = ()
    """The fields of each of its records."""


class Settings(BaseModel):
    """A kind's settings, or one row of a list among them. A kind overrides the methods that concern it."""

    # Built on first use, because a run needs few of the kinds and start-up would pay for them all.
    model_config = ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False)

    def holding(self, editor: Editor, around: Mapping[str, Any] | None = None) -> Iterator[tuple[str, str]]:
        """The label and value of each setting in use that holds this, those in rows included."""
        known = {**around, **vars(self)} if around else vars(self)
        for name, field in _may_hold(type(self), editor):
            value = getattr(self, name)
            if not applies(field, known):
                continue
            if hints_of(field).get("editor") == editor:
                yield field.title or name, value
            elif isinstance(value, tuple):
                for number, row in enumerate(value, 1):
                    for label, held in row.holding(editor, known) if isinstance(row, Settings) else ():
                        yield f"{field.title or name} no. {number}, {label}", held

    def own_ports(self) -> tuple[str, ...]:
        """Ports that these settings add, before those of the kind."""
        return ()

    def result_fields(self) -> tuple[str, ...] | None:
        """The fields of the node's result, if they are known before it runs."""
        return None

    def flaws(self, node: Node) -> Iterable[str]:
        """What keeps the node from running. Each follows its title, and ends with the remedy."""
        return ()

    def gap(self) -> str:
        """What to do about a connection that was left for later and is still empty. Its lack is no flaw."""
        return ""

    def field_types(self) -> Sequence["Known"]:
        """What each of the `result_fields` holds."""
        return [Known(name) for name in self.result_fields() or ()]

    def detail_types(self, node: Node) -> Sequence["Known"]:
        """For those of the kind's `details` that are not text."""
        return ()

    def port_fields(self, port: str) -> Sequence["Known"]:
        """The fields of what a port carries, other than the first."""
        return ()

    def condition_fields(self, node: Node) -> Sequence["Known"]:
        """The fields of `input` in its conditions, if that is not what arrived."""
        return ()

    def tool_use(self) -> tuple[str, list[str]] | None:
        """The names of the one tool that the node runs, and of the arguments that it gives."""
        return None

    def holds_key(self) -> bool:
        """Whether a key or password seems to be written in these settings."""
        return False

    def wants(self) -> Iterable[Want]:
        """What the user must allow before the node runs."""
        return ()

    def needed_keys(self) -> Iterable[Sequence[Want]]:
        """For each key that is needed, the places where it may be found."""
        places = [want for want in self.wants() if want.kind in ("key", "variable")]
        return [places] if places else []

    def caption(self) -> str:
        """A word or two that tell an extension from others of its kind, such as its folder's name."""
        return ""

    def most_calls(self, node: Node) -> int:
        """How often one step can ask its own model."""
        return 0

    def most_runs(self) -> int:
        """How often one step can run its team, or its members or peers taken together."""
        return 1


@cache
def _may_hold(declared: type[Settings], editor: Editor) -> list[tuple[str, FieldInfo]]:
    """Kept, because the checks ask this of every node, after every edit."""
    fields = declared.model_fields.items()
    return [
        (name, field) for name, field in fields if hints_of(field).get("editor") == editor or rows_of(field)
    ]


def setting(default: Any, title: str, description: str = "", **hints: Any) -> Any:
    """Declares a setting. Bounds go to pydantic, and the other hints to the inspector.

    | hint | meaning |
    |---|---|
    | `editor` | an `Editor` |
    | `placeholder` | shown while it is empty |
    | `labels` | words for the values of a `Literal` |
    | `advanced` | folded away |
    | `short` | a template that needs one line |
    | `lines` | a plain text that may be long |
    | `is_name` | what conditions must be able to spell, so a typed space becomes _ |
    | `suggest` | what its Choose button offers: a key of `studio.runtime.suggestions.SOURCES` |
    | `per_item` | a template whose `input` is one item of the setting that this names |
    | `imports` | Python code as `module:name`, which is looked for in the setting `folder` |
    | `sees` | a model that must read pictures |
    | `row` | what one item of a list is called |
    | `only_if` | `{other setting: values}`: unless that has one of them, this is hidden and has no effect |
    """
    bounds = {name: hints.pop(name) for name in ("ge", "gt", "le", "max_length") if name in hints}
    return Field(default, title=title, description=description, json_schema_extra=hints, **bounds)


def later_setting(**hints: Any) -> Any:
    """For a kind that has a `gap`."""
    meaning = "While it is not connected, the team can be checked and rehearsed, but not run."
    return setting(False, "May be connected later", meaning, advanced=True, **hints)


def hints_of(field: FieldInfo) -> Mapping[str, Any]:
    return field.json_schema_extra if isinstance(field.json_schema_extra, dict) else {}


def rows_of(field: FieldInfo) -> type[Settings] | None:
    """The model of each row, if this setting is a list of rows."""
    item = next(iter(get_args(field.annotation)), None)
    return item if isinstance(item, type) and issubclass(item, Settings) else None


def applies(field: FieldInfo, others: Mapping[str, Any]) -> bool:
    """`others` are the settings beside it, defaults included, and for a row those around it too."""
    return all(others.get(name) in values for name, values in hints_of(field).get("only_if", {}).items())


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
    shelf: Shelf = "Basics"
    rank: int
    """Its place in the palette."""
    role: Literal["entry", "exit", "task"] = "task"
    ports: tuple[str, ...] = ("out",)
    details: tuple[str, ...] = ()
    """The fields of `details.NODE`: what it tells later conditions and templates beside its result."""
    takes_extensions: bool = False
    takes_members: bool = False
    own_rounds: int | None = None
    """If it ends a loop by itself when the rounds run out: how many a new loop edge from it gets."""
    conditions_read_input: bool = True
    """Otherwise `input` in its conditions is something of its own, not what arrived."""
    takes_its_time: bool = False
    """The team's default time limit does not apply to it."""

    def ports_with(self, settings: Settings) -> tuple[str, ...]:
        return (*settings.own_ports(), *self.ports)

    def all_ports(self, settings: Settings) -> tuple[str, ...]:
        return (*self.ports_with(settings), *(ERROR_PORT, EXHAUSTED_PORT) * (self.role == "task"))

    @property
    def can_be_attached(self) -> bool:
        """As a member, or to undo a step. Whoever calls a node gets its result, but not its port."""
        return self.role == "task" and self.ports in (("out",), ())


@dataclass(frozen=True, kw_only=True)
class ExtensionDeclaration(Declaration):
    rank: int = 1000
    """Its place in the palette."""
    links_peers: bool = False
    """The nodes of a team that share it may call each other."""

    def known_tools(self, settings: Any) -> Mapping[str, Any] | None:
        """The JSON Schema of each tool's parameters. None if only running something would tell."""
        return None


@dataclass(frozen=True)
class Catalogue:
    nodes: Mapping[str, NodeDeclaration]
    extensions: Mapping[str, ExtensionDeclaration]
