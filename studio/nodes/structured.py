"""Asks a model for an answer of a given shape, and has it repaired once if it does not fit."""

import json
from collections.abc import Callable, Sequence
from typing import Literal

from studio.errors import StepError
from studio.nodes.effects import chat
from studio.nodes.kind import Step
from studio.providers.chat import ChatRequest, Message, Reply, text_of
from studio.values import Json, as_text, encode

MOST_CALLS = 2


def said(role: Literal["system", "user", "assistant"], *paragraphs: str) -> Message:
    return {"role": role, "parts": [{"type": "text", "text": "\n\n".join(filter(None, paragraphs))}]}


def record(**properties: Json) -> Json:
    """The schema of an object with exactly these properties, as strict servers demand."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


async def decide(
    step: Step,
    model: str,
    messages: Sequence[Message],
    schema: Json,
    *,
    what: str = "decision",
    rehearsed: Json = None,
    objection: Callable[[Json], str | None] = lambda _: None,
    max_tokens: int | None = None,
) -> Json:
    """The messages must describe the shape too, since some servers ignore a schema.

    `rehearsed` is what the stand-in model answers. `objection` judges what the schema cannot.
    """
    request: ChatRequest = {"messages": list(messages), "schema": schema}
    if rehearsed is not None:
        request["rehearsed"] = as_text(rehearsed)
    if max_tokens:
        request["max_tokens"] = max_tokens
    label = f"asks its model for the {what}"
    for _ in range(MOST_CALLS):
        reply: Reply = (await step.do(chat(model, request, label)))[0]
        text = text_of(reply["message"])
        try:
            value = _json_in(text)
            wrong = _misfit(value, schema) or objection(value)
        except (ValueError, RecursionError):
            wrong = "it was cut off before its end" if reply["truncated"] else "it is not JSON"
        if not wrong:
            return value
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


def _json_in(text: str) -> Json:
    """A model that is not held to a schema tends to put words or a code fence around it."""
    start = text.index("{", 0 if text.lstrip().startswith("{") else max(text.find("```"), 0))
    value, _ = json.JSONDecoder(strict=False).raw_decode(text, start)
    encode(value)
    return value


def _misfit(value: Json, schema: Json) -> str | None:
    from jsonschema import Draft202012Validator, FormatChecker
    from jsonschema.exceptions import best_match

    validator = Draft202012Validator(schema, format_checker=FormatChecker(["date"]))
    if (error := best_match(validator.iter_errors(value))) is None:
        return None
    where = " › ".join(f"no. {part + 1}" if isinstance(part, int) else part for part in error.absolute_path)
    message = error.message if len(error.message) < 300 else f"…{error.message[-300:]}"
    return f"in {where}, {message}" if where else message
