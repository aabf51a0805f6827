"""The routes of A2A. What is behind them waits for the first request, so that a server starts sooner."""

from functools import cache
from typing import TYPE_CHECKING

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from studio.serve.callers import caller_of
from studio.serve.site import Site

if TYPE_CHECKING:
    from studio.serve.a2a.rpc import Agent

PATH = "/a2a"


def mount(site: Site) -> None:
    @cache
    def agent() -> "Agent":
        from studio.serve.a2a.rpc import Agent

        return Agent(site, PATH)

    async def card(request: Request) -> Response:
        caller_of(request.scope, "a2a")
        return agent().card(request)

    async def call(request: Request) -> Response:
        return await agent().answer(request, caller_of(request.scope, "a2a"))

    site.routes += [Route("/.well-known/agent-card.json", card), Route(PATH, call, methods=["POST"])]
