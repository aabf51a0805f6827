"""Anthropic's Messages API, against the shapes that its SDK declares."""

import json
import re

import pytest

from studio.providers.wire.schemas import without_bounds
from tests.providers.asking import CALCULATOR, HELLO, message
from tests.providers.calling import answered, call_of, model_at, one_agent, refused, result_of
from tests.providers.test_requests import CLOSED
from tests.support.api_server import claude, events, message_events, refusal, text_block, tool_use
from tests.support.model_server import Status
from tests.support.teams import outcome

FINE = claude(text_block("Fine."))
SUM = tool_use("a", "calculator", {"expression": "2*3"})
SIGNED = {"type": "thinking", "thinking": "", "signature": "first"}
TALK = [message("system", "Be brief."), message("user", "2*3?"), call_of("a"), result_of("a", "6")]


def test_a_whole_conversation_is_written_out(api):
    api.answer(FINE)
    request = {"messages": [*TALK, message("user", "So?")], "tools": [CALCULATOR], "schema": CLOSED}
    answered(model_at(api, "anthropic", reasoning="high"), request | {"temperature": 0})
    result = {"type": "tool_result", "tool_use_id": "a", "content": "6"}
    described = {key: CALCULATOR[key] for key in ("name", "description")}
    assert api.requests[0] == {
        "model": "demo",
        "max_tokens": 16_000,
        "system": "Be brief.",
        "messages": [
            {"role": "user", "content": [text_block("2*3?")]},
            {"role": "assistant", "content": [SUM]},
            {
                "role": "user",
                "content": [result, text_block("So?") | {"cache_control": {"type": "ephemeral"}}],
            },
        ],
        "stream": True,
        "tools": [described | {"input_schema": CALCULATOR["parameters"]}],
        "thinking": {"type": "adaptive", "display": "summarized"},
        "output_config": {"effort": "high", "format": {"type": "json_schema", "schema": CLOSED}},
    }
    assert api.headers[0]["anthropic-version"] == "2026-10-21"


def test_thinking_goes_back_as_it_came_and_in_order(runtime, api):
    blocks = [
        SIGNED,
        {"type": "redacted_thinking", "data": "sealed"},
        text_block("Let me see."),
        SUM,
        {"type": "thinking", "thinking": " <think>And so.\n", "signature": "second"},
        SUM | {"id": "b"},
    ]
    api.answer(claude(*blocks), FINE)
    assert outcome(runtime, one_agent(model_at(api, "anthropic"), extensions=["calc"]))["output"] == "Fine."
    assert api.requests[1]["messages"][1] == {"role": "assistant", "content": blocks}


def test_a_signature_that_has_lapsed_is_left_out(runtime, api):
    api.answer(
        claude(SIGNED, SUM), refusal("messages.1.content.0: Invalid `signature` in `thinking` block"), FINE
    )
    assert outcome(runtime, one_agent(model_at(api, "anthropic"), extensions=["calc"]))["output"] == "Fine."
    assert [body["messages"][1]["content"] for body in api.requests[1:]] == [[SIGNED, SUM], [SUM]]


def test_without_tools_their_history_becomes_text(api):
    api.answer(FINE)
    answered(model_at(api, "anthropic"), {"messages": TALK})
    assert [turn["content"] for turn in api.requests[0]["messages"][1:]] == [
        [text_block('[Tool call a: calculator {"expression": "2*3"}]')],
        [text_block("[Result of tool call a]\n6")],
    ]


def test_nothing_blank_is_sent(api):
    api.answer(FINE)
    messages = [
        message("system", " "),
        message("user", ""),
        message("assistant", "\n"),
        message("user", "Hi"),
    ]
    answered(model_at(api, "anthropic"), {"messages": messages})
    assert "system" not in api.requests[0]
    assert api.requests[0]["messages"] == [
        {"role": "user", "content": [text_block("(nothing)"), text_block("Hi")]}
    ]


def test_another_providers_call_ids_are_made_acceptable(api):
    api.answer(FINE)
    history = [one for name in ("f.x:0", "same", "same") for one in (call_of(name), result_of(name, "6"))]
    answered(model_at(api, "anthropic"), {"messages": [*HELLO["messages"], *history], "tools": [CALCULATOR]})
    blocks = [turn["content"][0] for turn in api.requests[0]["messages"][1:]]
    ids = [block["id"] for block in blocks[::2]]
    assert [block["tool_use_id"] for block in blocks[1::2]] == ids
    assert len({one for one in ids if re.fullmatch(r"[\w-]+", one)}) == 3


def test_cached_tokens_count_as_input(api):
    api.answer(claude(text_block("Hi"), usage=(10, 5), cache=(200, 30)))
    assert answered(model_at(api, "anthropic")).reply["usage"] == {
        "input_tokens": 240,
        "output_tokens": 5,
        "cache_read_tokens": 200,
        "cache_write_tokens": 30,
    }


def test_an_answer_that_is_not_streamed_is_read(api):
    whole = {"type": "message", "content": [SIGNED, text_block("So:"), SUM], "stop_reason": "tool_use"}
    api.answer(Status(200, whole))
    heard = answered(model_at(api, "anthropic"))
    assert heard.parts == [
        {"type": "thought", "text": "", "opaque": SIGNED},
        text_block("So:"),
        *call_of("a")["parts"],
    ]
    assert heard.reply["usage"] is None


def test_a_models_lower_limit_is_learnt_from_its_refusal(api):
    api.answer(
        refusal("max_tokens: 16000 > 8192, which is the maximum allowed number of output tokens"), FINE
    )
    assert answered(model_at(api, "anthropic")).streamed("text") == "Fine."
    assert [body["max_tokens"] for body in api.requests] == [16_000, 8192]


def test_a_full_context_marks_the_answer_as_cut(api):
    api.answer(claude(text_block("Once"), stop="model_context_window_exceeded"))
    assert answered(model_at(api, "anthropic")).reply["truncated"]


def test_an_answer_that_broke_its_schema_is_discarded(api):
    api.answer(claude(text_block('{"title": "x"}'), SUM, stop="schema_enforcement_failed"))
    assert answered(model_at(api, "anthropic"), {**HELLO, "schema": CLOSED}).parts == []


def in_mid_answer(kind):
    return events(
        *message_events(text_block("Half"))[:4], {"type": "error", "error": {"type": kind, "message": "No"}}
    )


@pytest.mark.parametrize(
    ("answer", "code", "retryable"),
    [
        (Status(529, {"type": "error", "error": {"type": "overloaded_error"}}), "model_server_error", True),
        (in_mid_answer("overloaded_error"), "model_server_error", True),
        (in_mid_answer("rate_limit_error"), "model_rate_limited", True),
        (in_mid_answer("invalid_request_error"), "model_request_refused", False),
        (refusal("Your credit balance is too low."), "model_quota_exhausted", False),
        (refusal("No key", 401), "model_key_missing", False),
    ],
)
def test_a_failure_has_its_own_code(api, answer, code, retryable):
    api.answer(answer)
    error = refused(model_at(api, "anthropic"))
    assert (error.code, error.retryable) == (code, retryable)


def test_bounds_move_into_the_description_and_a_property_may_be_named_like_one():
    number = {"type": "integer", "description": "Stars.", "maximum": 5}
    schema = {"type": "object", "properties": {"maximum": {"oneOf": [number, {"type": "null"}]}}}
    told = {"type": "integer", "description": f"Stars. {json.dumps({'maximum': 5})}"}
    assert without_bounds(schema) == {
        "type": "object",
        "properties": {"maximum": {"anyOf": [told, {"type": "null"}]}},
        "additionalProperties": False,
    }
