"""Shortens a talk that is too long for its model, and says what was left out."""

import json
from dataclasses import dataclass

from studio.pictures import MARK
from studio.providers.chat import ChatRequest, Message, Part

BYTES_PER_TOKEN = 4
"""About right for English prose. Code and figures take more tokens, and then the server objects."""
_PICTURE_BYTES = 1500 * BYTES_PER_TOKEN
_LEAST_KEPT = 400
"""Characters of each newest result: with none, the model would only call its tool again."""
_TURNS_OF_A_DECISION = 3
"""Its question may be followed by a request for fields, and that by one for a repair."""


@dataclass(frozen=True)
class Trimmed:
    request: ChatRequest
    turns: int = 0
    results: int = 0

    def __str__(self) -> str:
        turns = "the oldest turn" if self.turns == 1 else f"the {self.turns} oldest turns"
        results = f"some or all of {self.results} tool result{'s' * (self.results > 1)}"
        return " and ".join([turns] * bool(self.turns) + [results] * bool(self.results))


def size_of(request: ChatRequest) -> int:
    """In bytes, as a stand-in for tokens, which only the server can count."""
    tools = len(json.dumps(request["tools"])) if request.get("tools") else 0
    return tools + sum(map(_size, request["messages"]))


def trimmed(request: ChatRequest, size: int) -> Trimmed:
    """As near to that size as it gets. The instructions, the question and every call's result slot stay."""
    messages = request["messages"]
    excess = size_of(request) - size
    starts = [at for at, message in enumerate(messages) if message["role"] == "user"]
    needed = _TURNS_OF_A_DECISION if "schema" in request else 1
    turns = 0
    while excess > 0 and turns < len(starts) - needed:
        turn = messages[starts[turns] : starts[turns + 1]]
        excess -= sum(_size(message) for message in turn if message["role"] != "system")
        turns += 1
    kept = [
        message
        for at, message in enumerate(messages)
        if not turns or at >= starts[turns] or message["role"] == "system"
    ]
    with_results = [at for at, message in enumerate(kept) if message["role"] == "tool"]
    results = 0
    for at in with_results:
        if excess <= 0:
            break
        shorter = _shortened(kept[at], excess, _LEAST_KEPT if at == with_results[-1] else 0)
        results += sum(old != new for old, new in zip(kept[at]["parts"], shorter["parts"], strict=True))
        excess -= _size(kept[at]) - _size(shorter)
        kept[at] = shorter
    return Trimmed({**request, "messages": kept}, turns, results)


def _shortened(message: Message, excess: int, least: int) -> Message:
    """Cuts its results to one length, the greatest that saves enough, so that short ones stay whole."""

    def cut_to(length: int) -> Message:
        return {**message, "parts": [_cut(part, length) for part in message["parts"]]}

    wanted = _size(message) - excess
    low, high = least, max(least, wanted)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if _size(cut_to(middle)) <= wanted else (low, middle - 1)
    return cut_to(low)


def _cut(part: Part, length: int) -> Part:
    if part["type"] != "tool_result":
        return part
    text = part["text"]
    shorter = f"{text[:length]}\n[{len(text) - length:,} more characters were left out for lack of room.]"
    return {**part, "text": shorter.lstrip("\n")} if len(shorter) < len(text) else part


def _size(message: Message) -> int:
    size = 0
    for part in message["parts"]:
        if part["type"] == "tool_call":
            size += len(part["name"]) + len(json.dumps(part["arguments"]))
        elif part["type"] == "text" or part["type"] == "tool_result":
            size += len(part["text"].encode(errors="replace"))
            size += _PICTURE_BYTES * len(MARK.findall(part["text"]))
    return size
