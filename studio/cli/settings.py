"""Gives each setting its value: from its flag, else from the environment, else from a file."""

import argparse
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from studio.cli.arguments import parsers
from studio.cli.options import Chosen, Options
from studio.cli.output import say
from studio.cli.settable import MODELS, PREFIX, Setting, models_in, settings_of
from studio.cli.settings_files import YAML_ENDINGS, Entry, Written, read_variables, read_yaml
from studio.errors import StudioError
from studio.project.problem import suggest

_FOUND = (Path("studio.yaml"), Path("studio.yml"))
"""The first that is there is read unasked. A `.env` is not: it usually belongs to some other program."""
FILES_VARIABLE = "STUDIO_SETTINGS"
OTHER_VARIABLES = ("STUDIO_HOME", "STUDIO_TOKEN", "STUDIO_OCR_MODELS", FILES_VARIABLE)
"""Those of the app that stand for no flag's value."""
FLAG = "--model"


class Given(NamedTuple):
    value: Any
    source: str
    is_found: bool = False


class _Raw(NamedTuple):
    written: Written
    source: str
    folder: Path = Path()
    is_found: bool = False


_Layer = dict[tuple[str, str], _Raw]
"""By command, which is empty for all, and by name."""


class Sources:
    """The environment and the files. Reading a `.env` also sets its other variables, such as keys."""

    def __init__(self, named: Sequence[Path]) -> None:
        self.known = {command: settings_of(parser) for command, parser in parsers()[1].items()}
        self._all = {name: one for settings in self.known.values() for name, one in settings.items()}
        self.by_variable = {one.variable: name for name, one in self._all.items()}
        self.warnings: list[str] = []
        self.variables: dict[str, str] = {}
        """Where each variable came from that a file has set."""
        self.files = _files(named)
        environment = {
            ("", name): _Raw(value, variable)
            for variable, name in self.by_variable.items()
            if (value := os.environ.get(variable, "").strip())
        }
        self._layers = [environment, *map(self._named, reversed(self.files))]
        self.found = None if self.files else next(filter(os.path.isfile, _FOUND), None)
        if self.found:
            self.files = [self.found]
            self._layers.append(self._found(self.found))

    def given(self, command: str, setting: Setting) -> Iterator[Given]:
        """The one that counts comes first."""
        for layer in self._layers:
            for raw in filter(None, (layer.get((section, setting.name)) for section in (command, ""))):
                yield Given(_read(setting, raw), raw.source, raw.is_found)

    def models(self, command: str, typed: Sequence[str] = ()) -> dict[str, Chosen]:
        """Each model has its own choice, but one for every model hides all that rank below it."""
        chosen: dict[str, Chosen] = {}
        flags = Given(models_in(list(typed)), FLAG)
        for given in (flags, *self.given(command, self.known[command]["model"])):
            if "*" not in chosen:
                own = {name: Chosen(one, given.source, given.is_found) for name, one in given.value.items()}
                chosen = own | chosen
        return chosen

    def _named(self, path: Path) -> _Layer:
        if path.suffix.lower() in YAML_ENDINGS:
            return self._yaml(path)
        layer: _Layer = {}
        for key, value, line, _ in read_variables(path):
            source = f"{path}, line {line}"
            if not (isinstance(value, str) and value.strip()):
                continue
            if name := self.by_variable.get(key.upper()):
                layer["", name] = _Raw(value.strip(), source, path.parent)
            elif key.upper().startswith(PREFIX) and key not in OTHER_VARIABLES:
                self.warnings.append(f"{source}: {self.unknown_variable(key)}")
            elif not os.environ.get(key):
                self._export(key, value, source)
        return layer

    def _export(self, variable: str, value: str, source: str) -> None:
        try:
            os.environ[variable], self.variables[variable] = value, source
        except (ValueError, OSError):
            message = (
                f"{source}: this system's environment cannot hold that. Use only ASCII, or a UTF-8 locale."
            )
            raise StudioError("bad_settings", message) from None

    def unknown_variable(self, variable: str) -> str:
        known = [one.removeprefix(PREFIX).lower() for one in (*self.by_variable, *OTHER_VARIABLES)]
        remedy = suggest(variable[len(PREFIX) :], known, "'studio settings' lists them.")
        remedy = re.sub(r"mean '(.*)'", lambda meant: f"mean {PREFIX}{meant[1].upper()}", remedy)
        return f"{variable[:60]} is no setting, and has no effect. {remedy}"

    def _yaml(self, path: Path, *, is_found: bool = False) -> _Layer:
        layer: _Layer = {}
        for entry in read_yaml(path, set(self.known)):
            raw = _Raw(entry.value, f"{path}, line {entry.line}", path.parent, is_found)
            name = entry.key.strip().lower().replace("_", "-")
            if (setting := (self.known[entry.section] if entry.section else self._all).get(name)) is None:
                raise StudioError("bad_settings", f"{raw.source}: {self._unknown(entry, name)}")
            if (entry.section, name) in layer:
                raise StudioError("bad_settings", f"{raw.source}: '{name}' is there twice. Remove one.")
            if entry.value != "":
                _read(setting, raw)
                layer[entry.section, name] = raw
        return layer

    def _unknown(self, entry: Entry, name: str) -> str:
        if (variable := PREFIX + name.upper().replace("-", "_")) in OTHER_VARIABLES:
            return f"'{name}' cannot be set here. Set {variable}, in the environment or in a .env file."
        if name.endswith(("key", "password", "secret")):
            return f"'{entry.key[:40]}' cannot be set here. Keys go in the environment or in a .env file."
        if name in self.known and not entry.section:
            return f"'{name}' is a command. Put its settings on the lines below it, indented."
        known = self.known[entry.section] if entry.section else [*self._all, *self.known]
        remedy = suggest(name, known, f"'{f'studio settings {entry.section}'.strip()}' lists them.")
        return f"'{entry.key[:40]}' is no setting{f' of {entry.section}' * bool(entry.section)}. {remedy}"

    def _found(self, path: Path) -> _Layer:
        """It may have come with somebody's project, or be another program's, so it never stops a command."""
        try:
            layer = self._yaml(path, is_found=True)
        except StudioError as error:
            self.warnings.append(f"{error.message} Until then, none of that file counts.")
            return {}
        risky = [key for key, raw in layer.items() if not _is_harmless(self._all[key[1]], raw)]
        if risky:
            names = ", ".join(dict.fromkeys(name for _, name in risky))
            self.warnings.append(
                f"{path} was only found here, so it may not set: {names}. "
                f"If you trust it, add --settings {path}."
            )
        return {key: raw for key, raw in layer.items() if key not in risky}


