"""Reads an agent's card and its replies, and writes requests, in each version and binding."""

import base64
import binascii
import ipaddress
from typing import NamedTuple, TypedDict
from urllib.parse import quote, urlencode, urljoin, urlsplit

from studio.errors import StepError
from studio.project.check_models import origin_of
from studio.values import Json, encode, it_said

CARD_PATH = "/.well-known/agent-card.json"
WORKING = ("submitted", "working")
_OLD_METHODS = {"SendMessage": "message/send", "GetTask": "tasks/get", "CancelTask": "tasks/cancel"}


class Interface(TypedDict):
    name: str
    """The agent's."""
    url: str
    old: bool
    """It speaks version 0.3."""
    rest: bool
    """HTTP+JSON, not JSON-RPC."""
    tenant: str


class Standing(TypedDict):
    """A task as it stands. A direct reply counts as a completed task without an id."""

    task: str
    context: str
    state: str
    mark: str
    """Tells a question from the same one asked again."""
    said: list[Json]
    """Each part has `text`, `data`, or a `name` with `url` or `raw`."""
    results: list[Json]


class Call(NamedTuple):
    method: str
    url: str
    body: str | None


def card_addresses(address: str) -> list[str]:
    """People give the card's own address, the agent's, or its server's."""
    parts = urlsplit(address)
    if parts.path.lower().endswith(".json"):
        return [address]
    paths = dict.fromkeys((parts.path.rstrip("/") + CARD_PATH, CARD_PATH))
    return [parts._replace(path=path, fragment="").geturl() for path in paths]


def interface_in(card: Json, address: str, allowed: str) -> Interface:
    """`allowed` is a further server, beside the card's own, that tasks and the key may go to."""
    listed = [one for one in _list(card.get("supportedInterfaces")) if isinstance(one, dict)]
    if "url" in card:
        main = {"url": card["url"], "transport": card.get("preferredTransport") or "JSONRPC"}
        listed += [
            {"url": one.get("url"), "protocolBinding": one.get("transport"), "protocolVersion": "0.3"}
            for one in (main, *_list(card.get("additionalInterfaces")))
            if isinstance(one, dict)
        ]
    for one in listed:
        binding, version = str(one.get("protocolBinding")).upper(), str(one.get("protocolVersion") or "1.0")
        old, rest = version.startswith("0.3"), binding == "HTTP+JSON"
        is_known = (binding == "JSONRPC" or (rest and not old)) and (old or version.partition(".")[0] == "1")
        if is_known and isinstance(one.get("url"), str):
            url = _within_trust(one["url"], address, allowed)
            name = " ".join(str(card.get("name") or "the remote agent").split())[:80]
            return Interface(name=name, url=url, old=old, rest=rest, tenant=str(one.get("tenant") or ""))
    raise StepError(
        "a2a_unsupported",
        "found an agent card that offers neither JSON-RPC nor HTTP+JSON in A2A 1 or 0.3. "
        "Ask whoever runs that agent to offer one.",
    )


def _within_trust(written: str, address: str, allowed: str) -> str:
    try:
        url = urljoin(address, written.strip())
    except ValueError:
        url = ""
    if (origin := origin_of(url)) is None or "@" in urlsplit(url).netloc:
        raise StepError("a2a_bad_reply", "found no valid address in the agent's card. Tell whoever runs it.")
    if origin in (origin_of(address), origin_of(allowed)):
        return url
    parts, ours = urlsplit(url), urlsplit(address)
    if _means_itself(parts.hostname or ""):
        # Cards often give the address that their server listens on, which is no use from outside.
        return parts._replace(scheme=ours.scheme, netloc=ours.netloc).geturl()
    raise StepError(
        "a2a_elsewhere",
        f"was told by the agent's card to send its task to another server, {origin}. "
        "If you trust it, enter it as the further server (also_at).",
    )


