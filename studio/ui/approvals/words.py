"""How requests and decisions read in the inbox, its record and a notification."""

import textwrap
from collections.abc import Sequence
from datetime import date, datetime
from typing import NamedTuple

from studio.originals import is_file_record
from studio.project.format import MAIN
from studio.project.in_words import team_title
from studio.runtime.decisions import Decided
from studio.runtime.evidence import count_flagged, evidence_for, own_fields
from studio.runtime.trace import Place, Question, Summary, bench_label
from studio.runtime.waiting import Key, Origin, Request, default_in_words
from studio.ui.approvals.unseen import revealed, unturned
from studio.ui.widgets import shortened
from studio.values import Json, as_text, one_line

BEFORE, AFTER = "Before the edit", "After the edit"
_VERDICTS = {
    "approved": ("Approved", "done", "good"),
    "edited": ("Edited and approved", "edit", "good"),
    "answered": ("Answered", "done", "good"),
    "rejected": ("Rejected", "close", "danger"),
    "declined": ("Declined", "close", "danger"),
}
_MOST_NAMED = 3


class Row(NamedTuple):
    """A request or a decision, as a list shows it."""

    key: Key
    origin: Origin
    icon: str
    token: str
    title: str
    when: str
    where: str
    state: str
    facts: list[tuple[str, str]]
    passages: list[tuple[str, str]]
    searched: str


def outline(value: Json) -> str:
    """A record or a list as indented lines, in which a text keeps its own."""
    if isinstance(value, dict) and value:
        parts = ((name, outline(value[name]) + _resting_on(value, name)) for name in own_fields(value))
        return "\n".join(
            f"{name}:\n{textwrap.indent(text, '    ')}" if "\n" in text else f"{name}: {text}"
            for name, text in parts
        )
    if isinstance(value, list) and value:
        items = list(map(outline, value))
        return ("\n\n" if any("\n" in item for item in items) else "\n").join(items)
    return "(none)" if value in (None, [], {}) else as_text(value)


def _resting_on(record: Json, name: str) -> str:
    words = str(evidence_for(record, name) or "")
    return f"   [{words}]" if words else ""


def gist(question: Question) -> str:
    """What tells a record from others that are asked about in the same words."""
    value, source = question["value"], question.get("source")
    if question["kind"] != "approval" or isinstance(value, str):
        return ""
    record = value[0] if isinstance(value, list) and value else value
    values = [record[name] for name in own_fields(record)] if isinstance(record, dict) else []
    plain = [name_of(as_text(one), 30) for one in values if type(one) in (str, int, float) and one != ""]
    more = [f"and {len(value) - 1:,} more"] if isinstance(value, list) and value[1:] and plain else []
    file = [name_of(source["name"], 40)] if source and is_file_record(source) else []
    return " · ".join([*plain[:_MOST_NAMED], *more, *file])


def moment(millis: float, *, seconds: bool = False) -> str:
    """The time of day, after the date unless that is today's."""
    at, today = datetime.fromtimestamp(millis / 1000), date.today()
    day = "" if at.date() == today else f"{at.day} {at:%b}{f' {at.year}' * (at.year != today.year)}, "
    return f"{day}{at:%H:%M}{f':{at:%S}' * seconds}"


def due_words(due: int, now: float) -> str:
    return f"{'Was due' if due <= now else 'Answer by'} {moment(due, seconds=True)}"


def name_of(text: str, length: int = 50) -> str:
    return unturned(shortened(text, length))


def asked_for(question: Question) -> str:
    tool = question.get("tool")
    return f"May it use {shortened(revealed(tool['name']), 200)}?" if tool else unturned(question["prompt"])


def whereabouts(origin: Origin, place: Place) -> list[tuple[str, str]]:
    question, team = origin.question, team_title(place["team"])
    asked = [("Run", name_of(question, 200))] if question.strip("{} \n") else []
    return [("Project", name_of(origin.project, 200)), ("Team", name_of(team, 200)), *asked]


