"""Rewrites a project so that the keys written out in it come from the keyring instead."""

import itertools
import os
import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import unquote

from studio.project.format import Model, Project
from studio.runtime.kinds import CATALOGUE
from studio.runtime.loose_keys import REMOVED, LooseKey, Place, as_data, put, value_at
from studio.values import Json, as_text

_MCP = "mcp"


class Moves(NamedTuple):
    project: Project
    entries: dict[str, str]
    """The keys that the keyring must now hold, by their names there."""
    stuck: list[LooseKey]
    """Those in places that cannot read the keyring, such as a prompt."""


def into_keyring(project: Project, keys: Sequence[LooseKey], *, remove_stuck: bool = False) -> Moves:
    data, entries, stuck = as_data(project), {}, []
    variables: dict[Place, list[dict[str, str]]] = {}
    # From the end, so that no change shifts the place of one that is still to come.
    for key in reversed(keys):
        entry = f"key-{os.urandom(4).hex()}"
        if secret := _move(data, key, entry, variables):
            entries[entry] = secret
        else:
            stuck.append(key)
            if remove_stuck:
                put(data, key, REMOVED)
    for place, rows in variables.items():
        settings = value_at(data, place)
        if isinstance(known := settings.get("env") or [], dict):
            read = CATALOGUE.extensions[_MCP].settings.model_validate({"env": known})
            known = read.model_dump(mode="json", exclude_defaults=True)["env"]
        settings["env"] = [*known, *reversed(rows)]
    return Moves(Project.model_validate(data), entries, stuck[::-1])


def where(project: Project, key: LooseKey) -> str:
    """Such as "Weather › headers › X-Auth"."""
    match key.place:
        case ("teams", str(team), "nodes", str(node), *inner):
            owner = project.teams[team].title_of(node)
        case ("models" | "extensions" | "tests" as table, name, *inner):
            owner = f"{str(table).removesuffix('s').capitalize()} “{name}”"
        case _:
            owner, inner = "Project", list(key.place)
    steps = [step for step in inner if isinstance(step, str) and step not in ("settings", "value")]
    return " › ".join(dict.fromkeys(filter(None, (owner, *steps, key.name))))


def _owner(data: Json, place: Place) -> tuple[Place, str, frozenset[str]]:
    """Where the settings around a value are, their kind, and the names that it declares."""
    match place:
        case ("models", _, _, *_):
            return place[:2], "", frozenset(Model.model_fields)
        case ("extensions", _, "settings", _, *_):
            depth, kinds = 2, dict[str, Json](CATALOGUE.extensions)
        case ("teams", _, "nodes", _, "settings", _, *_):
            depth, kinds = 4, dict(CATALOGUE.nodes)
        case _:
            return (), "", frozenset()
    name = value_at(data, place[:depth])["kind"]
    return place[: depth + 1], name, frozenset(kinds[name].settings.model_fields if name in kinds else ())


def _move(data: Json, key: LooseKey, entry: str, variables: dict[Place, list[dict[str, str]]]) -> str | None:
    """Returns what the keyring must hold, or None if nothing here could read it from there."""
    place, kind, declared = _owner(data, key.place)
    settings, inner = value_at(data, place), key.place[len(place) :]
    around, last = value_at(data, key.place[:-1]), key.place[-1]
    text = as_text(around[last])
    before, is_last = text[: key.start].strip(), not text[key.end :].strip()
    is_row = len(inner) == 3 and last == "value"
    has_room = "key" in declared and not (settings.get("key") or settings.get("key_env"))

    if key.manner == "entry":
        del around[last]
        around["key" if last == "key_env" else last] = entry
    elif kind == _MCP and is_row and is_last and not before:
        del around[last]
        around["key"] = entry
    elif kind == _MCP and inner[0] in ("args", "url", "env", "headers"):
        if not isinstance(settings.get("env", []), list | dict):
            return None
        rows = variables.setdefault(place, [])
        stem = f"{re.sub(r'[^A-Z0-9]+', '_', key.name.upper()).strip('_')[:20] or 'STORED'}_KEY"
        taken = as_text([settings.get("env"), rows])
        names = (f"{stem}_{number}".removesuffix("_1") for number in itertools.count(1))
        rows.append({"name": next(name for name in names if f'"{name}"' not in taken), "key": entry})
        put(data, key, f"${{env:{rows[-1]['name']}}}")
        return unquote(key.text) if last == "url" else key.text
    elif has_room and "key_header" in declared and is_row and inner[0] == "headers" and is_last:
        # Without a word before it, the key would go out as "Bearer …", which is not what was written.
        if not re.fullmatch("[A-Za-z]+" if key.name.lower() == "authorization" else "[A-Za-z]*", before):
            return None
        header = as_text(settings["headers"].pop(inner[1]).get("name", ""))
        settings.update({"key": entry, "key_header": header} | ({"key_prefix": before} if before else {}))
    elif key.manner != "unknown":
        return None
    elif has_room and len(inner) == 1 and is_last and re.fullmatch(r"(?i)(api.?)?(key|token)", str(last)):
        if before:
            return None
        del around[last]
        settings["key"] = entry
    # Nothing reads any other unknown field, so it need only say where its key has gone.
    elif isinstance(last, str) and is_last and not before:
        del around[last]
        around[f"{last}_in_keyring"] = entry
    else:
        put(data, key, f"[in the keyring as {entry}]")
    return key.text
