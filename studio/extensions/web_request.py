"""Web requests: lets an agent call a web service, with a method, address, headers and body of its choice."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from studio.documents.document import Document
from studio.extensions.desk import Desk
from studio.extensions.kind import Answer, Arguments, ExtensionKind, Tool, ToolError
from studio.extensions.parts import PART, Recent, chosen_part, ends_of_parts
from studio.extensions.reach.guard import Guard, Site, is_plainly_private, parsed, site_in, site_of
from studio.extensions.reach.settings import ReachSettings, rehearsed
from studio.nodes.web.calling import HEADER_NAME, MAX_HEADER, SET_BY_THE_APP, Access
from studio.project.catalogue import Settings, setting
from studio.project.check_models import host_of, origin_of
from studio.project.format import Node
from studio.project.wants import Want
from studio.values import Json, as_text, decode, well_formed

if TYPE_CHECKING:
    import httpx

    from studio.extensions.reach.fetching import Fetched, Outgoing

_SHOWN_HEADERS = ("content-type", "location", "link", "retry-after", "etag", "last-modified")
# With these, a request that only reads, and so is not put to the person, could delete something.
_OVERRIDES = ("x-http-method-override", "x-http-method", "x-method-override")
_LONGEST_REFUSAL = 2000
_DEEPEST = 50
_MOST_ITEMS = 300_000
_RECENT = Recent()


class _Server(Settings):
    address: str = setting(
        "",
        "Server",
        "If you name one, the agent calls only this and the sites below.",
        placeholder="https://api.example.com/v1",
        max_length=2000,
    )
    key: str = setting(
        "", "Key", "Goes to that server alone. Kept in the keyring, never in the project.", editor="secret"
    )
    may_send: bool = setting(True, "It may also send, change and delete", "Otherwise it can only fetch.")


class RequestSettings(ReachSettings, _Server):
    key_env: str = setting(
        "", "Environment variable with the key", "Used if the keyring has no such key.", advanced=True
    )
    key_header: str = setting("Authorization", "Header that carries the key", advanced=True)
    key_prefix: str = setting(
        "", "Word before the key", advanced=True, placeholder="Bearer, in Authorization"
    )

    def _access(self) -> Access:
        """The Web request step has the same settings, and knows how to judge them."""
        names = ("address", "key", "key_env", "key_header", "key_prefix")
        return Access.model_validate({name: getattr(self, name) for name in names})

    def _server(self) -> Site | None:
        origin = origin_of(self.address) or ""
        site = site_in(origin)
        return site and Site(site.host, site.port or (443 if origin.startswith("https") else 80))

    def guard(self) -> Guard:
        guard = super().guard()
        if not self.address.strip():
            return guard
        # A name that looks public is not let into the private network unless the settings say so.
        server = self._server()
        own = (server,) if server and is_plainly_private(server.host) else ()
        return replace(
            guard, sites=guard.sites or (), private=own + guard.private, server=None if own else server
        )

    def flaws(self, node: Node) -> Iterator[str]:
        if not self.address.strip():
            if self.key or self.key_env:
                yield "has a key, but no server to which it may go. Enter the server, or remove the key."
        elif self._server() is None or re.search(r"[?#{}]", self.address):
            yield "has no valid server. Enter one such as https://api.example.com/v1, without ? or {{ }}."
        else:
            yield from self._access().flaws(node)
        yield from super().flaws(node)

    def wants(self) -> Iterator[Want]:
        yield from self._access().wants()
        yield from super().wants()

    def holds_key(self) -> bool:
        return super().holds_key() or self._access().holds_key()

    def caption(self) -> str:
        return host_of(self.address) or super().caption()


async def fetch_from_web(desk: Desk[RequestSettings], arguments: Arguments) -> str | Answer:
    if desk.project.rehearsal:
        return rehearsed(desk)
    length, asked = desk.settings.part_length, {name: arguments[name] for name in arguments.keys() - {"part"}}
    reading = (desk.made, desk.name, as_text(sorted(asked.items())))
    if arguments.get("part", 1) > 1 and (document := _RECENT.get(reading)):
        return chosen_part(document, arguments, length)
    text, data = await _exchange(desk, arguments.get("method", "GET"), arguments)
    return Answer(chosen_part(_RECENT.keep(reading, Document(text, ())), arguments, length), data)


async def send_to_web(desk: Desk[RequestSettings], arguments: Arguments) -> Answer:
    text, data = await _exchange(desk, arguments.get("method", "POST"), arguments)
    [end, *others] = ends_of_parts(text, desk.settings.part_length)
    if not others:
        return Answer(text, data)
    # To ask for the next part would be to send it again.
    note = f"[Only the first {end:,} of {len(text):,} characters. Do not send it again to get the rest."
    try:
        (whole := desk.new_file("answer.txt")).write_text(text, encoding="utf-8", newline="")
    except OSError:
        return Answer(f"{text[:end]}\n\n{note}]", data)
    return Answer(f"{text[:end]}\n\n{note} All of it is kept with the run.]", data, [whole])


async def _exchange(desk: Desk[RequestSettings], method: str, arguments: Arguments) -> tuple[str, Json]:
    from studio.extensions.reach.fetching import fetch, told_to_the_model

    outgoing = await _outgoing(desk, method, arguments)
    with told_to_the_model(changes_world=outgoing.changes_world):
        return _told(outgoing, await fetch(outgoing, desk.settings))


async def _outgoing(desk: Desk[RequestSettings], method: str, arguments: Arguments) -> "Outgoing":
    from studio.extensions.reach.fetching import Outgoing
    from studio.nodes.web.key import Key, sendable

    settings, key = desk.settings, Key()
    server = parsed(settings.address) if settings.address.strip() else None
    url = _whole_address(arguments["address"].strip(), server)
    headers = dict(map(_header, arguments.get("headers", {}).items()))
    body = well_formed(arguments["body"]) if arguments.get("body") else None
    if body is not None and "content-type" not in headers:
        headers["content-type"] = _type_of(body)
    if server and (url.scheme, site_of(url)) == (server.scheme, site_of(server)):
        host, header = server.netloc.decode(), settings.key_header.strip()
        if secret := await desk.key(settings.key, settings.key_env, what=host):
            key = sendable(secret, host)
            headers[header.lower()] = key.header_value(header, settings.key_prefix.strip())
    return Outgoing(url, method, headers, None if body is None else body.encode(), key)


def _whole_address(given: str, server: "httpx.URL | None") -> "httpx.URL":
    """A path goes after the server's own, unless the model has repeated that."""
    if server is None or re.match(r"(?i)[a-z][a-z0-9+.-]*://", given):
        return parsed(given)
    origin, start = f"{server.scheme}://{server.netloc.decode()}", server.raw_path.decode().rstrip("/")
    path = given if given[:1] in ("", "?") else f"/{given.lstrip('/')}"
    return parsed(origin + (path if re.match(rf"{re.escape(start)}($|[/?])", path) else start + path))


