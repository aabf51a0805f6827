"""What must hold whichever API a model speaks."""

import json

import pytest

from tests.providers.asking import HELLO
from tests.providers.calling import APIS, answered, model_at, one_agent, refused
from tests.support.api_server import (
    claude,
    events,
    gpt,
    message_events,
    output_text,
    reasoning,
    refusal,
    response_events,
    speaks,
    text_block,
    tool_use,
)
from tests.support.model_server import DONE, Raw, Status, delta
from tests.support.teams import outcome, settled, start

SUM = ("calculator", {"expression": "2*3"})
CLOSED = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}


@pytest.fixture(params=APIS)
def provider(request):
    return request.param


def tool_traffic(body):
    """The arguments and the result of each call in a request, paired by id."""
    items = body.get("input") or body["messages"]
    items = [
        *items,
        *(one for item in items for key in ("content", "tool_calls") for one in item.get(key) or ()),
    ]
    calls, results = {}, {}
    for item in items:
        match item:
            case {"type": "tool_use", "id": call_id, "input": arguments}:
                calls[call_id] = arguments
            case {"call_id": call_id, "arguments": text} | {"id": call_id, "function": {"arguments": text}}:
                calls[call_id] = json.loads(text)
            case (
                {"tool_use_id": call_id, "content": text}
                | {"call_id": call_id, "output": text}
                | {"tool_call_id": call_id, "content": text}
            ):
                results[call_id] = text
    assert list(calls) == list(results)
    return [(calls[call_id], results[call_id]) for call_id in calls]


def test_text_streams_piece_by_piece(api, provider):
    api.answer(speaks(provider, "Grüß dich"))
    heard = answered(model_at(api, provider))
    assert heard.fragments == [("text", "Grü"), ("text", "ß d"), ("text", "ich")]
    assert heard.receipt["usage"] == {"input_tokens": 10, "output_tokens": 5}
    route = {"openai": "responses", "anthropic": "messages"}.get(provider, "chat/completions")
    assert api.paths == [f"/v1/{route}"]


def test_after_blank_text_parallel_tools_run_and_the_later_text_is_the_answer(runtime, api, provider):
    api.answer(
        speaks(provider, "\n\n", [SUM, ("calculator", {"expression": "7+1"})]), speaks(provider, "6, 8")
    )
    assert outcome(runtime, one_agent(model_at(api, provider), extensions=["calc"]))["output"] == "6, 8"
    assert tool_traffic(api.requests[1]) == [({"expression": "2*3"}, "6"), ({"expression": "7+1"}, "8")]
    assert '"\\n\\n"' not in json.dumps(api.requests[1])


@pytest.mark.parametrize("arguments", ["", " ", "null", "{}"])
def test_a_tool_without_parameters_is_called_with_none(api, provider, arguments):
    api.answer(speaks(provider, calls=[("now", arguments)]))
    [call] = answered(model_at(api, provider)).parts
    assert (call["name"], call["arguments"], "malformed" in call) == ("now", {}, False)


def test_a_call_that_the_token_limit_cut_before_its_arguments_must_not_run(api, provider):
    api.answer(speaks(provider, calls=[("now", ""), ("delete_files", "")], cut=True))
    assert ["malformed" in call for call in answered(model_at(api, provider)).parts] == [False, True]


def test_broken_arguments_run_nothing_and_go_back_well_formed(runtime, api, provider):
    api.answer(speaks(provider, calls=[("calculator", '{"expression": 2*')]), speaks(provider, "Sorry."))
    assert outcome(runtime, one_agent(model_at(api, provider), extensions=["calc"]))["output"] == "Sorry."
    [(arguments, result)] = tool_traffic(api.requests[1])
    assert (arguments, "not a valid JSON object" in result) == ({}, True)


@pytest.mark.parametrize("text", ["<think>Hm.</think>Six.", "Hm.</think>Six."])
def test_thoughts_between_tags_are_shown_apart(api, provider, text):
    api.answer(speaks(provider, text))
    heard = answered(model_at(api, provider))
    assert [(part["type"], part["text"]) for part in heard.parts] == [("thought", "Hm."), ("text", "Six.")]
    assert heard.receipt["thought"] == "Hm."


def test_the_tokens_of_three_calls_add_up(runtime, api, provider):
    api.answer(
        speaks(provider, calls=[SUM], usage=(90, 10)),
        speaks(provider, calls=[SUM], usage=(180, 20)),
        speaks(provider, "Six.", usage=(270, 30)),
    )
    run = start(runtime, one_agent(model_at(api, provider), extensions=["calc"]))
    total = {"input_tokens": 540, "output_tokens": 60}
    assert settled(run)["usage"] == total
    assert [step["usage"] for step in run.steps() if step["step"] == "a"] == [total]


