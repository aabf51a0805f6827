"""A server's settings with their keys filled in. It is never journaled."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from studio.errors import StepError
from studio.extensions.desk import Desk
from studio.extensions.mcp.settings import REFERENCE, Entry, McpSettings
from studio.extensions.mcp.typed_keys import is_secret_variable


@dataclass(frozen=True, kw_only=True, repr=False)
class Server:
    """Extensions whose servers are equal share one connection."""

    command: str = ""
    args: tuple[str, ...] = ()
    env: tuple[tuple[str, str], ...] = ()
    folder: Path | None = None
    url: str = ""
    headers: tuple[tuple[str, str], ...] = ()
    client_id: str = ""
    client_secret: str | None = None
    keys: tuple[str, ...] = field(default=(), compare=False)


async def server_of(desk: Desk[McpSettings]) -> Server:
    settings, filler = desk.settings, _Filler(desk)
    # A plain row may name the secret ones, so those come first.
    filler.rows = {row.name.strip(): await filler.value(row) for row in settings.env if row.is_secret}
    filler.rows |= {row.name.strip(): await filler.value(row) for row in settings.env if not row.is_secret}
    if settings.is_program:
        return Server(
            command=_at_home(settings.command.strip()),
            args=tuple([_at_home(await filler.text(argument)) for argument in settings.args]),
            env=tuple(filler.rows.items()),
            folder=desk.path(".").absolute(),
            keys=tuple(filler.keys),
        )
    return Server(
        url=await filler.text(settings.url.strip(), in_address=True),
        headers=tuple([await filler.header(row) for row in settings.headers]),
        client_id=settings.client_id.strip(),
        client_secret=await desk.key(settings.client_secret, what=f"signing in to {settings.place}"),
        keys=tuple(filler.keys),
    )


def _at_home(text: str) -> str:
    """No shell stands in between that would do this."""
    return f"{Path.home()}{text[1:]}" if text == "~" or text.startswith(("~/", "~\\")) else text


class _Filler:
    def __init__(self, desk: Desk[McpSettings]) -> None:
        self._desk = desk
        self.rows: dict[str, str] = {}
        self.keys: list[str] = []

    async def _key(self, stored: str, variable: str, name: str, *, is_key: bool = False) -> str:
        if not stored and os.environ.get(variable) and not is_key and not is_secret_variable(variable):
            return os.environ[variable]
        key = await self._desk.key(stored, variable, what=f"{name} of {self._desk.settings.place}") or ""
        self.keys.append(key)
        return key

    async def value(self, row: Entry, *, is_key: bool = False) -> str:
        if row.is_secret:
            return await self._key(row.key, row.key_env, row.name.strip(), is_key=is_key)
        return await self.text(row.value)

    async def text(self, written: str, *, in_address: bool = False) -> str:
        pieces = REFERENCE.split(written)
        has_key = False
        for at in range(1, len(pieces), 2):
            name = pieces[at]
            value = self.rows[name] if name in self.rows else await self._key("", name, name)
            has_key |= value in self.keys
            pieces[at] = quote(value, safe="") if in_address else value
        filled = "".join(pieces)
        if has_key and "@" in written and " " not in filled:
            # The password in a database's address is often too short to be hidden by itself.
            self._desk.services.conceal(filled)
        return filled

    async def header(self, row: Entry) -> tuple[str, str]:
        name, value = row.name.strip(), (await self.value(row, is_key=True)).strip()
        if not (value.isascii() and value.isprintable()):
            raise StepError(
                "key_unusable",
                f"cannot send the header {name} to {self._desk.settings.place}, because it has a line break "
                "or another character that a header cannot hold. Copy it again, and enter it anew.",
            )
        is_bare = row.is_secret and name.lower() == "authorization" and " " not in value
        return name, f"Bearer {value}" if is_bare else value
