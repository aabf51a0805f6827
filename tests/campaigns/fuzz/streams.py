"""Mutated answers of model servers and A2A agents, from a transport that has no socket."""

import json
from types import SimpleNamespace

import httpx

from studio.nodes.a2a.client import handle
from studio.project.format import Model
from studio.providers import anthropic, openai_compatible, openai_responses
from studio.providers.embeddings import embed
from studio.providers.fitting import Fitting
from studio.providers.listing import list_models
from studio.providers.wire.endpoint import Endpoint
from studio.values import encode
from tests.campaigns.fuzz.mutating import TEXTS, by_bytes, by_structure, damaged_json, written
from tests.support import api_server as api
from tests.support.model_server import delta

_ADDRESS = "http://peer.invalid/v1"
_APIS = {"openai-compatible": openai_compatible, "openai": openai_responses, "anthropic": anthropic}
_WORDS = ("data:", "data: ", "event: error\n", "error:", "\n\n", "\r\n", "[DONE]", "<think>", "</think>", ":")
_CALL = {"index": 0, "id": "c", "function": {"name": "add", "arguments": '{"a":'}, "extra_content": {"s": 1}}
_SIGNED = {"type": "reasoning.text", "index": 0, "text": "So", "signature": "s"}
_COUNTS = {"prompt_tokens": 9, "completion_tokens": 2, "total_tokens": 12}
_COUNTS |= {"prompt_tokens_details": {"cached_tokens": 1}}
_BLOCKS = (
    {"type": "thinking", "thinking": "Hm", "signature": "s"},
    {"type": "redacted_thinking", "data": "x"},
)
_BLOCKS += (api.text_block("Hello"), api.tool_use("c", "add", {"a": 1}))
_ITEMS = (api.reasoning("r", "Hm"), api.output_text("Hello", phase="commentary"))
_ITEMS += (api.function_call("c", "add", {"a": 1}),)
_ERROR = {"type": "error", "error": {"type": "overloaded_error", "code": 429, "message": "Try again in 2s"}}
_ERROR["error"] |= {"param": "temperature", "metadata": {"raw": "9000 tokens > 8000 maximum"}}
_EVENTS = {
    "openai-compatible": [
        delta(role="assistant", reasoning_content="Hm", reasoning_details=[_SIGNED]),
        delta(content="<think>a</think>Hel"),
        delta(content=[{"type": "text", "text": "lo"}, {"thinking": [{"text": "b"}]}]),
        delta(tool_calls=[_CALL], reasoning_opaque="o"),
        delta(tool_calls=[{"index": 0, "function": {"arguments": "1}"}}]),
        delta("tool_calls"),
        {"choices": [], "usage": _COUNTS, "system_fingerprint": "fp_ollama"},
    ],
    "openai": api.response_events(*_ITEMS),
    "anthropic": api.message_events(*_BLOCKS),
}
_DOCUMENTS = {
    "openai-compatible": {
        "choices": [{"message": {"content": "Hi", "tool_calls": [_CALL]}}],
        "usage": _COUNTS,
    },
    "openai": api.response(*_ITEMS),
    "anthropic": {
        "type": "message",
        "content": _BLOCKS,
        "stop_reason": "tool_use",
        "usage": {"input_tokens": 1},
    },
}
_LISTS = {"data": [{"id": "demo", "index": 0, "embedding": [0.5, 1]}], "has_more": True, "last_id": "demo"}


def _answer(rng, status, body, kind="application/json"):
    """A line with the status, the size of its pieces and the headers, and then the body."""
    headers = {"content-type": kind}
    if status != 200 or rng.random() < 0.05:
        name = rng.choice(("retry-after", "retry-after-ms", "content-type", "content-encoding", "location"))
        value = rng.choice((*TEXTS, "gzip", "Wed, 21 Oct 99999 07:28:00 GMT", "text/plain; charset=idna"))
        headers[name] = "".join(filter(str.isprintable, value))
    return b"%s\n%s" % (encode([status, rng.choice((7, 100, 2**20, 2**20)), headers]), body)


def _client(data):
    head, _, body = data.partition(b"\n")
    status, size, headers = json.loads(head)

    async def pieces():
        for at in range(0, len(body), size):
            yield body[at : at + size]

    def answer(request):
        raw = [(name.encode(), value.encode()) for name, value in headers.items()]
        return httpx.Response(status, headers=raw, content=pieces())

    return httpx.AsyncClient(transport=httpx.MockTransport(answer), trust_env=False)


