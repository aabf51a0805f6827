"""`/openapi.json`: the routes that are plain HTTP, with this team's input."""

from collections.abc import Iterator
from functools import cache
from http import HTTPStatus
from importlib.metadata import version
from typing import NamedTuple

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from studio.project.fields import record
from studio.serve import webhook
from studio.serve.ledger import KEY_HOURS
from studio.serve.own_runs import LONGEST_PAGE, STATUSES, USUAL_PAGE
from studio.serve.refusals import as_json, codes_of
from studio.serve.schemas import RUN, TEXT, list_of, ref, schemas
from studio.serve.site import Site
from studio.serve.workflow import KEY, KEY_SHAPE
from studio.values import Json

_JSON = "application/json"
_ANYWHERE, _WITH_TOKEN, _WITH_BODY = (403, 413, 500, 503), (401, 429), (400, 408, 415, 422)
_ABOUT = (
    "A run that has failed or waits is an answer like any other, so read `status`. A refusal is a result "
    "too, whose `run_id` is null. `/mcp` and `/a2a` speak protocols of their own, and are not described here."
)


def _content(schema: Json, media_type: str = _JSON) -> Json:
    return {media_type: {"schema": schema}}


_RESULT = _content(ref("Result"))
_EVENT = {
    "type": "object",
    "properties": {
        "event": TEXT,
        "id": TEXT,
        "data": TEXT | {"contentMediaType": _JSON, "contentSchema": ref("Event")},
    },
}
_ANY_BODY = {
    **_content({}),
    **_content({"type": "object", "additionalProperties": TEXT}, "application/x-www-form-urlencoded"),
    **_content({"type": "object", "additionalProperties": TEXT}, "multipart/form-data"),
    **_content(TEXT, "text/plain"),
}


class _Operation(NamedTuple):
    name: str
    summary: str
    gives: dict[int, Json]
    takes: Json = None
    needs_body: bool = False
    parameters: tuple[str, ...] = ()
    refusals: tuple[int, ...] = ()
    is_open: bool = False


def _starting(name: str, summary: str, status: int) -> _Operation:
    return _Operation(name, summary, {status: _RESULT}, _content(ref("Start")), True, ("key",), (404, 409))


def _deciding(name: str, summary: str) -> _Operation:
    summary += ", and wait until the run has ended or waits again"
    return _Operation(
        name, summary, {200: _RESULT}, _content(ref(name.title())), name == "answer", (), (409,)
    )


def _giving(name: str, summary: str, schema: Json, media_type: str = _JSON, **more: Json) -> _Operation:
    return _Operation(name, summary, {200: _content(schema, media_type)}, **more)


OPERATIONS = {
    "POST /": _starting("run", "Run the team, and wait until the run has ended or waits", 200),
    "POST /workflow/start": _starting("start", "Start a run", 202),
    f"POST {webhook.PATH}": _Operation(
        "webhook", "Start a run on whatever is posted", {202: _RESULT}, _ANY_BODY, False, ("key",), (404,)
    ),
    "GET /workflow/status/{run_id}": _giving("status", "How a run stands", ref("Result")),
    "GET /workflow/events/{run_id}": _Operation(
        "events",
        "A run's events, which end with its result once it has ended or waits",
        # OpenAPI 3.1 has no word for a stream's items, so its tools take the schema for that of one event.
        {200: _content(_EVENT, "text/event-stream")},
        parameters=("last_event",),
        refusals=(400,),
    ),
    "POST /workflow/cancel/{run_id}": _Operation(
        "cancel",
        "Cancel a run; 202 if it is still winding down",
        {200: _RESULT, 202: _RESULT},
        refusals=(409,),
    ),
    "POST /workflow/retry/{run_id}": _Operation(
        "retry",
        "Start a new run that goes on from this one's failure, or resume it if it was interrupted",
        {202: _RESULT},
        parameters=("key",),
        refusals=(400, 409, 422),
    ),
    "GET /workflow/history": _giving(
        "history",
        "The team's runs, newest first",
        list_of(ref("ListedRun")),
        parameters=("limit", "before", "status"),
        refusals=(400, 404),
    ),
    "GET /workflow/approvals": _giving(
        "approvals", "The requests that wait for a person, oldest first", list_of(ref("WaitingRequest"))
    ),
    "POST /workflow/approve/{run_id}": _deciding("approve", "Approve a request"),
    "POST /workflow/reject/{run_id}": _deciding("reject", "Reject a request or decline a question"),
    "POST /workflow/answer/{run_id}": _deciding("answer", "Answer a question"),
    "GET /workflow/team": _giving("team", "The team's fields and drawing", ref("Team")),
    "GET /": _giving("page", "The page for a browser", TEXT, "text/html", is_open=True),
    "GET /health": _giving(
        "health",
        "Whether the server answers, and reaches Temporal if it sends its runs there",
        {"type": "object", "properties": {"status": {"const": "ok"}}, "required": ["status"]},
        is_open=True,
    ),
    "GET /metrics": _giving("metrics", "Prometheus metrics", TEXT, "text/plain"),
    "GET /openapi.json": _giving("openapi", "This document", {"type": "object"}),
}


