"""Which server an extension talks to, what it is given, and what that asks of the user's trust."""

import re
import shlex
from collections.abc import Iterator
from typing import Any

from pydantic import field_validator

from studio.extensions.kind import ExtensionSettings
from studio.project.catalogue import Settings, setting
from studio.project.check_models import host_of, is_this_computer, origin_of
from studio.project.format import Node
from studio.project.wants import Want
from studio.values import as_text

REFERENCE = re.compile(r"\$\{env:([^{}\s=]+)\}")
"""Stands for the row of `env` with that name, or else for a variable of this computer."""
_HEADER_NAME = r"[A-Za-z0-9_!#$%&'*+.^`|~-]+"
_SET_BY_THE_APP = (
    *("host", "content-length", "transfer-encoding", "connection"),
    *("mcp-session-id", "mcp-protocol-version"),
)
_LAUNCHERS = ("npx", "uvx", "bunx", "node", "python", "python3", "uv", "pipx", "deno", "docker", "cmd")


def _text(value: Any) -> Any:
    return as_text(value) if isinstance(value, bool | int | float) else value


def _row(name: str, value: Any) -> dict[str, Any]:
    variable = isinstance(value, str) and re.fullmatch(r"\$\{(\w+)\}", value)
    return {"name": name, "key_env": variable[1]} if variable else {"name": name, "value": value}


class Entry(Settings):
    name: str = setting("", "Name")
    value: str = setting("", "Value", "For what is no secret.")
    key: str = setting(
        "", "Or a key", "Kept in this computer's keyring, never in the project.", editor="secret"
    )
    key_env: str = setting(
        "", "Or an environment variable", "Used if the keyring has no such key.", advanced=True
    )

    _as_text = field_validator("value", mode="before")(_text)

    @property
    def is_secret(self) -> bool:
        return bool(self.key or self.key_env)


