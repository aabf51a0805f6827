"""Reads the server settings that other apps and manuals give, and takes their keys out."""

import base64
import hashlib
import json
import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from studio.errors import StudioError
from studio.extensions.mcp.settings import McpSettings
from studio.extensions.mcp.typed_keys import is_blank, keys_in, named_arguments
from studio.project.format import Extension
from studio.values import Json, as_text, well_formed

LONGEST = 200_000
"""In characters."""
MOST = 100
"""Of servers, and of keys."""
_ADDRESSES = ("url", "serverUrl", "httpUrl")
_TOO_MANY = f"This has more than {MOST} servers or keys. Paste fewer at a time."
_TOKEN = re.compile(
    r"""(?P<string>"(?:[^"\\\n]|\\.)*+")|(?P<curly>[“”„](?:[^“”"\\\n]|\\.)*+[“”"])"""
    r"|(?P<nothing>//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)|[\s\ufeff\u200b]+)|(?P<other>.)"
)
_VARIABLE = re.compile(r"\$\{(?:(env|input):)?([\w.-]+)(?::-([^{}]*))?\}")
_PLACES = {"workspaceFolder": ".", "workspaceRoot": ".", "userHome": "~", "pathSeparator": "/"}


class Pasted(NamedTuple):
    name: str
    """Fit for the project's table of extensions, and unlike the others of the same text."""
    extension: Extension
    keys: dict[str, str]
    """For the caller to store in the keyring. The settings hold only their names."""


def read_servers(text: str) -> list[Pasted]:
    """Raises `StudioError`, whose message quotes nothing of the text but a server's name."""
    if len(text) > LONGEST:
        raise _refusal(f"This is longer than {LONGEST:,} characters. Paste only the part about the servers.")
    servers: dict[str, Pasted] = {}
    # Web pages keep a sample's layout with no-break spaces, also inside its values.
    for title, entry in _entries(_decoded(well_formed(text).replace("\xa0", " ")), ""):
        wanted = _id_of(title or _name_from(entry))
        name = next(one for one in _numbered(wanted) if one not in servers)
        servers[name] = _Server(name, entry).pasted()
        if len(servers) > MOST or sum(len(one.keys) for one in servers.values()) > MOST:
            raise _refusal(_TOO_MANY)
    if not servers:
        raise _refusal(
            'There is no MCP server in this text. Paste the part with "mcpServers" from the server\'s manual.'
        )
    return list(servers.values())


def _refusal(message: str) -> StudioError:
    return StudioError("bad_servers", message)


def _decoded(text: str) -> Json:
    if re.fullmatch(r"https?://\S+", text.strip()):
        return {"url": text.strip()}
    blocks = [block for block in re.finditer(r"```[\w-]*((?s:.*?))(?:```|\Z)", text) if "{" in block[1]]
    if not blocks:
        return _parsed(text, 0) if ":" in text else None
    return [_parsed(block[1], text.count("\n", 0, block.start())) for block in blocks]


def _parsed(text: str, lines_before: int) -> Json:
    pieces: list[str] = []
    last = None
    for token in _TOKEN.finditer(text):
        piece = token[0]
        if token.lastgroup == "nothing":
            pieces.append("\n" * piece.count("\n") or " ")
            continue
        if piece in '"“”„':
            # A quote that is never closed, at which JSON will point.
            pieces.append("?")
            break
        if piece in "}]" and last is not None and pieces[last] == ",":
            pieces[last] = ""
        last = len(pieces)
        pieces.append(_string(piece[1:-1]) if token.lastgroup != "other" else piece)
    plain = "".join(pieces).rstrip().removesuffix(",")
    try:
        return json.loads(
            f"{{{plain}}}" if plain.lstrip().startswith('"') else plain,
            strict=False,
            object_pairs_hook=_record,
        )
    except json.JSONDecodeError as error:
        raise _refusal(
            f"This text cannot be read at line {error.lineno + lines_before}. "
            "Look there for a missing comma, quote or bracket, or copy the whole block again."
        ) from None
    except (RecursionError, ValueError):
        raise _refusal("This text is not the settings of an MCP server. Copy the block again.") from None