def _parameter(place: str, name: str, schema: Json, description: str) -> Json:
    return {
        "in": place,
        "name": name,
        "required": place == "path",
        "schema": schema,
        "description": description,
    }


_PARAMETERS = {
    "run_id": _parameter("path", "run_id", RUN, "A run of this team."),
    "key": _parameter(
        "header",
        KEY,
        TEXT | {"pattern": f"^{KEY_SHAPE}$"},
        f"For {KEY_HOURS} hours, the same request with the same key and token's name gives the same run.",
    ),
    "last_event": _parameter(
        "header", "Last-Event-ID", TEXT | {"pattern": "^[0-9]{0,9}$"}, "The last `id` that arrived."
    ),
    "limit": _parameter(
        "query",
        "limit",
        {"type": "integer", "minimum": 1, "maximum": LONGEST_PAGE, "default": USUAL_PAGE},
        "How many runs at the most.",
    ),
    "before": _parameter("query", "before", RUN, "The last run of the page before."),
    "status": _parameter("query", "status", TEXT | {"enum": list(STATUSES)}, "Only runs that stand so."),
    "request_id": _parameter(
        "header", "X-Request-Id", TEXT, "Returned, and kept with the run, if it is harmless."
    ),
    "traceparent": _parameter(
        "header", "traceparent", TEXT, "W3C Trace Context. A malformed one is ignored."
    ),
}
_ALWAYS = {"X-Request-Id": {"required": True, "schema": TEXT}}
_HEADERS = {202: "Location", 401: "WWW-Authenticate", 429: "Retry-After"}


def mount(site: Site) -> None:
    made = cache(lambda: document(site))

    async def openapi(_: Request) -> Response:
        return as_json(made())

    site.routes.append(Route("/openapi.json", openapi))


def document(site: Site) -> Json:
    paths: dict[str, Json] = {}
    for route, operation in OPERATIONS.items():
        method, path = route.split()
        if any(getattr(one, "path", None) == path for one in site.routes):
            paths.setdefault(path, {})[method.lower()] = _described(path, operation)
    tokens: dict[str, Json] = {"token": {"type": "http", "scheme": "bearer"}}
    if site.access.takes_signatures:
        how = "`sha256=`, and the body's HMAC with the webhook's secret in hexadecimal."
        tokens["signature"] = {
            "type": "apiKey",
            "in": "header",
            "name": webhook.SIGNATURE,
            "description": how,
        }
        hook, only_id = paths[webhook.PATH]["post"], record(run_id=RUN)
        hook["security"] = [{"token": []}, {"signature": []}]
        hook["responses"]["202"]["content"] = _content({"anyOf": [ref("Result"), only_id]})
    about = "\n\n".join(filter(None, (site.service.job.project.description, _ABOUT)))
    return {
        "openapi": "3.1.0",
        "info": {"title": site.service.name, "version": version("supervisor-studio"), "description": about},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": tokens,
            "parameters": _PARAMETERS,
            "schemas": schemas(site.service.fields),
        },
    }


def _described(path: str, operation: _Operation) -> Json:
    of_a_run = "{run_id}" in path
    parameters = ["run_id"] * of_a_run + [*operation.parameters, "request_id", "traceparent"]
    found = {
        "operationId": operation.name,
        "summary": operation.summary,
        "parameters": [{"$ref": f"#/components/parameters/{name}"} for name in parameters],
        "responses": dict(_responses(operation, (404,) * of_a_run)),
    }
    if operation.takes:
        found["requestBody"] = {"required": operation.needs_body, "content": operation.takes}
    return found | ({"security": []} if operation.is_open else {})


def _responses(operation: _Operation, further: tuple[int, ...]) -> Iterator[tuple[str, Json]]:
    refusals = {*_ANYWHERE, *operation.refusals, *further}
    refusals |= {*_WITH_TOKEN * (not operation.is_open), *_WITH_BODY * bool(operation.takes)}
    for status in sorted({*operation.gives, *refusals}):
        codes = f": {', '.join(codes_of(status))}" * (status in refusals)
        own = {_HEADERS[status]: {"required": True, "schema": TEXT}} if status in _HEADERS else {}
        response = {
            "description": HTTPStatus(status).phrase + codes,
            "headers": _ALWAYS | own,
            "content": operation.gives.get(status, _RESULT),
        }
        if status in operation.gives and operation.name in ("run", "start", "retry"):
            response["links"] = {
                one.name: {"operationId": one.name, "parameters": {"run_id": "$response.body#/run_id"}}
                for route, one in OPERATIONS.items()
                if "{run_id}" in route
            }
        yield str(status), response
