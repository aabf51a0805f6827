"""Each way in which a model server fails has its code, its remedy and the right answer to "retry?"."""

import asyncio
import itertools
import ssl
import threading

import pytest
import trustme

from studio.errors import StepError
from studio.providers.listing import list_models
from studio.providers.network import new_client
from studio.providers.wire.endpoint import Endpoint
from tests.providers.asking import call, failure, hear, message
from tests.support.model_server import DONE, Cut, ModelServer, Raw, Say, Status, delta

KEY = "sk-very/secret+key"
PAGE = "<!doctype html>\n<html><body>Welcome</body></html>"


def refusal(status, words, **fields):
    return Status(status, {"error": {"message": words, **fields}})


def error_of(endpoint):
    with pytest.raises(StepError) as caught:
        call(endpoint)
    return caught.value


@pytest.mark.parametrize(
    ("answer", "code", "retryable"),
    [
        (Cut("Half an ans"), "model_cut_off", True),
        (Raw([delta(content="Half")]), "model_cut_off", True),
        (Raw([delta(content="Half"), b'data: {"choi']), "model_cut_off", True),
        (Raw([]), "model_cut_off", True),
        (Status(408), "model_server_error", True),
        (Status(500), "model_server_error", True),
        (Status(502, PAGE), "model_server_error", True),
        (Status(529), "model_server_error", True),
        (Status(429), "model_rate_limited", True),
        (Raw([delta(content="Half"), {"error": {"message": "Overloaded"}}]), "model_server_error", True),
        (Raw([b'error: {"message": "Overloaded"}\n\n', DONE]), "model_server_error", True),
        (Raw([delta("error"), DONE]), "model_server_error", True),
        (Status(200, {"error": "Overloaded"}), "model_server_error", True),
        (refusal(429, "Check your plan.", code="insufficient_quota"), "model_quota_exhausted", False),
        (Status(402), "model_quota_exhausted", False),
        (Status(401), "model_key_refused", False),
        (Status(403), "model_key_refused", False),
        (Status(400, [{"error": {"message": "API key not valid."}}]), "model_key_refused", False),
        (Status(404, PAGE), "model_not_found", False),
        (refusal(400, "Too much.", code="context_length_exceeded"), "context_too_long", False),
        (refusal(500, "Context size has been exceeded."), "context_too_long", False),
        (Raw([{"error": {"type": "exceed_context_size_error"}}]), "context_too_long", False),
        (Status(413), "context_too_long", False),
        (Status(422), "model_request_refused", False),
        (Status(200, PAGE), "not_a_model_server", False),
        (Status(405, PAGE), "not_a_model_server", False),
        (Status(200, {"status": "ok"}), "not_a_model_server", False),
        (Status(200), "not_a_model_server", False),
        (Raw([b"data: hello\n\n", DONE]), "not_a_model_server", False),
        (Raw([{"choices": [{"delta": {"content": 7}}]}, DONE]), "not_a_model_server", False),
        (Say("Well", finish="content_filter"), "model_filtered", False),
    ],
)
def test_failures_are_classified(answer, code, retryable):
    error = failure(answer, key=KEY)
    assert (error.code, error.retryable) == (code, retryable)


def test_a_server_that_is_down_is_named():
    with ModelServer(lambda _: "") as server:
        pass
    error = error_of(Endpoint(server.url.replace("//", "//me:password@"), "demo"))
    assert (error.code, error.retryable) == ("model_unreachable", True)
    assert error.message == (
        f"could not reach the model server at {server.address}. "
        "Start it, check its address and your connection, or choose another model."
    )


def test_silence_is_given_up_on():
    with ModelServer(lambda _: Say("Slowly", hold=threading.Event())) as server:
        error = error_of(Endpoint(server.url, "demo", timeout=0.5))
    assert (error.code, error.retryable) == ("model_timeout", True)
    assert error.message == (
        f"heard nothing from the model server at {server.address} for 0.5 seconds. "
        "Try again, or choose a faster model."
    )


def test_a_missing_key_is_asked_for():
    error = failure(Status(401))
    assert error.code == "model_key_missing"
    assert error.message == "needs a key for HOST. Add one in the model's settings."


def test_the_servers_explanation_is_quoted():
    assert failure(refusal(404, "model 'demo'\nnot found")).message == (
        'could not find the model "demo" at HOST. It said: "model \'demo\' not found". '
        "Check the model's name and the server's address, which usually ends in /v1."
    )