def _string(inside: str) -> str:
    """People paste Windows paths without doubling the backslashes, and C:\\new holds no line break."""
    is_path = re.search(r"(?<![A-Za-z])[A-Za-z]:\\(?![\\\"])", inside)
    is_invalid = re.search(r'\\(?!["/bfnrt]|u[0-9a-fA-F]{4})', inside.replace("\\\\", ""))
    return json.dumps(inside) if is_path or is_invalid else f'"{inside}"'


def _record(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    """Of two servers with one name, JSON would keep only the last."""
    record: dict[str, Json] = {}
    for name, value in pairs:
        while name in record and isinstance(value, dict):
            name += " "
        record[name] = value
    return record


def _entries(value: Json, title: str, depth: int = 0) -> Iterator[tuple[str, dict[str, Json]]]:
    if isinstance(value, dict) and any(
        isinstance(value.get(key), str | list) for key in ("command", *_ADDRESSES)
    ):
        yield title or (value["name"] if isinstance(value.get("name"), str) else ""), value
    elif isinstance(value, list) and depth < 6:
        for item in value:
            yield from _entries(item, "", depth + 1)
    elif isinstance(value, dict) and depth < 6:
        tables = {key: table for key, table in value.items() if re.fullmatch(r"(?i)(mcp.?)?servers *", key)}
        for key, inner in (tables or value).items():
            found = [] if key == "inputs" else list(_entries(inner, key, depth + 1))
            if not found and re.fullmatch(r"(?i)(mcp.?)?servers *", title):
                raise _refusal(f"The server '{_id_of(key)}' has neither a command nor a url. Add one.")
            yield from found


def _name_from(entry: dict[str, Json]) -> str:
    return McpSettings.model_validate(_Server("server", entry).pasted().extension.settings).caption()


def _id_of(title: str) -> str:
    name = "" if keys_in("", title, wary=True) else re.sub(r"[^a-z0-9]+", "_", title.lower()).strip("_")[:40]
    return name if name[:1].isalpha() else f"server_{name}".rstrip("_")


def _numbered(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name}_{number}" for number in range(2, LONGEST))


class _Server:
    def __init__(self, name: str, entry: dict[str, Json]) -> None:
        self._name = name
        self._entry = entry
        self._env = self._table("env") | self._table("environment")
        self._added: dict[str, dict[str, str]] = {}
        """Rows for the keys that stood inside other text."""
        self._keys: dict[str, str] = {}

    def pasted(self) -> Pasted:
        settings: dict[str, Json] = {}
        headers = self._table("headers")
        if words := self._words():
            if keys_in("", words[0]):
                raise self._wrong("has a key in its command. Move it to env.")
            settings["command"] = self._translated(words[0])
            settings["args"] = [self._cleaned(*pair) for pair in named_arguments(words[1:])]
        if address := next(filter(None, map(self._entry.get, _ADDRESSES)), ""):
            address = as_text(address).strip()
            if login := re.match(r"(https?://)([^/?#]+)@", address):
                headers["Authorization"] = f"Basic {base64.b64encode(unquote(login[2]).encode()).decode()}"
                address = login[1] + address[login.end() :]
            settings["url"] = self._cleaned("", address, in_address=True)
        if not settings:
            raise self._wrong("has neither a command nor a url. Add one.")
        if self._entry.get("envFile"):
            raise self._wrong("takes variables from a file (envFile). Put them under env instead.")
        if self._translated(as_text(self._entry.get("cwd") or ".")) != ".":
            raise self._wrong(
                "names a folder to run in (cwd), but servers run in the project's folder. "
                "Remove that line, and give whole paths in the arguments."
            )
        sent = [self._row(name, value) for name, value in headers.items()]
        env = [*(self._row(name, value) for name, value in self._env.items()), *self._added.values()]
        more = {"env": env, "headers": sent} | self._client()
        settings |= {key: value for key, value in more.items() if value}
        return Pasted(self._name, Extension(kind="mcp", settings=settings), self._keys)

    def _wrong(self, what: str) -> StudioError:
        return _refusal(f"The server '{self._name}' {what}")

    def _table(self, key: str) -> dict[str, str]:
        table = self._entry.get(key) or {}
        if not isinstance(table, dict):
            raise self._wrong(f'has {key} in a form that cannot be read. Write {{"NAME": "value"}}.')
        return {name.strip(): as_text(value) for name, value in table.items() if value is not None}

    def _words(self) -> list[str]:
        command, args = self._entry.get("command") or [], self._entry.get("args") or []
        if not isinstance(args, list) or not isinstance(command, str | list):
            raise self._wrong('has args that are no list. Write ["first", "second"].')
        if isinstance(command, str):
            # Some apps take a whole command line here. A path may hold spaces too.
            is_line = re.match(r"[\w.-]+ |[\"']|\S+ -", command.strip())
            try:
                command = shlex.split(command.replace("\\", "\\\\")) if is_line else [command.strip()]
            except ValueError:
                raise self._wrong("has a quote in its command that is never closed. Close it.") from None
        return [as_text(word) for word in (*command, *args)] if command else []

    def _client(self) -> dict[str, str]:
        given = self._entry.get("oauth") or self._entry.get("auth")
        pairs = given.items() if isinstance(given, dict) else ()
        client = {name.lower().replace("_", ""): as_text(value) for name, value in pairs if value}
        secret = client.get("clientsecret")
        return {
            "client_id": client.get("clientid", ""),
            "client_secret": self._kept("client_secret", "" if "${" in secret else secret) if secret else "",
        }

    def _kept(self, label: str, key: str) -> str:
        """The name of its entry. A blank gets one too, which is left for the user to fill."""
        name = f"mcp-{self._name}-{re.sub(r'[^a-z0-9]+', '_', label.lower())[:27]}"
        name = re.sub(r"([a-z0-9]{20})(?=[a-z0-9])", r"\1_", name)
        if not key or is_blank(key):
            return name
        if len(self._keys) > MOST:
            raise _refusal(_TOO_MANY)
        # The name goes into the project, so it must not let anybody test guesses quickly.
        mark = hashlib.scrypt(key.encode(), salt=name.encode(), n=2**12, r=8, p=1, dklen=4).hex()
        self._keys[f"{name}-{mark}"] = key
        return f"{name}-{mark}"

    def _row(self, name: str, value: str) -> dict[str, str]:
        if whole := re.fullmatch(r"\$\{(?:(env|input):)?([\w.-]+)\}", value):
            if whole[1] == "input":
                return {"name": name, "key": self._kept(whole[2], "")}
            if whole[2] not in _PLACES and (whole[2] == name or whole[2] not in self._env):
                return {"name": name, "key_env": whole[2]}
        found = keys_in(name, value, wary=True)
        if len(found) == 1 and found[0].end == len(value.rstrip()):
            before = value[: found[0].start].strip().lower()
            if not before or (before, name.lower()) == ("bearer", "authorization"):
                return {"name": name, "key": self._kept(name, value[found[0].start :].strip())}
        return {"name": name, "value": self._cleaned(name, value)}

    def _cleaned(self, name: str, text: str, *, in_address: bool = False) -> str:
        text = self._translated(text)
        pieces, done = [], 0
        for start, end, label in keys_in(name, text, wary=True):
            key = unquote(text[start:end]) if in_address else text[start:end]
            pieces += [text[done:start], self._reference(label or "key", key)]
            done = end
        return "".join([*pieces, text[done:]])

    def _reference(self, label: str, key: str) -> str:
        row = {"key": self._kept(label, key)}
        for name in _numbered(re.sub(r"[^A-Z0-9]+", "_", label.upper())):
            if (
                name not in self._env
                and self._added.setdefault(name, {"name": name} | row)["key"] == row["key"]
            ):
                break
        return f"${{env:{name}}}"

    def _translated(self, text: str) -> str:
        def one(found: re.Match[str]) -> str:
            source, name, default = found.groups()
            if source == "input":
                return self._reference(name, "")
            if not source and name in self._env and self._entry.get("command") and name != "PATH":
                # Launchers such as mcp-remote fill this in themselves, which keeps it off the command line.
                return found[0]
            if not source and name in _PLACES:
                return _PLACES[name]
            return f"${{env:{name}}}" if default is None else default

        return _VARIABLE.sub(one, text)
