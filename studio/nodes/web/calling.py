"""The settings that every node which calls a server has, and the effect that they make."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, TypedDict
from urllib.parse import parse_qsl

from studio.errors import StepError
from studio.nodes.effects import perform
from studio.nodes.kind import Facilities, Receipt, Step
from studio.nodes.web.filling import filled_address, fixed_origin, has_statements, pieces_of, text_of
from studio.project.catalogue import Settings, setting
from studio.project.check_models import host_of
from studio.project.format import Node
from studio.project.wants import Want
from studio.values import Json

MAX_HEADER = 16_000

HEADER_NAME = r"[\w!#$%&'*+.^`|~-]+"
SET_BY_THE_APP = ("host", "content-length", "transfer-encoding", "connection", "upgrade", "accept-encoding")
_SECRET_NAME = (
    r"(?i)(^|[-_])(key|token|auth|sig|signature|pass|pwd|appid)$"
    r"|(api|access|auth)(key|token)$|(secret|password|authorization|cookie)$"
)
_NOT_SECRET = r"(?i)idempotency|page|next|cursor|sort|project|issue|partition"


class Request(TypedDict):
    """As it is journaled: it names the key, and never holds it."""

    method: str
    url: str
    headers: list[tuple[str, str]]
    body: str | None
    key: str
    key_env: str
    key_header: str
    key_prefix: str
    seconds: float
    max_megabytes: int
    changes_world: bool
    pass_refusals: bool


class Pair(Settings):
    model_config = Settings.model_config | {"coerce_numbers_to_str": True}

    name: str = setting("", "Name")
    value: str = setting("", "Value", editor="template", short=True)


def address_setting(placeholder: str) -> Any:
    return setting(
        "",
        "Address",
        "Inserted results may stand anywhere after the server's name.",
        editor="template",
        short=True,
        placeholder=placeholder,
        max_length=8000,
    )


def changes_world_setting() -> Any:
    return setting(
        True,
        "It may change something",
        "If it only reads and answers, switch this off: a failed call can then always be tried again.",
    )


class Target(Settings):
    """A kind lists its own main settings in a subclass, and puts that after `Access` among its bases.

    Pydantic orders fields from the last base to the first, and the inspector follows that order.
    """

    address: str = address_setting("https://example.com/orders")


class Access(Target):
    key: str = setting("", "Key", "Kept in this computer's keyring, never in the project.", editor="secret")
    key_env: str = setting(
        "", "Environment variable with the key", "Used if the keyring has no such key.", advanced=True
    )
    key_header: str = setting("Authorization", "Header that carries the key", advanced=True)
    key_prefix: str = setting(
        "", "Word before the key", advanced=True, placeholder="Bearer, in Authorization"
    )
    headers: tuple[Pair, ...] = setting((), "Headers", row="header", advanced=True)
    timeout: float = setting(
        120.0, "Seconds to wait for the answer", "For each try.", gt=0, le=86_400, advanced=True
    )
    max_megabytes: int = setting(5, "Largest answer, in MB", ge=1, le=25, advanced=True)

    def query_rows(self) -> Sequence[Pair]:
        return ()

    def flaws(self, node: Node) -> Iterator[str]:
        if not self.address.strip():
            yield "has no address. Enter one such as https://example.com/orders."
        elif fixed_origin(self.address) is None:
            yield (
                "has no valid address. It must begin with http:// or https:// and a server's name that is "
                "written out, such as https://example.com/. Values in {{ }} may follow that."
            )
        elif has_statements(self.address):
            yield "has {% %} in its address, where only {{ }} can stand. Work the value out in a Template."
        if not all(row.name.strip() for row in self.query_rows()):
            yield "has a query parameter with no name. Enter one, or remove the row."
        names = [(f"header no. {number}", row.name) for number, row in enumerate(self.headers, 1)]
        for place, name in [*names, ("the header that carries its key", self.key_header)]:
            if not re.fullmatch(HEADER_NAME, name.strip(), re.ASCII):
                yield f"has no valid name for {place}. Use letters, digits and dashes, such as X-Api-Key."
            elif name.strip().lower() in SET_BY_THE_APP:
                yield f"sets the header {name.strip()}, which is set automatically. Remove it."
        if not re.fullmatch(r"[ -~]*", self.key_prefix):
            yield "has a word before its key that a header cannot hold. Use plain letters, such as Bearer."

    def wants(self) -> Iterator[Want]:
        if origin := fixed_origin(self.address):
            yield Want("host", origin)
            if self.key:
                yield Want("key", self.key, origin)
            if self.key_env:
                yield Want("variable", self.key_env, origin)

    def holds_key(self) -> bool:
        from studio.nodes.guards.secrets import has_key_shape

        written = parse_qsl("{{}}".join(pieces_of(self.address)[::2]).partition("?")[2])
        pairs = [*written, *((row.name, row.value) for row in (*self.headers, *self.query_rows()))]
        names = [name for name in (self.key, self.key_env, self.key_prefix) if name != host_of(self.address)]
        return bool(
            re.match(r"[^/]*//[^/?#]*@", self.address)
            or any(re.search(r"[A-Za-z0-9]{28}", name) for name in names)
            or any(is_typed_key(name.strip(), value) for name, value in pairs)
            or has_key_shape(self.address, *names, *(value for _, value in pairs))
        )


def is_typed_key(name: str, value: str) -> bool:
    fixed = re.sub(r"(?i)^(bearer|basic|token)\b", "", "".join(pieces_of(value)[::2]).strip()).strip()
    if not re.search(_SECRET_NAME, name) or re.search(_NOT_SECRET, name):
        return False
    # A parameter called "key" often just picks an entry.
    return len(fixed) >= (12 if name.lower() == "key" or "{{" in value else 4)


def request_for(
    step: Step,
    settings: Access,
    method: str,
    body: tuple[str, str] | None,
    *,
    changes_world: bool,
    pass_refusals: bool = False,
) -> Request:
    """A body is its content type and its text."""
    query = [(row.name.strip(), text_of(step.render(row.value))) for row in settings.query_rows()]
    url = filled_address(settings.address, query, step.render)
    headers = [_header(row.name.strip(), text_of(step.render(row.value))) for row in settings.headers]
    if body and not any(name.lower() == "content-type" for name, _ in headers):
        headers.append(("Content-Type", body[0]))
    return Request(
        method=method,
        url=url,
        headers=headers,
        body=body[1] if body else None,
        key=settings.key,
        key_env=settings.key_env,
        key_header=settings.key_header.strip(),
        key_prefix=settings.key_prefix.strip(),
        seconds=settings.timeout,
        max_megabytes=settings.max_megabytes,
        changes_world=changes_world,
        pass_refusals=pass_refusals,
    )


async def call(
    step: Step,
    settings: Access,
    method: str,
    body: tuple[str, str] | None,
    *,
    changes_world: bool,
    pass_refusals: bool = False,
    repeatable: bool = False,
) -> tuple[int, Json]:
    """The answer's status and value. What is `repeatable` is retried as if it changed nothing."""
    request = request_for(
        step,
        settings,
        method,
        body,
        changes_world=changes_world and not repeatable,
        pass_refusals=pass_refusals,
    )
    label = f"sends {method} to {request['url'].partition('?')[0][:200]}"
    origin = fixed_origin(settings.address)
    [answer] = await step.do(
        perform("http", request, label=label, changes_world=changes_world, endpoint=origin)
    )
    return answer["status"], answer["body"]


def _header(name: str, value: str) -> tuple[str, str]:
    value = value.strip()
    if len(value) > MAX_HEADER or re.search(r"[\x00-\x08\x0a-\x1f\x7f]", value):
        raise StepError(
            "http_bad_value",
            f"got a value for the header {name} that is not one line of at most {MAX_HEADER:,} characters. "
            "Check what arrives, or send the value in the body.",
        )
    return name, value


async def handle(request: Json, facilities: Facilities) -> tuple[Json, Receipt]:
    from studio.nodes.web.sending import attempt

    return await attempt(request, facilities)
