"""Each provider's address, key, list of models and embeddings."""

import json
import ssl

import pytest
import trustme

from studio.errors import StepError
from studio.nodes.effects import chat
from studio.project.check_models import flaw_of
from studio.project.format import Model
from studio.project.presets import PRESETS, address_of
from studio.providers.wire.endpoint import Endpoint
from studio.runtime.terms import Terms
from tests.providers.asking import HELLO
from tests.providers.calling import (
    answered,
    call_of,
    embedded,
    listed,
    model_at,
    one_agent,
    refused,
    result_of,
)
from tests.support.api_server import ApiServer, refusal, speaks
from tests.support.model_server import Raw, Status, delta
from tests.support.teams import parsed


@pytest.mark.parametrize(
    ("provider", "typed", "base"),
    [
        ("openai", "", "https://api.openai.com/v1"),
        ("openai", "https://gate.example/openai/v1/responses", "https://gate.example/openai/v1"),
        ("anthropic", "https://api.anthropic.com", "https://api.anthropic.com/v1"),
        ("anthropic", "https://gate.example/anthropic/", "https://gate.example/anthropic/v1"),
        ("anthropic", "https://gate.example/v1/messages", "https://gate.example/v1"),
        ("gemini", "", "https://generativelanguage.googleapis.com/v1beta/openai"),
        ("azure", "https://firm.openai.azure.com/", "https://firm.openai.azure.com/openai/v1"),
        (
            "azure",
            "https://f.example/openai/deployments/x/chat/completions?api-version=1",
            "https://f.example/openai/v1",
        ),
        ("ollama", "http://box:11434", "http://box:11434/v1"),
        ("openai-compatible", "http://box:1", "http://box:1"),
    ],
)
def test_an_address_is_the_providers_own_or_taken_as_people_paste_it(provider, typed, base):
    address = address_of(Model(provider=provider, base_url=typed))
    assert str(Endpoint(address, "demo", provider=provider).url("/models")) == f"{base}/models"


def test_only_azure_and_an_unknown_server_need_an_address():
    assert [name for name in PRESETS if flaw_of(Model(provider=name, model="m"))] == [
        "azure",
        "openai-compatible",
    ]


@pytest.mark.parametrize("provider", PRESETS)
def test_every_provider_answers_and_gets_its_key_in_its_own_header(api, provider, monkeypatch):
    monkeypatch.setenv("MY_KEY", "secret")
    api.answer(speaks(provider, "Hi"))
    assert answered(model_at(api, provider, key_env="MY_KEY")).streamed("text") == "Hi"
    expected = {"api-key": "secret"} if provider == "azure" else {"Authorization": "Bearer secret"}
    assert {name: value for name, value in api.headers[0].items() if "secret" in value} == expected


def test_a_local_server_that_is_not_running_is_named():
    with ApiServer() as stopped:
        pass
    said = f"could not reach Ollama at {stopped.address}. Start Ollama, or choose another model."
    assert refused(model_at(stopped, "ollama")).message == said


def test_gemini_is_told_that_a_call_is_anothers_and_its_thinking_is_counted(api):
    counts = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 115}
    api.answer(Raw([delta("stop", content="Six.") | {"usage": counts}]))
    heard = answered(
        model_at(api, "gemini"), {"messages": [*HELLO["messages"], call_of("a"), result_of("a", "6")]}
    )
    [call] = api.requests[0]["messages"][1]["tool_calls"]
    assert call["extra_content"] == {"google": {"thought_signature": "skip_thought_signature_validator"}}
    assert heard.reply["usage"] == {"input_tokens": 10, "output_tokens": 105}


def test_a_stored_runs_opaque_fields_go_back_only_to_the_api_that_made_them(api):
    request = {"messages": [call_of("a") | {"opaque": {"reasoning_opaque": "sealed"}}, result_of("a", "6")]}
    api.answer("Six.", "Six.")
    for provider in ("openai-compatible", "gemini"):
        answered(model_at(api, provider), request)
    assert ["sealed" in json.dumps(body) for body in api.requests] == [True, False]


