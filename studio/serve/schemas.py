"""The shapes of what the HTTP face takes and gives, as JSON Schema."""

from collections.abc import Sequence
from typing import get_args

from studio.project.fields import Field
from studio.runtime.history import RUN_ID
from studio.runtime.trace import StepState
from studio.serve.inputs import MAX_DEPTH, MAX_ITEMS
from studio.serve.own_runs import STATUSES
from studio.serve.wording import form_schema
from studio.values import Json

TEXT, _WHOLE, _YES_NO = {"type": "string"}, {"type": "integer"}, {"type": "boolean"}
_MOMENT = TEXT | {"format": "date-time"}
RUN = TEXT | {"pattern": f"^{RUN_ID.pattern}$".replace(r"\d", "[0-9]")}


def ref(name: str) -> Json:
    return {"$ref": f"#/components/schemas/{name}"}


def list_of(items: Json) -> Json:
    return {"type": "array", "items": items}


def _or_null(schema: Json) -> Json:
    return schema | {"type": [schema["type"], "null"]}


def _said(description: str, schema: Json = None) -> Json:
    return (schema or {}) | {"description": description}


def _given(always: dict[str, Json], sometimes: dict[str, Json] | None = None) -> Json:
    """What the server gives may gain keys."""
    return {"type": "object", "properties": always | (sometimes or {}), "required": list(always)}


def _taken(needed: dict[str, Json], optional: dict[str, Json]) -> Json:
    return _given(needed, optional) | {"additionalProperties": False}


def schemas(fields: Sequence[Field]) -> dict[str, Json]:
    ask = _said("Of the waiting request. Without it, the oldest is meant.", _or_null(TEXT))
    after = _said("The ended run before this one in a conversation.", _or_null(RUN))
    return {
        "Input": _input(fields),
        "Start": _taken({"input": ref("Input")}, {"after": after}),
        "Approve": _taken({}, {"id": ask, "value": _said("An edit: it goes on in place of what was shown.")}),
        "Reject": _taken({}, {"id": ask, "reason": _or_null(TEXT)}),
        "Answer": _taken(
            {"value": _said("The question's fields by name, or the first one's value.")}, {"id": ask}
        ),
        **_results(),
        "Team": _team(),
    }


def _input(fields: Sequence[Field]) -> Json:
    if not fields:
        return _said(f"Any value of at most {MAX_DEPTH} levels and {MAX_ITEMS:,} items, with 64-bit numbers.")
    schema = form_schema(fields)
    for field in fields:
        own = schema["properties"][field.name]
        if not field.required:
            own = _or_null(own) | ({"enum": [*own["enum"], None]} if "enum" in own else {})
        elif field.type == "text":
            own = own | {"pattern": r"\S"}
        schema["properties"][field.name] = own
    leniency = (
        'Values are read as in a form, so "12" is a number too. What is no object fills the first field.'
    )
    return _said(leniency, schema | {"additionalProperties": False})


def _results() -> dict[str, Json]:
    place = {"team": TEXT, "node": TEXT, "title": TEXT}
    usage = _or_null(_given({"input_tokens": _WHOLE, "output_tokens": _WHOLE}))
    cost = _said("In US dollars. Null if a call's price is unknown.", {"type": ["number", "null"]})
    request = _given(
        {"id": TEXT, **place, "kind": TEXT, "prompt": TEXT, "value": _said("What is to be approved.")},
        {
            "fields": _said(
                "A question has them, and is answered rather than approved.", list_of(ref("Field"))
            )
        },
    )
    result = {
        "run_id": _said("Null in a refusal.", _or_null(RUN)),
        "status": TEXT | {"enum": [one for one in STATUSES if one != "interrupted"]},
        "output": _said("The team's answer, once it has completed."),
        "error": _or_null(_given({"code": TEXT, "node": _or_null(TEXT), "message": TEXT})),
        "waiting": _said("The open requests, once nothing else can proceed.", list_of(ref("Request"))),
        "note": _or_null(TEXT),
        "warnings": list_of(TEXT),
        "usage": usage,
        "cost": cost,
        "rehearsal": _YES_NO,
        "files": _said("Those that its tools made, by their paths on the server.", list_of(TEXT)),
        "citations": list_of(_given({"number": _WHOLE, "name": TEXT, "text": TEXT, "step": TEXT})),
    }
    line = {"id": _WHOLE, "at": _WHOLE, "level": TEXT, "step": _or_null(TEXT), "title": _or_null(TEXT)}
    step = {"step": TEXT, **place, "state": TEXT | {"enum": list(get_args(StepState))}, "retries": _WHOLE}
    events: dict[str, Json] = {
        "log": line | {"text": TEXT},
        "step": step | {"text": TEXT, "usage": usage, "cost": cost},
        "text": {"step": TEXT, "text": TEXT, "thought": _YES_NO},
        "result": result,
    }
    listed = {"run_id": RUN, "status": TEXT | {"enum": list(STATUSES)}, "started": _MOMENT}
    return {
        "Result": _given(result),
        "Request": request,
        "WaitingRequest": {
            "allOf": [ref("Request"), _given({"run_id": RUN, "since": _MOMENT, "due": _or_null(_MOMENT)})]
        },
        "ListedRun": _given(listed | {"question": _said("The start of its input.", TEXT)}),
        "Event": {"oneOf": [_given({"type": {"const": name}} | own) for name, own in events.items()]},
        "Field": _given(
            {"name": TEXT, "type": TEXT, "description": TEXT, "choices": list_of(TEXT), "required": _YES_NO}
        ),
    }


def _team() -> Json:
    node = _given({"id": TEXT, "kind": TEXT, "title": TEXT, "x": {"type": "number"}, "y": {"type": "number"}})
    wires = list_of(_given({"from": TEXT, "port": TEXT, "to": TEXT}))
    drawing = {"team": TEXT, "title": TEXT, "nodes": list_of(node), "edges": wires, "attachments": wires}
    own = {"name": TEXT, "description": TEXT, "rehearsal": _YES_NO, "fields": list_of(ref("Field"))}
    return _given(own | drawing | {"teams": _said("Those that it calls.", list_of(_given(drawing)))})