def a_stream(provider, rng):
    match rng.randrange(10):
        case 0:
            return _answer(rng, 200, damaged_json(rng, _DOCUMENTS[provider], _WORDS))
        case 1:
            status = rng.choice((200, 301, 400, 400, 401, 402, 403, 404, 413, 429, 500, 503))
            return _answer(rng, status, damaged_json(rng, _ERROR))
    events = json.loads(json.dumps([*_EVENTS[provider], *[_ERROR] * (rng.random() < 0.05)]))
    if by_shape := rng.random() < 0.8:
        by_structure(rng, events, _WORDS)
    body = b"".join(b"data: %s\n\n" % written(event) for event in events) + b"data: [DONE]\n\n"
    return _answer(rng, 200, body if by_shape else by_bytes(rng, body, _WORDS), "text/event-stream")


def hear(provider, data, bench):
    """A reply must be fit for the journal, and for the next request."""
    client, endpoint = _client(data), Endpoint(_ADDRESS, "demo", provider=provider)
    request = {"messages": [{"role": "user", "parts": [{"type": "text", "text": "Hi"}]}], "temperature": 1}

    def ask(request, on_fragment):
        return _APIS[provider].chat(client, endpoint, request, on_fragment)

    for stage in ("read", "used"):
        fitting = Fitting(Model(provider=provider, model="demo"), request, bench.folder)
        reply = bench.wait_for(fitting.reply(ask, lambda channel, piece: piece.encode()))
        bench.reached.add(stage)
        request["messages"].append(_stored(reply)["message"])


def _stored(value):
    """The performer tells of what is nested too deeply or is not JSON, and these are its words."""
    from studio.runtime.live_step import submit

    submit(kept := [].append, value)
    return json.loads(kept.__self__[0])


def a_list(rng):
    return _answer(rng, 200, damaged_json(rng, _LISTS))


def read_list(data, bench):
    client, endpoint = _client(data), Endpoint(_ADDRESS, "demo")
    encode(bench.wait_for(list_models(client, endpoint)))
    bench.reached.add("read")
    encode(bench.wait_for(embed(client, endpoint, ["a"])))
    bench.reached.add("used")


_PARTS = [{"text": "a"}, {"text": "b"}, {"data": {"n": 1}}, {"raw": "YQ", "filename": "a.txt"}]
_PARTS += [{"kind": "file", "file": {"uri": _ADDRESS, "name": "b"}}]
_TASK = {"id": "t", "contextId": "c", "artifacts": [{"name": "a", "parts": _PARTS}]}
_TASK["status"] = {"state": "TASK_STATE_COMPLETED", "message": {"messageId": "m", "parts": _PARTS[:1]}}
_AGENT = {
    "name": "Far",
    "supportedInterfaces": [
        {"url": _ADDRESS, "protocolBinding": "JSONRPC", "protocolVersion": "1.0", "tenant": "t"}
    ],
    "url": "/a2a",
    "additionalInterfaces": [{"url": _ADDRESS, "transport": "HTTP+JSON"}],
}
_ACCESS = {"url": _ADDRESS, "headers": [], "body": None, "key": "", "key_env": "", "key_header": ""}
_ACCESS |= {"seconds": 60, "max_megabytes": 1, "changes_world": False, "pass_refusals": False}


def an_agent(rng):
    """One body is both its card and its reply."""
    reply = rng.choice(({"result": {"task": _TASK}}, {"result": {"message": {"parts": _PARTS}}}, _ERROR))
    return _answer(rng, rng.choice((*[200] * 12, 302, 400, 429)), damaged_json(rng, _AGENT | reply))


def talk(data, bench):
    client = _client(data)
    facilities = SimpleNamespace(client=lambda: client)
    to, _ = bench.wait_for(handle({"do": "find", "access": _ACCESS, "also_at": ""}, facilities))
    bench.reached.add("read")
    sending = {"do": "send", "access": _ACCESS, "to": _stored(to), "text": "Hi", "task": "", "context": ""}
    _stored(bench.wait_for(handle(sending, facilities)))
    bench.reached.add("used")
