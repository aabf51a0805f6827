"""Carries out one attempt at a model call, with whichever provider the model names."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from studio.errors import StepError
from studio.nodes.kind import Receipt
from studio.project.check_models import BUILT_IN, REHEARSAL
from studio.project.estimate import REPLY_TOKENS
from studio.project.format import Model
from studio.providers import rehearsal
from studio.providers.builtin.library import Library
from studio.providers.chat import ChatRequest, OnFragment, Reply
from studio.runtime.secrets import Secrets

if TYPE_CHECKING:
    import httpx

    from studio.providers.builtin.server import LocalServers


class ModelCalls:
    """Lives on the performer's thread. Each provider is imported when it is first used."""

    def __init__(
        self, secrets: Secrets, library: Library, pictures: Path, client: Callable[[], "httpx.AsyncClient"]
    ) -> None:
        self._secrets = secrets
        self._library = library
        self._pictures = pictures
        self._client = client
        self._local: LocalServers | None = None

    async def chat(
        self, model: Model, chat: ChatRequest, allowance: int | None, title: str, on_fragment: OnFragment
    ) -> tuple[Reply, Receipt]:
        """`allowance` is the longest reply that the run's budget has room for."""
        reply = await self._chat(model, chat | {"max_tokens": allowance} if allowance else chat, on_fragment)
        if reply["truncated"] and allowance and allowance < chat.get("max_tokens", REPLY_TOKENS):
            raise StepError(
                "budget_exceeded", "was cut off when the run's budget ran out. Raise the budget, then retry."
            )
        return reply, _receipt(reply, model, title)

    async def embed(self, model: Model, texts: Sequence[str]) -> list[list[float]]:
        raise NotImplementedError

    async def _chat(self, model: Model, request: ChatRequest, on_fragment: OnFragment) -> Reply:
        if model.provider == REHEARSAL:
            return await rehearsal.chat(request, on_fragment)
        if model.provider == BUILT_IN:
            from studio.providers.builtin.server import LocalServers

            path = self._library.locate(model.model or None)
            if path is None:
                raise StepError(
                    "model_missing",
                    "needs the built-in model, which is not on this computer. Fetch it under Models.",
                )
            self._local = self._local or LocalServers()
            return await self._local.chat(path, request, on_fragment)

        from studio.providers import openai_compatible

        key = (
            await asyncio.to_thread(self._secrets.key_for, model)
            if model.key
            else self._secrets.key_for(model)
        )
        endpoint = openai_compatible.Endpoint(model.base_url.strip(), model.model, key, model.timeout)
        return await openai_compatible.chat(self._client(), endpoint, request, on_fragment)

    async def close(self) -> None:
        if self._local:
            await self._local.close()


def _receipt(reply: Reply, model: Model, title: str) -> Receipt:
    usage = reply["usage"]
    counted = f" ({usage['input_tokens']} tokens in, {usage['output_tokens']} out)" if usage else ""
    receipt: Receipt = {
        "usage": usage,
        "note": "got a rehearsal's stand-in reply"
        if model.provider == REHEARSAL
        else f"got a reply{counted}",
        "thought": "".join(part["text"] for part in reply["message"]["parts"] if part["type"] == "thought")
        or None,
    }
    if reply["truncated"]:
        receipt["warning"] = (
            f"The reply of {title} was cut off at its token limit. Raise the limit, or ask for less."
        )
    return receipt
