"""Schemas that are hard to satisfy, and servers that answer oddly. Nothing here opens a connection."""

import asyncio

import httpx
import pytest

from studio.errors import StepError
from studio.providers import embeddings, listing
from studio.providers.stand_in import stand_in
from studio.providers.wire import exchange, failures, schemas
from studio.providers.wire.endpoint import Endpoint

ENDPOINT = Endpoint("http://127.0.0.1:9/v1", "m")


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"allOf": [{"enum": [1, 2]}, {"enum": [2, 3]}]}, 2),
        ({"allOf": [{"required": ["a"]}, {"required": ["b"]}]}, {"a": "x", "b": "x"}),
        (
            {"allOf": [{"properties": {"a": one}} for one in ({"type": "integer"}, {"minimum": 5})]},
            {"a": 5},
        ),
        ({"type": "array", "contains": True, "items": {"const": 1}}, [1]),
        ({"type": "array", "contains": {"const": 1}, "items": True}, [1]),
        ({"type": ["unheard of", "null"]}, None),
        ({"anyOf": [{"anyOf": [{"enum": []}]}, {"const": 1}]}, 1),
        ({"anyOf": [{"type": "array", "minItems": 1, "items": False}, {"const": 1}]}, 1),
    ],
)
def test_a_stand_in_meets_all_parts_of_a_schema(schema, value):
    assert stand_in(schema, "x") == value


@pytest.mark.parametrize(
    "schema",
    [
        {"$ref": "other.json"},
        {
            "type": "array",
            "minItems": 3,
            "uniqueItems": True,
            "items": {"properties": {"a": {"type": "boolean"}}},
        },
    ],
)
def test_a_schema_that_nothing_here_can_meet_is_an_error(schema):
    with pytest.raises(StepError, match="could not make up a rehearsal answer"):
        stand_in(schema, "x")


@pytest.mark.parametrize(
    ("field", "is_strict"), [({"type": "string"}, True), ({"oneOf": []}, False), ({}, False)]
)
def test_only_a_closed_schema_is_sent_as_strict(field, is_strict):
    schema = {"type": "object", "properties": {"a": field}, "required": ["a"], "additionalProperties": False}
    assert schemas.named(schema).get("strict", False) is is_strict


def asked(call, answer, *more):
    async def ask():
        async with httpx.AsyncClient(transport=httpx.MockTransport(answer), trust_env=False) as client:
            return await call(client, ENDPOINT, *more)

    return asyncio.run(ask())


def code_of(*asking):
    with pytest.raises(StepError) as caught:
        asked(*asking)
    return caught.value.code


NO_MODEL_SERVER = failures.not_a_model_server(ENDPOINT).code


def test_embeddings_of_two_lengths_are_refused_and_no_texts_need_no_call():
    rows = {"data": [{"embedding": [1]}, {"index": 1, "embedding": [1, 2]}]}
    assert code_of(embeddings.embed, lambda _: httpx.Response(200, json=rows), ["a", "b"]) == NO_MODEL_SERVER
    assert asked(embeddings.embed, None, []) == []


def test_a_wrong_key_is_not_taken_for_a_model_without_embeddings():
    with pytest.raises(StepError, match="key"):
        asked(embeddings.embed, lambda _: httpx.Response(401, json={"error": "No"}), ["a"])


def test_a_list_of_models_without_end_is_given_up(monkeypatch):
    pages = []

    def page(request):
        pages.append(request.url.params.get("after_id"))
        return httpx.Response(
            200, json={"data": [{"id": len(pages)}], "has_more": True, "last_id": len(pages)}
        )

    monkeypatch.setattr(listing, "_MOST_PAGES", 3)
    assert (code_of(listing.list_models, page), pages) == (NO_MODEL_SERVER, [None, "1", "2"])


def test_a_document_past_the_limit_is_a_flood(monkeypatch):
    monkeypatch.setattr(exchange, "MAX_RESPONSE_BYTES", 10)
    flood = failures.flooded(ENDPOINT, 10).code
    assert code_of(listing.list_models, lambda _: httpx.Response(200, json=["x" * 20])) == flood


def test_a_failed_connection_names_its_likely_cause():
    hosted = Endpoint("", "m", provider="openai")
    hosted = Endpoint(hosted.preset.address, "m", provider="openai")
    assert failures.of_transport(hosted, httpx.ProxyError("")).message.endswith("Check the proxy settings.")
    assert failures.of_transport(hosted, httpx.ConnectError("")).message.endswith(
        "connection to the internet."
    )
    assert failures.of_transport(ENDPOINT, httpx.DecodingError("")).code == NO_MODEL_SERVER