def test_a_fork_asks_again_if_the_model_is_to_think_otherwise(api):
    def basis(**more):
        terms = Terms(parsed(one_agent(model_at(api, "openai", **more))))
        return terms.applied_to(chat("default", HELLO), "")["basis"]

    assert basis() == basis(timeout=5, reads_pictures=True) != basis(reasoning="high")


def page(*names, more):
    return Status(200, {"data": [{"id": name} for name in names], "has_more": more, "last_id": names[-1]})


def test_anthropics_models_are_read_from_every_page(api):
    pages = [page("c", "d", more=True), page("b", more=True), page("a", more=False)]
    api.pages = lambda _: pages.pop(0)
    assert listed(api.url, "anthropic") == ["a", "b", "c", "d"]
    assert api.paths == [f"/v1/models?limit=1000{rest}" for rest in ("", "&after_id=d", "&after_id=b")]


def test_a_list_that_repeats_its_page_ends(api):
    api.pages = lambda _: page("a", more=True)
    assert (listed(api.url, "anthropic"), len(api.paths)) == (["a"], 2)


def test_geminis_names_lose_their_prefix(api):
    api.models = ["models/one"]
    assert listed(api.url, "gemini") == ["one"]


def test_openrouters_key_is_tested_though_its_list_needs_none(api):
    api.pages = lambda path: Status(401) if path == "/v1/key" else page("a", more=False)
    with pytest.raises(StepError, match="had its key refused"):
        listed(api.url, "openrouter", "wrong")


def vectors(body):
    rows = [{"index": at, "embedding": [len(text), 0.5]} for at, text in enumerate(body["input"])]
    return Status(200, {"data": rows[::-1]})


def test_embeddings_come_in_batches_and_in_order(api):
    api.script = vectors
    texts = ["x" * size for size in (*range(1, 71), 200_000, 100_000)]
    assert embedded(model_at(api, "openai"), texts) == [[len(text), 0.5] for text in texts]
    assert [len(body["input"]) for body in api.requests] == [64, 7, 1]
    assert set(api.paths) == {"/v1/embeddings"}


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        (
            refusal("This server does not support embeddings. Start it with `--embeddings`", 501),
            "no_embeddings",
        ),
        (Status(200, {"data": []}), "not_a_model_server"),
        (Status(200, {"data": [{"embedding": "AAAA"}]}), "not_a_model_server"),
        (Status(200, '{"data": [{"embedding": [NaN]}]}'), "not_a_model_server"),
    ],
)
def test_what_is_no_embedding_is_an_error(api, answer, code):
    api.answer(answer)
    with pytest.raises(StepError) as caught:
        embedded(model_at(api, "ollama"), ["one"])
    assert (caught.value.code, caught.value.retryable) == (code, False)


@pytest.mark.parametrize("provider", ["anthropic", "builtin", "rehearsal"])
def test_a_provider_without_embeddings_says_so(api, provider):
    with pytest.raises(StepError, match="which makes none"):
        embedded(model_at(api, provider), ["one"])


def test_the_systems_certificates_are_trusted_and_no_others(monkeypatch, tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    for variable in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(variable, raising=False)
    with ApiServer(lambda _: "Hi", tls=tls) as api:
        assert refused(model_at(api, "vllm")).code == "model_certificate"
        # As in a packaged app, whose OpenSSL looks where this system keeps nothing.
        nowhere = ssl.get_default_verify_paths()._replace(cafile=None, capath=None)
        monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: nowhere)
        assert refused(model_at(api, "vllm")).code == "model_certificate"
        authority.cert_pem.write_to_path(store := tmp_path / "system.pem")
        monkeypatch.setattr("truststore._openssl._CA_FILE_CANDIDATES", [str(store)])
        assert answered(model_at(api, "vllm")).streamed("text") == "Hi"
