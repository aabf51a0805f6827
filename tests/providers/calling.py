"""Calls a model as the runtime does, or runs an agent that uses it."""

import asyncio
from dataclasses import dataclass

import pytest

from studio.errors import StepError
from studio.project.format import Model
from studio.providers.builtin.library import Library
from studio.providers.network import new_client
from studio.runtime.connections import Connections
from studio.runtime.home import Home
from studio.runtime.model_calls import ModelCalls
from studio.runtime.secrets import Secrets
from tests.providers.asking import HELLO, Heard
from tests.support.teams import agent, project, team

APIS = ("openai-compatible", "openai", "anthropic")


@dataclass
class Answered(Heard):
    receipt: dict


def model_at(server, provider, **more):
    return {"provider": provider, "base_url": server.url, "model": "demo"} | more


def _with_calls(use):
    async def once():
        home = Home.find()
        async with new_client() as client:
            calls = ModelCalls(Secrets(), Library(home.models), home.pictures, lambda: client)
            try:
                return await use(calls)
            finally:
                await calls.close()

    return asyncio.run(once())


def answered(model, request=HELLO):
    fragments = []
    reply, receipt = _with_calls(
        lambda calls: calls.chat(Model(**model), request, None, "Writer", lambda *one: fragments.append(one))
    )
    return Answered(reply, fragments, receipt)


def refused(model, request=HELLO):
    with pytest.raises(StepError) as caught:
        answered(model, request)
    return caught.value


def embedded(model, texts):
    return _with_calls(lambda calls: calls.embed(Model(**model), texts))


def listed(address, provider, key=""):
    return Connections(Home.find(), Secrets()).models_at(Model(provider=provider, base_url=address), key)


def one_agent(model, instructions="Be brief.", **more):
    data = project(team({"a": agent(instructions, **more)}, "ask > a > answer"))
    return data | {"models": {"default": model}}


def call_of(call_id, expression="2*3"):
    call = {"type": "tool_call", "id": call_id, "name": "calculator", "arguments": {"expression": expression}}
    return {"role": "assistant", "parts": [call]}


def result_of(call_id, text):
    return {"role": "tool", "parts": [{"type": "tool_result", "id": call_id, "text": text}]}
