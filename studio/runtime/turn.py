"""One run as a turn of a conversation: what was asked, who is speaking, and what came of it."""

import contextlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from studio.errors import StudioError
from studio.nodes.headings import ATTACHED_FILE
from studio.project.format import Project, Team
from studio.project.in_words import condition_in_words
from studio.runtime.run import Run
from studio.runtime.trace import ENDED, Citation, StepView, Summary
from studio.values import Json
from studio.writing.records import in_one_piece, label_of

MOST_VOICES = 4
_FINISHED_VOICES = 2
_SHORT_ENTRY = 40
_ATTACHED = re.compile(rf"(?:\A|\n\n){ATTACHED_FILE}(.{{1,255}})\n\n")
_RECORD = re.compile(r'\s*(```json|\{\s*("|$)|\[\s*[{"])')


class Asked(NamedTuple):
    text: str
    attached: list[str]
    """The names of the files whose text went with it."""


def asked(value: Json) -> Asked:
    """A run's input as its user entered it."""
    if isinstance(value, str):
        return Asked(_ATTACHED.split(value, 1)[0].strip(), _ATTACHED.findall(value))
    if not isinstance(value, dict):
        return Asked(in_one_piece(value), [])
    entries = ((label_of(name), _entered(entry)) for name, entry in value.items())
    lines = [f"{name}: {entry}" for name, entry in entries if entry]
    are_short = all(len(line) <= _SHORT_ENTRY and "\n" not in line for line in lines)
    return Asked((" · " if are_short else "\n").join(lines), [])


def _entered(value: Json) -> str:
    match value:
        case {"name": str(name), "path": _, "text": _}:
            return name
        case list():
            return ", ".join(map(_entered, value))
    return in_one_piece(value)


def is_record(text: str) -> bool:
    """Whether a reply, or its start, is JSON."""
    return _RECORD.match(text) is not None


def without_syntax(record: str) -> str:
    """The names and values in JSON, which may be only a part."""
    spaced = record.replace("\\n", " ").replace('":', ": ").replace(',"', ", ")
    return re.sub(r'```json|[{}\[\]"]', "", spaced)


def question_in_words(start: str) -> str:
    """From the start of a run's input, which for a form is JSON."""
    if not is_record(start):
        return asked(start).text or start
    # After a file's name come its path and its text, which fill the rest.
    return re.sub(r"(?s)\bname: (.{1,255}?), path: .*", r"\1 …", without_syntax(start))


class TurnState:
    def __init__(self, run: Run, summary: Summary) -> None:
        self.run_id, self.summary = run.id, summary
        self.asked = asked(run.input)
        self.citations: list[Citation] = []
        self.citers: dict[str, str] = {}
        """If several steps cite, the title of each, since each numbers its own passages."""
        self.files: list[Path] = []
        self._at_work: dict[str, StepView] = {}
        self._finished: dict[str, StepView] = {}
        teams: dict[str, Team] = {}
        # A run whose snapshot is gone still shows its answer.
        with contextlib.suppress(StudioError):
            teams = run.job.project.teams
        self._teams = teams
        self._silent = {
            (name, node_id)
            for name, team in teams.items()
            for node_id, node in team.nodes.items()
            if node.kind in ("input", "output")
        }
        main = teams.get(summary["team"], Team())
        last = [edge.source for edge in main.edges if main.nodes[edge.to].kind == "output"]
        self._answering = {(summary["team"], node) for node in last}
        pinned = summary["about"].get("pinned", [])
        self.pinned = [teams.get(team, Team()).title_of(node) for team, node in pinned]
        self.standing = ""
        """What it is, if it is a test or a drill."""
        if "test" in summary["about"]:
            from studio.runtime.bench.standing import standing

            self.standing = standing(summary["about"], Project(format=1, teams=teams))
        self._note_results(run)

    def take(self, run: Run, summary: Summary, changed: Sequence[StepView]) -> None:
        self.summary = summary
        for step in sorted(changed, key=lambda one: one["ended"] or 0):
            if step["state"] == "running" and (step["team"], step["node"]) not in self._silent:
                self._at_work[step["step"]] = step
                continue
            self._at_work.pop(step["step"], None)
            if step["state"] == "done" and step["text"] and (step["team"], step["node"]) not in self._silent:
                self._finished[step["step"]] = step
        self._finished = dict(list(self._finished.items())[-_FINISHED_VOICES:])
        self._note_results(run)

    def _note_results(self, run: Run) -> None:
        """A long run may make thousands, so they are read only when it stands still."""
        if self.summary["status"] != "running":
            self.citations, self.files = run.citations(), run.files()
            if len({one["step"] for one in self.citations}) > 1:
                self.citers = {step["step"]: step["title"] for step in run.steps()}

    @property
    def has_ended(self) -> bool:
        return self.summary["status"] in ENDED

    @property
    def has_answer(self) -> bool:
        summary = self.summary
        return summary["status"] == "completed" and summary["output"] not in (None, "")

    @property
    def note(self) -> str:
        """Why there is no answer, with a condition in the words that its edge shows."""
        note = self.summary["note"] or ""
        for team in self._teams.values() if note else ():
            for edge in team.edges:
                if edge.when and (written := f"({edge.when.strip()})") in note:
                    note = note.replace(written, f"({condition_in_words(edge.when, team)})")
        return note

    @property
    def draft(self) -> StepView | None:
        """The step whose words are about to be the answer, if that is clear."""
        steps = () if self.has_ended else (*self._finished.values(), *self._at_work.values())
        last = [step for step in steps if (step["team"], step["node"]) in self._answering]
        return last[0] if len(last) == 1 and last[0]["text"] and not is_record(last[0]["text"]) else None

    @property
    def voices(self) -> list[StepView]:
        """Those that finished last, then those at work: first those with something to say."""
        if self.has_ended:
            return []
        draft = self.draft
        others = (step for step in self._at_work.values() if step is not draft)
        at_work = sorted(others, key=lambda one: not (one["text"] or one["thought"]))[:MOST_VOICES]
        finished = [step for step in self._finished.values() if step is not draft]
        return [*finished, *at_work][-MOST_VOICES:]

    @property
    def at_work(self) -> int:
        return len(self._at_work)

    @property
    def cited(self) -> dict[str, Citation]:
        """By number, without one that two agents gave to different passages, since either could be meant."""
        found = {str(one["number"]): one for one in self.citations}
        unclear = {
            str(one["number"])
            for one in self.citations
            if any(one[key] != found[str(one["number"])][key] for key in ("path", "text"))
        }
        return {number: one for number, one in found.items() if number not in unclear}

    def source_name(self, citation: Citation) -> str:
        citer = self.citers.get(citation["step"], "")
        place = f", {citation['place']}" if citation["place"] else ""
        return f"{citer} [{citation['number']}] {citation['name']}{place}".lstrip()
