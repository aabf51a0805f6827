"""One attempt at finding an agent, sending it a message, or following its task."""

import asyncio
import contextlib
import uuid

from studio.errors import StepError
from studio.nodes.a2a import wire
from studio.nodes.kind import STOPPED, Facilities, Receipt
from studio.nodes.web.calling import Request
from studio.nodes.web.sending import attempt
from studio.project.check_models import host_of
from studio.values import Json

_FIRST_PAUSE = 0.05
_LONGEST_PAUSE = 2.0
_SECONDS_TO_CANCEL = 3


async def handle(request: Json, facilities: Facilities) -> tuple[Json, Receipt]:
    access: Request = request["access"]
    if request["do"] == "find":
        found = await _find(access, request["also_at"], facilities)
        return found, {"note": f"found {found['name']}"}
    to: wire.Interface = request["to"]
    if request["do"] == "send":
        call = wire.sending(to, request["text"], str(uuid.uuid4()), request["task"], request["context"])
        standing = await _exchange(access, to, call, facilities)
    else:
        standing = await _follow(access | {"changes_world": False}, to, request, facilities)
    return standing, {"note": f"hears from {to['name']}: {standing['state'].replace('_', ' ')}"}


async def _find(access: Request, also_at: str, facilities: Facilities) -> wire.Interface:
    for url in wire.card_addresses(access["url"]):
        try:
            answer, _ = await attempt(
                access | {"method": "GET", "url": url, "changes_world": False}, facilities
            )
        except StepError as error:
            if error.code not in ("http_not_found", "http_refused"):
                raise
            continue
        if isinstance(card := answer["body"], dict) and card.keys() & {"supportedInterfaces", "url"}:
            return wire.interface_in(card, url, also_at)
    raise StepError(
        "a2a_no_card",
        f"found no agent card at {host_of(access['url'])}. "
        "Check the address, or enter that of the card itself.",
    )


async def _follow(
    access: Request, to: wire.Interface, request: Json, facilities: Facilities
) -> wire.Standing:
    """`answered` is how the task stood when it was last sent a reply, and so is no news."""
    pause = _FIRST_PAUSE
    try:
        async with asyncio.timeout(request["seconds"]):
            while True:
                standing = await _exchange(access, to, wire.getting(to, request["task"]), facilities)
                if standing["state"] not in wire.WORKING and standing != request["answered"]:
                    return standing
                await asyncio.sleep(pause)
                pause = min(pause * 1.5, _LONGEST_PAUSE)
    except TimeoutError:
        await _cancel(access, to, request["task"], facilities)
        raise StepError(
            "a2a_too_slow",
            f"had no answer from {to['name']} after {request['seconds']:g} s, and cancelled its task. "
            "Let it take longer (max_seconds).",
        ) from None
    except asyncio.CancelledError as stop:
        # When the app merely closes, the task goes on, and a resumed run collects its result.
        if stop.args == (STOPPED,):
            await _cancel(access, to, request["task"], facilities)
        raise


async def _cancel(access: Request, to: wire.Interface, task: str, facilities: Facilities) -> None:
    with contextlib.suppress(StepError):
        await _exchange(access | {"seconds": _SECONDS_TO_CANCEL}, to, wire.cancelling(to, task), facilities)


async def _exchange(
    access: Request, to: wire.Interface, call: wire.Call, facilities: Facilities
) -> wire.Standing:
    headers = [*access["headers"], ("A2A-Version", "0.3" if to["old"] else "1.0")]
    headers += [("Content-Type", "application/json")] if call.body else []
    sent: Request = access | {"method": call.method, "url": call.url, "body": call.body, "headers": headers}
    answer, _ = await attempt(sent, facilities)
    return wire.standing_in(answer["body"], to)
