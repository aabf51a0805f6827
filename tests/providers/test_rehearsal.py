"""The rehearsal model labels its answers, and fits them to a schema."""

import asyncio
import datetime
import json
import uuid
from typing import Annotated, Literal

import jsonschema
import pytest
from pydantic import BaseModel, Field

from studio.errors import StepError
from studio.providers import rehearsal
from studio.providers.chat import text_of
from tests.providers.asking import CALCULATOR, HELLO, Heard, message


def rehearse(request):
    fragments = []
    return Heard(asyncio.run(rehearsal.chat(request, lambda *each: fragments.append(each))), fragments)


def test_the_answer_is_labelled_streamed_and_calls_no_tool():
    heard = rehearse(
        {"messages": [message("system", "Add."), message("user", "1 +\n1?")], "tools": [CALCULATOR]}
    )
    answer = "[Rehearsal] A stand-in answer to: 1 + 1?"
    assert heard.reply == {"message": message("assistant", answer), "usage": None, "truncated": False}
    assert (heard.streamed("text"), len(heard.fragments)) == (answer, 8)


@pytest.mark.parametrize(
    ("asked", "excerpt"),
    [("x" * 500, "x" * 80 + "…"), ("", "(nothing)"), ("[Rehearsal] A stand-in answer to: Why?", "Why?")],
)
def test_the_excerpt_is_short(asked, excerpt):
    answer = rehearse({"messages": [message("user", asked)]}).streamed("text")
    assert answer == f"[Rehearsal] A stand-in answer to: {excerpt}"


class Task(BaseModel):
    id: uuid.UUID
    due: datetime.datetime | None
    state: Literal["open", "done"]
    score: Annotated[float, Field(gt=0, lt=1)]
    place: tuple[int, bool]
    tags: Annotated[set[str], Field(min_length=3)]
    parts: list["Task"]
    parent: "Task | None"


def test_a_recursive_pydantic_model_gets_a_valid_answer():
    answer = text_of(rehearse({**HELLO, "schema": Task.model_json_schema()}).reply["message"])
    task = Task.model_validate_json(answer)
    assert (task.state, task.score, task.place, task.parts, task.parent) == (
        "open",
        0.75,
        (1, True),
        [],
        None,
    )


@pytest.mark.parametrize(
    "schema",
    [
        {},
        {"const": None},
        {"type": ["null", "integer"], "exclusiveMinimum": 10, "multipleOf": 5},
        {"type": "integer", "exclusiveMaximum": -3},
        {"type": "integer", "minimum": 1.5, "maximum": 2.5},
        {"type": "number", "minimum": 0.3, "maximum": 0.3},
        {"type": "string", "maxLength": 3},
        {"type": "string", "maxLength": 0},
        {"type": "string", "minLength": 200},
        {"type": "string", "pattern": "^[0-9]{5}$"},
        {"type": "string", "pattern": "^[A-Z]-[0-9]$", "examples": ["B-2"]},
        *({"type": "string", "format": name} for name in ("date", "email", "ipv4", "ipv6", "uuid")),
        {"type": "array", "maxItems": 0},
        {"type": "array", "items": {"enum": [1, 2]}, "minItems": 5},
        {"type": "array", "items": CALCULATOR["parameters"], "minItems": 3, "uniqueItems": True},
        {"type": "array", "contains": {"const": 4}},
        {
            "type": "object",
            "required": ["a"],
            "additionalProperties": {"type": "integer"},
            "minProperties": 2,
        },
        {"properties": {"a": {}, "b": {}, "c": False}, "required": ["b"], "maxProperties": 1},
        {"allOf": [{"type": "integer", "minimum": 9}, {"minimum": 4, "multipleOf": 2}]},
        {"allOf": [{"$ref": "#/$defs/a~1b"}, {"required": ["y"]}], "$defs": {"a/b": {"required": ["x"]}}},
        {"oneOf": [{"type": "integer", "minimum": 2, "maximum": 1}, {"type": "boolean"}]},
        {"type": "object", "properties": {"next": {"$ref": "#"}}},
    ],
    ids=json.dumps,
)
def test_the_answer_satisfies_the_schema(schema):
    answer = json.loads(rehearse({**HELLO, "schema": schema}).streamed("text"))
    validator = jsonschema.Draft202012Validator(schema, format_checker=jsonschema.FormatChecker())
    assert [error.message for error in validator.iter_errors(answer)] == []


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "string", "pattern": "^[A-Z]-[0-9]$"},
        {"type": "array", "minItems": 10**9},
        {"properties": {"next": {"$ref": "#"}}, "required": ["next"]},
        {"$ref": "#/$defs/absent"},
    ],
    ids=json.dumps,
)
def test_a_schema_that_cannot_be_met_is_an_error_and_not_a_wrong_answer(schema):
    with pytest.raises(StepError) as caught:
        rehearse({**HELLO, "schema": schema})
    assert caught.value.code == "rehearsal_schema"