class McpSettings(ExtensionSettings):
    command: str = setting(
        "",
        "Program",
        "For a server on this computer. It runs in the project's folder.",
        editor="program",
        placeholder="npx",
    )
    args: tuple[str, ...] = setting((), "Arguments", row="argument")
    url: str = setting(
        "",
        "Or an address",
        "For a server on the web.",
        placeholder="https://example.com/mcp",
        max_length=8000,
    )
    env: tuple[Entry, ...] = setting(
        (),
        "Keys and variables",
        "The program gets these. In an argument or the address, ${env:NAME} stands for one.",
        row="variable",
    )
    headers: tuple[Entry, ...] = setting((), "Headers", "Sent to the address.", row="header")
    tools: tuple[str, ...] = setting((), "Only these tools", "With none, it offers all.", row="tool")
    resources: bool = setting(True, "Offer its resources", "Documents and data to read.", advanced=True)
    prompts: bool = setting(True, "Offer its prompts", "Ready-made instructions.", advanced=True)
    timeout: float = setting(
        120.0, "Seconds to wait", "For the start, and for each tool.", gt=0, le=86_400, advanced=True
    )
    client_id: str = setting(
        "", "Client ID for signing in", "Only if the service has given you one.", advanced=True
    )
    client_secret: str = setting("", "Client secret for signing in", editor="secret", advanced=True)

    @field_validator("env", "headers", mode="before")
    @classmethod
    def _as_rows(cls, given: Any) -> Any:
        """Other apps write {"NAME": "value"}."""
        if isinstance(given, dict):
            return [_row(name, value) for name, value in given.items()]
        return given

    @field_validator("args", mode="before")
    @classmethod
    def _as_texts(cls, given: Any) -> Any:
        return list(map(_text, given)) if isinstance(given, list | tuple) else given

    @property
    def is_program(self) -> bool:
        return bool(self.command.strip())

    @property
    def place(self) -> str:
        """How messages name the server."""
        return f"the MCP server {self.caption()}".strip()

    def caption(self) -> str:
        if not self.is_program:
            return host_of(self.url)
        words = [word for word in (self.command.strip(), *self.args) if not re.match(r"-|/c$|run$|$", word)]
        names = [re.split(r"[/\\]", re.sub(r"(?<=.)(@|==)[\w.^~-]+$", "", word))[-1] for word in words]
        plain = (name for name in names if re.fullmatch(r"[\w.-]{1,40}", name))
        known = (name for name in plain if re.sub(r"(?i)\.(exe|cmd)$", "", name) not in _LAUNCHERS)
        return next(known, "".join(names[:1]))

    def flaws(self, node: Node) -> Iterator[str]:
        if self.is_program and self.url.strip():
            yield "has both a program and an address. Remove one."
        elif origin_of(self.command):
            yield "has an address as its program. Enter it as the address (url) instead."
        elif not (self.is_program or self.url.strip()):
            yield "has no server. Enter the program that starts one, or its address."
        elif not (self.is_program or origin_of(self.url)):
            yield "has no valid address. Enter one such as https://example.com/mcp."
        if self.is_program and (self.headers or self.client_id):
            yield "has headers or a client ID, which only an address can use. Remove them."
        if self.client_secret and not self.client_id.strip():
            yield "has a client secret but no client ID. Enter that too."
        if any("\0" in text for text in (self.command, *self.args, *(row.value for row in self.env))):
            yield "has a null character in its program, an argument or a variable. Type that anew."
        yield from _row_flaws(self.env, "variable", r"[^=\s\0]+", "API_KEY")
        yield from _row_flaws(self.headers, "header", _HEADER_NAME, "X-Api-Key")
        for row in self.headers:
            if row.name.strip().lower() in _SET_BY_THE_APP:
                yield f"sets the header {row.name.strip()}, which is set automatically. Remove it."

    def variables(self) -> list[str]:
        """Those of this computer that are named with ${env:NAME}. A plain row cannot name a plain row."""
        rows = {row.name.strip(): row.is_secret for row in self.env}
        texts = (self.url, *self.args, *(row.value for row in self.headers))
        outside = [name for text in texts for name in REFERENCE.findall(text) if name not in rows]
        return outside + [
            name for row in self.env for name in REFERENCE.findall(row.value) if not rows.get(name)
        ]

    def wants(self) -> Iterator[Want]:
        if self.is_program:
            where = _shown(self.command.strip(), *self.args)
            # A variable such as NODE_OPTIONS can make a harmless command run anything.
            plain = [
                f"{_shown(row.name.strip())}={_shown(row.value)}" for row in self.env if not row.is_secret
            ]
            yield Want("command", " ".join([*plain, where]))
        elif not (where := origin_of(self.url) or ""):
            return
        rows = (*self.env, *self.headers)
        keys = [Want("key", name, where) for name in (*(row.key for row in rows), self.client_secret) if name]
        named = (*(row.key_env for row in rows), *self.variables())
        keys += [Want("variable", name, where) for name in named if name]
        if not self.is_program and (keys or not is_this_computer(where)):
            yield Want("host", where)
        yield from dict.fromkeys(keys)

    def needed_keys(self) -> Iterator[list[Want]]:
        places = {(want.kind, want.what): want for want in self.wants()}
        pairs = [(row.key, row.key_env) for row in (*self.env, *self.headers)]
        for key, variable in [*pairs, (self.client_secret, ""), *(("", name) for name in self.variables())]:
            if found := [places[one] for one in (("key", key), ("variable", variable)) if one in places]:
                yield found

    def holds_key(self) -> bool:
        from studio.extensions.mcp.typed_keys import is_key_for_a_name, keys_in, named_arguments

        rows = (*self.env, *self.headers)
        texts = [("", self.command), ("", self.url), *named_arguments(self.args)]
        texts += [(row.name, row.value) for row in rows]
        names = [self.client_secret, *(name for row in rows for name in (row.key, row.key_env))]
        return any(keys_in(name, text) for name, text in texts) or any(map(is_key_for_a_name, names))


def _row_flaws(rows: tuple[Entry, ...], what: str, pattern: str, example: str) -> Iterator[str]:
    seen = set()
    for number, row in enumerate(rows, 1):
        name = row.name.strip()
        same = name.lower() if what == "header" else name
        if not re.fullmatch(pattern, name):
            yield f"has no valid name for {what} no. {number}. Enter one such as {example}."
        elif same in seen:
            yield f"has the {what} {name} twice. Remove one."
        elif row.value and row.is_secret:
            yield f"has both a value and a key for the {what} {name}. Remove one."
        seen.add(same)


def _shown(*words: str) -> str:
    """As a shell would need them, and with nothing that could hide a part from the person who reads it."""
    return "".join(one if one.isprintable() else ascii(one)[1:-1] for one in shlex.join(words))
