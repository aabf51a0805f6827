"""Finds the steps, the agents and the settings in the files that hold them."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from studio.errors import StudioError
from studio.files import read_text
from studio.project.importing.strays import stray_in
from studio.values import Json

MAX_MEGABYTES = 2
_ARRAYS = {
    "steps": "steps",
    "workflow_steps": "steps",
    "workflow_steps_json": "steps",
    "agents": "agents",
    "specialist_agents": "agents",
    "specialist_agents_json": "agents",
}
_WRAPPERS = ("cookiecutter", "default_context", "variables", "settings")


def refuse(why: str) -> NoReturn:
    raise StudioError("bad_definition", why) from None


def key_of(written: object) -> str:
    return str(written).strip().lower().replace("-", "_").replace(" ", "_")


def gathered(paths: Sequence[Path]) -> dict[str, Json]:
    """The keys of all the files, with the two arrays as `steps` and `agents`."""
    whole: dict[str, Json] = {}
    for path in paths:
        for key, value in _entries(_parsed(read_text(path, max_megabytes=MAX_MEGABYTES), str(path)), path):
            if key in _ARRAYS and isinstance(value, str):
                value = _parsed(value, f"{key} in {path}")
            if (key := _ARRAYS.get(key, key)) in whole and not _is_same_word(whole[key], value):
                refuse(f"'{key[:60]}' is given twice, the second time in {path}. Keep one of them.")
            whole[key] = value
    for key in ("steps", "agents"):
        if not isinstance(whole.get(key), list) or not whole[key]:
            refuse(
                f"No list of {key} was found in {' and '.join(map(str, paths))}. Give the file of steps and "
                "that of agents, one object with both, or the variables file with workflow_steps_json."
            )
    return whole


def _is_same_word(one: Json, other: Json) -> bool:
    return isinstance(one, str | int) and one == other


def _entries(data: Json, path: Path) -> list[tuple[str, Json]]:
    if isinstance(data, list):
        keys = {key_of(key) for item in data if isinstance(item, dict) for key in item}
        if ("agent" in keys) == ("endpoint" in keys):
            refuse(
                f"{path} is neither a list of steps, which have an 'agent', "
                "nor one of agents, which have an 'endpoint'. Check the file."
            )
        return [("steps" if "agent" in keys else "agents", data)]
    if not isinstance(data, dict):
        refuse(f"{path} holds no steps or agents. Give the definition as JSON or YAML.")
    entries: list[tuple[Json, Json]] = []
    for key, value in data.items():
        is_wrapper = key_of(key) in _WRAPPERS and isinstance(value, dict)
        entries += value.items() if is_wrapper else [(key, value)]
    # A template's own variables begin with "_".
    return [(key_of(key), value) for key, value in entries if not str(key).startswith("_")]


def _parsed(text: str, name: str) -> Json:
    import yaml

    def without_repeats(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
        fields: dict[str, Json] = {}
        for key, value in pairs:
            if key in fields:
                refuse(f"{name} has '{key[:60]}' twice in one place, so one would be lost. Remove one.")
            fields[key] = value
        return fields

    class Loader(yaml.BaseLoader):
        """Leaves every word as text, so that a step called "no" keeps its name."""

        def construct_mapping(self, node: Json, deep: bool = False) -> Json:
            own = without_repeats(
                [(str(key.value), self.construct_object(value)) for key, value in node.value]
            )
            merged = own.pop("<<", [])
            for other in merged if isinstance(merged, list) else [merged]:
                if not isinstance(other, dict):
                    refuse(f"{name} has a '<<' that names no object. Correct it.")
                own |= {key: value for key, value in other.items() if key not in own}
            return own

    def remedy(stray: str | None) -> str:
        return f"It has {stray}: use plain spaces in their place." if stray else "Correct it there."

    try:
        if text.lstrip()[:1] in ("[", "{"):
            return json.loads(text, object_pairs_hook=without_repeats)
        return yaml.load(text, Loader)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        refuse(f"{name} is not valid JSON at {place}. {remedy(stray_in(text, allows_tabs=True))}")
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f" at line {mark.line + 1}" if mark else ""
        refuse(f"{name} is neither JSON nor YAML{place}. {remedy(stray_in(text))}")
    except (RecursionError, ValueError, OverflowError):
        refuse(f"{name} is nested too deeply, or has a number or an escape that is too long. Check the file.")