@pytest.mark.parametrize(
    "answer",
    [
        refusal(401, f"Incorrect key {KEY[:10]}***"),
        refusal(400, f"Bad header: Bearer {KEY}"),
        Status(500, "x" * 290 + KEY),
        Status(302, headers={"Location": "/login/sk-very%2Fsecret%2Bkey"}),
        Raw([{"error": {"message": KEY}}]),
    ],
)
def test_an_echoed_key_is_not_repeated(answer):
    assert "sk-very" not in failure(answer, key=KEY).message


@pytest.mark.parametrize("key", ["sk-very\nsecret", "sk-very…"])
def test_a_garbled_key_is_neither_sent_nor_repeated(key):
    with ModelServer(lambda _: "Hi") as server:
        error = error_of(Endpoint(server.url, "demo", key))
    assert (error.code, server.requests) == ("model_key_refused", [])
    assert "sk-very" not in error.message


def test_a_redirect_is_not_followed():
    with ModelServer(lambda _: "Hi") as other:
        error = failure(Status(307, headers={"Location": f"{other.url}/chat/completions"}), key=KEY)
    assert (error.code, error.retryable, other.requests) == ("model_moved", False, [])


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after-ms": "250", "retry-after": "9"}, 0.25),
        ({"retry-after": "9"}, 9),
        ({"retry-after": "Sat, 01 Jan 2000 00:00:00 GMT"}, 0),
        ({"retry-after": "-3"}, 0),
        ({"retry-after": "nan"}, None),
        ({"retry-after": "soon"}, None),
        ({}, None),
    ],
)
def test_the_wait_that_a_server_asks_for_is_passed_on(headers, seconds):
    assert [failure(Status(status, headers=headers)).retry_after for status in (429, 503)] == [seconds] * 2


@pytest.mark.parametrize(
    "address", ["", "localhost:11434", "ftp://localhost", "http://", "http://[", "http://a:99999"]
)
def test_an_address_that_is_none_is_refused(address):
    assert error_of(Endpoint(address, "demo")).code == "model_address_invalid"


def test_a_flood_is_refused():
    error = failure(Raw(itertools.chain([b"data: "], itertools.repeat(b"x" * 2**20))))
    assert (error.code, error.retryable) == ("model_answer_too_large", False)
    assert "64 MB" in error.message


def test_a_certificate_is_refused_until_its_authority_is_named(tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    with ModelServer(lambda _: "Trusted", tls=tls) as server:
        endpoint = Endpoint(server.url, "demo")
        error = error_of(endpoint)
        assert (error.code, error.retryable) == ("model_certificate", False)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
        assert error_of(endpoint).code == "model_certificate"
        authority.cert_pem.write_to_path(tmp_path / "authority.pem")
        assert call(endpoint).streamed("text") == "Trusted"


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        (Status(401), "model_key_missing"),
        (Status(404), "model_not_found"),
        (Status(200, PAGE), "not_a_model_server"),
        (Status(200, {"data": [1]}), "not_a_model_server"),
    ],
)
def test_listing_models_fails_alike(answer, code):
    async def listed(url):
        async with new_client() as client:
            await list_models(client, Endpoint(url, ""))

    with ModelServer(lambda _: "") as server, pytest.raises(StepError) as caught:
        server.models = answer
        asyncio.run(listed(server.url))
    assert caught.value.code == code


def test_a_prompt_that_ollama_shortened_in_silence_is_reported():
    def ollama(tokens):
        usage = {"prompt_tokens": tokens, "completion_tokens": 1}
        return Raw([{**delta("stop", content="Hi"), "system_fingerprint": "fp_ollama", "usage": usage}, DONE])

    def words(count):
        return {"messages": [message("user", "sample " * count)]}

    assert failure(ollama(2048), words(6000)).message == (
        "sent more text than Ollama at HOST is set to read: it kept only 2048 tokens. "
        "Raise the context length in Ollama's settings (OLLAMA_CONTEXT_LENGTH), or send less text."
    )
    assert failure(ollama(4096), words(3900)).code == "context_too_long"
    assert hear(ollama(6100), words(6000)).streamed("text") == "Hi"
    assert hear(Say("Hi", usage=(10, 1)), words(6000)).streamed("text") == "Hi"