def _header(pair: tuple[str, Json]) -> tuple[str, str]:
    name, value = pair[0].strip().lower(), well_formed(as_text(pair[1])).strip()
    if not re.fullmatch(HEADER_NAME, name, re.ASCII):
        raise ToolError(f"'{name[:60]}' cannot be a header's name. Use letters, digits and dashes.")
    if name.replace("_", "-") in (*SET_BY_THE_APP, *_OVERRIDES) or name.startswith("proxy-"):
        raise ToolError(f"The header {pair[0]} cannot be chosen. Leave it out.")
    if len(value) > MAX_HEADER or re.search(r"[\x00-\x08\x0a-\x1f\x7f]", value):
        raise ToolError(f"The header {pair[0]} must be one line of at most {MAX_HEADER:,} characters.")
    return name, value


def _type_of(body: str) -> str:
    if not body.lstrip().startswith(("{", "[")):
        return "text/plain; charset=utf-8"
    try:
        decode(body)
    except (ValueError, RecursionError):
        raise ToolError(
            "The body begins like JSON, but is not valid JSON. Correct it, or give a Content-Type header."
        ) from None
    return "application/json"


def _told(outgoing: "Outgoing", fetched: "Fetched") -> tuple[str, Json]:
    from studio.nodes.web.body import text_of, value_of

    url, response, content, failures = fetched
    status, text = response.status_code, text_of(response, content)
    # Hidden before anything is cut, or half a key could remain.
    text = None if text is None else outgoing.key.hidden_in(well_formed(text))
    if outgoing.changes_world and (status == 408 or status >= 500):
        raise failures.of_status(response, text)
    shown = {
        name: outgoing.key.hidden_in(value)
        for name, value in response.headers.items()
        if name in _SHOWN_HEADERS or (outgoing.method == "HEAD" and name != "set-cookie")
    }
    lines = [f"Status {status}" + f" from {url}" * (url != outgoing.url)]
    head = "\n".join(lines + [f"{name}: {value}" for name, value in shown.items()])
    # After a POST, these two usually mean that it is done, and say where to see the outcome.
    is_done = outgoing.changes_world and status in (302, 303)
    if response.has_redirect_location and not is_done:
        raise ToolError(f"{head}\n\nThe redirect was not followed. Ask for that location if you need it.")
    if response.is_error:
        said = text or ""
        raise ToolError(f"{head}\n\n{said[:_LONGEST_REFUSAL]}{'…' * (len(said) > _LONGEST_REFUSAL)}".rstrip())
    body: Json = text
    with contextlib.suppress(RecursionError):
        if text is not None and _fits_the_engine(value := value_of(response, text)):
            body = value
    if text is None:
        text = f"[The answer is not text. It has {len(content):,} bytes.]"
    return f"{head}\n\n{text}".rstrip(), {"status": status, "headers": shown, "body": body}


