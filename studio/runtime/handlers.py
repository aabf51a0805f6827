"""Carries out one attempt at an effect. Retrying and journaling are the engine's."""

import asyncio
from typing import TYPE_CHECKING

from studio.errors import StepError
from studio.extensions.kind import ToolError
from studio.nodes.kind import Receipt
from studio.project.check_models import BUILT_IN, REHEARSAL
from studio.project.estimate import REPLY_TOKENS
from studio.project.format import Model, Project
from studio.providers import rehearsal
from studio.providers.builtin.library import Library
from studio.providers.chat import ChatRequest, OnFragment, Reply
from studio.runtime.kinds import EXTENSIONS, HANDLERS
from studio.runtime.secrets import Secrets
from studio.values import Json

if TYPE_CHECKING:
    import httpx

    from studio.providers.builtin.server import LocalServers


class Handlers:
    """Lives on the performer's thread. Each provider is imported when it is first used."""

    def __init__(self, secrets: Secrets, library: Library) -> None:
        self._secrets = secrets
        self._library = library
        self._client: httpx.AsyncClient | None = None
        self._local: LocalServers | None = None

    async def perform(
        self, command: Json, project: Project, title: str, on_fragment: OnFragment
    ) -> tuple[Json, Receipt]:
        handler, request = command["handler"], command["request"]
        if handler in HANDLERS:
            return await HANDLERS[handler](request, self)
        if handler == "tool":
            return await self._use_tool(request, project)
        model, chat, allowance = project.models[command["way"]], request["chat"], command["allowance"]
        reply = await self._chat(model, chat | {"max_tokens": allowance} if allowance else chat, on_fragment)
        if reply["truncated"] and allowance and allowance < chat.get("max_tokens", REPLY_TOKENS):
            raise StepError(
                "budget_exceeded", "was cut off when the run's budget ran out. Raise the budget, then retry."
            )
        return reply, _receipt(reply, model, title)

    def client(self) -> "httpx.AsyncClient":
        from studio.providers.network import new_client

        self._client = self._client or new_client()
        return self._client

    async def secret(self, name: str) -> str | None:
        return await asyncio.to_thread(self._secrets.stored, name)

    async def _use_tool(self, request: Json, project: Project) -> tuple[Json, Receipt]:
        kind = EXTENSIONS[project.extensions[request["extension"]].kind]
        tool = next(tool for tool in kind.tools if tool.name == request["tool"])
        try:
            text = await asyncio.to_thread(tool.run, request["arguments"])
        except ToolError as error:
            if request.get("must_succeed"):
                message = f'got an error from {tool.name}: "{error}" Check what it is given.'
                raise StepError("tool_failed", message) from None
            text = f"Error: {error}"
        return text, {"note": f"got from {tool.name}: {text[:200]}"}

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
        return await openai_compatible.chat(self.client(), endpoint, request, on_fragment)

    async def close(self) -> None:
        if self._client:
            await self._client.aclose()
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
