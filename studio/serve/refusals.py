"""How the server says no: in the shape of a run's result, with the cause and the remedy."""

from collections.abc import Mapping

from starlette.responses import Response

from studio.errors import StudioError
from studio.runtime.result import INTERRUPTED, nothing_ran
from studio.values import Json, encode

_STATUSES = {
    "bad_json": 400,
    "bad_request": 400,
    "unauthorized": 401,
    "bad_host": 403,
    "bad_origin": 403,
    "not_found": 404,
    "bad_method": 405,
    "too_slow": 408,
    "too_large": 413,
    "bad_content_type": 415,
    "bad_input": 422,
    "bad_field": 422,
    "busy": 429,
    "internal": 500,
}
_UNAVAILABLE = 503
"""For every other code, since the request was not at fault: the disk is full, or the server is stopping."""
_HEADERS = {"unauthorized": {"www-authenticate": "Bearer"}, "busy": {"retry-after": "1"}}


def as_json(value: Json, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(encode(value), status, headers, "application/json")


def refusal(error: StudioError, headers: Mapping[str, str] | None = None) -> Response:
    status = _STATUSES.get(error.code, _UNAVAILABLE)
    return as_json(nothing_ran(error), status, headers or _HEADERS.get(error.code))


def answer(result: dict[str, Json]) -> Response:
    """A run that failed is an answer like any other. Only one that the server had to leave is not."""
    was_left = result["error"] and result["error"]["code"] == INTERRUPTED
    return as_json(result, _UNAVAILABLE if was_left else 200)
