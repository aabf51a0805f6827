"""Puts the faces together behind the gate."""

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp

from studio.errors import StudioError
from studio.serve import metrics, openapi, workflow
from studio.serve.a2a import web as a2a
from studio.serve.body import OTHER_FACES
from studio.serve.gate import Gate
from studio.serve.mcp import web as mcp
from studio.serve.refusals import refusal
from studio.serve.site import Site


def mount_faces(site: Site) -> None:
    """Each adds its routes, lifespans and onlookers."""
    workflow.mount(site)
    mcp.mount(site)
    a2a.mount(site)
    openapi.mount(site)
    metrics.mount(site)


def application(site: Site) -> ASGIApp:
    app = Starlette(
        routes=site.routes,
        middleware=[Middleware(Gate, site)],
        exception_handlers={404: _no_route, 405: _no_route},
    )
    app.router.redirect_slashes = False
    return app


async def _no_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    if error.status_code == 404:
        remedy = f"To run the team, POST to /. {OTHER_FACES} The other routes are in /openapi.json."
        raise StudioError("not_found", f"There is nothing at this address. {remedy}")
    taken = sorted(set((error.headers or {})["Allow"].split(", ")) - {"HEAD"})
    message = f"This address does not take {request.method[:20]}. Use {' or '.join(taken)}."
    return refusal(StudioError("bad_method", message), error.headers)
