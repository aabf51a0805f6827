"""Carries out one attempt at an effect. Retrying and journaling are the engine's."""

import asyncio
from typing import TYPE_CHECKING

from studio.errors import StepError
from studio.extensions.kind import ToolError
from studio.nodes.kind import Receipt
from studio.project.format import Project
from studio.providers.builtin.library import Library
from studio.providers.chat import OnFragment
from studio.runtime.home import Home
from studio.runtime.kinds import EXTENSIONS, HANDLERS
from studio.runtime.model_calls import ModelCalls
from studio.runtime.secrets import Secrets
from studio.values import Json

if TYPE_CHECKING:
    import httpx


class Handlers:
    """Lives on the performer's thread. Each provider is imported when it is first used."""

    def __init__(self, secrets: Secrets, library: Library, home: Home) -> None:
        self._secrets = secrets
        self._models = ModelCalls(secrets, library, home.pictures, self.client)
        self._client: httpx.AsyncClient | None = None

    async def perform(
        self, command: Json, project: Project, title: str, on_fragment: OnFragment
    ) -> tuple[Json, Receipt]:
        handler, request = command["handler"], command["request"]
        if handler in HANDLERS:
            return await HANDLERS[handler](request, self)
        if handler == "tool":
            return await self._use_tool(request, project)
        model = project.models[command["way"]]
        return await self._models.chat(model, request["chat"], command["allowance"], title, on_fragment)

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

    async def close(self) -> None:
        if self._client:
            await self._client.aclose()
        await self._models.close()
