"""Sends one message to a webhook. Its address is the secret, so no error and no result holds any of it."""

import asyncio
import contextlib
import re

import httpx

from studio.errors import StepError
from studio.extensions.desk import Workplace
from studio.nodes.chats.services import SERVICES, service_at
from studio.nodes.web.body import read_at_most, text_of, value_of
from studio.nodes.web.failures import Failures, Terms
from studio.nodes.web.key import Key
from studio.nodes.web.sending import CONNECT_SECONDS, USUAL_HEADERS
from studio.project.check_models import origin_of
from studio.values import Json, encode

_SECONDS = 60
_LONGEST_ANSWER = 1 << 16


async def _address(place: Workplace, request: Json) -> httpx.URL:
    address = await place.key(request["key"], request["key_env"], what="the chat") or ""
    # A server that refuses a request often quotes its path, or the token in it.
    for part in re.findall(r"[^/?&=]{16,}", address.partition("://")[2].partition("/")[2]):
        place.services.conceal(part)
    with contextlib.suppress(httpx.InvalidURL, ValueError):
        if origin_of(address):
            return httpx.URL(address)
    raise StepError(
        "key_unusable",
        "has a webhook address that is not a web address. Copy all of it again, from https:// on.",
    )


async def service_of(place: Workplace, request: Json) -> str:
    url = await _address(place, request)
    if service := service_at(url.host, url.path) if request["service"] == "auto" else request["service"]:
        return str(service)
    raise StepError(
        "unknown_service", "cannot tell the chat service from the webhook's address. Choose it (service)."
    )


async def send(place: Workplace, request: Json) -> None:
    url, service = await _address(place, request), SERVICES[request["service"]]
    if request["service"] == "discord":
        # Otherwise it answers before it knows whether the message was taken.
        url = url.copy_merge_params({"wait": "true"})
    failures = Failures(Terms(seconds=_SECONDS, max_megabytes=1, changes_world=True), service.title, Key())
    outgoing = httpx.Request(
        "POST",
        url,
        headers=USUAL_HEADERS | {"Content-Type": "application/json; charset=utf-8"},
        content=encode(service.body(request["text"])),
        extensions={"timeout": httpx.Timeout(None, connect=CONNECT_SECONDS).as_dict()},
    )
    client = place.services.client()
    try:
        async with asyncio.timeout(_SECONDS):
            async with contextlib.aclosing(await client.send(outgoing, stream=True)) as response:
                if response.is_success:
                    return
                content = await read_at_most(response, _LONGEST_ANSWER) or b""
    except (httpx.RequestError, TimeoutError) as error:
        failure = failures.of_transport(error)
    else:
        if response.is_redirect or response.status_code in (401, 403, 404, 410):
            raise StepError(
                "webhook_gone",
                f"had its webhook refused by {service.title} (error {response.status_code}). "
                "It may have been removed. Make a new one, and enter its address.",
            )
        failure = failures.of_status(response, value_of(response, text_of(response, content) or ""))
    if before := request["number"] - 1:
        failure.message += f" The {before} message{'s' * (before > 1)} before it had been posted."
    raise failure
