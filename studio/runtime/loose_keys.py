"""Finds the keys and passwords that are written out in a project, and takes them out of its copies."""

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from studio.project.catalogue import Settings, hints_of, rows_of
from studio.project.format import Extension, Model, Node, Part, Project
from studio.runtime.kinds import CATALOGUE
from studio.values import Json, as_text

REMOVED = "[key removed]"
_MARK = re.compile(r"\[key removed [0-9a-f]{6}\]")
_NO_SECRET = re.compile(
    rf"\{{\{{[^{{}}]*+\}}\}}|{_MARK.pattern}|{re.escape(REMOVED)}|\[in the keyring as [\w-]+\]"
)
_LOGIN = re.compile(r"(?i)\bhttps?://([^\s:/@]{8,400})@")
_TOLD = re.compile(
    r"(?i)\b(?:(?:api|access|secret|licen[cs]e)[ _-]?key|password|passphrase|secret|token)(?: is|:) +[\"'“]?"
    r"((?=[^\s\d]{0,99}\d)(?=[^\sa-z]{0,99}[a-z])[^\s\"'”]{10,400}(?<![.,;)]))"
)
_SHORTEST = 4

Place = tuple[str | int, ...]
"""The way to a value in the project's JSON."""
Manner = Literal["prose", "address", "setting", "unknown", "entry"]
"""In prose, a word after "password:" is seldom one. An entry should hold the name of a key."""


class LooseKey(NamedTuple):
    place: Place
    start: int
    end: int
    text: str
    name: str
    """Of the header, variable or field that holds it, if that is known."""
    manner: Manner


_Texts = Iterator[tuple[Place, str, str, Manner]]


def loose_keys(project: Project, *, to_share: bool = False) -> list[LooseKey]:
    """In the project's order. `to_share` adds the random parts of addresses, which are mostly just ids."""
    return [
        LooseKey(place, start, end, text[start:end], label or name, manner)
        for place, text, name, manner in _in_part(project, ())
        if len(text) >= _SHORTEST
        for start, end, label in _spans(text, name, manner, to_share)
    ]


def keys_in_prose(text: str) -> list[str]:
    return [text[start:end] for start, end, _ in _spans.__wrapped__(text, "", "prose", False)]


def _in_part(value: object, place: Place) -> _Texts:
    if isinstance(value, str):
        yield place, value, "", "prose"
    elif isinstance(value, dict | list | tuple):
        for at, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _in_part(item, (*place, at))
    elif isinstance(value, Part):
        for name, field in type(value).model_fields.items():
            item, here = getattr(value, name), (*place, field.alias or name)
            if isinstance(value, Model) and name in ("key", "key_env", "base_url"):
                yield here, item, "", "setting" if name == "base_url" else "entry"
            elif isinstance(value, Node | Extension) and name == "settings":
                kind = (CATALOGUE.nodes if isinstance(value, Node) else CATALOGUE.extensions).get(value.kind)
                yield from _in_settings(item, here, kind.settings if kind else Settings)
            elif name == "sample_input" and isinstance(item, dict):
                yield from _in_value(item, here, "", "setting")
            elif item and name not in ("layout", "kind", "recording", "edit_of"):
                yield from _in_part(item, here)
        yield from _in_value(value.model_extra or {}, place, "", "unknown")


def _in_settings(values: dict[str, Json], place: Place, declared: type[Settings]) -> _Texts:
    for name, value in values.items():
        here, field = (*place, name), declared.model_fields.get(name)
        hints = hints_of(field) if field else {}
        if field is None:
            yield from _in_value(value, here, name, "setting" if declared is Settings else "unknown")
        elif isinstance(value, list | tuple) and (row := rows_of(field)):
            for at, one in enumerate(value):
                is_row = isinstance(one, dict)
                yield from _in_settings(one, (*here, at), row) if is_row else _in_value(one, (*here, at))
        elif isinstance(value, str) and (hints.get("editor") == "secret" or name == "key_env"):
            yield here, value, "", "entry"
        elif name == "value" and "name" in declared.model_fields:
            yield from _in_value(value, here, as_text(values.get("name", "")))
        elif name == "address":
            yield from _in_value(value, here, "", "address")
        elif name in ("url", "command") or not isinstance(value, str | int):
            yield from _in_value(value, here, "", "prose" if hints.get("editor") == "paths" else "setting")
        else:
            yield from _in_part(value, here)


def _in_value(value: Json, place: Place, name: str = "", manner: Manner = "setting") -> _Texts:
    if isinstance(value, dict):
        for key, item in value.items():
            called = as_text(value["name"]) if key == "value" and "name" in value else key
            yield from _in_value(item, (*place, key), called, manner)
    elif isinstance(value, list | tuple):
        from studio.extensions.mcp.typed_keys import named_arguments

        options = named_arguments([as_text(item) for item in value])
        for at, (item, (option, _)) in enumerate(zip(value, options, strict=True)):
            yield from _in_value(item, (*place, at), option or name, manner)
    elif isinstance(value, str | int):
        yield place, as_text(value), name, manner


