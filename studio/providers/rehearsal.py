"""The stand-in model: it needs nothing, and gives labelled answers for trying a team's wiring."""

import asyncio
import json
import re

from studio.providers.chat import ChatRequest, OnFragment, Reply, text_of
from studio.providers.stand_in import stand_in

LABEL = "[Rehearsal]"
_LONGEST_EXCERPT = 80


async def chat(request: ChatRequest, on_fragment: OnFragment) -> Reply:
    text = f"{LABEL} A stand-in answer to: {_excerpt(request)}"
    if "schema" in request:
        text = json.dumps(stand_in(request["schema"], text), ensure_ascii=False)
    for word in re.findall(r"\S+\s*", text):
        on_fragment("text", word)
        await asyncio.sleep(0)  # Lets parallel agents take turns, and a cancellation land.
    return {
        "message": {"role": "assistant", "parts": [{"type": "text", "text": text}]},
        "usage": None,
        "truncated": False,
    }


def _excerpt(request: ChatRequest) -> str:
    asked = next((text_of(each) for each in reversed(request["messages"]) if each["role"] == "user"), "")
    # Down a chain of agents, the earlier labels would crowd out the question.
    asked = " ".join(asked.replace(f"{LABEL} A stand-in answer to:", "").split())
    if len(asked) > _LONGEST_EXCERPT:
        return asked[:_LONGEST_EXCERPT].rstrip() + "…"
    return asked or "(nothing)"
