"""Tells a step's model calls: each one's exact prompt and reply, with what repeats folded."""

from collections.abc import Iterator

from studio.providers.chat import ChatRequest, Message, Reply, ToolSpec
from studio.runtime.amounts import counted
from studio.runtime.telling.parts import Bundle, Part

_SPEAKERS = {
    "system": "Instructions",
    "user": "Message",
    "assistant": "Earlier or example reply",
    "tool": "Tool result",
}
_OPTIONS = {"temperature": "temperature", "max_tokens": "longest reply, in tokens", "reasoning": "reasoning"}


def _described(tool: ToolSpec) -> list[Part]:
    return [Part(tool["name"], tool["description"]), Part("What it takes", tool["parameters"], folded=True)]


class Talk:
    """Is given the calls of one step, in order."""

    def __init__(self) -> None:
        self._told: list[tuple[Message, list[Part]]] = []
        self._before: ChatRequest = {"messages": []}
        self._tools: dict[str, str] = {}
        """The name of the tool, by the id of its call."""

    def prompt(self, request: ChatRequest) -> Iterator[Part | Bundle]:
        messages = request["messages"]
        pairs = zip(self._told, messages, strict=False)
        same = next((at for at, (told, one) in enumerate(pairs) if told[0] != one), len(self._told))
        del self._told[min(same, len(messages)) :]
        if self._told:
            label = f"{counted(len(self._told), 'message')} from before"
            yield Bundle(label, [part for _, parts in self._told for part in parts], is_repeat=True)
        for message in messages[len(self._told) :]:
            yield from self._hear(message)
        if tools := request.get("tools"):
            is_repeat = tools == self._before.get("tools")
            label = f"{counted(len(tools), 'tool')} offered" + ", as before" * is_repeat
            yield Bundle(label, [part for tool in tools for part in _described(tool)], is_repeat)
        if "schema" in request:
            yield Part("Shape that the reply must have", request["schema"], folded=True)
        if options := {words: value for name, words in _OPTIONS.items() if (value := request.get(name))}:
            yield Part("Options", options, folded=True)
        self._before = request

    def reply(self, reply: Reply) -> Iterator[Part]:
        self._hear(reply["message"])
        parts = list(self._parts(reply["message"], "Reply, cut off" if reply["truncated"] else "Reply"))
        yield from parts or [Part("Reply", "")]

    def _hear(self, message: Message) -> list[Part]:
        parts = list(self._parts(message, _SPEAKERS[message["role"]]))
        self._told.append((message, parts))
        return parts

    def _parts(self, message: Message, speaker: str) -> Iterator[Part]:
        for part in message["parts"]:
            if part["type"] == "text":
                yield Part(speaker, part["text"])
            elif part["type"] == "thought" and part["text"]:
                yield Part("Thinking", part["text"], "quiet")
            elif part["type"] == "tool_call":
                self._tools[part["id"]] = part["name"]
                yield Part(f"Asks for {part['name']}", part.get("malformed", part["arguments"]))
            elif part["type"] == "tool_result":
                yield Part(f"Result of {self._tools.get(part['id'], 'a tool')}", part["text"])
