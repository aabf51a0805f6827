"""An agent's talk with its model, in which it runs the tools that the model asks for."""

from studio.errors import StepError
from studio.extensions.kind import Tool
from studio.nodes.effects import chat, perform
from studio.nodes.kind import Step
from studio.project.catalogue import Settings, setting
from studio.project.format import DEFAULT_MODEL, Node
from studio.providers.chat import ChatRequest, Message, Part, Reply, ToolCall, text_of, tool_calls_of
from studio.values import Json, as_text

MAX_CALLS_PER_TURN = 64

Tools = dict[str, tuple[str, Tool]]
"""By the name that the model sees: the extension's name and its tool."""


class TalkSettings(Settings):
    instructions: str = setting(
        "",
        "Instructions",
        "What the agent should do with whatever arrives.",
        editor="template",
        placeholder="Answer in two friendly sentences.",
    )
    model: str = setting(DEFAULT_MODEL, "Model", editor="model")
    max_turns: int = setting(
        10,
        "Maximum turns",
        "How often it may ask its model while it uses tools.",
        ge=1,
        le=1000,
        advanced=True,
    )
    max_tokens: int | None = setting(
        None,
        "Longest reply, in tokens",
        ge=1,
        le=10_000_000,
        advanced=True,
        placeholder="The model's own limit",
    )

    def turns(self, node: Node) -> int:
        """A model may ask for a tool though it was offered none; it is told so, once."""
        return self.max_turns if node.extensions else min(self.max_turns, 2)


async def converse(step: Step, settings: TalkSettings, messages: list[Message], rehearsed: str = "") -> str:
    """Returns the model's answer, and adds all that was said to `messages`."""
    tools = _tools(step)
    request: ChatRequest = {"messages": messages}
    if tools:
        request["tools"] = [
            {"name": name, "description": tool.description, "parameters": tool.parameters}
            for name, (_, tool) in tools.items()
        ]
    if settings.max_tokens:
        request["max_tokens"] = settings.max_tokens
    if rehearsed:
        request["rehearsed"] = rehearsed

    turns = settings.turns(step.team.nodes[step.node])
    for turn in range(1, turns + 1):
        reply: Reply = (await step.do(chat(settings.model, request)))[0]
        messages.append(reply["message"])
        calls = tool_calls_of(reply["message"])
        if not calls:
            return answer_in(reply)
        if turn < turns:
            messages.append({"role": "tool", "parts": await _use_tools(step, tools, calls)})
    raise StepError(
        "too_many_turns",
        f"was still using tools after {turns} turns. "
        "Make its instructions clearer, or raise its maximum turns (max_turns).",
    )


def answer_in(reply: Reply) -> str:
    """Empty text is an answer, unless the model plainly never got as far as answering."""
    message = reply["message"]
    only_thought = "opaque" in message or any(part["type"] == "thought" for part in message["parts"])
    text = text_of(message)
    if not text.strip() and (only_thought or reply["truncated"]):
        raise StepError(
            "no_answer", "stopped before it had answered. Allow it a longer reply, or choose another model."
        )
    return text


def _tools(step: Step) -> Tools:
    tools: Tools = {}
    for extension, kind in step.extensions.items():
        for tool in kind.tools:
            tools[f"{tool.name}_{len(tools) + 1}" if tool.name in tools else tool.name] = (extension, tool)
    return tools


async def _use_tools(step: Step, tools: Tools, calls: list[ToolCall]) -> list[Part]:
    """Every call gets a result, even one that is not run, or the history would be malformed."""
    texts: dict[int, str] = {}
    effects: dict[int, Json] = {}
    for at, call in enumerate(calls):
        if call["name"] not in tools:
            texts[at] = (
                f"Error: there is no tool called '{call['name']}'. Tools: {', '.join(tools) or 'none'}."
            )
        elif "malformed" in call:
            texts[at] = (
                "Error: the arguments were not a valid JSON object, so the tool was not run. Try again."
            )
        elif len(effects) == MAX_CALLS_PER_TURN:
            texts[at] = f"Error: not run, because one turn may use at most {MAX_CALLS_PER_TURN} tools."
        else:
            extension, tool = tools[call["name"]]
            request = {"extension": extension, "tool": tool.name, "arguments": call["arguments"]}
            label = f"uses {tool.name}: {', '.join(map(as_text, call['arguments'].values()))[:200]}"
            effects[at] = perform("tool", request, label=label, changes_world=tool.changes_world)
    texts.update(zip(effects, await step.do(*effects.values()), strict=True))
    return [{"type": "tool_result", "id": call["id"], "text": texts[at]} for at, call in enumerate(calls)]