def waiting_row(request: Request, now: float, held: str = "") -> Row:
    """`held` says why its default was not taken."""
    ask, due = request.ask, request.ask["due"]
    facts = [("Waiting since", moment(request.since, seconds=True))]
    if due is not None:
        facts.append(
            ("Due", f"{moment(due, seconds=True)}. Then {unturned(default_in_words(request.default))}.")
        )
    if held:
        facts.append(("Held because", held))
    icon = "ask" if "fields" in ask["question"] else "approval"
    flagged = count_flagged(ask["question"]["value"])
    state = due_words(due, now) if due is not None else f"{flagged:,} without a quotation" * bool(flagged)
    shown = _shown(ask["question"], "Content")
    return _row(
        request.origin, ask, ask["id"], ask["question"], (icon, "warning", state), request.since, facts, shown
    )


def decided_row(decided: Decided) -> Row:
    decision, verdict = decided.decision, decided.verdict
    question, answer = decision["question"], decision["answer"]
    state, icon, token = _VERDICTS[verdict]
    if decided.by_time_limit:
        state, icon, token = f"{state} by the time limit", "clock", "warning"
    passages = _shown(question, BEFORE if verdict == "edited" else "Content")
    if verdict in ("edited", "answered"):
        title = AFTER if verdict == "edited" else "Answer"
        passages.append((title, revealed(outline(answer.get("value")))))
    elif verdict != "approved" and answer.get("reason"):
        passages.insert(0, ("Reason", revealed(as_text(answer["reason"]))))
    facts = [
        ("Asked", moment(decision["asked"], seconds=True)),
        ("Decided", moment(decision["at"], seconds=True)),
    ]
    looks = (icon, token, state)
    return _row(decided.origin, decision, decision["id"], question, looks, decision["at"], facts, passages)


def _shown(question: Question, title: str) -> list[tuple[str, str]]:
    if question["kind"] not in ("approval", "tool"):
        title = "It is about"
    return [] if question["value"] == "" else [(title, revealed(outline(question["value"])))]


def _row(
    origin: Origin,
    place: Place,
    ask_id: str,
    question: Question,
    looks: tuple[str, str, str],
    at: int,
    facts: list[tuple[str, str]],
    passages: list[tuple[str, str]],
) -> Row:
    """`looks` are its icon, the icon's colour and its state in words."""
    icon, token, state = looks
    node, prompt = name_of(place["title"]), asked_for(question)
    team = "" if place["team"] == MAIN else f" › {name_of(team_title(place['team']))}"
    project = name_of(origin.project) + team
    parts = (
        origin.bench,
        gist(question),
        project,
        "Rehearsal" * origin.rehearsal,
        name_of(origin.question, 200),
    )
    facts = [("Asked by", name_of(place["title"], 200)), *whereabouts(origin, place), *facts]
    if (title := shortened(prompt, 160)) != prompt:
        passages = [("Question", prompt), *passages]
    where = " · ".join(filter(None, parts))
    searched = "\n".join([title, state, where, origin.run_id, *(text for _, text in facts + passages)])
    return Row(
        (origin.run_id, ask_id),
        origin,
        icon,
        token,
        f"{node}: {title}",
        moment(at),
        where,
        state,
        facts,
        passages,
        searched.casefold(),
    )


def announcement(requests: Sequence[Request]) -> tuple[str, str]:
    """A title that is all ours, and a body that names nodes and projects but no content."""
    askers = list(dict.fromkeys((one.ask["title"], one.origin.project, one.origin.bench) for one in requests))
    lines = [
        f"{bench}: " * bool(bench) + f"{_bare(node)} in “{_bare(project)}”"
        for node, project, bench in askers[:_MOST_NAMED]
    ]
    if len(askers) > _MOST_NAMED:
        lines.append(f"and {len(askers) - _MOST_NAMED:,} more")
    count = "A request is" if len(requests) == 1 else f"{len(requests):,} requests are"
    return f"{count} waiting for you", "\n".join(lines)


def ending(summary: Summary) -> str:
    """Of a run that went on out of sight."""
    words = {"completed": "has completed", "failed": "has failed", "cancelled": "was stopped"}
    what = bench_label(summary["about"]).lower() or "run"
    return (
        f"The {what} of “{_bare(summary['about']['name'])}” {words.get(summary['status'], 'cannot go on')}."
    )


def _bare(name: str) -> str:
    return one_line(shortened(name, 50))
