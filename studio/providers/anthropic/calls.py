"""One attempt at a message."""

import re

import httpx

from studio.providers.anthropic.reply import Assembler
from studio.providers.anthropic.request import body_of
from studio.providers.chat import ChatRequest, OnFragment, Reply
from studio.providers.wire import exchange, failures
from studio.providers.wire.endpoint import Endpoint

_OWN_LIMIT = re.compile(r"max_tokens: \d+ (?:>|\\u003e) (\d{1,9})")


async def chat(
    client: httpx.AsyncClient, endpoint: Endpoint, request: ChatRequest, on_fragment: OnFragment
) -> Reply:
    body = body_of(endpoint, request)
    assembler = Assembler(on_fragment, turn=len(request["messages"]))
    try:
        await exchange.stream(client, endpoint, "/messages", body, assembler)
    except failures.Refusal as refusal:
        # The API demands a limit, and tells a model's own only when it is exceeded.
        if not (refusal.before_work and (limit := _OWN_LIMIT.search(refusal.text))):
            raise
        body["max_tokens"] = min(body["max_tokens"], int(limit[1]))
        await exchange.stream(client, endpoint, "/messages", body, assembler)
    if assembler.stop_reason == "refusal":
        raise failures.declined(endpoint, assembler.explanation)
    reply = assembler.reply()
    if assembler.stop_reason == "schema_enforcement_failed":
        if "schema" not in request:
            raise failures.of_error_event(endpoint, {})
        reply["message"]["parts"] = []  # The step finds no answer in it, and asks again.
    return reply
