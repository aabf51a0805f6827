"""One attempt at a chat completion."""

from collections.abc import Mapping
from typing import Any

import httpx

from studio.providers.chat import ChatRequest, OnFragment, Reply, text_of
from studio.providers.openai_compatible.reply import Assembler
from studio.providers.openai_compatible.request import body_of
from studio.providers.wire import exchange, failures
from studio.providers.wire.endpoint import Endpoint

_OLLAMA_WINDOW = 4096


async def chat(
    client: httpx.AsyncClient,
    endpoint: Endpoint,
    request: ChatRequest,
    on_fragment: OnFragment,
    *,
    extra: Mapping[str, Any] | None = None,
) -> Reply:
    """`extra` adds fields to the request that only this server knows."""
    body = {**body_of(endpoint, request), **(extra or {})}
    assembler = Assembler(on_fragment, turn=len(request["messages"]))
    while True:
        try:
            await exchange.stream(client, endpoint, "/chat/completions", body, assembler)
            break
        except failures.Refusal as refusal:
            if not (refusal.before_work and _reword(body, refusal)):
                raise
    if assembler.finish_reason == "content_filter":
        raise failures.filtered(endpoint)
    if assembler.finish_reason == "error":
        raise failures.of_error_event(endpoint, {})
    if assembler.refusal:
        raise failures.declined(endpoint, "".join(assembler.refusal))
    reply = assembler.reply()
    if reply["usage"] and (assembler.fingerprint == "fp_ollama" or endpoint.provider == "ollama"):
        _refuse_shortened_prompt(endpoint, request, reply["usage"]["input_tokens"])
    return reply


def _reword(body: dict[str, Any], refusal: failures.Refusal) -> bool:
    """Whether there is now something else to try. An address does not tell what is behind a gateway."""
    if "stream_options" in body and refusal.objects_to("stream_options|include_usage"):
        del body["stream_options"]
    elif "max_tokens" in body and refusal.objects_to(r"use \W*max_completion_tokens"):
        body["max_completion_tokens"] = body.pop("max_tokens")
    else:
        return False
    return True


def _refuse_shortened_prompt(endpoint: Endpoint, request: ChatRequest, tokens_read: int) -> None:
    """Ollama drops what exceeds its window and answers anyway. Only its token count gives that away."""
    messages = request["messages"]
    results = [part["text"] for one in messages for part in one["parts"] if part["type"] == "tool_result"]
    words = [word for text in (*map(text_of, messages), *results) for word in text.split()]
    # A word is at least one token. The floor spares short prompts, whose count a cache may lower.
    fewer_tokens_than_words = len(words) > max(tokens_read, _OLLAMA_WINDOW * 3 // 4)
    window_is_full = _OLLAMA_WINDOW - 1 <= tokens_read <= _OLLAMA_WINDOW
    if fewer_tokens_than_words or (window_is_full and sum(map(len, words)) > 4 * tokens_read):
        raise failures.shortened_by_ollama(endpoint, tokens_read)
