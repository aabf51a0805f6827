"""Reads one SKILL.md: by the Agent Skills specification, but lenient where the meaning is plain."""

import json
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import yaml

from studio.errors import StudioError
from studio.files import read_text
from studio.values import well_formed

MAX_MEGABYTES = 1
LONGEST_HEADER = 20_000
_LONGEST = {"name": 64, "description": 1024, "compatibility": 500}
_KEYS = (*_LONGEST, "license", "metadata", "allowed-tools")
_NOT_YAML = (yaml.YAMLError, ValueError, OverflowError)
"""PyYAML raises the last two for an escape that names no character."""
_FENCED = re.compile(r"(?s)\s*(`{3,})\w*(\n.*\n)\1")
_OPENING = re.compile(r"\s*---[ \t\xa0]*\n")
_CLOSING = re.compile(r"^(---|\.\.\.)[ \t\xa0]*$", re.MULTILINE)
# A key at the margin whose value begins on its line, with the lines that continue the value.
_ENTRY = re.compile(r"^([\w-]+):[ \t]*([^\s|>#].*(?:\n[ \t]+\S.*)*)", re.MULTILINE)


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    compatibility: str
    body: str
    file: Path
    warnings: tuple[str, ...]
    """Sentences on where it breaks the specification."""


def read_skill(file: Path) -> Skill:
    """Raises a `StudioError` that names the file."""
    text = read_text(file, max_megabytes=MAX_MEGABYTES)
    if fenced := _FENCED.fullmatch(text.rstrip()):
        text = fenced[2]
    opening = _OPENING.match(text)
    if not opening or not (closing := _CLOSING.search(text, opening.end())):
        raise _broken(file, "does not begin with a name and a description between two lines of ---. Add them")
    header = text[opening.end() : closing.start()]
    if len(header) > LONGEST_HEADER:
        raise _broken(file, f"has more than {LONGEST_HEADER:,} characters between its lines of ---. Cut them")
    try:
        fields, flaws = _lenient_fields(header)
    except (*_NOT_YAML, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"at line {mark.line + opening[0].count(chr(10)) + 1}" if mark else "between its lines of ---"
        raise _broken(file, f"cannot be understood {place}. Write each entry as key: value") from None
    if not fields.get("description"):
        raise _broken(file, "has no description. Add one that says when to use the skill")
    flaws += _departures(fields, file)
    name = fields.get("name") or file.parent.name
    return Skill(
        name=name,
        description=fields["description"],
        compatibility=fields.get("compatibility", ""),
        body=text[closing.end() :].strip(),
        file=file,
        warnings=(f"The skill '{name}' was loaded, but {'; '.join(flaws)}.",) if flaws else (),
    )


def _lenient_fields(header: str) -> tuple[dict[str, str], list[str]]:
    try:
        return _fields(header)
    except _NOT_YAML:
        # Copying from a web page or a chat brings spaces that do not break, and fences.
        tidied = re.sub(r"(?m)^```\w*$", "", header.replace("\t", "  ").replace("\xa0", " "))
        fields, flaws = _fields(_ENTRY.sub(_quoted_if_needed, tidied))
        return fields, [
            "its header is not valid YAML (use plain spaces, and quotation marks around a colon)",
            *flaws,
        ]


def _quoted_if_needed(entry: re.Match[str]) -> str:
    try:
        yaml.compose(alone := f"{entry[1]}: {entry[2]}", yaml.SafeLoader)
    except _NOT_YAML:
        # The line breaks stay, so that a later error names the right line.
        value = json.dumps(" ".join(entry[2].split()), ensure_ascii=False)
        return f"{entry[1]}: {value}" + "\n" * entry[2].count("\n")
    return alone


def _fields(header: str) -> tuple[dict[str, str], list[str]]:
    """Each value as one line of text. Nothing is constructed, so no alias is expanded and no tag obeyed."""
    root = yaml.compose(header, yaml.SafeLoader)
    if root is not None and not isinstance(root, yaml.MappingNode):
        raise ValueError
    fields: dict[str, str] = {}
    flaws = []
    for key, value in root.value if root else ():
        if not isinstance(key, yaml.ScalarNode):
            raise ValueError
        if (name := key.value.lower()) in fields:
            flaws.append(f"it gives '{name}' twice, and the last one counts")
        elif name != key.value and name in _KEYS:
            flaws.append(f"'{key.value}' should be written '{name}'")
        if isinstance(value, yaml.ScalarNode):
            written = "" if value.tag.endswith(":null") else value.value
        else:
            # Such as [Draft] or {topic}, which was meant as text.
            written = header[value.start_mark.index : value.end_mark.index] if name in _LONGEST else ""
        if name == "description" and re.match(r" +#\S", header[value.end_mark.index :]):
            flaws.append("its description ends at the #, which starts a comment (put it in quotation marks)")
        fields[name] = " ".join(well_formed(written).split())
    return fields, flaws


def _departures(fields: dict[str, str], file: Path) -> Iterator[str]:
    name, folder = (unicodedata.normalize("NFKC", one) for one in (fields.get("name", ""), file.parent.name))
    if file.name != "SKILL.md":
        yield f"its file {file.name} should be called SKILL.md"
    if not name:
        yield "it has no name, so it goes by its folder's"
    elif name != name.lower() or not all(part.isalnum() for part in name.split("-")):
        yield "its name should have only small letters, digits and single hyphens"
    elif name != folder:
        yield f"its folder '{folder}' should have the same name"
    for key, longest in _LONGEST.items():
        if len(fields.get(key, "")) > longest:
            yield f"its {key} should have at most {longest:,} characters"
    if unknown := [key for key in fields if key not in _KEYS]:
        yield f"{', '.join(map(repr, unknown))} had no effect and should stand under 'metadata'"


def _broken(file: Path, why: str) -> StudioError:
    return StudioError("bad_skill", f"{file} {why}.")