def _means_itself(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified


def sending(to: Interface, text: str, message_id: str, task: str, context: str) -> Call:
    """It asks for the task's id at once, so that a run which is interrupted can pick the task up again."""
    message: Json = {"messageId": message_id, "role": "ROLE_USER", "parts": [{"text": text}]}
    if to["old"]:
        message |= {"kind": "message", "role": "user", "parts": [{"kind": "text", "text": text}]}
    message |= {name: value for name, value in (("taskId", task), ("contextId", context)) if value}
    manner = {"blocking": False} if to["old"] else {"returnImmediately": True}
    parameters = {"message": message, "configuration": manner | {"historyLength": 0}}
    return _call(to, "SendMessage", parameters, "/message:send")


def getting(to: Interface, task: str) -> Call:
    path = f"/tasks/{quote(task, safe='')}?{urlencode({'historyLength': 0})}"
    call = _call(to, "GetTask", {"id": task, "historyLength": 0}, path)
    return Call("GET", call.url, None) if to["rest"] else call


def cancelling(to: Interface, task: str) -> Call:
    return _call(to, "CancelTask", {"id": task}, f"/tasks/{quote(task, safe='')}:cancel")


def _call(to: Interface, method: str, parameters: Json, path: str) -> Call:
    if to["rest"]:
        tenant = f"/{quote(to['tenant'], safe='')}" if to["tenant"] else ""
        return Call("POST", f"{to['url'].rstrip('/')}{tenant}{path}", encode(parameters).decode())
    parameters |= {"tenant": to["tenant"]} if to["tenant"] else {}
    body = {"jsonrpc": "2.0", "id": 1, "method": _OLD_METHODS[method] if to["old"] else method}
    return Call("POST", to["url"], encode(body | {"params": parameters}).decode())


def standing_in(body: Json, to: Interface) -> Standing:
    try:
        if error := body.get("error"):
            said = it_said(str(error.get("message") or ""))
            raise StepError(
                "a2a_refused",
                f"was refused by {to['name']}.{said} Ask whoever runs that agent.",
            )
        found = body if to["rest"] else body["result"]
        found = found.get("task") or found.get("message") or found
        context = str(found.get("contextId") or "")
        if "status" not in found:
            return Standing(
                task="", context=context, state="completed", mark="", said=_parts(found), results=[]
            )
        status = found["status"]
        state = status["state"].lower().removeprefix("task_state_").replace("-", "_")
        message = status.get("message") or {"parts": []}
        parts, mark = _parts(message), f"{status.get('timestamp')} {message.get('messageId')}"
        results = [part for artifact in found.get("artifacts") or () for part in _parts(artifact)]
        return Standing(
            task=str(found["id"]), context=context, state=state, mark=mark, said=parts, results=results
        )
    except (AttributeError, KeyError, TypeError, ValueError, binascii.Error):
        what = f"got a reply from {to['name']} that is not A2A. Check the address, or ask whoever runs it."
        raise StepError("a2a_bad_reply", what, in_doubt=True) from None


def _parts(holder: Json) -> list[Json]:
    """Neighbouring texts are one: an answer that was streamed is stored in its pieces."""
    parts: list[Json] = []
    pieces: list[str] = []
    for part in holder["parts"]:
        if "text" in part:
            pieces.append(part["text"])
            continue
        parts += [{"text": "".join(pieces)}] if pieces else []
        pieces = []
        if "data" in part:
            parts.append({"data": part["data"]})
            continue
        file = part.get("file") or part
        name = str(file.get("filename") or file.get("name") or holder.get("name") or "file")
        if url := file.get("url") or file.get("uri"):
            parts.append({"name": name, "url": str(url)})
        else:
            raw = base64.urlsafe_b64decode(file.get("raw", file.get("bytes")) + "==")
            parts.append({"name": name, "raw": base64.b64encode(raw).decode()})
    return [*parts, {"text": "".join(pieces)}] if pieces else parts


def _list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else []
