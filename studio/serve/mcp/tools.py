"""What a client is told of each tool, and of what came of a call."""

from collections.abc import Sequence

import mcp_types as types

from studio.errors import StudioError
from studio.project.fields import record
from studio.runtime.result import INTERRUPTED
from studio.serve.service import Result, Service
from studio.serve.wording import answer_in_words, description_of, example_of, form_schema, name_of, title_of
from studio.values import Json, as_text

RUN_RESULT = "get_run_result"
SECONDS_TO_WAIT = 20
"""Well within the minute after which most clients give a call up."""
_MOST_WARNINGS = 10
_RESULT: Json = {
    "type": "object",
    "properties": {
        "run_id": {"description": "Null if nothing was run."},
        "status": {
            "type": "string",
            "description": "completed, failed, cancelled, waiting, paused or running",
        },
        "output": {"description": "The team's answer, once the run has completed."},
        "error": {"description": "Null, or the failure's code, node and message."},
        "waiting": {
            "type": "array",
            "items": {"type": "object"},
            "description": "What a person must decide.",
        },
        "note": {"description": "Why there is no answer, or none yet."},
    },
    "required": ["run_id", "status", "output", "error", "waiting"],
}


def by_name(services: Sequence[Service]) -> dict[str, Service]:
    named: dict[str, Service] = {}
    for service in services:
        if (name := name_of(service.job, service.file)) in (*named, RUN_RESULT):
            message = f"Two tools would be called '{name}'. Rename a project or a team, or offer only one."
            raise StudioError("usage", message)
        named[name] = service
    return named


def team_tool(name: str, service: Service) -> types.Tool:
    meaning = "The question or task for the team."
    if sample := example_of(service.job):
        meaning += f" For example: {sample}"
    schema = form_schema(service.fields) if service.fields else record(input=_text(meaning))
    return types.Tool(
        name=name,
        title=title_of(service.job, service.file),
        description=description_of(service.job, service.file),
        input_schema=schema | {"additionalProperties": False},
        output_schema=_RESULT,
    )


def result_tool() -> types.Tool:
    return types.Tool(
        name=RUN_RESULT,
        title="Get a run's result",
        description="Tells how a team's run stands, with its answer once it has one. Use it after a person "
        f"has decided what the run waited for. It waits up to {SECONDS_TO_WAIT} seconds for a run at work.",
        input_schema=record(run_id=_text("As the team's tool gave it.")),
        output_schema=_RESULT,
        annotations=types.ToolAnnotations(read_only_hint=True, idempotent_hint=True, open_world_hint=False),
    )


def _text(meaning: str) -> Json:
    return {"type": "string", "description": meaning}


def only_argument(arguments: dict[str, Json], name: str) -> Json:
    if arguments.keys() != {name} or arguments[name] is None:
        raise StudioError("bad_request", f"This tool takes one argument, '{name}'. Give that and no other.")
    return arguments[name]


def outcome(result: Result, where: str) -> types.CallToolResult:
    """`where` is where a person decides."""
    run, later = f"Run {result['run_id']}", f"call {RUN_RESULT} with this run's id"
    match result["status"]:
        case "completed":
            return _outcome(answer_in_words(result), result)
        case "failed" if result["run_id"] and result["error"]["code"] != INTERRUPTED:
            return _outcome(f"{run} failed: {result['error']['message']}", result, is_error=True)
        case "failed":
            return _outcome(result["error"]["message"], result, is_error=True)
        case "cancelled":
            return _outcome(f"{run} was cancelled.", result, is_error=True)
        case "waiting":
            asked = "; ".join(
                f"{one['title']}: {as_text(one['prompt'])[:200]}" for one in result["waiting"][:3]
            )
            # No command is named, since the model may have a shell.
            note = (
                f"{run} has not finished. It waits for a person ({asked}). "
                f"Only the user may decide, {where}. Tell them so, and afterwards {later}. "
                "Calling the team again would start a second run."
            )
        case "paused":
            note = f"{run} was paused by a person. Once they have resumed it, {later}."
        case _:
            note = f"{run} is still at work. In a while, {later}."
    # Some clients show a model only the structured content.
    return _outcome(note, result | {"note": note})


def _outcome(text: str, result: Result, *, is_error: bool = False) -> types.CallToolResult:
    texts = [text, *(f"Warning: {warning}" for warning in result["warnings"][:_MOST_WARNINGS])]
    return types.CallToolResult(
        content=[types.TextContent(text=one) for one in texts], structured_content=result, is_error=is_error
    )
