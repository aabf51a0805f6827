"""What counts as the same request, and how two differ, in words."""

import contextlib
import hashlib
import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from studio.nodes import only_new
from studio.nodes.imported import target
from studio.project.catalogue import Settings, hints_of
from studio.project.format import Project
from studio.providers.chat import text_of
from studio.runtime.kinds import NODES, attached
from studio.runtime.project_paths import ARGUMENT, Mention, Owner, with_paths_in
from studio.values import Json, as_text, shared_start

HELD = "held_back"
"""Marks, in the journal too, a request that is not to be carried out."""
_AROUND = 60
_ROLES = {
    "system": "its instructions",
    "user": "the message that it was given",
    "assistant": "an earlier reply of its model",
    "tool": "what a tool told it",
}
_PARTS = {
    "tools": "its tools",
    "schema": "the fields of its answer",
    "messages": "the messages for its model",
    "model": "its choice of model",
    "max_tokens": "its longest reply",
    "url": "its address",
    "seconds": "its time limit",
    "megabytes": "its memory limit",
    "max_megabytes": "its size limit",
    "pass_refusals": "whether it passes on refusals",
    "given": "what it gives its code",
    "target": "the code that it names",
    "settings": "the settings that it goes by",
}


class Difference(NamedTuple):
    where: str
    """Such as "its instructions"."""
    before: str
    after: str


def comparable(
    project: Project, handler: str, request: Json, *, exactly: bool = False, home: str = "."
) -> Json:
    """Without what differs between two computers, unless `exactly`, which also tells models apart.

    The path `home` is taken for the project's own folder.
    """
    request = {key: value for key, value in request.items() if key != HELD}
    if handler == "model":
        chat = {key: value for key, value in request["chat"].items() if key != "rehearsed"}
        if exactly:
            return {"model": project.models[request["model"]].model_dump(mode="json"), **chat}
        return {"model": request["model"], **chat, "messages": list(map(unsigned, chat["messages"]))}
    if handler in ("tool", "extension"):
        return request | {"settings": _settings_of(project, request["extension"], exactly, home)}
    if handler == "action" and not exactly:
        return request | {"request": _wherever(request["request"], NODES[request["kind"]].settings, home)}
    if handler == target.HANDLER and not exactly:
        return _without_folder(request)
    if handler == only_new.HANDLER:
        return {"keys": [one["key"] for one in request["items"]]}
    return request


def as_before_a_move(project: Project, handler: str, request: Json) -> Iterator[Json]:
    """What it may have been. Saving elsewhere turns "." into a path from outside, with another last name."""
    outside: list[str] = []

    def note(mention: Mention) -> str:
        if re.match(r"\.\.[/\\]|[/\\]|[A-Za-z]:[/\\]", mention.text):
            outside.append(mention.text)
        return mention.text

    if handler in ("tool", "extension"):
        settings = attached(project.extensions[request["extension"]])[1]
        with_paths_in(settings.model_dump(mode="json"), type(settings), Owner((), ""), note)
    elif handler == "action":
        with_paths_in(request["request"], NODES[request["kind"]].settings, Owner((), ""), note)
    return (comparable(project, handler, request, home=path) for path in outside)


def unsigned(message: Json) -> Json:
    """Without a provider's own fields, which are long and mean nothing to a replay."""
    parts = [{key: one for key, one in part.items() if key != "opaque"} for part in message["parts"]]
    return {"role": message["role"], "parts": parts}


def _settings_of(project: Project, name: str, exactly: bool, home: str) -> Json:
    settings = attached(project.extensions[name])[1]
    chosen = settings.model_dump(mode="json", exclude_defaults=True, exclude={"approval"})
    if not exactly and any(hints_of(one).get("imports") for one in type(settings).model_fields.values()):
        chosen = _without_folder(chosen)
    return digest(chosen if exactly else _wherever(chosen, type(settings), home))


def _without_folder(values: Json) -> Json:
    """Imported code is known by its name. Saving a project elsewhere gives it a folder."""
    return {key: value for key, value in values.items() if key != "folder"}


def _wherever(values: Json, declared: type[Settings], home: str) -> Json:
    """With only the last name of each path, since saving a project elsewhere rewrites the rest."""

    def last_name(mention: Mention) -> str:
        if mention.editor == ARGUMENT and (mention.text.startswith(("-", "@")) or "://" in mention.text):
            return mention.text
        name = re.split(r"[/\\]", mention.text.rstrip("/\\"))[-1]
        return "." if mention.text == home or name == ".." else name

    return with_paths_in(values, declared, Owner((), ""), last_name)


def digest(value: Json) -> str:
    """The same whatever the order of a record's fields."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def difference(handler: str, old: Json, new: Json) -> Difference:
    path, before, after = _first_unequal(old, new)
    where = _PARTS.get(str(path[0]), f"its {path[0]}".replace("_", " ")) if path else "its request"
    if path == ["settings"] and "extension" in new:
        return Difference(f"the settings of '{new['extension']}'", "", "")
    if handler == "model" and len(path) > 1 and path[0] == "messages":
        at = int(path[1])
        both: list[Json] = [one["messages"][at] if at < len(one["messages"]) else {} for one in (old, new)]
        roles = {one.get("role") for one in both if isinstance(one, dict)}
        where = _ROLES["system"] if "system" in roles else _ROLES.get(str(min(roles, key=str)), where)
        if path[2:] == ["role"] and "system" in roles:
            # Instructions have come or gone, which moves every other message.
            before, after = (_words_of(one) if one.get("role") == "system" else None for one in both)
    elif len(path) > 1 and path[0] in ("arguments", "request"):
        where = f"the '{path[1]}' of its request"
    return Difference(where, *excerpts(before, after))


def _words_of(message: Json) -> Json:
    with contextlib.suppress(LookupError, TypeError):
        return text_of(message)
    return message


def excerpts(before: Json, after: Json) -> tuple[str, str]:
    """Each as one line, from shortly before the place where they part."""
    texts = ["" if value is None else as_text(value) for value in (before, after)]
    start = max(0, shared_start(*texts) - _AROUND // 2)
    end = start + 3 * _AROUND
    one, other = (
        "…" * bool(start) + text[start:end].replace("\n", "↵") + "…" * (len(text) > end) for text in texts
    )
    return one, other


def _first_unequal(old: Json, new: Json) -> tuple[list[str | int], Json, Json]:
    path: list[str | int] = []
    while True:
        pairs: list[tuple[str | int, Json, Json]] = []
        if isinstance(old, dict) and isinstance(new, dict):
            pairs = [(key, old.get(key), new.get(key)) for key in old | new]
        elif isinstance(old, list) and isinstance(new, list):
            padded = [one + [None] * (max(len(old), len(new)) - len(one)) for one in (old, new)]
            pairs = [(at, one, other) for at, (one, other) in enumerate(zip(*padded, strict=True))]
        if (unequal := next((pair for pair in pairs if pair[1] != pair[2]), None)) is None:
            return path, old, new
        key, old, new = unequal
        path.append(key)