def test_an_answer_cut_by_the_token_limit_is_marked(api, provider):
    api.answer(speaks(provider, "Once upon", cut=True))
    heard = answered(model_at(api, provider))
    assert (heard.streamed("text"), heard.reply["truncated"]) == ("Once upon", True)
    assert heard.receipt["warning"].startswith("The reply of Writer was cut off at its token limit.")


def test_a_model_that_only_thinks_has_not_answered(runtime, api, provider):
    api.answer(
        {
            "openai": gpt(reasoning("rs_1")),
            "anthropic": claude({"type": "thinking", "thinking": "", "signature": "sig"}),
        }.get(provider, Raw([delta("stop", reasoning="Hm.")]))
    )
    assert outcome(runtime, one_agent(model_at(api, provider)))["error"]["code"] == "no_answer"


def test_a_refusal_is_no_answer(api, provider):
    api.answer(
        {
            "openai": gpt(output_text("") | {"content": [{"type": "refusal", "refusal": "I cannot."}]}),
            "anthropic": claude(
                tool_use("a", *SUM),
                stop="refusal",
                stop_details={"type": "refusal", "explanation": "I cannot."},
            ),
        }.get(provider, Raw([delta(refusal="I can"), delta(refusal="not."), DONE]))
    )
    error = refused(model_at(api, provider))
    assert (error.code, error.retryable) == ("model_declined", False)
    assert 'the model "demo" declined to give one. It said: "I cannot."' in error.message


def test_a_stream_that_ends_early_can_be_retried(api, provider):
    api.answer(
        {
            "openai": events(*response_events(output_text("Half"))[:-1]),
            "anthropic": events(*message_events(text_block("Half"))[:-2]),
        }.get(provider, Raw([delta(content="Half")]))
    )
    error = refused(model_at(api, provider))
    assert (error.code, error.retryable) == ("model_cut_off", True)


@pytest.mark.parametrize("page", ["<html>Sign in</html>", "[1]", {"hello": 1}])
def test_something_else_than_a_model_is_named_so(api, provider, page):
    api.answer(Status(200, page))
    assert refused(model_at(api, provider)).code == "not_a_model_server"


def test_a_quoted_key_is_removed(api, provider, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-planted")
    api.answer(refusal("Cannot use sk-planted here"))
    error = refused(model_at(api, provider, key_env="MY_KEY"))
    assert 'It said: "Cannot use [key] here"' in error.message
    assert "sk-planted" not in repr(vars(error))


def test_fields_come_without_the_schema_if_the_server_refuses_it(runtime, api, provider):
    api.answer(
        refusal("Invalid schema: 'maximum' is not permitted."),
        speaks(provider, "Six."),
        refusal("This model does not support structured outputs."),
        speaks(provider, 'Here: {"n": 6}'),
    )
    data = one_agent(model_at(api, provider), settings={"fields": [{"name": "n", "type": "number"}]})
    assert outcome(runtime, data)["output"] == {"n": 6}
    assert ["json_schema" in json.dumps(body) for body in api.requests] == [True, False, True, False]


def test_another_refusal_is_not_answered_by_dropping_the_schema(api, provider):
    api.answer(refusal("The region is closed."))
    assert refused(model_at(api, provider), {**HELLO, "schema": CLOSED}).code == "model_request_refused"


@pytest.mark.parametrize("spare", APIS)
def test_a_fallback_gets_the_history_without_the_first_models_signatures(runtime, api, provider, spare):
    call = {"id": "odd.id:0", "function": {"name": "calculator", "arguments": json.dumps(SUM[1])}}
    first = {
        "openai": gpt(
            reasoning("sealed"), {"type": "function_call", "id": "sealed", "call_id": "c", **call["function"]}
        ),
        "anthropic": claude({"type": "redacted_thinking", "data": "sealed"}, tool_use("c", *SUM)),
    }.get(provider, Raw([delta("stop", reasoning_opaque="sealed", tool_calls=[call | {"extra": "sealed"}])]))
    api.answer(first, Status(503), speaks(spare, "Six."))
    policy = {"retries": 0, "fallback_model": "spare"}
    data = one_agent(model_at(api, provider), extensions=["calc"], policy=policy)
    data["models"]["spare"] = model_at(api, spare, model="other")
    assert outcome(runtime, data)["output"] == "Six."
    assert ["sealed" in json.dumps(body) for body in api.requests] == [False, True, False]
    assert tool_traffic(api.requests[2]) == [(SUM[1], "6")]
    assert "signer" not in json.dumps(api.requests)
