"""What is sent to an OpenAI-compatible server, and how it travels."""

import asyncio
import threading

import httpx
import pytest

from studio.providers.listing import list_models
from studio.providers.network import new_client, proxy_for
from studio.providers.openai_compatible import chat
from studio.providers.openai_compatible.request import body_of
from studio.providers.wire.endpoint import Endpoint
from tests.providers.asking import CALCULATOR, HELLO, call, message, sent
from tests.support.model_server import ModelServer, Say

CLOSED = {
    "type": "object",
    "properties": {"title": {"type": "string"}},
    "required": ["title"],
    "additionalProperties": False,
}


def test_a_whole_conversation_is_written_out():
    asked = {"type": "tool_call", "id": "a", "name": "calculator", "arguments": {"expression": "2×3"}}
    request = {
        "messages": [
            message("system", "Be brief."),
            message("user", "2×3?"),
            {"role": "assistant", "parts": [{"type": "thought", "text": "Hm."}, asked]},
            {"role": "tool", "parts": [{"type": "tool_result", "id": "a", "text": "6"}]},
        ],
        "tools": [CALCULATOR],
        "temperature": 0,
        "max_tokens": 50,
    }
    function = {"name": "calculator", "arguments": '{"expression": "2×3"}'}
    assert sent(request) == {
        "model": "demo",
        "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": "2×3?"},
            {
                "role": "assistant",
                "content": None,
                "tool_calls": [{"id": "a", "type": "function", "function": function}],
            },
            {"role": "tool", "tool_call_id": "a", "content": "6"},
        ],
        "stream": True,
        "stream_options": {"include_usage": True},
        "tools": [{"type": "function", "function": CALCULATOR}],
        "temperature": 0,
        "max_tokens": 50,
    }


def test_nothing_optional_is_sent_unasked():
    assert set(sent({**HELLO, "tools": []})) == {"model", "messages", "stream", "stream_options"}


@pytest.mark.parametrize(
    ("address", "name"),
    [
        ("https://api.openai.com/v1", "max_completion_tokens"),
        ("https://firm.openai.azure.com/openai/v1", "max_completion_tokens"),
        ("http://localhost:11434/v1", "max_tokens"),
    ],
)
def test_the_token_limit_has_the_name_that_the_server_knows(address, name):
    body = body_of(Endpoint(address, "demo"), {**HELLO, "max_tokens": 9})
    assert {key: value for key, value in body.items() if key.startswith("max_")} == {name: 9}


@pytest.mark.parametrize(
    ("schema", "strict"),
    [
        (CLOSED, True),
        ({**CLOSED, "required": []}, False),
        ({**CLOSED, "properties": {"title": {"type": "array", "items": {"type": "object"}}}}, False),
        ({"type": "string"}, False),
    ],
)
def test_a_schema_is_strict_only_if_strict_mode_would_accept_it(schema, strict):
    assert sent({**HELLO, "schema": schema})["response_format"] == {
        "type": "json_schema",
        "json_schema": {"name": "answer", "schema": schema, "strict": strict},
    }


@pytest.mark.parametrize(("key", "header"), [(" secret\n", "Bearer secret"), (None, None), ("", None)])
def test_the_key_is_sent_as_a_bearer_token(key, header):
    with ModelServer(lambda _: "Hi") as server:
        call(Endpoint(server.url, "demo", key))
    assert server.headers[0]["authorization"] == header


def test_an_endpoint_does_not_print_its_key():
    assert "secret" not in repr(Endpoint("http://localhost/v1", "demo", "secret"))


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions", " "])
def test_an_address_is_taken_as_people_paste_it(ending):
    url = Endpoint(f"http://localhost:1/v1{ending}", "demo").url("/chat/completions")
    assert str(url) == "http://localhost:1/v1/chat/completions"


def test_models_are_listed_in_order():
    async def listed(url):
        async with new_client() as client:
            return await list_models(client, Endpoint(url, ""))

    with ModelServer(lambda _: "") as server:
        server.models = ["qwen", "gemma"]
        assert asyncio.run(listed(server.url)) == ["gemma", "qwen"]


def test_more_calls_than_a_usual_connection_pool_holds_run_at_once():
    everyone = threading.Barrier(120)

    async def crowd(url):
        async with new_client() as client:
            calls = [chat(client, Endpoint(url, "demo"), HELLO, lambda *_: None) for _ in range(120)]
            return await asyncio.gather(*calls)

    with ModelServer(lambda _: str(everyone.wait(60))) as server:
        replies = asyncio.run(crowd(server.url))
    assert sorted(int(reply["message"]["parts"][0]["text"]) for reply in replies) == list(range(120))


def test_cancelling_closes_the_connection():
    async def cancel_in_mid_stream(server):
        async with new_client() as client:
            endpoint = Endpoint(server.url, "demo")
            task = asyncio.create_task(chat(client, endpoint, HELLO, lambda *_: task.cancel()))
            await asyncio.wait([task])
            return task.cancelled(), await asyncio.to_thread(server.hung_up.wait, 60)

    with ModelServer(lambda _: Say("A long answer", hold=threading.Event())) as server:
        assert asyncio.run(cancel_in_mid_stream(server)) == (True, True)


@pytest.fixture
def proxy(monkeypatch):
    with ModelServer(lambda _: "From the proxy") as server:
        monkeypatch.setenv("http_proxy", f"http://{server.address}")
        monkeypatch.setenv("no_proxy", "inside.invalid")
        yield server


def test_only_distant_servers_are_reached_through_the_proxy(proxy):
    with ModelServer(lambda _: "Direct") as server:
        assert call(Endpoint(server.url, "demo")).streamed("text") == "Direct"
    assert call(Endpoint("http://models.invalid/v1", "demo")).streamed("text") == "From the proxy"


@pytest.mark.parametrize("host", ["localhost", "127.0.0.2", "[::1]", "app.localhost", "inside.invalid"])
def test_loopback_and_exempt_hosts_have_no_proxy(proxy, host):
    assert proxy_for(httpx.URL(f"http://{host}:8080")) is None
