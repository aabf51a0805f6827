"""The stand-in model: it needs nothing, and gives labelled answers for trying a team's wiring."""

import asyncio
import json
import re

from studio.providers.chat import ChatRequest, OnFragment, Reply, text_of
from studio.providers.stand_in import stand_in

LABEL = "[Rehearsal]"
_LONGEST_EXCERPT = 80


async def chat(request: ChatRequest, on_fragment: OnFragment) -> Reply:
    asked = next((text_of(each) for each in reversed(request["messages"]) if each["role"] == "user"), "")
    text = answer_to(asked)
    if "rehearsed" in request:
        text = request["rehearsed"]
    elif "schema" in request:
        text = json.dumps(stand_in(request["schema"], text), ensure_ascii=False)
    for word in re.findall(r"\S+\s*", text):
        on_fragment("text", word)
        await asyncio.sleep(0)  # Lets parallel agents take turns, and a cancellation land.
    return {
        "message": {"role": "assistant", "parts": [{"type": "text", "text": text}]},
        "usage": None,
        "truncated": False,
    }


def answer_to(asked: str) -> str:
    return f"{LABEL} A stand-in answer to: {_excerpt(asked)}"


def _excerpt(asked: str) -> str:
    # Down a chain of agents, the earlier labels would crowd out the question.
    asked = " ".join(asked.replace(f"{LABEL} A stand-in answer to:", "").split())
    if len(asked) > _LONGEST_EXCERPT:
        return asked[:_LONGEST_EXCERPT].rstrip() + "…"
    return asked or "(nothing)"
