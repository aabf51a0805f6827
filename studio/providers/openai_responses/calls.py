"""One attempt at a response."""

import httpx

from studio.providers.chat import ChatRequest, OnFragment, Reply
from studio.providers.openai_responses.reply import Assembler
from studio.providers.openai_responses.request import body_of
from studio.providers.wire import exchange
from studio.providers.wire.endpoint import Endpoint
from studio.providers.wire.failures import Refusal


async def chat(
    client: httpx.AsyncClient, endpoint: Endpoint, request: ChatRequest, on_fragment: OnFragment
) -> Reply:
    body = body_of(endpoint, request)
    while True:
        assembler = Assembler(endpoint, on_fragment, turn=len(request["messages"]))
        try:
            await exchange.stream(client, endpoint, "/responses", body, assembler)
        except Refusal as refusal:
            # Which models think, and which accounts may read their thoughts, only the server knows.
            if not refusal.before_work:
                raise
            if "include" in body and refusal.objects_to(r'"include"|encrypted content is not supported'):
                del body["include"]
            elif "summary" in body.get("reasoning", ()) and refusal.objects_to(r"reasoning.summar"):
                del body["reasoning"]["summary"]
            else:
                raise
        else:
            return assembler.reply(request.get("max_tokens"))
