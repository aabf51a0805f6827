"""What every model is asked and answers. All of it is plain JSON, because it is journaled."""

from collections.abc import Callable
from typing import Any, Literal, NotRequired, TypedDict


class Text(TypedDict):
    type: Literal["text"]
    text: str


class Thought(TypedDict):
    """The model's reasoning: shown apart, and never passed on to later steps."""

    type: Literal["thought"]
    text: str


class ToolCall(TypedDict):
    type: Literal["tool_call"]
    id: str
    name: str
    arguments: dict[str, Any]
    malformed: NotRequired[str]
    """What the model wrote, if that was no JSON object. `arguments` is then empty; the tool must not run."""
    opaque: NotRequired[dict[str, Any]]
    """The provider's own fields, such as a signature, which go back to it untouched."""


class ToolResult(TypedDict):
    type: Literal["tool_result"]
    id: str
    text: str


Part = Text | Thought | ToolCall | ToolResult


class Message(TypedDict):
    role: Literal["system", "user", "assistant", "tool"]
    parts: list[Part]
    opaque: NotRequired[dict[str, Any]]


class ToolSpec(TypedDict):
    name: str
    description: str
    parameters: dict[str, Any]


class ChatRequest(TypedDict):
    messages: list[Message]
    tools: NotRequired[list[ToolSpec]]
    temperature: NotRequired[float]
    max_tokens: NotRequired[int]
    schema: NotRequired[dict[str, Any]]
    """A JSON Schema that the answer's text must satisfy."""
    rehearsed: NotRequired[str]
    """What the stand-in model answers. No real model sees it."""


class Usage(TypedDict):
    input_tokens: int
    output_tokens: int


class Reply(TypedDict):
    message: Message
    usage: Usage | None
    """None when the server gave no count: unknown is not zero."""
    truncated: bool
    """The token limit cut the answer short."""


Channel = Literal["text", "thought"]
OnFragment = Callable[[Channel, str], None]
"""Receives the reply piece by piece as it streams."""


def text_of(message: Message) -> str:
    return "".join(part["text"] for part in message["parts"] if part["type"] == "text")


def tool_calls_of(message: Message) -> list[ToolCall]:
    return [part for part in message["parts"] if part["type"] == "tool_call"]