@lru_cache(maxsize=65_536)
def _spans(text: str, name: str, manner: Manner, to_share: bool) -> list[tuple[int, int, str]]:
    """Kept, because a draft is searched again after every edit."""
    from studio.extensions.mcp.typed_keys import is_blank, is_key_for_a_name, keys_in
    from studio.nodes.guards.secrets import DETECTORS

    if manner == "entry":
        return [(0, len(text), "")] if is_key_for_a_name(text) and not _MARK.fullmatch(text) else []
    found = []
    if manner == "prose":
        # Only what is long and random: the rest of this search would take a sentence for a password.
        found += [one for one in keys_in("", text) if re.fullmatch(r"(?=.*\d)\S{20,}", text[slice(*one[:2])])]
    else:
        found += keys_in(name, text, wary=to_share or manner != "address")
    candidates = [*map(tuple, found), *((*login.span(1), "") for login in _LOGIN.finditer(text))]
    candidates += [(*told.span(1), "") for told in _TOLD.finditer(text) if manner == "prose"]
    for detector in DETECTORS:
        for match in detector.pattern.finditer(text) if detector.field is None else ():
            start = match.start("it" if "it" in detector.pattern.groupindex else 0)
            candidates.append((start, start + detector.confirm(match), ""))
    return [one for one in _apart(text, candidates) if not is_blank(text[one[0] : one[1]])]


def _apart(text: str, candidates: Sequence[Json]) -> list[tuple[int, int, str]]:
    """Joins those that overlap, and ends each where a placeholder begins."""
    harmless = bytearray(len(text))
    for match in _NO_SECRET.finditer(text) if candidates else ():
        harmless[match.start() : match.end()] = b"\1" * len(match[0])
    spans: list[tuple[int, int, str]] = []
    for start, end, label in sorted(candidates, key=lambda one: (one[0], -one[1], not one[2])):
        cut = harmless.find(1, start, end)
        end, shortest = (end, 1) if cut < 0 else (cut, 3 * _SHORTEST)
        if end - start < shortest:
            continue
        if spans and start < spans[-1][1]:
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]), spans[-1][2])
        else:
            spans.append((start, end, label))
    return spans


def as_data(project: Project) -> dict[str, Json]:
    return project.model_dump(mode="json", exclude_defaults=True)


def value_at(data: Json, place: Place) -> Json:
    for step in place:
        data = data[step]
    return data


def put(data: Json, key: LooseKey, instead: str) -> None:
    """Of several keys in one text, the last must be replaced first."""
    around, last = value_at(data, key.place[:-1]), key.place[-1]
    text = as_text(around[last])
    around[last] = text[: key.start] + instead + text[key.end :]


def with_texts(project: Project, change: Callable[[str], str]) -> Project:
    def changed(value: Json) -> Json:
        if isinstance(value, dict):
            return {name: changed(item) for name, item in value.items()}
        if isinstance(value, list):
            return list(map(changed, value))
        return change(value) if isinstance(value, str) else value

    return Project.model_validate(changed(as_data(project)))


@lru_cache(maxsize=1024)
def _mark(key: str) -> str:
    """Enough to know a key again, and too little and too slow to help anybody guess it."""
    digest = hashlib.scrypt(key.encode(errors="replace"), salt=b"removed", n=2**10, r=8, p=1, dklen=3)
    return f"[key removed {digest.hex()}]"


def without_keys(project: Project) -> Project:
    """For a draft or a version. Each key leaves a mark, by which `with_keys_from` can put it back."""
    if not (keys := loose_keys(project)):
        return project
    data = as_data(project)
    for key in reversed(keys):
        put(data, key, _mark(key.text))
    return out_of_recordings(Project.model_validate(data), {key.text: _mark(key.text) for key in keys})


def out_of_recordings(project: Project, instead: Mapping[str, str]) -> Project:
    """A recording repeats prompts and inputs. It is too long to be searched for keys of its own."""
    if not (instead and any(case.recording for case in project.tests.values())):
        return project
    # A short password may be any word.
    keys = sorted((key for key in instead if len(key) >= 2 * _SHORTEST), key=len, reverse=True)
    pattern = re.compile("|".join(map(re.escape, keys)) or "(?!)")
    only_cases = Project(format=project.format, tests=project.tests)
    cleaned = with_texts(only_cases, lambda text: pattern.sub(lambda found: instead[found[0]], text))
    return project.model_copy(update={"tests": cleaned.tests})


def with_keys_from(project: Project, holder: Project) -> tuple[Project, int]:
    """Puts back the keys that `holder` still has, and counts those that stay missing."""
    known = {_mark(key.text): key.text for key in loose_keys(holder)}
    missing: set[str] = set()

    def filled(mark: re.Match[str]) -> str:
        if mark[0] not in known:
            missing.add(mark[0])
        return known.get(mark[0], mark[0])

    return with_texts(project, lambda text: _MARK.sub(filled, text)), len(missing)