def _files(named: Sequence[Path]) -> list[Path]:
    listed = os.environ.get(FILES_VARIABLE, "").split(",")
    return list(named) or [Path(name.strip()) for name in listed if name.strip()]


def mention_unread_env(options: Options) -> None:
    """Many programs read it unasked, so a key in it is easily taken to be set."""
    if os.path.isfile(".env") and ".env" not in (path.name for path in _files(options.settings)):  # noqa: PTH113
        say("The .env in this folder is read only if you name it: --settings .env")


def _read(setting: Setting, raw: _Raw) -> Any:
    try:
        return setting.read(raw.written, raw.folder)
    except ValueError as error:
        subject = raw.source if raw.source == setting.variable else f"{raw.source}: '{setting.name}'"
        raise StudioError("bad_settings", f"{subject} {error}. Correct it.") from None


def _is_harmless(setting: Setting, raw: _Raw) -> bool:
    if setting.action.dest != MODELS:
        return setting.is_harmless
    from studio.cli.models import stays_here

    return all(map(stays_here, _read(setting, raw).values()))


def settle(options: Options, argv: Sequence[str]) -> list[str]:
    """Fills in what the flags have left open, and gives what to tell. The window takes no settings."""
    if options.command in ("open", "tray", "settings", "new", "schema"):
        return []
    try:
        sources = Sources(options.settings)
    except StudioError as error:
        if options.command != "doctor":
            raise
        return [f"warning: {error.message}"]
    settings = sources.known[options.command].values()
    # Parsed once more with no defaults, since a flag that repeats its default must still win.
    typed = argparse.Namespace(**{one.action.dest: None for one in settings})
    parsers()[1][options.command].parse_args(argv[argv.index(options.command) + 1 :], typed)
    found = []
    for setting in settings:
        dest = setting.action.dest
        if dest == MODELS:
            options.chosen = sources.models(options.command, options.models)
            found += [setting.name] * any(one.is_found for one in options.chosen.values())
        elif getattr(typed, dest) is None and (given := next(sources.given(options.command, setting), None)):
            setattr(options, dest, given.value)
            found += [setting.name] * given.is_found
    # A command with nothing to set has no business with a file that lies about.
    warnings = sources.warnings if settings or not sources.found else []
    return [f"From {sources.found}: {', '.join(found)}"] * bool(found) + [
        f"warning: {one}" for one in warnings
    ]
