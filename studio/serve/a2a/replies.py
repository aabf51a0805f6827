"""Reads a message that continues a task. Whatever could mean two things decides nothing."""

import re
from collections.abc import Sequence

from studio.errors import StudioError
from studio.project.fields import Field
from studio.serve.a2a.parts import Content, record_in
from studio.serve.wording import fields_in
from studio.values import Json

_APPROVAL = re.compile(r"(approve|approved|yes)[.!]?")
_REJECTION = re.compile(r"(?is)(?:reject|rejected|no)(?:[.!]|\s*:(.*))?")
_KEYS = {"id": str, "approved": bool, "reason": str, "value": object}
_HINTS = {"number": "a number", "date": "a date", "yes_no": "yes or no", "text": ""}


def how_to_reply(request: Json) -> str:
    if not (fields := fields_in(request)):
        return 'Reply "approve", "reject" or "reject: REASON".'
    if request["kind"] != "form":
        return f"Reply with {_hint(fields[0]) or 'your answer'}."
    notes = ((one.description, _hint(one), "may be left out" * (not one.required)) for one in fields)
    lines = (f"{one.name}: {'; '.join(filter(None, its))}" for one, its in zip(fields, notes, strict=True))
    return "\n".join(["Reply with a line for each field:", *map(str.rstrip, lines)])


def _hint(field: Field) -> str:
    return _HINTS.get(field.type, f"one of: {', '.join(field.choices)}")


def named_in(content: Content, requests: Sequence[Json]) -> str | None:
    """The id of the request that the reply says it is for."""
    fields = fields_in(requests[0]) if requests else []
    match content.data:
        case [{"id": str(named)} as data] if not _is_form(data, fields):
            return named
    return None


def decision_in(content: Content, request: Json) -> dict[str, Json]:
    """The keywords for `Service.decide`."""
    fields, text = fields_in(request), content.text.strip()
    if content.files or len(content.data) + bool(text) != 1:
        raise _unclear("A reply is either text or one data part.")
    if content.data:
        return _from_data(content.data[0], fields)
    if fields:
        return {"approved": True, "value": _filled_by(text, fields)}
    if _APPROVAL.fullmatch(text.lower()):
        return {"approved": True}
    if rejection := _REJECTION.fullmatch(text):
        return {"approved": False, "reason": (rejection[1] or "").strip()}
    raise _unclear("That is neither a plain approval nor a rejection.")


def _is_form(data: Json, fields: Sequence[Field]) -> bool:
    return bool(fields) and isinstance(data, dict) and data.keys() <= {field.name for field in fields}


def _from_data(data: Json, fields: Sequence[Field]) -> dict[str, Json]:
    if _is_form(data, fields):
        return {"approved": True, "value": data}
    # An unknown key may be a misspelt edit, without which the original would be approved.
    fits = isinstance(data, dict) and all(isinstance(one, _KEYS.get(key, ())) for key, one in data.items())
    if fits and fields and "value" in data:
        data = {"approved": True} | data
    if not fits or "approved" not in data:
        names = f"the fields ({', '.join(field.name for field in fields)}), or else " * bool(fields)
        raise _unclear(
            f'The data must have {names}"approved" as true or false, and at most id, value and reason.'
        )
    return {key: one for key, one in data.items() if key != "id"}


def _filled_by(text: str, fields: Sequence[Field]) -> dict[str, Json]:
    names = {field.name.casefold(): field.name for field in fields}
    if record := record_in(text, names.values()):
        return record
    lines: dict[str, list[str]] = {}
    current: list[str] = []
    for line in text.splitlines():
        start, colon, rest = line.partition(":")
        if colon and (name := names.get(start.strip().casefold())):
            if name in lines:
                raise _unclear(f"The field '{name}' is given twice.")
            current = lines[name] = [rest]
        elif lines:
            current.append(line)
        elif len(fields) == 1:
            return {fields[0].name: text}
        else:
            raise _unclear("The reply does not begin with a field's name and a colon.")
    return {name: "\n".join(its).strip() for name, its in lines.items()}


def _unclear(why: str) -> StudioError:
    return StudioError("bad_field", why)
