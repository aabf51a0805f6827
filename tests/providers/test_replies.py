"""The many shapes in which servers stream an answer all become the same reply."""

import json

import pytest

from studio.providers.wire.thoughts import ThinkTags
from tests.providers.asking import HELLO, hear, sent
from tests.support.model_server import DONE, Raw, Say, Status, delta


def stream(*chunks, finish="stop"):
    return Raw([*chunks, delta(finish), DONE])


def piece(name=None, arguments=None, **fields):
    return {**fields, "function": {"name": name, "arguments": arguments}}


def tool_call(call_id, name, **arguments):
    return {"type": "tool_call", "id": call_id, "name": name, "arguments": arguments}


def text(words):
    return {"type": "text", "text": words}


def thought(words):
    return {"type": "thought", "text": words}


def sent_back(heard):
    return sent({"messages": [*HELLO["messages"], heard.reply["message"]]})["messages"][1]


def test_text_streams_in_fragments_and_is_counted():
    heard = hear(Say("Good day!", usage=(100, 3)))
    assert heard.fragments == [("text", "Goo"), ("text", "d d"), ("text", "ay!")]
    assert heard.reply == {
        "message": {"role": "assistant", "parts": [text("Good day!")]},
        "usage": {"input_tokens": 100, "output_tokens": 3},
        "truncated": False,
    }


def test_a_missing_count_is_unknown_and_running_totals_are_not_added_up():
    assert hear(Say("Hi", usage=None)).reply["usage"] is None
    chunks = [{**delta(content="a"), "usage": {"prompt_tokens": 7, "completion_tokens": n}} for n in (1, 2)]
    assert hear(stream(*chunks)).reply["usage"] == {"input_tokens": 7, "output_tokens": 2}


def test_the_token_limit_marks_a_reply_as_truncated():
    assert hear(Say("Once upon", finish="length")).reply["truncated"] is True


@pytest.mark.parametrize("ending", [delta("stop"), DONE, b"data: [DONE]"])
def test_either_a_finish_reason_or_done_completes_a_stream(ending):
    assert hear(Raw([delta(content="Hi"), ending])).parts == [text("Hi")]


@pytest.mark.parametrize("indent", [None, 2])
def test_a_server_that_ignores_stream_is_understood(indent):
    answer = {
        "content": "Let me see.",
        "tool_calls": [piece("a", "{}", id="1"), piece("a", {"x": 1}, id="2")],
    }
    body = {"choices": [{"message": answer}], "usage": {"prompt_tokens": 4, "completion_tokens": 2}}
    heard = hear(Status(200, json.dumps(body, indent=indent)))
    assert heard.parts == [text("Let me see."), tool_call("1", "a"), tool_call("2", "a", x=1)]
    assert heard.fragments == [("text", "Let me see.")]
    assert heard.reply["usage"] == {"input_tokens": 4, "output_tokens": 2}


def test_events_survive_any_line_ending_comments_and_splitting_between_bytes():
    words = "één\u2028twee\u0085🙂"
    event = json.dumps(delta("stop", content=words), ensure_ascii=False)
    raw = f"\ufeff: busy\r\n\r\nevent: message\rdata:{event}\r\n\r\n".encode()
    assert hear(Raw([bytes([byte]) for byte in raw])).parts == [text(words)]


def test_a_surrogate_pair_split_across_chunks_is_joined_and_a_lone_half_replaced():
    heard = hear(stream(delta(content="a\ud83d"), delta(content="\ude42b\ude42")))
    assert heard.fragments == [("text", "a"), ("text", "🙂b\ufffd")]
    halves = [delta(tool_calls=[piece("f", '{"x": "\ud83d', index=0, id="1")])]
    halves.append(delta(tool_calls=[piece(None, '\ude42", "y": "\\ud83d"}', index=0)]))
    assert hear(stream(*halves)).parts == [tool_call("1", "f", x="🙂", y="\ufffd")]


def test_blank_text_before_a_tool_call_is_no_answer():
    heard = hear(Say("\n\n", calls=[("calculator", {"expression": "1+1"}), ("clock", {})]))
    assert heard.parts == [
        tool_call("call-1-0", "calculator", expression="1+1"),
        tool_call("call-1-1", "clock"),
    ]


@pytest.mark.parametrize("rest", [{}, *({"arguments": each} for each in (None, "", " ", "null", {}, '""'))])
def test_a_call_without_arguments_has_none(rest):
    call = {"index": 0, "id": "1", "function": {"name": "clock", **rest}}
    assert hear(stream(delta(tool_calls=[call]))).parts == [tool_call("1", "clock")]


@pytest.mark.parametrize("written", ['{"expression": 1+', "[1]", "7", '{"x": NaN}', '{"x": 1e999}'])
def test_broken_arguments_are_marked_and_go_back_well_formed(written):
    heard = hear(Say(calls=[("calculator", written)]))
    assert heard.parts == [{**tool_call("call-1-0", "calculator"), "malformed": written}]
    assert sent_back(heard)["tool_calls"][0]["function"] == {"name": "calculator", "arguments": "{}"}


