"""The plan: all that a model may decide about a draft. It chooses from lists, and gives names and words."""

import unicodedata
from collections.abc import Iterable
from typing import Literal, NamedTuple, get_args

from studio.nodes.guards.detector import Redactor
from studio.nodes.guards.secrets import DETECTORS
from studio.project.fields import record
from studio.values import Json, one_line, well_formed

Source = Literal["text", "list", "mail", "feeds", "files"]
Start = Literal["by_hand", "on_arrival", "hourly", "daily", "weekdays", "weekly", "monthly"]
Action = Literal[
    "guard", "sort", "answer", "extract", "summarise", "translate", "write", "review", "views", "specialists",
    "calculate", "search", "read_page", "combine", "approve", "table", "save_draft", "reply", "send", "post",
]  # fmt: skip
SOURCES: tuple[Source, ...] = get_args(Source)
STARTS: tuple[Start, ...] = get_args(Start)
ACTIONS: tuple[Action, ...] = get_args(Action)

MOST_TASKS = 7
MOST_NAMES = 6
_LONGEST_NAME = 30
_LONGEST_TITLE = 50
_LONGEST_QUOTATION = 160
_LONGEST_WORDS = 600


class Task(NamedTuple):
    do: Action
    words: str = ""
    """Those of the description that ask for it."""
    names: tuple[str, ...] = ()
    """Its categories, fields, languages, views or specialists. For a delivery, the categories it is for."""


class Plan(NamedTuple):
    reads: Source = "text"
    runs: Start = "by_hand"
    tasks: tuple[Task, ...] = ()
    name: str = ""
    beyond: tuple[str, ...] = ()
    """Words of the description that ask for what no step does."""

    def task(self, do: Action) -> Task | None:
        return next((task for task in self.tasks if task.do == do), None)


def _text(longest: int) -> Json:
    return {"type": "string", "maxLength": longest}


def _choice(values: Iterable[str]) -> Json:
    return {"type": "string", "enum": list(values)}


# Every text and list is bounded, so that a model which is held to the schema cannot go on for ever.
# The words come before the action, so that the action is drawn from them.
_STEP = record(
    words=_text(_LONGEST_QUOTATION),
    do=_choice((*ACTIONS, "other")),
    names={"type": "array", "items": _text(_LONGEST_NAME), "maxItems": MOST_NAMES},
)
SCHEMA = record(
    reads=_choice(SOURCES),
    runs=_choice(STARTS),
    steps={"type": "array", "items": _STEP, "maxItems": MOST_TASKS},
    name=_text(_LONGEST_TITLE),
)


def plan_in(value: Json) -> Plan | None:
    """Some servers ignore a schema, so whatever does not fit is left out. None if no step is left."""
    steps = value.get("steps") if isinstance(value, dict) else None
    records = (
        [step for step in steps[:MOST_TASKS] if isinstance(step, dict)] if isinstance(steps, list) else []
    )
    tasks = [
        Task(step["do"], as_prose(step.get("words")), as_names(step.get("names")))
        for step in records
        if step.get("do") in ACTIONS
    ]
    beyond = [as_prose(step.get("words")) for step in records if step.get("do") not in ACTIONS]
    if not tasks:
        return None
    return Plan(
        value["reads"] if value.get("reads") in SOURCES else "text",
        value["runs"] if value.get("runs") in STARTS else "by_hand",
        tuple(tasks),
        as_name(value.get("name"), _LONGEST_TITLE),
        tuple(filter(None, beyond)),
    )


def without_keys(text: str) -> str:
    """A project is shared, and must hold none."""
    return Redactor(DETECTORS).text(well_formed(text))


def as_prose(value: Json, longest: int = _LONGEST_WORDS) -> str:
    """Every tag of a template begins with a brace, so a text without braces stays text."""
    if not isinstance(value, str):
        return ""
    text = without_keys(one_line(well_formed(value[: 4 * longest])))
    return text.replace("{", "(").replace("}", ")")[:longest].strip()


def as_name(value: Json, longest: int = _LONGEST_NAME) -> str:
    """Words alone, which can be a title or a mail's label, and cannot be a path or an address."""
    kept = (
        letter if unicodedata.category(letter)[0] in "LMN" or letter in "-'" else " "
        for letter in unicodedata.normalize("NFC", as_prose(value))
    )
    name = " ".join("".join(kept).split())
    if len(name) > longest:
        name = name[: longest + 1].rpartition(" ")[0] or name[:longest]
    name = name.strip("-' ")
    return (name[:1].upper() + name[1:])[:longest] if name[:1].isalnum() else ""


def as_names(value: Json) -> tuple[str, ...]:
    names = filter(None, map(as_name, value[: 4 * MOST_NAMES])) if isinstance(value, list | tuple) else ()
    firsts: dict[str, str] = {}
    for name in names:
        firsts.setdefault(name.casefold(), name)
    return tuple(firsts.values())[:MOST_NAMES]
