"""The providers that the user has connected to on this computer, which every project is offered."""

import asyncio
from collections.abc import Mapping

from studio.errors import StudioError
from studio.project.check_models import holds_key, host_of, origin_of
from studio.project.format import Model
from studio.project.presets import OPENAI_COMPATIBLE, PRESETS, address_of
from studio.runtime.home import Home
from studio.runtime.secrets import Secrets

LOCAL_ADDRESSES: Mapping[str, str] = {name: PRESETS[name].address for name in ("ollama", "lm-studio")}
_TABLE = "connections"
_TEST_SECONDS = 15


def connection_to(provider: str, address: str, key: str = "") -> Model:
    """A connection is a model without a name: a provider, an address, and the name of its key."""
    address = address.strip()
    return Model(provider=provider, base_url="" if address == PRESETS[provider].address else address, key=key)


class Connections:
    """Methods that touch the keyring or the network block."""

    def __init__(self, home: Home, secrets: Secrets) -> None:
        self._home = home
        self._secrets = secrets

    def made(self) -> list[Model]:
        """The latest comes last."""
        match self._home.read_table(_TABLE).get("made"):
            case list(entries):
                return [connection for entry in entries if (connection := _read(entry))]
        return []

    def offered(self) -> list[Model]:
        """Those made, and a fresh one for each provider that has none. There can always be another server."""
        made = self.made()
        offered = []
        for provider in PRESETS:
            own = [connection for connection in made if connection.provider == provider]
            offered += own + [Model(provider=provider)] * (not own or provider == OPENAI_COMPATIBLE)
        return offered

    def like(self, model: Model) -> Model | None:
        return next((one for one in self.made() if _place(one) == _place(model)), None)

    def keep(self, model: Model, typed_key: str) -> bool:
        """False if a typed key could be kept in memory only."""
        address = address_of(model)
        kept = not typed_key or self._secrets.store(host_of(address), typed_key)
        key = host_of(address) if typed_key else (self.like(model) or Model()).key
        others = [one for one in self.made() if _place(one) != _place(model)]
        self._write([*others, connection_to(model.provider, address, key)])
        return kept

    def remove(self, connection: Model) -> None:
        """With its key."""
        if connection.key:
            self._secrets.forget(connection.key)
            if Secrets().stored(connection.key):
                raise StudioError("key_not_removed", "The keyring kept the key. Unlock it, then try again.")
        self._write([one for one in self.made() if _place(one) != _place(connection)])

    def models_at(self, model: Model, typed_key: str) -> list[str]:
        """Raises StepError if the address or the key does not work."""
        from studio.providers.listing import list_models
        from studio.providers.network import new_client
        from studio.providers.wire.endpoint import Endpoint

        key = typed_key or self._secrets.key_for(model)

        async def ask() -> list[str]:
            async with new_client() as client:
                endpoint = Endpoint(address_of(model), "", key, _TEST_SECONDS, model.provider)
                return await list_models(client, endpoint)

        return asyncio.run(ask())

    def find_local(self) -> list[Model]:
        """Those that answer at their usual address become connections."""
        from studio.providers.listing import find_servers
        from studio.providers.network import new_client

        async def look() -> list[str]:
            async with new_client() as client:
                return await find_servers(client, LOCAL_ADDRESSES)

        found = [connection_to(provider, LOCAL_ADDRESSES[provider]) for provider in asyncio.run(look())]
        for connection in found:
            self.keep(connection, "")
        return found

    def _write(self, made: list[Model]) -> None:
        self._home.update_table(
            _TABLE, {"made": [[one.provider, one.base_url, bool(one.key)] for one in made]}
        )


def _place(model: Model) -> tuple[str, str]:
    return model.provider, address_of(model).rstrip("/")


def _read(entry: object) -> Model | None:
    match entry:
        case [str(provider), str(address), bool(has_key)] if provider in PRESETS:
            address = address or PRESETS[provider].address
            connection = connection_to(provider, address, host_of(address) if has_key else "")
            if origin_of(address) and not holds_key(connection):
                return connection
    return None
