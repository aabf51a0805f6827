"""What every model is asked and answers. All of it is plain JSON, because it is journaled."""

from collections.abc import Callable
from typing import Any, Literal, NotRequired, TypedDict


class Text(TypedDict):
    type: Literal["text"]
    text: str
    opaque: NotRequired[dict[str, Any]]


class Image(TypedDict):
    """Made from a picture's mark just before a call, so it is never journaled."""

    type: Literal["image"]
    media_type: str
    data: str
    """In base 64."""


class Thought(TypedDict):
    """The model's reasoning: shown apart, and never passed on to later steps."""

    type: Literal["thought"]
    text: str
    opaque: NotRequired[dict[str, Any]]
    """The signed or encrypted block, exactly as it came. Its text may be empty."""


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


Part = Text | Image | Thought | ToolCall | ToolResult


class Message(TypedDict):
    role: Literal["system", "user", "assistant", "tool"]
    parts: list[Part]
    opaque: NotRequired[dict[str, Any]]
    signer: NotRequired[str]
    """Stands for the model that wrote the opaque fields, here and in the parts. No other is sent them."""


class ToolSpec(TypedDict):
    name: str
    description: str
    parameters: dict[str, Any]


class ChatRequest(TypedDict):
    messages: list[Message]
    tools: NotRequired[list[ToolSpec]]
    temperature: NotRequired[float]
    max_tokens: NotRequired[int]
    reasoning: NotRequired[str]
    """How hard the model is to think: low, medium or high."""
    schema: NotRequired[dict[str, Any]]
    """A JSON Schema that the answer's text must satisfy."""
    rehearsed: NotRequired[str]
    """What the stand-in model answers. No real model sees it."""


class Usage(TypedDict):
    input_tokens: int
    output_tokens: int
    cache_read_tokens: NotRequired[int]
    """These and the next are counted in `input_tokens` too."""
    cache_write_tokens: NotRequired[int]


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


def data_url(image: Image) -> str:
    return f"data:{image['media_type']};base64,{image['data']}"
