"""Asks a provider which models it has, and looks for model servers on this computer."""

import asyncio
from collections.abc import Mapping
from itertools import compress

import httpx

from studio.errors import StepError
from studio.providers.wire import exchange, failures
from studio.providers.wire.endpoint import Endpoint
from studio.values import well_formed

_MOST_PAGES = 100
_PROBE_SECONDS = 3


async def list_models(client: httpx.AsyncClient, endpoint: Endpoint) -> list[str]:
    """It also tests the key."""
    if endpoint.provider == "openrouter":
        await exchange.document(client, endpoint, "/key")  # Its list is open to anyone.
    names: set[str] = set()
    query = {"limit": "1000"} if endpoint.preset.api == "messages" else {}
    for _ in range(_MOST_PAGES):
        page = await exchange.document(client, endpoint, "/models", query=query)
        try:
            models = page if isinstance(page, list) else page["data"] or []
            new = {well_formed(str(model["id"])) for model in models} - names
        except exchange.WRONG_SHAPE:
            raise failures.not_a_model_server(endpoint) from None
        names |= new
        if isinstance(page, list) or not (new and page.get("has_more") and page.get("last_id")):
            prefix = "models/" if endpoint.provider == "gemini" else ""
            return sorted(name.removeprefix(prefix) for name in names)
        query["after_id"] = well_formed(str(page["last_id"]))
    raise failures.not_a_model_server(endpoint)


async def find_servers(client: httpx.AsyncClient, addresses: Mapping[str, str]) -> list[str]:
    """The providers that answer at their address. No key is sent."""

    async def answers(provider: str) -> bool:
        try:
            await list_models(client, Endpoint(addresses[provider], "", None, _PROBE_SECONDS, provider))
        except StepError as error:
            return error.code == "model_key_missing"
        return True

    return list(compress(addresses, await asyncio.gather(*map(answers, addresses))))
