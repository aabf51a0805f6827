"""Carries out one attempt at a model call, with whichever provider the model names."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from studio.errors import StepError
from studio.nodes.kind import Receipt
from studio.project.estimate import REPLY_TOKENS
from studio.project.format import Model
from studio.project.presets import BUILT_IN, PRESETS, REHEARSAL, address_of
from studio.project.prices import cost_of
from studio.providers import rehearsal
from studio.providers.builtin.library import Library
from studio.providers.chat import ChatRequest, OnFragment, Reply
from studio.runtime.secrets import Secrets

if TYPE_CHECKING:
    import httpx

    from studio.providers.builtin.server import LocalServers
    from studio.providers.fitting import Ask
    from studio.providers.wire.endpoint import Endpoint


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
        request: ChatRequest = {**chat, "max_tokens": allowance} if allowance else chat
        if model.provider == REHEARSAL:
            reply, warnings = await rehearsal.chat(request, on_fragment), []
        else:
            from studio.providers.fitting import Fitting

            fitting = Fitting(model, request, self._pictures)
            reply = await fitting.reply(await self._way_to(model), on_fragment)
            warnings = fitting.warnings(title)
        if reply["truncated"] and allowance and allowance < chat.get("max_tokens", REPLY_TOKENS):
            raise StepError(
                "budget_exceeded", "was cut off when the run's budget ran out. Raise the budget, then retry."
            )
        if reply["truncated"]:
            warnings.append(
                f"The reply of {title} was cut off at its token limit. Raise the limit, or ask for less."
            )
        return reply, _receipt(reply, model, warnings)

    async def embed(self, model: Model, texts: Sequence[str]) -> list[list[float]]:
        """One vector for each text, in their order."""
        preset = PRESETS.get(model.provider)
        if preset is None or preset.api == "messages":
            source = preset.title if preset else f"the {model.provider.replace(BUILT_IN, 'built-in')} model"
            raise StepError(
                "no_embeddings",
                f"cannot get embeddings from {source}, which makes none. "
                "Choose another provider's embedding model, or the one on this computer.",
            )
        from studio.providers.embeddings import embed

        return await embed(self._client(), await self._endpoint(model), texts)

    async def _way_to(self, model: Model) -> "Ask":
        if model.provider == BUILT_IN:
            from studio.providers.builtin.server import LocalServers

            path = self._library.locate(model.model or None)
            if path is None:
                raise StepError(
                    "model_missing",
                    "needs the built-in model, which is not on this computer. Fetch it under Models.",
                )
            self._local = self._local or LocalServers()
            return partial(self._local.chat, path)

        from studio.providers import anthropic, openai_compatible, openai_responses

        endpoint = await self._endpoint(model)
        api = {"chat": openai_compatible, "responses": openai_responses, "messages": anthropic}
        return partial(api[endpoint.preset.api].chat, self._client(), endpoint)

    async def _endpoint(self, model: Model) -> "Endpoint":
        from studio.providers.wire.endpoint import Endpoint

        key = (
            await asyncio.to_thread(self._secrets.key_for, model)
            if model.key
            else self._secrets.key_for(model)
        )
        return Endpoint(address_of(model), model.model, key, model.timeout, model.provider)

    async def close(self) -> None:
        if self._local:
            await self._local.close()


def _receipt(reply: Reply, model: Model, warnings: list[str]) -> Receipt:
    usage = reply["usage"]
    counted = f" ({usage['input_tokens']} tokens in, {usage['output_tokens']} out)" if usage else ""
    thoughts = (part["text"] for part in reply["message"]["parts"] if part["type"] == "thought")
    receipt: Receipt = {
        "usage": usage,
        "note": "got a rehearsal's stand-in reply"
        if model.provider == REHEARSAL
        else f"got a reply{counted}",
        "thought": "\n\n".join(filter(None, thoughts)) or None,
    }
    if warnings:
        receipt["warning"] = " ".join(warnings)
    cost = cost_of(model, usage)
    return receipt | ({"unpriced": True} if cost is None else {"cost": cost})
