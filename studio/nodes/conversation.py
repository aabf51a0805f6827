"""An agent's talk with its model, in which it runs the tools that the model asks for."""

from studio.errors import StepError
from studio.extensions.kind import ToolError
from studio.nodes.abilities import Abilities
from studio.nodes.effects import chat, note
from studio.project.catalogue import Settings, setting
from studio.project.format import DEFAULT_MODEL, Node
from studio.providers.chat import ChatRequest, Message, Part, Reply, ToolCall, text_of, tool_calls_of
from studio.values import as_text

MAX_CALLS_PER_TURN = 64
LONGEST_RESULT = 100_000
"""In characters: what a model is given of one tool's answer."""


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
        "A token is about three quarters of a word.",
        ge=1,
        le=10_000_000,
        advanced=True,
        placeholder="The model's own limit",
    )

    def turns(self, node: Node) -> int:
        """A model may ask for a tool though it was offered none; it is told so, once."""
        return self.max_turns if node.extensions else min(self.max_turns, 2)


async def converse(
    abilities: Abilities, settings: TalkSettings, messages: list[Message], rehearsed: str = ""
) -> str:
    """Returns the model's answer, and adds all that was said to `messages`."""
    step = abilities.step
    request: ChatRequest = {"messages": messages}
    if abilities.offered:
        request["tools"] = abilities.specs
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
            messages.append({"role": "tool", "parts": await _use_tools(abilities, calls)})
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


async def _use_tools(abilities: Abilities, calls: list[ToolCall]) -> list[Part]:
    """Every call gets a result, even one that is not run, or the history would be malformed."""
    texts = await abilities.lanes.together([_use(abilities, call, at) for at, call in enumerate(calls)])
    return [
        {"type": "tool_result", "id": call["id"], "text": text}
        for call, text in zip(calls, texts, strict=True)
    ]


async def _use(abilities: Abilities, call: ToolCall, at: int) -> str:
    if call["name"] not in abilities.offered:
        known = ", ".join(abilities.offered) or "none"
        return f"Error: there is no tool called '{call['name']}'. Tools: {known}."
    if "malformed" in call:
        return "Error: the arguments were not a valid JSON object, so the tool was not run. Try again."
    if at >= MAX_CALLS_PER_TURN:
        return f"Error: not run, because one turn may use at most {MAX_CALLS_PER_TURN} tools."
    try:
        answer, edited = await abilities.use(abilities.offered[call["name"]], call["arguments"])
    except ToolError as error:
        return f"Error: {str(error)[:LONGEST_RESULT]}"
    text = answer.text
    if len(text) > LONGEST_RESULT:
        cut = f"only the first {LONGEST_RESULT:,} of {len(text):,} characters"
        warning = f"{abilities.step.title} was given {cut} that {call['name']} returned."
        await abilities.step.do(note("shortened", warning, warning=True))
        text = f"{text[:LONGEST_RESULT]}\n\n[This is {cut}. Ask for less at a time.]"
    if edited is not None:
        text = f"The person changed the arguments to {as_text(edited)}. With those, the result is:\n{text}"
    return text
