"""Asks a model for an answer of a given shape, and has it repaired once if it does not fit."""

import json
from collections.abc import Iterator, Sequence
from typing import Literal

from studio.errors import StepError
from studio.nodes.effects import chat
from studio.nodes.kind import Step
from studio.providers.chat import ChatRequest, Message, Reply, text_of
from studio.values import Json, as_text, encode

MOST_CALLS = 2
_MOST_OBJECTS = 20


def said(role: Literal["system", "user", "assistant"], *paragraphs: str) -> Message:
    return {"role": role, "parts": [{"type": "text", "text": "\n\n".join(filter(None, paragraphs))}]}


async def decide(
    step: Step,
    model: str,
    messages: Sequence[Message],
    schema: Json,
    *,
    what: str = "decision",
    rehearsed: Json = None,
    max_tokens: int | None = None,
    most_calls: int = MOST_CALLS,
) -> Json:
    """The messages must describe the shape too, since some servers ignore a schema.

    `rehearsed` is what the stand-in model answers.
    """
    request: ChatRequest = {"messages": list(messages), "schema": schema}
    if rehearsed is not None:
        request["rehearsed"] = as_text(rehearsed)
    if max_tokens:
        request["max_tokens"] = max_tokens
    label = f"asks its model for the {what}"
    for _ in range(most_calls):
        reply: Reply = (await step.do(chat(model, request, label)))[0]
        text = text_of(reply["message"])
        values = [_with_nulls(value, schema) for value in objects_in(text)]
        misfits = [_misfit(value, schema) for value in values]
        fitting = [value for value, misfit in zip(values, misfits, strict=True) if not misfit]
        if fitting and all(value == fitting[0] for value in fitting):
            return fitting[0]
        if values and not reply["truncated"]:
            wrong = "it holds more than one answer" if fitting else misfits[-1]
        else:
            wrong = "it was cut off before its end" if reply["truncated"] else "it is not JSON"
        correction = f"That cannot be used: {wrong}. Answer again, with only JSON that fits this schema:"
        request["messages"] += [
            said("assistant", text or "(nothing)"),
            said("user", correction, as_text(schema)),
        ]
        label = f"asks its model to repair the {what}: {wrong}"
    raise StepError(
        "invalid_answer",
        f"got no usable {what} from its model, even at the second try: {wrong}. "
        "Make its instructions clearer, or choose a stronger model.",
    )


def objects_in(text: str) -> Iterator[Json]:
    """A model that is not held to a schema tends to put words or a code fence around its answer."""
    decoder, end = json.JSONDecoder(strict=False), 0
    for _ in range(_MOST_OBJECTS):
        if (start := text.find("{", end)) < 0:
            return
        try:
            value, end = decoder.raw_decode(text, start)
            encode(value)
        except json.JSONDecodeError as error:
            if text[start + 1 : error.pos].strip():
                # What lies inside or behind a broken answer must not be taken for the whole.
                return
            end = start + 1
        except (ValueError, RecursionError):
            return
        else:
            yield value


def _with_nulls(value: Json, schema: Json) -> Json:
    """A field that may be null may also have been left out."""
    shape = schema.get("anyOf", [schema])[0]
    if isinstance(value, list) and "items" in shape:
        return [_with_nulls(item, shape["items"]) for item in value]
    if (
        not isinstance(value, dict)
        or "properties" not in shape
        or not value.keys() & shape["properties"].keys()
    ):
        return value
    known = {
        name: _with_nulls(value.get(name), inner)
        for name, inner in shape["properties"].items()
        if name in value or {"type": "null"} in inner.get("anyOf", ())
    }
    return known | {name: other for name, other in value.items() if name not in known}


def _misfit(value: Json, schema: Json) -> str | None:
    from jsonschema import Draft202012Validator, FormatChecker
    from jsonschema.exceptions import best_match

    validator = Draft202012Validator(schema, format_checker=FormatChecker(["date"]))
    if (error := best_match(validator.iter_errors(value))) is None:
        return None
    where = " › ".join(f"no. {part + 1}" if isinstance(part, int) else part for part in error.absolute_path)
    message = error.message if len(error.message) < 300 else f"…{error.message[-300:]}"
    return f"in {where}, {message}" if where else message
