"""Describes the user's functions as tools, and calls one with a model's arguments.

The worker loads it by its path, and it imports nothing from the app.
"""

import contextlib
import inspect
import json
import re
import shutil
import sys
import typing
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError
from pydantic.json_schema import GenerateJsonSchema

_Parameter = inspect.Parameter
_ARGUMENTS_HEADING = r"(?i)(args|arguments|parameters|params|keyword (args|arguments)):?"
_MOST_MISFITS = 5


class Trouble(Exception):
    """Not the code's own doing, so the worker reports it as it is."""

    def __init__(self, trouble: str, text: str) -> None:
        self.report = {"trouble": trouble, "text": text}


def described(name: str, function: Any) -> dict[str, Any]:
    summary, meanings = _read_docstring(
        inspect.getdoc(function) or "", set(_signature(name, function).parameters)
    )
    try:
        whole = _adapter(name, function).json_schema(schema_generator=_Plain)
    except (TypeError, ValueError, RuntimeError) as error:
        raise _unusable(name, error) from None
    schema = _inlined(whole, whole.pop("$defs", {}))
    for parameter, meaning in meanings.items():
        if (own := schema["properties"].get(parameter)) is not None:
            # A class's docstring says less about an argument than the function's does.
            hinted = whole["properties"][parameter].get("description")
            own["description"] = hinted or meaning
    return {"name": name, "description": summary or name.replace("_", " "), "parameters": schema}


def called(name: str, function: Any, arguments: dict[str, Any]) -> Any:
    parameters = _signature(name, function).parameters
    given = _validated(_adapter(name, function), arguments)
    by_place = [given.pop(key) for key, one in parameters.items() if one.kind is _Parameter.POSITIONAL_ONLY]
    return function(*by_place, **given)


def _signature(name: str, function: Any) -> inspect.Signature:
    try:
        return inspect.signature(function)
    except (TypeError, ValueError):
        raise Trouble("hints", f"{name} is no longer a function once the code has run") from None


def _adapter(name: str, function: Any) -> TypeAdapter[Any]:
    """For a stand-in that returns its arguments, so that an error inside the real one is told apart."""

    def stand_in(**given: Any) -> dict[str, Any]:
        return given

    parameters = [
        one if one.kind is _Parameter.VAR_KEYWORD else one.replace(kind=_Parameter.KEYWORD_ONLY)
        for one in _signature(name, function).parameters.values()
        if one.kind is not _Parameter.VAR_POSITIONAL
    ]
    vars(stand_in)["__signature__"] = inspect.Signature(parameters)
    stand_in.__annotations__ = {
        one.name: one.annotation for one in parameters if one.annotation is not one.empty
    }
    try:
        names = getattr(sys.modules.get("user_code"), "__dict__", {})
        hints = typing.get_type_hints(stand_in, names, include_extras=True)
        stand_in.__annotations__ = {key: _with_description(hint) for key, hint in hints.items()}
        config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)
        return TypeAdapter(typing.cast(Any, stand_in), config=config)
    except Exception as error:
        raise _unusable(name, error) from None


def _with_description(hint: Any) -> Any:
    """Pydantic passes over the plain text in Annotated[int, "How many"]."""
    texts = [one for one in getattr(hint, "__metadata__", ()) if isinstance(one, str)]
    return typing.Annotated[hint, Field(description=" ".join(texts))] if texts else hint


def _unusable(name: str, error: Exception) -> Trouble:
    # Pydantic goes on to advise on its own settings, which the user cannot reach.
    found = re.match(r"Unable to generate pydantic-core schema for (<class ')?(.*?)('>)?\. Set", str(error))
    cause = f"a model cannot write a value of the type {found[2]}" if found else str(error).partition("\n")[0]
    return Trouble("hints", f"in {name}, {cause[:300]}")


