"""Writes a chat request as the body of a chat completion."""

import json
from typing import Any

from studio.providers.chat import ChatRequest, Message, ToolCall, data_url, text_of, tool_calls_of
from studio.providers.wire import schemas
from studio.providers.wire.endpoint import Endpoint

_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}
"""Gemini refuses a tool call without its signature, unless this says that another model made it."""


def body_of(endpoint: Endpoint, request: ChatRequest) -> dict[str, Any]:
    body: dict[str, Any] = {
        "model": endpoint.model,
        "messages": [written for message in request["messages"] for written in _messages(message)],
        "stream": True,
        "stream_options": {"include_usage": True},
    }
    if endpoint.url().host == "generativelanguage.googleapis.com" or endpoint.provider == "gemini":
        for message in body["messages"]:
            if "tool_calls" in message:
                message["tool_calls"][0].setdefault("extra_content", _UNSIGNED)
    if "reasoning" in request:
        body["reasoning_effort"] = request["reasoning"]
    if tools := request.get("tools"):
        body["tools"] = [
            {"type": "function", "function": {**tool, "parameters": schemas.for_tool(tool["parameters"])}}
            for tool in tools
        ]
    if "temperature" in request:
        body["temperature"] = request["temperature"]
    if "max_tokens" in request:
        # OpenAI's reasoning models refuse the old name, and Ollama does not know the new one.
        is_openai = f".{endpoint.url().host}".endswith((".api.openai.com", ".openai.azure.com"))
        body["max_completion_tokens" if is_openai else "max_tokens"] = request["max_tokens"]
    if "schema" in request:
        body["response_format"] = {"type": "json_schema", "json_schema": schemas.named(request["schema"])}
    return body


def _messages(message: Message) -> list[dict[str, Any]]:
    if message["role"] == "tool":
        return [
            {"role": "tool", "tool_call_id": part["id"], "content": part["text"]}
            for part in message["parts"]
            if part["type"] == "tool_result"
        ]
    written = {**message.get("opaque", {}), "role": message["role"], "content": text_of(message)}
    if any(part["type"] == "image" for part in message["parts"]):
        written["content"] = [
            {"type": "image_url", "image_url": {"url": data_url(part)}}
            if part["type"] == "image"
            else {"type": "text", "text": part["text"]}
            for part in message["parts"]
            if part["type"] == "image" or part["type"] == "text"
        ]
    if calls := tool_calls_of(message):
        written["content"] = written["content"] or None
        written["tool_calls"] = [_call(call) for call in calls]
    return [written]


def _call(call: ToolCall) -> dict[str, Any]:
    # A malformed call goes back with its empty arguments: servers refuse a history with broken JSON.
    function = {"name": call["name"], "arguments": json.dumps(call["arguments"], ensure_ascii=False)}
    return {**call.get("opaque", {}), "id": call["id"], "type": "function", "function": function}
