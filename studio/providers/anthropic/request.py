"""Writes a chat request as the body of a message."""

import hashlib
import json
import re
from collections.abc import Iterator
from typing import Any

from studio.providers.chat import ChatRequest, Message, Part, text_of, tool_calls_of
from studio.providers.wire import schemas
from studio.providers.wire.endpoint import Endpoint

MAX_TOKENS = 16_000
"""For a node that names no limit, since the API demands one. Thinking counts towards it."""


def body_of(endpoint: Endpoint, request: ChatRequest) -> dict[str, Any]:
    """This version of the API takes no temperature."""
    messages, tools = request["messages"], request.get("tools")
    body: dict[str, Any] = {
        "model": endpoint.model,
        "max_tokens": request.get("max_tokens", MAX_TOKENS),
        "messages": _turns(messages, as_text=not tools and any(map(tool_calls_of, messages))),
        "stream": True,
    }
    if (system := "\n\n".join(text_of(one) for one in messages if one["role"] == "system")).strip():
        body["system"] = system
    if tools:
        body["tools"] = [
            {
                "name": tool["name"],
                "description": tool["description"],
                "input_schema": schemas.for_tool(tool["parameters"]),
            }
            for tool in tools
        ]
        if body["messages"] and body["messages"][-1]["role"] == "user":
            # A tool loop sends all this again within seconds, at a tenth of the price if it is cached.
            body["messages"][-1]["content"][-1]["cache_control"] = {"type": "ephemeral"}
    if "reasoning" in request:
        body["thinking"] = {"type": "adaptive", "display": "summarized"}
        body["output_config"] = {"effort": request["reasoning"]}
    if "schema" in request:
        shape = {"type": "json_schema", "schema": schemas.without_bounds(request["schema"])}
        body.setdefault("output_config", {})["format"] = shape
    return body


def _turns(messages: list[Message], *, as_text: bool) -> list[dict[str, Any]]:
    """The user and the model take turns, and neither may say nothing."""
    turns: list[dict[str, Any]] = []
    ids = _Ids()
    for message in messages:
        if message["role"] == "system":
            continue
        role = "assistant" if message["role"] == "assistant" else "user"
        blocks = [
            block
            for part in message["parts"]
            for block in (_blocks_without_tools(part, ids) if as_text else _blocks(part, ids))
        ]
        if not blocks and role == "user":
            blocks = [{"type": "text", "text": "(nothing)"}]
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"] += blocks
        elif blocks:
            turns.append({"role": role, "content": blocks})
    return turns


def _blocks(part: Part, ids: "_Ids") -> Iterator[dict[str, Any]]:
    match part["type"]:
        case "text" if part["text"].strip():
            yield {"type": "text", "text": part["text"]}
        case "image":
            source = {"type": "base64", "media_type": part["media_type"], "data": part["data"]}
            yield {"type": "image", "source": source}
        case "thought" if "opaque" in part:
            yield part["opaque"]
        case "tool_call":
            yield {
                "type": "tool_use",
                "id": ids.new(part["id"]),
                "name": part["name"],
                "input": part["arguments"],
            }
        case "tool_result":
            content = {"content": part["text"]} if part["text"].strip() else {}
            yield {"type": "tool_result", "tool_use_id": ids.latest(part["id"]), **content}


def _blocks_without_tools(part: Part, ids: "_Ids") -> Iterator[dict[str, Any]]:
    """Tool blocks need their tools declared, and thinking is bound to the talk in which they were."""
    if part["type"] == "tool_call":
        arguments = json.dumps(part["arguments"], ensure_ascii=False)
        yield {"type": "text", "text": f"[Tool call {part['id']}: {part['name']} {arguments}]"}
    elif part["type"] == "tool_result":
        yield {"type": "text", "text": f"[Result of tool call {part['id']}]\n{part['text']}"}
    elif part["type"] != "thought":
        yield from _blocks(part, ids)


class _Ids:
    """Another provider's ids may hold characters that are refused here, or come again in every turn."""

    def __init__(self) -> None:
        self._latest: dict[str, str] = {}
        self._calls = 0

    def new(self, call_id: str) -> str:
        self._calls += 1
        fits = call_id not in self._latest and re.fullmatch(r"[A-Za-z0-9_-]+", call_id)
        made = hashlib.sha256(f"{self._calls} {call_id}".encode()).hexdigest()[:24]
        self._latest[call_id] = call_id if fits else f"call_{made}"
        return self._latest[call_id]

    def latest(self, call_id: str) -> str:
        return self._latest.get(call_id, call_id)
