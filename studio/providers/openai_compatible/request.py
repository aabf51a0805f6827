"""Writes a chat request as the body of a chat completion."""

import json
from typing import Any

from studio.providers.chat import ChatRequest, Message, ToolCall, text_of, tool_calls_of
from studio.providers.openai_compatible.endpoint import Endpoint


def body_of(endpoint: Endpoint, request: ChatRequest) -> dict[str, Any]:
    body: dict[str, Any] = {
        "model": endpoint.model,
        "messages": [written for message in request["messages"] for written in _messages(message)],
        "stream": True,
        "stream_options": {"include_usage": True},
    }
    if tools := request.get("tools"):
        body["tools"] = [{"type": "function", "function": tool} for tool in tools]
    if "temperature" in request:
        body["temperature"] = request["temperature"]
    if "max_tokens" in request:
        # OpenAI's reasoning models refuse the old name, and Ollama does not know the new one.
        is_openai = f".{endpoint.url().host}".endswith((".api.openai.com", ".openai.azure.com"))
        body["max_completion_tokens" if is_openai else "max_tokens"] = request["max_tokens"]
    if "schema" in request:
        schema = request["schema"]
        strict = schema.get("type") == "object" and _is_closed(schema)
        body["response_format"] = {
            "type": "json_schema",
            "json_schema": {"name": "answer", "schema": schema, "strict": strict},
        }
    return body


def _messages(message: Message) -> list[dict[str, Any]]:
    if message["role"] == "tool":
        return [
            {"role": "tool", "tool_call_id": part["id"], "content": part["text"]}
            for part in message["parts"]
            if part["type"] == "tool_result"
        ]
    written = {**message.get("opaque", {}), "role": message["role"], "content": text_of(message)}
    if calls := tool_calls_of(message):
        written["content"] = written["content"] or None
        written["tool_calls"] = [_call(call) for call in calls]
    return [written]


def _call(call: ToolCall) -> dict[str, Any]:
    # A malformed call goes back with its empty arguments: servers refuse a history with broken JSON.
    function = {"name": call["name"], "arguments": json.dumps(call["arguments"], ensure_ascii=False)}
    return {**call.get("opaque", {}), "id": call["id"], "type": "function", "function": function}


def _is_closed(schema: Any) -> bool:
    """Whether every object requires all its properties and allows no others, as strict mode demands."""
    if not isinstance(schema, dict) or schema.keys() & {"allOf", "oneOf", "not", "if", "prefixItems"}:
        return False
    if not schema.keys() & {"type", "anyOf", "$ref"}:
        return False
    properties = schema.get("properties", {})
    if "object" in schema.get("type", ()) and (
        schema.get("additionalProperties") is not False or set(schema.get("required", ())) != set(properties)
    ):
        return False
    inner = [*properties.values(), *schema.get("$defs", {}).values(), *schema.get("anyOf", ())]
    if "array" in schema.get("type", ()):
        inner.append(schema.get("items"))
    return all(map(_is_closed, inner))
