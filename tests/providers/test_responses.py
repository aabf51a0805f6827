"""OpenAI's Responses API, against the shapes that its SDK declares."""

import pytest

from tests.providers.asking import CALCULATOR, HELLO, message
from tests.providers.calling import answered, call_of, model_at, one_agent, refused, result_of
from tests.providers.test_requests import CLOSED
from tests.support.api_server import (
    events,
    function_call,
    gpt,
    output_text,
    reasoning,
    refusal,
    response,
    response_events,
)
from tests.support.model_server import Status
from tests.support.teams import outcome

FINE = gpt(output_text("Fine."))
SUM = function_call("a", "calculator", {"expression": "2*3"})


def test_a_whole_conversation_is_written_out(api):
    api.answer(FINE)
    messages = [message("system", "Be brief."), message("user", "2*3?"), call_of("a"), result_of("a", "6")]
    request = {"messages": messages, "tools": [CALCULATOR], "max_tokens": 50, "schema": CLOSED}
    answered(model_at(api, "openai", reasoning="low"), request)
    assert api.requests[0] == {
        "model": "demo",
        "input": [
            {"type": "message", "role": "system", "content": "Be brief."},
            {"type": "message", "role": "user", "content": "2*3?"},
            {"type": "function_call", "call_id": "a", "name": "calculator", "arguments": SUM["arguments"]},
            {"type": "function_call_output", "call_id": "a", "output": "6"},
        ],
        "stream": True,
        "store": False,
        "include": ["reasoning.encrypted_content"],
        "tools": [{"type": "function", **CALCULATOR, "strict": False}],
        "max_output_tokens": 50,
        "reasoning": {"effort": "low", "summary": "auto"},
        "text": {"format": {"type": "json_schema", "name": "answer", "schema": CLOSED, "strict": True}},
    }


def test_reasoning_goes_back_as_it_came_and_in_order(runtime, api):
    items = [
        reasoning("rs_1"),
        output_text("Let me see.", phase="commentary"),
        SUM,
        reasoning("rs_2", " One. ", "Two."),
        function_call("b", "calculator", {"expression": "1+1"}),
    ]
    api.answer(gpt(*items), gpt(output_text("Done.")))
    assert outcome(runtime, one_agent(model_at(api, "openai"), extensions=["calc"]))["output"] == "Done."
    assert api.requests[1]["input"][2:-2] == items


def test_reasoning_that_only_the_server_could_look_up_stays_behind(runtime, api):
    api.answer(gpt(reasoning("rs_1") | {"encrypted_content": None}, SUM), FINE)
    outcome(runtime, one_agent(model_at(api, "openai"), extensions=["calc"]))
    assert api.requests[1]["input"][2:-1] == [{key: SUM[key] for key in SUM.keys() - {"id"}}]


def test_summaries_stream_as_thoughts_and_commentary_is_not_the_answer(api):
    aside, final = (
        output_text("Well…", phase="commentary"),
        output_text("Six.", "msg_2", phase="final_answer"),
    )
    api.answer(gpt(reasoning("rs_1", "One.", "Two."), aside, final, usage=(100, 5), cached=80))
    heard = answered(model_at(api, "openai"))
    assert (heard.streamed("thought"), heard.receipt["thought"]) == ("One.\n\nTwo.", "One.\n\nTwo.\n\nWell…")
    assert [part["text"] for part in heard.parts if part["type"] == "text"] == ["Six."]
    assert heard.reply["usage"] == {"input_tokens": 100, "output_tokens": 5, "cache_read_tokens": 80}


def test_interleaved_calls_keep_their_own_arguments(api):
    created, *rest, end = response_events(SUM, function_call("b", "calculator", {"expression": "1+1"}))
    api.answer(events(created, *(one for pair in zip(rest[:5], rest[5:], strict=True) for one in pair), end))
    calls = answered(model_at(api, "openai")).parts
    assert [(call["id"], call["arguments"]["expression"]) for call in calls] == [("a", "2*3"), ("b", "1+1")]


@pytest.mark.parametrize(
    "answer",
    [
        Status(200, response(output_text("Six."), SUM)),
        events(response_events(output_text("Six."), SUM)[-1]),
        events(*(one for one in response_events(output_text("Six."), SUM) if "delta" not in one)),
    ],
)
def test_what_was_not_streamed_is_taken_from_the_finished_items(api, answer):
    api.answer(answer)
    heard = answered(model_at(api, "openai"))
    assert ([part["type"] for part in heard.parts], heard.fragments) == (
        ["text", "tool_call"],
        [("text", "Six.")],
    )


def test_an_answer_that_used_up_its_limit_is_marked_though_called_complete(api):
    api.answer(FINE, FINE)
    limits = [{**HELLO, "max_tokens": limit} for limit in (5, 6)]
    assert [answered(model_at(api, "openai"), one).reply["truncated"] for one in limits] == [True, False]


def failed(code, message="No."):
    whole = response() | {"status": "failed", "error": {"code": code, "message": message}}
    return events({"type": "response.failed", "response": whole})


@pytest.mark.parametrize(
    ("answer", "code", "retryable"),
    [
        (failed("server_error"), "model_server_error", True),
        (failed("rate_limit_exceeded"), "model_rate_limited", True),
        (failed("invalid_prompt"), "model_filtered", False),
        (failed("invalid_image"), "model_request_refused", False),
        (
            events({"type": "error", "code": "context_length_exceeded", "message": "No."}),
            "context_too_long",
            False,
        ),
        (events({"type": "error", "error": {"code": "insufficient_quota"}}), "model_quota_exhausted", False),
        (gpt(output_text("So"), incomplete="content_filter"), "model_filtered", False),
        (refusal("Filtered by Azure's policy.", code="content_filter"), "model_filtered", False),
    ],
)
def test_a_failure_has_its_own_code(api, answer, code, retryable):
    api.answer(answer)
    error = refused(model_at(api, "openai"))
    assert (error.code, error.retryable) == (code, retryable)


def test_what_a_model_or_an_account_does_not_allow_is_left_out(api):
    api.answer(
        refusal("Encrypted content is not supported with this model.", param="include"),
        refusal("Your organization must be verified.", param="reasoning.summary"),
        refusal("Unsupported parameter.", param="temperature"),
        refusal("Encrypted content is not supported with this model.", param="include"),
        FINE,
    )
    answered(model_at(api, "openai", reasoning="high"), {**HELLO, "temperature": 0})
    assert api.requests[2]["reasoning"] == {"effort": "high"}
    assert api.requests[-1].keys() == {"model", "input", "stream", "store", "reasoning"}


def test_another_providers_long_call_id_is_shortened_on_both_sides(api):
    api.answer(FINE)
    answered(model_at(api, "openai"), {"messages": [call_of("x" * 99), result_of("x" * 99, "6")]})
    [call_id] = {item["call_id"] for item in api.requests[0]["input"]}
    assert len(call_id) == 32
