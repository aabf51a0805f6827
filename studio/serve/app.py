"""The routes."""

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

from studio.errors import StudioError
from studio.serve.access import Access
from studio.serve.body import input_in, json_in
from studio.serve.gate import Gate
from studio.serve.page import page
from studio.serve.refusals import answer, as_json, refusal
from studio.serve.service import Service


def application(service: Service, access: Access) -> ASGIApp:
    front_page = page()

    async def front(request: Request) -> Response:
        if request.method != "POST":
            return front_page
        # Before the body too, so that a full server reads none.
        service.require_room()
        return answer(await service.run(input_in(await json_in(request))))

    async def health(_: Request) -> Response:
        return as_json({"status": "ok"})

    app = Starlette(
        routes=[Route("/", front, methods=["GET", "POST"]), Route("/health", health)],
        middleware=[Middleware(Gate, access, service.note_fault)],
        exception_handlers={404: _no_route, 405: _no_route},
    )
    app.router.redirect_slashes = False
    return app


async def _no_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    remedy = "To run the team, POST to /."
    if error.status_code == 404:
        raise StudioError("not_found", f"There is nothing at this address. {remedy}")
    message = f"This address does not take {request.method[:20]}. {remedy}"
    return refusal(StudioError("bad_method", message), error.headers)