def _fits_the_engine(value: Json) -> bool:
    """A value that is too deep or too long would fail the step, though a model needs only the text."""
    level, count = [value], 0
    for _ in range(_DEEPEST):
        inner = (
            one.values() if isinstance(one, dict) else one for one in level if isinstance(one, dict | list)
        )
        level = [item for items in inner for item in items]
        count += len(level)
    return not level and count <= _MOST_ITEMS


def _tools(settings: RequestSettings) -> list[Tool]:
    server = settings.address.strip()
    service = f"the web service at {server}" if server else "a web service"
    example = (
        "A path there, such as /orders?page=2" if server else "Such as https://example.com/orders?page=2"
    )

    def parameters(*methods: str, **more: dict[str, Any]) -> dict[str, Any]:
        usual = {
            "address": {"type": "string", "description": example},
            "method": {"type": "string", "enum": list(methods), "description": f"{methods[0]} by default"},
            "headers": {"type": "object", "additionalProperties": {"type": "string"}},
        }
        return {"type": "object", "properties": usual | more, "required": ["address"]}

    key = " Its key is added for you." * bool(settings.key or settings.key_env)
    fetching = Tool(
        name="fetch_from_web",
        description=f"Fetches from {service} by HTTP, without changing anything.{key}",
        parameters=parameters("GET", "HEAD", part=PART),
        run=fetch_from_web,
        changes_world=False,
    )
    sending = Tool(
        name="send_to_web",
        description=f"Sends, changes or deletes something at {service} by HTTP.{key}",
        parameters=parameters(
            "POST", "PUT", "PATCH", "DELETE", body={"type": "string", "description": "JSON or other text"}
        ),
        run=send_to_web,
    )
    return [fetching, sending] if settings.may_send else [fetching]


KIND = ExtensionKind(
    name="web_request",
    title="Web requests",
    summary="Lets an agent call a web service (HTTP).",
    rank=42,
    settings=RequestSettings,
    tools=_tools,
)
