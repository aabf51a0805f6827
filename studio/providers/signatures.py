"""Keeps a model's opaque fields, such as signed reasoning, from going to another that would refuse them."""

import hashlib
from typing import Any, cast

from studio.project.format import Model
from studio.project.presets import OPENAI_COMPATIBLE, address_of
from studio.providers.chat import Message


def signed(message: Message, model: Model) -> Message:
    return {**message, "signer": _signer(model)} if has_opaque(message) else message


def for_model(messages: list[Message], model: Model) -> list[Message]:
    own = _signer(model)
    # Stored runs hold messages that name no signer, which only this provider made.
    unnamed = own if model.provider == OPENAI_COMPATIBLE else None
    return [one if one.get("signer", unnamed) == own else plain(one) for one in messages]


def has_opaque(message: Message) -> bool:
    return "opaque" in message or any("opaque" in part for part in message["parts"])


def plain(message: Message) -> Message:
    parts: list[Any] = [
        {key: value for key, value in part.items() if key != "opaque"} for part in message["parts"]
    ]
    return cast(Message, {"role": message["role"], "parts": parts})


def _signer(model: Model) -> str:
    return hashlib.sha256(ascii([model.provider, address_of(model), model.model]).encode()).hexdigest()[:12]
