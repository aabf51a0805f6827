"""Puts one request to a scripted server, as the provider tests all do."""

import asyncio
from dataclasses import dataclass
from typing import Any

import pytest

from studio.errors import StepError
from studio.providers.chat import ChatRequest, Message, Reply
from studio.providers.network import new_client
from studio.providers.openai_compatible import chat
from studio.providers.wire.endpoint import Endpoint
from tests.support.model_server import Answer, ModelServer


def message(role: Any, text: str) -> Message:
    return {"role": role, "parts": [{"type": "text", "text": text}]}


HELLO: ChatRequest = {"messages": [message("user", "Hello")]}
CALCULATOR = {
    "name": "calculator",
    "description": "Works out an arithmetic expression exactly.",
    "parameters": {
        "type": "object",
        "properties": {"expression": {"type": "string"}},
        "required": ["expression"],
    },
}


@dataclass
class Heard:
    reply: Reply
    fragments: list[tuple[str, str]]

    @property
    def parts(self) -> list[Any]:
        return self.reply["message"]["parts"]

    def streamed(self, channel: str) -> str:
        return "".join(text for each, text in self.fragments if each == channel)


def call(endpoint: Endpoint, request: ChatRequest = HELLO) -> Heard:
    async def once() -> Heard:
        fragments: list[tuple[str, str]] = []
        async with new_client() as client:
            return Heard(
                await chat(client, endpoint, request, lambda *each: fragments.append(each)), fragments
            )

    return asyncio.run(once())


def hear(answer: Answer, request: ChatRequest = HELLO) -> Heard:
    with ModelServer(lambda _: answer) as server:
        return call(Endpoint(server.url, "demo"), request)


def sent(request: ChatRequest) -> dict[str, Any]:
    with ModelServer(lambda _: "Fine.") as server:
        call(Endpoint(server.url, "demo"), request)
    return server.requests[0]


def failure(answer: Answer, request: ChatRequest = HELLO, **settings: Any) -> StepError:
    """The error of a single attempt, with the server's address written as HOST."""
    with ModelServer(lambda _: answer) as server, pytest.raises(StepError) as caught:
        call(Endpoint(server.url, "demo", **settings), request)
    assert len(server.requests) == 1
    caught.value.message = caught.value.message.replace(server.address, "HOST")
    return caught.value
