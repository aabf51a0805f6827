"""How the server says no: in the shape of a run's result, with the cause and the remedy."""

from collections.abc import Mapping

from starlette.responses import Response

from studio.errors import StudioError
from studio.runtime.result import INTERRUPTED, nothing_ran
from studio.serve.limits import TooOften
from studio.values import Json, encode

_STATUSES = {
    "bad_json": 400,
    "bad_request": 400,
    "unauthorized": 401,
    "bad_host": 403,
    "bad_origin": 403,
    "not_found": 404,
    "unknown_run": 404,
    "bad_method": 405,
    "too_slow": 408,
    "nothing_waiting": 409,
    "not_a_question": 409,
    "not_ended": 409,
    "already_ended": 409,
    "run_busy": 409,
    "key_missing": 409,
    "model_missing": 409,
    "snapshot_missing": 409,
    "run_lost": 409,
    "too_large": 413,
    "bad_content_type": 415,
    "bad_input": 422,
    "bad_field": 422,
    "bad_edit": 422,
    "not_editable": 422,
    "key_reused": 422,
    "busy": 429,
    "too_many_streams": 429,
    "rate_limited": 429,
    "internal": 500,
}
_UNAVAILABLE = 503
"""For every other code, since the request was not at fault: the disk is full, or the server is stopping."""


def as_json(value: Json, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(encode(value), status, headers, "application/json")


def refusal(error: StudioError, headers: Mapping[str, str] | None = None) -> Response:
    status = _STATUSES.get(error.code, _UNAVAILABLE)
    if status == 401:
        headers = {"www-authenticate": 'Bearer realm="studio"'}
    elif status == 429:
        headers = {"retry-after": str(error.retry_after if isinstance(error, TooOften) else 1)}
    return as_json(nothing_ran(error), status, headers)


def codes_of(status: int) -> list[str]:
    found = [code for code, its in _STATUSES.items() if its == status]
    return found or ["stopping", INTERRUPTED, "home_unwritable", "journal", "temporal_unreachable"]


def answer(result: dict[str, Json]) -> Response:
    """A run that failed is an answer like any other. Only one that the server had to leave is not."""
    return as_json(result, _UNAVAILABLE if was_left(result) else 200)


def was_left(result: dict[str, Json]) -> bool:
    return bool(result["error"] and result["error"]["code"] == INTERRUPTED)
