"""Prints the figures in docs/models.md: python -m tests.providers.measure_tool_use [MODEL.gguf]"""

import asyncio
import sys
import time
from pathlib import Path

from studio.providers.builtin.server import LocalServers
from studio.providers.chat import text_of, tool_calls_of
from tests.providers.asking import CALCULATOR, message
from tests.support.real_model import small_model

WEATHER = {
    "name": "weather",
    "description": "Gives the current weather in a city.",
    "parameters": {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
}
# None of these was used in choosing the prompt. Each has the tool's result, or None if it needs no tool.
QUESTIONS = [
    (CALCULATOR, "What is 23 x 41?", "943"),
    (CALCULATOR, "Multiply 86 by 19.", "1634"),
    (CALCULATOR, "What is 912 minus 477?", "435"),
    (CALCULATOR, "Work out 675 / 15.", "45"),
    (CALCULATOR, "How much is 318 + 264 + 77?", "659"),
    (CALCULATOR, "Tickets cost 14 euros. What do 36 tickets cost?", "504"),
    (WEATHER, "What is the weather like in Nairobi?", "24 degrees"),
    (WEATHER, "How cold is it in Quebec today?", "3 degrees"),
    (CALCULATOR, "What is the capital of Japan?", None),
    (CALCULATOR, "Suggest a name for a bakery.", None),
    (CALCULATOR, "Why do cats purr?", None),
    (CALCULATOR, "Give me 3 tips for a job interview.", None),
    (CALCULATOR, "What happened in Berlin in 1989?", None),
    (CALCULATOR, "Is remote work good for a small firm?", None),
    (WEATHER, "Who painted the Mona Lisa?", None),
    (WEATHER, "Write a greeting for a new colleague.", None),
]


async def measure(path: Path) -> None:
    servers = LocalServers()

    async def ask(messages, **request):
        return await servers.chat(path, {"messages": messages, "temperature": 0, **request}, lambda *_: None)

    for label, tokens in (("start and first token", 1), ("answer", 200)):
        began = time.perf_counter()
        reply = await ask([message("user", "Tell a long story about a fox.")], max_tokens=tokens)
        print(f"{label}: {time.perf_counter() - began:.1f} s, {reply['usage']}")

    for tool, question, result in QUESTIONS:
        messages = [message("system", "You are a helpful assistant."), message("user", question)]
        reply = await ask(messages, tools=[tool], max_tokens=60)
        if calls := tool_calls_of(reply["message"]):
            returned = {"type": "tool_result", "id": calls[0]["id"], "text": result or "Error"}
            messages += [reply["message"], {"role": "tool", "parts": [returned]}]
            reply = await ask(messages, tools=[tool], max_tokens=60)
        verdict = "right" if bool(calls) == bool(result) else "WRONG"
        print(verdict, question, [call["arguments"] for call in calls], repr(text_of(reply["message"])))
    await servers.close()


if __name__ == "__main__":
    asyncio.run(measure(Path(sys.argv[1]) if sys.argv[1:] else small_model()))
