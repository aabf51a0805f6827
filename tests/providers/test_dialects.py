"""What the event stream format and HTTP allow a server to do, and what real ones demand beyond that."""

import json
import time

import pytest

from studio.providers.wire import schemas
from studio.providers.wire.endpoint import Endpoint
from studio.providers.wire.events import EventReader
from tests.providers.asking import HELLO, call, failure, hear
from tests.providers.calling import APIS, answered, model_at
from tests.support.api_server import ApiServer, speaks
from tests.support.model_server import DONE, ModelServer, Raw, Status, delta


@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize(
    ("stream", "payloads"),
    [
        (b'data: {"a":\n: between\ndata\ndata: 1}\n\ndata: {}\n\n', [b'{"a":\n\n1}', b"{}"]),
        (b"x-trace: 1\nhello\n\ndata: {}\n\n", [b"{}"]),
        (b"event: ping\ndata: 12:00\n\ndata: now\nevent: ping\n\ndata: {}\n\n", [b"{}"]),
        (b"event: error\ndata: Too busy\n\n", [b'{"error":"Too busy"}']),
        (b'event: error\ndata: {"message":1}\n\n', [b'{"error":{"message":1}}']),
        # Some servers leave out the empty lines.
        (b"data: {}\ndata: [1]\ndata: [DONE]\n", [b"{}", b"[1]", b"[DONE]"]),
        (b"event: a\ndata: {}\nevent: ping\ndata: 1\nevent: a\ndata: [1]\n\n", [b"{}", b"[1]"]),
    ],
)
def test_events_are_the_same_wherever_the_stream_is_divided(stream, payloads, ending):
    stream = stream.replace(b"\n", ending)
    for at in range(len(stream)):
        reader = EventReader()
        assert [one for piece in (stream[:at], b"", stream[at:]) for one in reader.feed(piece)] == payloads
        assert reader.finish() == []


def test_an_event_may_span_lines():
    lines = json.dumps(delta("stop", content="Hi"), indent=1).splitlines()
    event = "".join(f"data: {line}\r\n" for line in lines).encode()
    assert hear(Raw([event, b"\r\n", DONE])).streamed("text") == "Hi"


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="The time zone cannot be changed here.")
@pytest.mark.parametrize(
    "date", ["Sun, 06 Nov 1994 08:49:37 GMT", "Sunday, 06-Nov-94 08:49:37 GMT", "Sun Nov  6 08:49:37 1994"]
)
def test_each_form_of_a_date_to_retry_after_is_in_utc(monkeypatch, date):
    try:
        with monkeypatch.context() as patch:
            patch.setenv("TZ", "EST5")
            time.tzset()
            patch.setattr(time, "time", lambda: 784111777 - 30)
            assert failure(Status(429, headers={"Retry-After": date})).retry_after == 30
    finally:
        time.tzset()


def limited(words, **fields):
    return {"error": {"message": words, **fields}}


@pytest.mark.parametrize(
    ("answer", "seconds"),
    [
        (Status(429, [limited("Quota exceeded.", details=[{"retryDelay": "33s"}])]), 33),
        (Status(429, limited("Please try again in 1m2.5s. Visit us.")), 62.5),
        (Status(429, limited("Please retry after 20 seconds.")), 20),
        (Status(429, limited("Please try again in 9s."), {"Retry-After": "4"}), 4),
        (Status(429, limited("Please try again in 3 steps.")), None),
        (Raw([limited("Please try again in 250ms.", code="rate_limit_exceeded")]), 0.25),
        (Raw([limited("Too many requests", code=429)]), None),
    ],
)
def test_a_wait_that_only_the_errors_body_names_is_passed_on(answer, seconds):
    error = failure(answer)
    assert (error.code, error.retry_after) == ("model_rate_limited", seconds)


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        (Status(403, limited("This model requires moderation. Your input was flagged.")), "model_filtered"),
        (
            Status(403, limited("Not here.", code="unsupported_country_region_territory")),
            "model_request_refused",
        ),
        (Status(407, "<html>"), "model_unreachable"),
    ],
)
def test_a_refusal_that_is_not_about_the_key_does_not_blame_it(answer, code):
    assert failure(answer, key="sk-good").code == code


def test_a_chat_server_is_asked_again_in_the_words_that_it_takes():
    def script(body):
        if "stream_options" in body:
            return Status(422, {"detail": [{"type": "extra_forbidden", "loc": ["body", "stream_options"]}]})
        if "max_tokens" in body:
            return Status(400, limited("'max_tokens' is unsupported. Use 'max_completion_tokens' instead."))
        return "Hi"

    with ModelServer(script) as server:
        assert call(Endpoint(server.url, "demo"), HELLO | {"max_tokens": 7}).streamed("text") == "Hi"
    assert [body.get("max_completion_tokens") for body in server.requests] == [None, None, 7]


TEXT = {"type": "string"}
EITHER = [{"properties": {"id": TEXT}, "required": ["id"]}, {"$ref": "#/$defs/Named"}]
NAMED = {"Named": {"properties": {"name": TEXT}, "required": ["name"]}}


@pytest.mark.parametrize("provider", APIS)
def test_every_api_gets_a_tool_whose_parameters_are_one_plain_object(provider):
    parameters = {"properties": {"tags": {"type": "array"}}, "oneOf": EITHER, "$defs": NAMED}
    tool = {"name": "find", "description": "Finds.", "parameters": parameters}
    with ApiServer(lambda _: speaks(provider, "Hi")) as server:
        answered(model_at(server, provider), HELLO | {"tools": [tool]})
    [sent] = server.requests[0]["tools"]
    assert (sent.get("function", sent).get("parameters") or sent["input_schema"]) == {
        "type": "object",
        "properties": {"tags": {"type": "array", "items": {}}, "id": TEXT, "name": TEXT},
        "$defs": NAMED,
        "description": f"The arguments must also fit: {json.dumps({'oneOf': EITHER})}",
    }


def test_only_schemas_are_adapted_and_never_the_data_in_them():
    plain = {"type": "object", "properties": {"anyOf": TEXT, "shape": {"default": {"type": "array"}}}}
    assert schemas.for_tool(plain) == plain
    nested = {"properties": {"default": {"anyOf": [{"type": ["array", "null"]}, True]}}}
    assert schemas.for_tool(nested)["properties"] == {
        "default": {"anyOf": [{"type": ["array", "null"], "items": {}}, True]}
    }


def test_an_argument_that_alternatives_describe_differently_may_be_either():
    branches = [{"properties": {"do": {"const": verb}, "id": TEXT}} for verb in ("get", "put")]
    assert schemas.for_tool({"anyOf": branches})["properties"] == {
        "do": {"anyOf": [{"const": "get"}, {"const": "put"}]},
        "id": TEXT,
    }
