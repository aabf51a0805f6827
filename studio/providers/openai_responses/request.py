"""Writes a chat request as the body of a response."""

import hashlib
import json
from collections.abc import Iterator
from typing import Any

from studio.providers.chat import ChatRequest, Message, data_url, text_of
from studio.providers.wire import schemas
from studio.providers.wire.endpoint import Endpoint

_LONGEST_ID = 64


def body_of(endpoint: Endpoint, request: ChatRequest) -> dict[str, Any]:
    body: dict[str, Any] = {
        "model": endpoint.model,
        "input": [item for message in request["messages"] for item in _items(message)],
        "stream": True,
        "store": False,
        "include": ["reasoning.encrypted_content"],
    }
    if tools := request.get("tools"):
        # Strict is the default here, and would make every optional parameter required.
        body["tools"] = [
            {"type": "function", **tool, "parameters": schemas.for_tool(tool["parameters"]), "strict": False}
            for tool in tools
        ]
    if "temperature" in request:
        body["temperature"] = request["temperature"]
    if "max_tokens" in request:
        body["max_output_tokens"] = request["max_tokens"]
    if "reasoning" in request:
        body["reasoning"] = {"effort": request["reasoning"], "summary": "auto"}
    if "schema" in request:
        body["text"] = {"format": {"type": "json_schema", **schemas.named(request["schema"])}}
    return body


def _items(message: Message) -> Iterator[dict[str, Any]]:
    if message["role"] == "assistant":
        yield from _said(message)
    elif message["role"] == "tool":
        for part in message["parts"]:
            if part["type"] == "tool_result":
                yield {"type": "function_call_output", "call_id": _id(part["id"]), "output": part["text"]}
    elif any(part["type"] == "image" for part in message["parts"]):
        content = [
            {"type": "input_image", "image_url": data_url(part), "detail": "auto"}
            if part["type"] == "image"
            else {"type": "input_text", "text": part["text"]}
            for part in message["parts"]
            if part["type"] == "image" or part["type"] == "text"
        ]
        yield {"type": "message", "role": message["role"], "content": content}
    else:
        yield {"type": "message", "role": message["role"], "content": text_of(message)}


def _said(message: Message) -> Iterator[dict[str, Any]]:
    """An item's id ties it to the reasoning before it, so ids go back only together with that."""
    reasoned = False
    for part in message["parts"]:
        if part["type"] == "thought":
            item = part.get("opaque", {})
            # With only its id, the server would look for it among what it was told not to store.
            if reasoned := bool(item.get("encrypted_content") or item.get("content")):
                yield item
        elif part["type"] == "text":
            own = part.get("opaque", {})
            if reasoned and "id" in own:
                content = [{"type": "output_text", "text": part["text"], "annotations": []}]
                yield {
                    **own,
                    "type": "message",
                    "role": "assistant",
                    "status": "completed",
                    "content": content,
                }
            else:
                phase = {"phase": own["phase"]} if "phase" in own else {}
                yield {"type": "message", "role": "assistant", "content": part["text"], **phase}
        elif part["type"] == "tool_call":
            yield {
                **(part.get("opaque", {}) if reasoned else {}),
                "type": "function_call",
                "call_id": _id(part["id"]),
                "name": part["name"],
                "arguments": json.dumps(part["arguments"], ensure_ascii=False),
            }


def _id(call_id: str) -> str:
    """Another provider's may be too long."""
    return call_id if len(call_id) <= _LONGEST_ID else hashlib.sha256(call_id.encode()).hexdigest()[:32]
