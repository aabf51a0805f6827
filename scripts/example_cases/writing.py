"""The words in which cases and replies are written down."""

import json
from collections.abc import Callable
from typing import NamedTuple

from studio.project.format import Answer, Case, Check, Fault
from studio.values import Json
from tests.support.model_server import Body, Say, Status

Said = str | dict[str, Json] | Say | Callable[[str], str]
"""A text, a record, a use of a tool, or a function of the last message."""


class Reply(NamedTuple):
    cues: tuple[str, ...]
    said: Said


class Example(NamedTuple):
    cases: dict[str, Case]
    replies: list[Reply]

    def answer(self, body: Body) -> Say | Status:
        """The last reply whose cues all stand in the request, since a later turn repeats the earlier."""
        texts = [_text_of(message) for message in body["messages"]]
        whole = "\n".join(texts)
        fitting = [one.said for one in self.replies if all(cue in whole for cue in one.cues)]
        if not fitting:
            return Status(400, {"error": {"message": f"No reply is written for: {texts[-1]}"}})
        if isinstance(said := fitting[-1], Say):
            return said
        text = said(texts[-1]) if callable(said) else said
        # No model has counted any tokens.
        return Say(text if isinstance(text, str) else json.dumps(text, ensure_ascii=False), usage=None)


def _text_of(message: Json) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


def on(*cues: str, say: Said) -> Reply:
    return Reply(cues, say)


def use(tool: str, **arguments: Json) -> Say:
    return Say(calls=[(tool, arguments)], usage=None)


def ruling(rubric: str, words: str, reason: str) -> Reply:
    """Only for an answer with these words, so that a reply gone astray is not passed."""
    return on(f"The rubric: {rubric}", words, say={"reason": reason, "meets_rubric": True})


def case(given: Json, *parts: Check | Answer | Fault) -> Case:
    sorts = {"checks": Check, "answers": Answer, "faults": Fault}
    own = {name: tuple(one for one in parts if isinstance(one, sort)) for name, sort in sorts.items()}
    return Case(input=given, **own)


def check(kind: str, value: Json = None, **more: Json) -> Check:
    return Check(kind=kind, value=value, **more)


def field(node: str, name: str, value: Json) -> Check:
    return check("field", value, node=node, field=name)


def through(node: str) -> Check:
    return check("through", node=node)


def not_through(node: str) -> Check:
    return check("not_through", node=node)


def approve(node: str) -> Answer:
    return Answer(node=node)


def reject(node: str, reason: str = "") -> Answer:
    return Answer(node=node, approved=False, reason=reason)


def fill_in(node: str, **form: Json) -> Answer:
    return Answer(node=node, value=form)


def fault(node: str, how: str = "fail") -> Fault:
    return Fault(node=node, how=how)


def typed_file(name: str, text: str) -> dict[str, str]:
    """A file that the case holds itself, so that it needs no sample."""
    return {"name": name, "path": "", "text": text}
