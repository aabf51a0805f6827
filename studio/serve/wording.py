"""A team and its runs as MCP and A2A put them to a model, or to the person behind it."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from studio.nodes.reading import texts_in
from studio.project.fields import Field, PlainField, loose_schema_of, record
from studio.project.format import MAIN
from studio.runtime.events import Event
from studio.runtime.job import Job
from studio.values import Json, as_text, one_line

MAX_NAME = 64
"""Model APIs refuse a tool whose name is longer."""
MISTAKES = ("bad_field", "bad_edit", "bad_input", "not_editable")
"""The errors of a reply that its sender can correct."""
_MOST_EXAMPLE = 200
_MOST_PROGRESS = 300


def name_of(job: Job, file: Path | None) -> str:
    """The project's in small letters, and then the team's unless that is `main`."""
    ending = "" if job.team == MAIN else f"_{_plain(job.team)}"[: MAX_NAME - 8]
    start = _plain(job.project.name) or _plain(file.stem if file else "") or "team"
    # Some model APIs want a letter first.
    start = start if start[0].isalpha() else f"team_{start}"
    return start[: MAX_NAME - len(ending)].rstrip("_") + ending


def _plain(title: str) -> str:
    letters = unicodedata.normalize("NFKD", title.casefold())
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return "_".join(re.findall("[a-z0-9]+", bare))


def title_of(job: Job, file: Path | None) -> str:
    title = one_line(job.project.name or (file.stem if file else "Untitled"))
    return title if job.team == MAIN else f"{title}: {job.team}"


def description_of(job: Job, file: Path | None) -> str:
    """A project's description is of its main team, so any other is told by its steps."""
    team = job.project.teams[job.team]
    said = job.project.description.strip() if job.team == MAIN else ""
    if not said:
        steps = [
            team.title_of(one) for one, node in team.nodes.items() if node.kind not in ("input", "output")
        ]
        listed = f" Its steps include: {one_line(', '.join(steps[:12]))}." * bool(steps)
        said = f"Runs the team '{title_of(job, file)}', and gives its answer.{listed}"
    return said + " This is a rehearsal: the answers are stand-ins." * job.rehearsal


def example_of(job: Job) -> str:
    """A question for a team without fields. Empty if the project has no short one."""
    sample = job.project.sample_input
    return sample if job.team == MAIN and isinstance(sample, str) and len(sample) <= _MOST_EXAMPLE else ""


def form_schema(fields: Sequence[Field]) -> Json:
    """Without unions or nulls, which many clients cannot show and some model APIs refuse."""
    properties = loose_schema_of([one.model_copy(update={"required": True}) for one in fields])["properties"]
    file = record(name={"type": "string"}, text={"type": "string", "description": "The file's content."})
    for field in fields:
        files = {"file": file, "folder": {"type": "array", "items": file}}
        meaning = {"description": field.description} if field.description else {}
        properties[field.name] = files.get(field.type, properties[field.name]) | meaning
    required = [field.name for field in fields if field.required]
    return {"type": "object", "properties": properties, "required": required}


def fields_in(request: Json) -> list[PlainField]:
    """Of an entry of a result's `waiting`. An approval has none."""
    return [PlainField.model_validate(field) for field in request.get("fields", ())]


def request_in_words(request: Json) -> str:
    """Nothing is cut short, since an approval is of all of it."""
    value = request["value"]
    files = [file["name"] for file, _ in texts_in(request.get("source")) if file]
    parts = (
        f"{request['title']}: {request['prompt']}",
        "" if value is None else as_text(value, indent=2),
        f"From {', '.join(files)}" * bool(files),
    )
    return "\n\n".join(filter(None, parts))


def answer_in_words(result: Json) -> str:
    """Of a completed run."""
    if result["output"] is None:
        return str(result["note"] or "The team gave no answer.")
    return as_text(result["output"])


def line_in_words(line: Event) -> str:
    return one_line(" ".join(filter(None, (line["title"], line["text"])))[:_MOST_PROGRESS])
