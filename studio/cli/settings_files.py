"""Reads a file of settings, which is YAML or a `.env`, and judges nothing but its form."""

import io
import os
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from studio.errors import StudioError
from studio.files import read_text

if TYPE_CHECKING:
    import yaml

Written = str | list["Written"] | dict[str, "Written"]
YAML_ENDINGS = (".yaml", ".yml", ".json")
_MOST_CHARACTERS = 200_000
_MOST_VALUES = 10_000
"""Counted as aliases spell them out, since a few lines of those can stand for billions."""
_NULLS = ("", "~", "null", "Null", "NULL")


class Entry(NamedTuple):
    key: str
    value: Written
    line: int
    section: str = ""
    """The command that it stands under."""


def _text_of(path: Path) -> str:
    if len(text := read_text(path, max_megabytes=1)) > _MOST_CHARACTERS:
        raise StudioError("bad_settings", f"{path} is too long to be a file of settings. Name another.")
    return text


def _refusal(path: Path, line: int, why: str) -> StudioError:
    """It never quotes the line, which may hold a key."""
    return StudioError("bad_settings", f"{path}, line {line}: {why}")


def read_variables(path: Path) -> list[Entry]:
    """As in a shell, `${NAME}` is filled in outside single quotes, and a later line wins."""
    from dotenv.parser import parse_stream
    from dotenv.variables import parse_variables

    entries: dict[str, Entry] = {}
    known: dict[str, str | None] = dict(os.environ)
    for key, value, (text, line), is_broken in parse_stream(io.StringIO(_text_of(path))):
        line += text[: len(text) - len(text.lstrip())].count("\n")
        if is_broken or (key and (value is None or "=" in key)):
            remedy = "Correct it. If this is YAML, the file's name must end in .yaml."
            raise _refusal(path, line, f"this is not NAME=VALUE. {remedy}")
        if key is None or value is None:
            continue
        if not text.partition("=")[2].lstrip().startswith("'"):
            value = "".join(atom.resolve(known) for atom in parse_variables(value))
        if len(value) > _MOST_CHARACTERS // 10:
            raise _refusal(path, line, "this value is too long for a variable. Shorten it.")
        if not os.environ.get(key):
            known[key] = value
        entries[key] = Entry(key, value, line)
    return list(entries.values())


def read_yaml(path: Path, sections: set[str]) -> list[Entry]:
    """Every value stays text, so that its flag alone decides what `no` or `010` means."""
    import yaml

    text = _text_of(path)
    try:
        root = yaml.compose(text, yaml.BaseLoader)
        return _Tree(path).entries(root, sections) if root and not _is_null(root) else []
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        raise _refusal(path, mark.line + 1 if mark else 1, _why_invalid(text)) from None
    # PyYAML raises the last two for an escape that names no character.
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
        raise StudioError(
            "bad_settings", f"{path} is not valid YAML. Write NAME: VALUE on each line."
        ) from None


def _why_invalid(text: str) -> str:
    # Its package brings in pydantic, which reading the arguments does without.
    from studio.project.importing.strays import stray_in

    if stray := stray_in(text):
        return f"this is not valid YAML, and the file has {stray}. Use plain spaces in their place."
    return "this is not valid YAML. Check its quotes and indents."


def _is_null(node: "yaml.Node") -> bool:
    return isinstance(node.value, str) and not getattr(node, "style", None) and node.value in _NULLS


class _Tree:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._values = 0

    def entries(self, node: "yaml.Node", sections: set[str], section: str = "") -> list[Entry]:
        found = []
        for key, line, value in self._pairs(node):
            if key.lower() in sections and (_is_mapping(value) or _is_null(value)):
                found += [] if _is_null(value) else self.entries(value, set(), key.lower())
            else:
                found.append(Entry(key, self._written(value), line, section))
        return found

    def _pairs(self, node: "yaml.Node") -> list[tuple[str, int, "yaml.Node"]]:
        if not _is_mapping(node):
            why = "this is not NAME: VALUE. Put a colon and a space after each name."
            raise _refusal(self._path, node.start_mark.line + 1, why)
        pairs: dict[str, tuple[str, int, yaml.Node]] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key.value, str):
                raise _refusal(self._path, line, "a name must be plain text. Correct it.")
            if key.value in pairs:
                raise _refusal(self._path, line, f"'{key.value[:40]}' is there twice. Remove one.")
            pairs[key.value] = (key.value, line, value)
        return list(pairs.values())

    def _written(self, node: "yaml.Node") -> Written:
        self._values += 1
        if self._values > _MOST_VALUES:
            raise _refusal(self._path, node.start_mark.line + 1, "there are too many values. Remove some.")
        if isinstance(node.value, str):
            return "" if _is_null(node) else node.value.strip()
        if _is_mapping(node):
            return {key: self._written(value) for key, _, value in self._pairs(node)}
        return [self._written(item) for item in node.value]


def _is_mapping(node: "yaml.Node") -> bool:
    return getattr(node, "id", "") == "mapping"
