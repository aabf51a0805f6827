"""A talk that is too long is trimmed visibly, or refused."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from studio.providers.trimming import size_of, trimmed
from tests.providers.asking import CALCULATOR, message
from tests.providers.calling import APIS, answered, call_of, model_at, refused, result_of
from tests.support.api_server import refusal, speaks
from tests.support.model_server import Raw, Say, delta

SYSTEM, QUESTION = message("system", "Be brief."), message("user", "And now?")


def turns(count):
    pairs = [
        (message("user", f"Q{at} " + "q" * 996), message("assistant", "a" * 1000)) for at in range(count)
    ]
    return [one for pair in pairs for one in pair]


def limited(api, provider, most, says="This model's maximum context length was exceeded."):
    api.script = lambda body: refusal(says) if len(json.dumps(body)) > most else speaks(provider, "Fine.")


@pytest.mark.parametrize("provider", APIS)
def test_the_oldest_turns_are_left_out_and_the_receipt_says_so(api, provider):
    limited(api, provider, 6000)
    heard = answered(model_at(api, provider), {"messages": [SYSTEM, *turns(5), QUESTION]})
    sent = json.dumps(api.requests[-1])
    assert [text in sent for text in ("Be brief.", "Q2", "Q3", "Q4", "And now?")] == [
        True,
        False,
        True,
        True,
        True,
    ]
    assert heard.receipt["warning"] == (
        'Writer had more text than the model "demo" can read at once, so it did not see the 3 oldest turns. '
        "Give it less, or choose a model that can read more."
    )


@pytest.mark.parametrize(
    "says",
    [
        "prompt is too long: 50000 tokens > 5000 maximum",
        "This model's maximum context length is 5000 tokens. However, you requested 50000 tokens.",
        "The input token count (50000) exceeds the maximum number of tokens allowed (5000).",
        "request (50000 tokens) exceeds the available context size (5000 tokens), try increasing it",
    ],
)
def test_the_servers_own_count_saves_further_tries(api, says):
    limited(api, "ollama", 20_000, says)
    heard = answered(model_at(api, "vllm"), {"messages": [*turns(100), QUESTION]})
    assert (len(api.requests), "the 93 oldest turns" in heard.receipt["warning"]) == (2, True)


def test_old_results_go_first_and_the_newest_keeps_its_beginning(api):
    limited(api, "vllm", 9000)
    history = [call_of("a"), result_of("a", "old " * 1000), call_of("b"), result_of("b", "new " * 2000)]
    heard = answered(model_at(api, "vllm"), {"messages": [SYSTEM, QUESTION, *history], "tools": [CALCULATOR]})
    old, new = (one["content"] for one in api.requests[-1]["messages"] if one["role"] == "tool")
    kept, _, note = new.partition("\n")
    assert old == "[4,000 more characters were left out for lack of room.]"
    assert (("new " * 2000).startswith(kept), len(kept) > 6000) == (True, True)
    assert note == f"[{8000 - len(kept):,} more characters were left out for lack of room.]"
    assert "did not see some or all of 2 tool results." in heard.receipt["warning"]


def test_a_question_that_is_too_long_by_itself_is_refused(api):
    limited(api, "vllm", 1000)
    error = refused(model_at(api, "vllm"), {"messages": [SYSTEM, *turns(1), message("user", "x" * 9000)]})
    assert (error.code, error.before_work, len(api.requests)) == ("context_too_long", True, 2)
    assert error.message.endswith("Send less text, or choose a model that can read more.")
    assert api.requests[-1]["messages"][-1]["content"] == "x" * 9000


def test_the_question_outlasts_a_request_for_fields_and_for_their_repair():
    asking = [message("assistant", "So."), message("user", "Fields!"), message("assistant", "?"), QUESTION]
    request = {"messages": [*turns(2)[:-1], *asking], "schema": {}}
    assert trimmed(request, 0).request["messages"] == request["messages"][2:]


def test_a_context_size_that_was_entered_is_kept_to_without_asking(api):
    api.answer("Fine.")
    heard = answered(model_at(api, "ollama", context_tokens=1000), {"messages": [*turns(3), QUESTION]})
    assert [one["content"][:2] for one in api.requests[0]["messages"]] == ["Q2", "aa", "An"]
    assert "the 2 oldest turns" in heard.receipt["warning"]


def test_what_ollama_cut_by_itself_is_refused(api):
    api.answer(Say("Nonsense.", usage=(4096, 3)))
    error = refused(
        model_at(api, "ollama"), {"messages": [message("user", "word " * 9000), *turns(1)[1:], QUESTION]}
    )
    assert (error.code, "OLLAMA_CONTEXT_LENGTH" in error.message) == ("context_too_long", True)


def test_an_answer_that_has_begun_is_not_begun_again(api):
    api.answer(Raw([delta(content="Once"), {"error": {"message": "Context size has been exceeded."}}]))
    assert refused(model_at(api, "llama.cpp"), {"messages": [*turns(2), QUESTION]}).code == "context_too_long"


@given(st.lists(st.lists(st.integers(0, 3000), max_size=3), min_size=1, max_size=4), st.integers(0, 9000))
def test_whatever_is_trimmed_the_talk_stays_well_formed(result_sizes, size):
    messages = [SYSTEM]
    for turn, sizes in enumerate(result_sizes):
        messages.append(question := message("user", f"Question {turn}"))
        for at, length in enumerate(sizes):
            messages += [call_of(f"{turn}.{at}"), result_of(f"{turn}.{at}", "é" * length)]
    request = {"messages": messages}
    before = json.dumps(request)
    result = trimmed(request, size)
    kept = result.request["messages"]
    ids = {
        role: [one["parts"][0]["id"] for one in kept if one["role"] == role] for role in ("assistant", "tool")
    }
    assert (kept[0], kept[1]["role"], question in kept) == (SYSTEM, "user", True)
    assert ids["assistant"] == ids["tool"]
    assert bool(str(result)) == (kept != messages)
    assert size_of(result.request) <= max(size, size_of(trimmed(request, 0).request))
    assert json.dumps(request) == before
