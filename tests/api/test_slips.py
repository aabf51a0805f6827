"""Slips in a program that uses the library are refused where they are made, with the right spelling."""

import json
from dataclasses import dataclass
from types import MappingProxyType

import pytest

import studio
from studio import Agent, Function, Node, Pipeline
from studio.api.building.shapes import fields_of
from studio.errors import StudioError
from tests.support.teams import agent, node, project, team, template, written


async def later(text):
    return text


class Bare:
    pass


@dataclass
class Empty:
    pass


@dataclass
class Line:
    price: float


@dataclass
class Invoice:
    lines: list[Line]


@pytest.mark.parametrize(
    ("slip", "words"),
    [
        (lambda: Function(later("x")), "was called here. Give the function itself"),
        (lambda: Function(Bare), "has no __call__ method"),
        (lambda: Function("len"), "The text 'len' cannot be called"),
        (lambda: Function(len, retrys=1), "has no setting 'retrys'. Did you mean 'retries'?"),
        (lambda: Pipeline(), "has no stages"),
        (lambda: Pipeline(Agent), "Agent is a class of builders"),
        (lambda: Pipeline(len, input=Empty), "Empty has no fields"),
        (lambda: Node("approval", branches=[len]), "needs a dict of branches"),
        (lambda: Node("reviewer", max_rounds=0), "max_rounds should be a whole number from 1"),
        (lambda: Function(len).on("run_end", "print"), "A hook is a function, not str"),
    ],
)
def test_a_slip(slip, words):
    with pytest.raises(StudioError) as caught:
        slip()
    assert words in caught.value.message


def test_an_answer_may_hold_a_list_of_records():
    price = {"name": "price", "type": "number", "required": True}
    assert fields_of(Invoice) == [{"name": "lines", "type": "list", "fields": [price], "required": True}]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (
            project(team({"a": agent()}, "ask > a > answer")) | {"limits": {"max_calls": 1}},
            "has limits for a whole",
        ),
        (project(team({"a": node("http")}, "ask > a > answer")), "has no address"),
    ],
)
def test_a_project_with_limits_or_errors_is_no_part(tmp_path, data, words):
    with pytest.raises(StudioError, match=words):
        Pipeline(studio.load(written(tmp_path, data)), len).run("q")


def test_any_mapping_is_a_record():
    assert Function(json.dumps).run(MappingProxyType({"a": 1})).output == '{"a": 1}'


def test_a_question_takes_no_bare_approval_and_a_waiting_run_no_retry(tmp_path):
    nodes = {"a": node("ask", question="When?"), "b": template("{{ input }}")}
    waiting = studio.load(written(tmp_path, project(team(nodes, "ask > a > b > answer")))).run("q")
    with pytest.raises(StudioError, match="a wants an answer"):
        waiting.approve()
    with pytest.raises(StudioError, match="has not ended: it is waiting"):
        waiting.retry()
    assert waiting.cancel().cancel().status == "cancelled"


def test_an_object_whose_call_is_async_gets_its_messages():
    class Shouter:
        async def __call__(self, message):
            return message.content.upper()

    bus = studio.Bus()
    bus.register("shout", lambda message: Shouter()(message))
    bus.send("user", "shout", "hi")
    bus.dispatch()
    assert [message.content for message in bus.pending()] == ["HI"]