def _validated(adapter: TypeAdapter[Any], arguments: dict[str, Any]) -> dict[str, Any]:
    """Models write null for what they mean to leave out, and weak ones put JSON inside text."""
    mended = dict(arguments)
    for last in (False, True):
        try:
            return dict(adapter.validate_python(mended))
        except ValidationError as error:
            misfits = error.errors()
        for name in () if last else {str(misfit["loc"][0]) for misfit in misfits} & mended.keys():
            if mended[name] is None:
                del mended[name]
            elif isinstance(mended[name], str):
                with contextlib.suppress(ValueError, RecursionError):
                    mended[name] = json.loads(mended[name])
    lines = [f"{'.'.join(map(str, one['loc']))[:100]}: {one['msg'][:300]}" for one in misfits[:_MOST_MISFITS]]
    more = [f"and {len(misfits) - len(lines):,} more"] * (len(misfits) > len(lines))
    raise Trouble("arguments", "; ".join(lines + more))


class _Plain(GenerateJsonSchema):
    ignored_warning_kinds = GenerateJsonSchema.ignored_warning_kinds | {"non-serializable-default"}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: Any) -> dict[str, Any]:
        written = super().default_schema(schema)
        try:
            json.dumps(written.get("default"), allow_nan=False)
        except ValueError:
            del written["default"]
        return written

    def sort(self, value: Any, parent_key: str | None = None) -> Any:
        return value


def _inlined(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Not every model follows references. Only a type that holds itself keeps them."""
    needed = False

    def expand(value: Any, within: frozenset[str]) -> Any:
        nonlocal needed
        if isinstance(value, list):
            return [expand(item, within) for item in value]
        if not isinstance(value, dict):
            return value
        name = str(value.get("$ref", "")).rpartition("/")[2]
        if name not in definitions:
            return {key: expand(item, within) for key, item in value.items()}
        if name in within:
            needed = True
            return value
        merged = {key: item for key, item in definitions[name].items() if key != "title"} | value
        del merged["$ref"]
        return expand(merged, within | {name})

    expanded: dict[str, Any] = expand(schema, frozenset())
    return expanded | ({"$defs": definitions} if needed else {})


def _read_docstring(text: str, names: set[str]) -> tuple[str, dict[str, str]]:
    """What it says of the function, and of each argument, in Google's, NumPy's or Sphinx's style."""
    kept, meanings = [], dict[str, str]()
    lines = text.splitlines()
    style, current, depth = "", None, 0
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        words, indent = line.strip(), len(line) - len(line.lstrip())
        entry = re.fullmatch(r":param (?:[^:]+ )?(\w+):(.*)", words)
        if not entry and style == "google":
            entry = re.fullmatch(r"(?:[-*] )?(\w+) ?(?:\(.*?\))? ?(?::| -|--)(.*)", words)
        elif not entry and style == "numpy":
            entry = re.fullmatch(r"(\w+)()(?: ?:.*)?", words)
        if re.fullmatch(_ARGUMENTS_HEADING, words):
            style, current = "numpy" if following.strip().startswith("---") else "google", None
        elif current and indent > depth and words:
            meanings[current] += f" {words}"
        elif entry and entry[1] in names:
            current, depth = entry[1], indent
            meanings[current] = entry[2]
        elif not (words.startswith(":type ") or (style and (not words or set(words) == {"-"}))):
            style, current = "", None
            kept.append(line)
    return "\n".join(kept).strip(), {name: said.strip() for name, said in meanings.items() if said.strip()}


def keeping_files(outbox: str, otherwise: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """A conversion to JSON that copies each `Path` of the working folder out, before that is deleted."""
    working, kept = Path.cwd().resolve(), dict[Path, str]()

    def convert(value: Any) -> Any:
        if not isinstance(value, Path) or not (real := value.resolve()).is_relative_to(working):
            return otherwise(value)
        if not real.is_file():
            raise ValueError(f"the path '{value.name}' is no file in its working folder")
        if real not in kept:
            (place := Path(outbox, str(len(kept)))).mkdir()
            kept[real] = str(shutil.copyfile(real, place / real.name))
        return kept[real]

    return convert