@pytest.mark.parametrize(
    ("pieces", "ids"),
    [
        ([piece("f", '{"x":'), piece(None, "1}"), piece("f", '{"x":2}')], ["call_1_0", "call_1_1"]),
        ([piece("f", '{"x":1}', index=0, id="a"), piece("f", '{"x":2}', index=0, id="b")], ["a", "b"]),
        ([piece("f", '{"x":1}', index=0, id="a"), piece("f", '{"x":2}', index=1, id="a")], ["a", "call_1_1"]),
        ([piece("f", '{"x":', id="a"), piece("f", '{"x":2}', id="b"), piece("f", "1}", id="a")], ["a", "b"]),
        (
            [piece("f", '{"x":', index=0), piece("f", '{"x":2}', index=1), piece(None, "1}", index=0)],
            ["call_1_0", "call_1_1"],
        ),
    ],
    ids=["no index or id", "one index", "one id", "repeated names", "interleaved"],
)
def test_calls_are_told_apart(pieces, ids):
    heard = hear(stream(*(delta(tool_calls=[each]) for each in pieces)))
    assert heard.parts == [tool_call(ids[0], "f", x=1), tool_call(ids[1], "f", x=2)]


def test_a_signature_on_a_call_goes_back_untouched():
    signature = {"google": {"thought_signature": "c2ln=="}}
    calls = [piece("f", "{}", id="", extra_content=signature), piece("f", "{}", id="")]
    function = {"name": "f", "arguments": "{}"}
    assert sent_back(hear(stream(delta(tool_calls=calls))))["tool_calls"] == [
        {"id": "call_1_0", "type": "function", "function": function, "extra_content": signature},
        {"id": "call_1_1", "type": "function", "function": function},
    ]


def test_signed_reasoning_blocks_go_back_as_they_came_even_without_text():
    block = {"type": "reasoning.text", "index": 0}
    textless = {"type": "reasoning.text", "index": 1, "text": "", "signature": "second"}
    pieces = [{**block, "text": "Let "}, {**block, "text": "me."}, {**block, "signature": "first"}, textless]
    chunks = [delta(reasoning_details=[each]) for each in pieces]
    heard = hear(stream(*chunks, delta(tool_calls=[piece("f", "{}", id="1")])))
    assert heard.parts == [tool_call("1", "f")]
    assert sent_back(heard)["reasoning_details"] == [
        {**block, "text": "Let me.", "signature": "first"},
        textless,
    ]


@pytest.mark.parametrize(
    "thinking",
    [
        {"reasoning_content": "Hm."},
        {"reasoning": "Hm."},
        {"reasoning": "Hm.", "reasoning_content": "Hm."},
        {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}]},
    ],
)
def test_reasoning_fields_become_a_thought_that_is_not_sent_back(thinking):
    heard = hear(stream(delta(**thinking), delta(content="Yes.")))
    assert heard.fragments == [("thought", "Hm."), ("text", "Yes.")]
    assert heard.parts == [thought("Hm."), text("Yes.")]
    assert sent_back(heard) == {"role": "assistant", "content": "Yes."}


def test_reasoning_that_led_to_a_tool_call_is_sent_back():
    heard = hear(stream(delta(reasoning_content="Hm."), delta(tool_calls=[piece("f", "{}", id="1")])))
    assert sent_back(heard)["reasoning_content"] == "Hm."


def test_think_tags_are_parted_while_streaming():
    heard = hear(stream(*(delta(content=each) for each in ("<th", "ink>Hm.</", "think>\n", "\nYes."))))
    assert heard.fragments == [("thought", "Hm."), ("text", "Yes.")]
    assert heard.parts == [thought("Hm."), text("Yes.")]


@pytest.mark.parametrize(
    ("written", "parted"),
    [
        ("\n<think>\nHm.\n</think>\n\nYes.", ("Hm.", "Yes.")),
        ("Hm.</think>\nYes.", ("Hm.", "Yes.")),
        ("<think>Hm, and", ("Hm, and", "")),
        ("Yes.\n<think>Or", ("Or", "Yes.\n")),
        ("<think></think>Yes.", ("", "Yes.")),
        ("<think>A</think>Yes <think>B</think>indeed.", ("A\nB", "Yes indeed.")),
        ("Write `<think>` and `</think>`.", ("", "Write `<think>` and `</think>`.")),
        ("The <think> tag opens it.", ("", "The <think> tag opens it.")),
        ("  1 < 2 <thin", ("", "  1 < 2 <thin")),
    ],
)
def test_think_tags_part_alike_however_the_text_is_split(written, parted):
    for size in range(1, len(written) + 1):
        tags = ThinkTags(lambda *_: None)
        for start in range(0, len(written), size):
            tags.feed(written[start : start + size])
        assert tags.finish() == parted


def test_a_tag_inside_a_json_answer_is_data():
    assert hear('{"tag": "</think>"}').parts == [text('{"tag": "</think>"}')]
