"""`studio settings`: each setting's value, and where it comes from."""

import os
import re
from collections.abc import Iterator

from studio.cli.arguments import Options
from studio.cli.output import EXIT_OK, emit, print_json, say
from studio.cli.screen import table
from studio.cli.settable import MODELS, PREFIX, Setting
from studio.cli.settings import OTHER_VARIABLES, Sources, mention_unread_env
from studio.errors import StudioError
from studio.project.problem import suggest
from studio.values import Json, as_text

_DEFAULT = "default"
_HIDDEN = "(hidden)"
_PATHS = set(OTHER_VARIABLES) - {"STUDIO_TOKEN"}
_STATED_DEFAULT = re.compile(r"\(default: (\d+)\)")
_SECRET_NAME = re.compile(r"(^|-)(token|key|secret|password|headers?)$")
_SECRET_PART = re.compile(r"(?i)(?<=//)[^/@\s]*(?=@)|(?<=key=)[^&\s]+|(?<=token=)[^&\s]+")


def print_settings(options: Options) -> int:
    sources = Sources(options.settings)
    if options.topic and options.topic not in sources.known:
        remedy = suggest(options.topic, sources.known, "'studio --help' lists them.")
        raise StudioError("usage", f"There is no command '{options.topic}'. {remedy}")
    rows = list(_rows(sources, [options.topic] if options.topic else list(sources.known)))
    variables = [
        {"name": name, "value": os.environ[name] if name in _PATHS else _HIDDEN, "source": source}
        for name, source in _variables(sources).items()
    ]
    if options.json:
        print_json({"files": list(map(str, sources.files)), "settings": rows, "variables": variables})
    else:
        names = [row["name"] for row in rows]
        cells = [_cells(row, is_split=names.count(row["name"]) > 1) for row in rows]
        cells += [[one["name"], one["value"], one["source"]] for one in variables]
        emit("\n".join(table([("SETTING", "VALUE", "FROM"), *cells])))
    known = (*sources.by_variable, *OTHER_VARIABLES)
    strays = [name for name in os.environ if name.startswith(PREFIX) and name not in known]
    for warning in (*sources.warnings, *map(sources.unknown_variable, strays)):
        say(f"warning: {warning}")
    mention_unread_env(options)
    return EXIT_OK


def _variables(sources: Sources) -> dict[str, str]:
    names = (name for name in os.environ if name in OTHER_VARIABLES or name.endswith("_API_KEY"))
    return dict.fromkeys(sorted(names), "the environment") | sources.variables


def _rows(sources: Sources, commands: list[str]) -> Iterator[Json]:
    """One for each setting, or several where commands differ."""
    rows: dict[tuple[str, str, str], Json] = {}
    for command in commands:
        for name, setting in sources.known[command].items():
            value, source = _standing(sources, command, setting)
            value = _HIDDEN if value and _SECRET_NAME.search(name) else _shown(value)
            if (key := (name, repr(value), source)) not in rows:
                rows[key] = {"name": name, "variable": setting.variable, "value": value, "source": source}
                rows[key]["commands"] = []
            rows[key]["commands"].append(command)
    return iter(sorted(rows.values(), key=lambda row: row["name"]))


def _standing(sources: Sources, command: str, setting: Setting) -> tuple[object, str]:
    if setting.action.dest == MODELS:
        chosen = sources.models(command)
        places = dict.fromkeys(one.source for one in chosen.values())
        return {name: one.choice for name, one in chosen.items()}, "; ".join(places) or _DEFAULT
    if given := next(sources.given(command, setting), None):
        return given.value, given.source
    # A default that belongs to a heavy module stands only in its flag's help.
    stated = _STATED_DEFAULT.search(setting.action.help or "")
    if stated is None:
        return setting.action.default, _DEFAULT
    return int(stated[1]), _DEFAULT


def _shown(value: object) -> Json:
    if isinstance(value, dict):
        return {key: _shown(one) for key, one in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_shown, value))
    return value if value is None or isinstance(value, int | float) else _SECRET_PART.sub("***", str(value))


def _cells(row: Json, *, is_split: bool) -> list[str]:
    value = row["value"]
    if isinstance(value, dict):
        value = [f"{name}=" * (name != "*") + as_text(one) for name, one in value.items()]
    text = (
        ", ".join(map(as_text, value)) if isinstance(value, list) else "" if value is None else as_text(value)
    )
    return [row["name"], text or "-", row["source"] + f" (for {', '.join(row['commands'])})" * is_split]
