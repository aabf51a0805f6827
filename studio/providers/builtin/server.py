"""Answers chat requests with models on this computer, each started on first use."""

import asyncio
import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import httpx

from studio.errors import StepError
from studio.providers import openai_compatible
from studio.providers.builtin import prompted_tools
from studio.providers.builtin.process import ModelProcess
from studio.providers.chat import ChatRequest, OnFragment, Reply
from studio.providers.network import new_client
from studio.providers.wire.endpoint import Endpoint

MAX_TOKENS = 2048
SMALL_MODEL_MAX_TOKENS = 512
"""For files under a gigabyte, whose models seldom have more to say and may never stop."""
_SILENCE_SECONDS = 900
"""A slow laptop reads a long prompt for minutes before the first word."""
_LOST = ("model_unreachable", "model_cut_off", "model_timeout")


class _Model:
    """One model's process, and the queue of those who want it."""

    def __init__(self, path: Path, client: httpx.AsyncClient) -> None:
        self._max_tokens = MAX_TOKENS if path.stat().st_size >= 10**9 else SMALL_MODEL_MAX_TOKENS
        self.process = ModelProcess(path)
        self._client = client
        # Waiting here rather than inside the server keeps the wait from counting as silence.
        self._turn = asyncio.Lock()
        self._knows_tools = False
        self.started = asyncio.create_task(self._start())
        # If every caller was cancelled, nobody collects a failure, and asyncio would print it.
        self.started.add_done_callback(lambda task: task.cancelled() or task.exception())

    async def _start(self) -> Endpoint:
        address = await self.process.load()
        endpoint = Endpoint(f"{address}/v1", self.process.path.stem, self.process.key, _SILENCE_SECONDS)
        try:
            facts = await self._client.get(f"{address}/props", headers=endpoint.headers(), timeout=60)
            self._knows_tools = facts.raise_for_status().json()["chat_template_caps"]["supports_tools"]
        except httpx.HTTPError:
            raise self._stopped() from None
        return endpoint

    async def chat(self, request: ChatRequest, on_fragment: OnFragment) -> Reply:
        ask = functools.partial(self._ask, await asyncio.shield(self.started))
        request = {"max_tokens": self._max_tokens, **request}
        if "schema" in request:
            # A decision should be the model's best guess, not a throw of the dice.
            request = {"temperature": 0, **request}
        async with self._turn:
            if self._knows_tools:
                return await ask(request, on_fragment, {})
            return await prompted_tools.chat(ask, request, on_fragment)

    async def _ask(
        self, endpoint: Endpoint, request: ChatRequest, on_fragment: OnFragment, extra: Mapping[str, Any]
    ) -> Reply:
        # Once the process is gone its port may be anyone's.
        if not self.process.is_running:
            raise self._stopped()
        try:
            return await openai_compatible.chat(self._client, endpoint, request, on_fragment, extra=extra)
        except StepError as error:
            if error.code in _LOST:
                raise self._stopped() from None
            # The user never chose that address, and would not recognise it.
            message = error.message.replace(f"the model server at {endpoint.place}", endpoint.place)
            error.message = message.replace(endpoint.place, "the built-in model")
            error.args = (error.message,)
            raise

    def _stopped(self) -> StepError:
        self.process.end()
        self.process.log_end("was lost")
        return StepError(
            "local_model_stopped",
            "lost the built-in model, which stopped unexpectedly. "
            "If that happens again, close other apps to free memory, or choose a smaller model.",
            retryable=True,
        )


class LocalServers:
    """To be used from one event loop. A model answers one request at a time, in order of arrival."""

    def __init__(self) -> None:
        self._client: httpx.AsyncClient | None = None
        self._models: dict[Path, _Model] = {}

    @property
    def pids(self) -> list[int]:
        """The processes of the models that are running."""
        return [model.process.pid for model in self._models.values() if model.process.is_running]

    async def chat(self, path: Path, request: ChatRequest, on_fragment: OnFragment) -> Reply:
        return await self._model(path).chat(request, on_fragment)

    async def close(self) -> None:
        models, self._models = self._models.values(), {}
        client, self._client = self._client, None
        for model in models:
            model.process.end()
        await asyncio.gather(*(model.started for model in models), return_exceptions=True)
        if client:
            await client.aclose()

    def _model(self, path: Path) -> _Model:
        if model := self._models.get(path):
            if model.process.is_running:
                return model
            model.process.end()
        self._client = self._client or new_client()
        try:
            self._models[path] = _Model(path, self._client)
        except OSError as error:
            raise StepError(
                "local_model_failed",
                f'could not start the built-in model "{path.name}": {error.strerror}. '
                "Choose the model again.",
            ) from None
        return self._models[path]
