"""Signs in to a server with OAuth in the system's browser, and keeps the tokens in the keyring."""

import asyncio
import base64
import contextlib
import hashlib
import zlib
from collections.abc import Callable, Collection
from typing import Any

from mcp.client import oauth

from studio.extensions.desk import Services
from studio.extensions.mcp.browser import open_page
from studio.extensions.mcp.calls import Call
from studio.extensions.mcp.server import Server
from studio.extensions.mcp.web import plain_client
from studio.project.check_models import host_of

APP_NAME = "Supervisor Studio"
REDIRECT = "http://127.0.0.1:29617/callback"
"""For a client that the user has registered, which must name it beforehand. Others get any free port."""
_PIECE = 1000
"""Windows takes at most 1,280 characters in one entry."""


async def auth_for(
    server: Server, services: Services, calls: Callable[[], Collection[Call]]
) -> oauth.UserAuth:
    """`calls` gives those that are under way, and would wait for a sign-in."""
    store = KeyringStore(services, server)
    # The keyring may wait for its password, and the SDK gives a store only ten seconds.
    await store.load()
    own_client: oauth.ServerSettings | None = None

    def app(**more: Any) -> oauth.UserAuth:
        made = oauth.OAuthApp(APP_NAME, http_client_factory=plain_client, **more)
        return made.auth(server.url, user_id="local", account=server.client_id or None)

    async def settings(context: oauth.AuthContext) -> oauth.ServerSettings | None:
        nonlocal own_client
        if server.client_id and own_client is None:
            found = await app(store=oauth.InMemoryOAuthStore()).discover()
            client = oauth.RegisteredClient(
                issuer=found.authorization_server.issuer,
                client_id=server.client_id,
                client_secret=server.client_secret,
            )
            own_client = oauth.ServerSettings(
                client=client, redirect_uri=REDIRECT, allow_fixed_redirect_uri=True
            )
        return own_client

    async def show(address: str) -> None:
        for call in calls():
            call.desk.progress(f"Sign in to {host_of(server.url)} in your browser: {address}")
        open_page(address)

    async def sign_in(auth: oauth.UserAuth, challenge: oauth.Challenge | None) -> None:
        with contextlib.ExitStack() as pauses:
            for call in calls():
                pauses.enter_context(call.paused())
            await oauth.authorize_in_browser(auth, challenge, open_url=show)
        for call in () if store.lasts else calls():
            call.desk.warnings.append(
                f"This computer has no keyring, so the sign-in to {host_of(server.url)} ends with the app."
            )

    return app(store=store, authorization_handler=sign_in, server_settings=settings)


async def forget(server: Server, services: Services) -> bool:
    """Whether there was a sign-in. The service is asked to revoke it too, if it can be reached."""
    store = KeyringStore(services, server)
    was_signed_in = await store.load() is not None
    if was_signed_in:
        with contextlib.suppress(oauth.OAuthError):
            await (await auth_for(server, services, tuple)).delete_tokens()
        await store.save(None)
    return was_signed_in


class KeyringStore(oauth.InMemoryOAuthStore):
    """The tokens for one address and client. A sign-in that is under way stays in memory."""

    def __init__(self, services: Services, server: Server) -> None:
        super().__init__()
        self._services = services
        mark = hashlib.sha256(f"{server.url} {server.client_id}".encode()).hexdigest()[:16]
        self._name = f"mcp-sign-in-{host_of(server.url)}-{mark}"
        self._alone = asyncio.Lock()
        self._is_empty = False
        self.lasts = True

    async def get(self, key: oauth.StoreKey) -> str | None:
        if key.kind != "tokens":
            return await super().get(key)
        async with self._alone:
            return await self.load()

    async def compare_and_set(
        self, key: oauth.StoreKey, expected: str | None, value: str | None, ttl: int | None
    ) -> bool:
        if key.kind != "tokens":
            return await super().compare_and_set(key, expected, value, ttl)
        async with self._alone:
            if await self.load() != expected:
                return False
            await self.save(value)
            return True

    async def load(self) -> str | None:
        # Most servers need no sign-in, and the keyring is slow to say that again for every request.
        pieces = [] if self._is_empty else await self._pieces()
        try:
            value = zlib.decompress(base64.b64decode("".join(pieces))).decode()
            self._conceal(value)
        except (ValueError, zlib.error):
            # Also what a crash between two pieces leaves behind.
            self._is_empty = True
            return None
        return value

    async def save(self, value: str | None) -> None:
        if value:
            self._conceal(value)
        packed = base64.b64encode(zlib.compress(value.encode())).decode() if value else ""
        # A short last word keeps the runtime from taking each piece for a key to search all text for.
        pieces = [f"{packed[at : at + _PIECE]} part" for at in range(0, len(packed), _PIECE)]
        # An empty entry marks the end, and overwrites what an earlier, longer value left.
        pieces += [""] * max(1, len(await self._pieces()) - len(pieces))
        for number, piece in enumerate(pieces, 1):
            kept = await self._services.keep_secret(f"{self._name}-{number}", piece)
            self.lasts &= kept or not piece
        self._is_empty = False

    async def _pieces(self) -> list[str]:
        pieces: list[str] = []
        while piece := await self._services.secret(f"{self._name}-{len(pieces) + 1}"):
            pieces.append(piece.removesuffix(" part"))
        return pieces

    def _conceal(self, value: str) -> None:
        if tokens := oauth.StoredTokens.model_validate_json(value).tokens:
            secret = tokens.client and tokens.client.client_secret
            for one in (tokens.access_token, tokens.refresh_token, secret, tokens.extra.get("id_token")):
                if isinstance(one, str):
                    self._services.conceal(one)
