"""A workflow definition, read leniently and checked."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from studio.project.file import explain
from studio.project.importing.files import gathered, key_of, refuse
from studio.project.problem import suggest
from studio.values import Json, well_formed

MAX_STEPS = 180
"""The expression that gathers their answers has room for no more."""
_MOST_NAMED = 12


def _names(given: Json) -> Json:
    return (
        [name for name in re.split(r"\s*[,;]\s*", given.strip()) if name] if isinstance(given, str) else given
    )


def _chosen(given: Json) -> Json:
    """A variables file may list the choices, of which the first is the default."""
    given = given[0] if isinstance(given, list) and given else given
    return key_of(given) if isinstance(given, str) else given


_Millis = Annotated[float, Field(ge=0, le=86_400_000, allow_inf_nan=False)]
"""0 is no limit."""
_Count = Annotated[int, Field(ge=0)]


class _Entry(BaseModel):
    model_config = ConfigDict(extra="allow", str_strip_whitespace=True, coerce_numbers_to_str=True)


class Step(_Entry):
    name: str = Field(max_length=200)
    description: str = Field("", max_length=100_000)
    agent: str
    required: bool = True
    timeout: _Millis = 0
    depends_on: Annotated[list[str], BeforeValidator(_names), Field(max_length=MAX_STEPS)] = []
    condition: str | bool = ""


class Agent(_Entry):
    name: str = Field(max_length=200)
    description: str = Field("", max_length=10_000)
    endpoint: str = Field("", max_length=8000)
    timeout: _Millis = 0
    retries: _Count | None = None


class Definition(_Entry):
    name: str = Field(
        "", validation_alias=AliasChoices("name", "project_name", "supervisor_name", "agent_name")
    )
    description: str = Field("", validation_alias=AliasChoices("description", "project_description"))
    supervisor_strategy: Annotated[
        Literal["sequential", "parallel", "conditional", "map_reduce"], BeforeValidator(_chosen)
    ] = "sequential"
    error_handling: Annotated[
        Literal["retry_with_fallback", "circuit_breaker", "compensate"], BeforeValidator(_chosen)
    ] = "retry_with_fallback"
    max_retries: _Count = 3
    failure_threshold: _Count = 5
    timeout_ms: _Millis = 30_000
    steps: dict[str, Step] = {}
    agents: dict[str, Agent] = {}


_Read = TypeVar("_Read", bound=_Entry)
_Named = TypeVar("_Named", Step, Agent)


def definition_in(paths: Sequence[Path], notes: list[str]) -> Definition:
    whole = gathered(paths)
    steps, agents = whole.pop("steps"), whole.pop("agents")
    if max(len(steps), len(agents)) > MAX_STEPS:
        refuse(f"A definition may have {MAX_STEPS} steps and as many agents. Split the workflow.")
    found = _read(Definition, whole, "The definition", notes)
    found.name = found.name or paths[0].stem
    found.steps, found.agents = _by_name(Step, steps, notes), _by_name(Agent, agents, notes)
    for step in found.steps.values():
        step.agent = meant(step.agent, list(found.agents), f"The step '{step.name}' uses the agent")
        subject = f"The step '{step.name}' depends on"
        step.depends_on = [meant(name, list(found.steps), subject) for name in step.depends_on]
    used = {step.agent for step in found.steps.values()}
    notes += (
        f"No step uses the agent '{name}', so it is left out." for name in found.agents if name not in used
    )
    return found


def meant(name: str, names: list[str], subject: str) -> str:
    alike = [name] if name in names else [one for one in names if key_of(one) == key_of(name)]
    if len(alike) != 1:
        remedy = suggest(name[:200], names, "Add it, or correct the name.")
        refuse(f"{subject} '{name[:80]}', which is not defined. {remedy}")
    return alike[0]


def _by_name(model: type[_Named], entries: list[Json], notes: list[str]) -> dict[str, _Named]:
    table: dict[str, _Named] = {}
    for number, entry in enumerate(entries, 1):
        one = _read(model, entry, f"{model.__name__} no. {number}", notes)
        if one.name in table:
            refuse(f"Two {model.__name__.lower()}s are called '{one.name}'. Rename one of them.")
        table[one.name] = one
    return table


def _read(model: type[_Read], entry: Json, subject: str, notes: list[str]) -> _Read:
    if not isinstance(entry, dict):
        refuse(f"{subject} should be an object in {{ }}. Correct it in the file.")
    given = {
        key_of(key): well_formed(value) if isinstance(value, str) else value
        for key, value in entry.items()
        if value not in (None, "", "null", "~")
    }
    try:
        read = model.model_validate(given)
    except ValidationError as error:
        refuse(f"{subject} cannot be read. {explain(error)} Correct it in the file.")
    if others := [well_formed(key[:60]) for key in read.model_extra or ()]:
        # Their values are not quoted, since one may be a key.
        more = f" and {len(others) - _MOST_NAMED} more" * (len(others) > _MOST_NAMED)
        subject = f"The {model.__name__.lower()} '{read.name}'" if isinstance(read, Step | Agent) else subject
        notes.append(f"{subject} has fields with no meaning here: {', '.join(others[:_MOST_NAMED])}{more}.")
    return read
