"""The small model, really run."""

import asyncio
import json
import re

import pytest

from studio.providers.builtin.server import LocalServers
from studio.providers.chat import text_of
from tests.providers.asking import CALCULATOR, Heard, message
from tests.support.real_model import small_model

# The first test may have to download the model.
pytestmark = [pytest.mark.inference, pytest.mark.timeout(1800)]


@pytest.fixture(scope="module")
def ask():
    path, servers = small_model(), LocalServers()

    def ask(*messages, **request):
        fragments = []
        request = {"messages": list(messages), "temperature": 0, "max_tokens": 60, **request}
        return Heard(runner.run(servers.chat(path, request, lambda *each: fragments.append(each))), fragments)

    with asyncio.Runner() as runner:
        yield ask
        runner.run(servers.close())


def test_an_answer_streams_and_is_counted(ask):
    heard = ask(message("user", "What is the capital of France?"))
    assert heard.streamed("text") == text_of(heard.reply["message"]) == "The capital of France is Paris."
    assert (len(heard.fragments), heard.reply["usage"]) == (7, {"input_tokens": 37, "output_tokens": 8})


def test_the_calculator_is_called_and_its_result_used(ask):
    question = message("user", "What is 17 x 32?")
    first = ask(question, tools=[CALCULATOR])
    [call] = first.parts
    assert (call["name"], first.fragments) == ("calculator", [])
    assert re.fullmatch(r"17 ?[x×*] ?32", call["arguments"]["expression"])

    result = {"role": "tool", "parts": [{"type": "tool_result", "id": call["id"], "text": "544"}]}
    [answer] = ask(question, first.reply["message"], result, tools=[CALCULATOR]).parts
    assert "544" in answer["text"]


def test_a_question_without_arithmetic_is_answered_in_prose(ask):
    heard = ask(message("user", "What is the capital of France?"), tools=[CALCULATOR])
    assert heard.parts == [{"type": "text", "text": "The capital of France is Paris."}]


def test_another_tool_is_called_as_well(ask):
    parameters = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    weather = {
        "name": "weather",
        "description": "Gives the current weather in a city.",
        "parameters": parameters,
    }
    [call] = ask(message("user", "What is the weather in Lima?"), tools=[weather]).parts
    assert (call["name"], call["arguments"]) == ("weather", {"city": "Lima"})


def test_a_schema_is_obeyed(ask):
    schema = {
        "type": "object",
        "properties": {"capital": {"enum": ["Rome", "Paris", "Oslo"]}},
        "required": ["capital"],
        "additionalProperties": False,
    }
    heard = ask(message("user", "What is the capital of France?"), schema=schema)
    assert json.loads(heard.streamed("text")) == {"capital": "Paris"}
