"""What a program learns of a run while it goes on, in the order in which it happened."""

import contextlib
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, Self

from studio import _core
from studio.providers.chat import Usage
from studio.runtime import events, trace
from studio.values import Json

_ENDINGS = ("finished:", "failed:", "skipped", "stopped")
"""How the log's line about the end of a step begins."""


def _time(milliseconds: int) -> datetime:
    return datetime.fromtimestamp(milliseconds / 1000, UTC)


class Journal:
    """Whole values are read only when somebody asks for one."""

    def __init__(self, folder: Path, raised: Mapping[str, BaseException] | None = None) -> None:
        """`raised` has, for each node, what its code last raised in this process."""
        self.folder = folder
        self._raised = {} if raised is None else raised
        self._details: _core.Details | None = None

    def __reduce__(self) -> tuple[type[Self], tuple[Path]]:
        return type(self), (self.folder,)

    def about(self, step: str) -> dict[str, Json]:
        self._details = self._details or _core.Details(self.folder)
        # The result tells of a damaged journal.
        with contextlib.suppress(_core.JournalError):
            self._details.refresh()
        return json.loads(self._details.step(step)) or {}

    def failure(self, error: Json) -> "Failure | None":
        if not error:
            return None
        exception = self._raised.get(error["node"]) if error["code"] == "function_error" else None
        return Failure(error["code"], error["node"], error["message"], self.folder.name, exception)


@dataclass(frozen=True)
class Failure:
    """Why a step or a run failed. `code` is stable, and `message` names the cause and the remedy."""

    code: str
    node: str | None
    message: str
    run_id: str = field(repr=False)
    exception: BaseException | None = field(repr=False, compare=False)
    """What the node's function last raised, with its traceback, if it ran in this process."""

    def __getstate__(self) -> dict[str, object]:
        """Many exceptions cannot be pickled."""
        return vars(self) | {"exception": None}


@dataclass(frozen=True)
class Step:
    """One execution of a node, as it stood at one moment."""

    key: str
    """Unique in its run: `review@2#0/writer` is `writer` in the team that `review` called in round 2."""
    state: trace.StepState
    run_id: str = field(repr=False)
    team: str = field(repr=False)
    node: str = field(repr=False)
    title: str = field(repr=False)
    started: datetime = field(repr=False)
    ended: datetime | None = field(repr=False)
    usage: Usage | None = field(repr=False)
    cost: float | None = field(repr=False)
    retries: int = field(repr=False)
    _journal: Journal = field(repr=False, compare=False)

    @property
    def input(self) -> Any:
        """What arrived."""
        return self._journal.about(self.key).get("input")

    @property
    def output(self) -> Any:
        """What it gave, whole. None unless it is done."""
        gave = self._journal.about(self.key).get("gave") if self.state == "done" else None
        return gave["value"] if gave else None

    @property
    def error(self) -> Failure | None:
        """None unless it has failed."""
        error = self._journal.about(self.key).get("error") if self.state == "failed" else None
        return self._journal.failure(error)


@dataclass(frozen=True)
class Text:
    """A piece of a model's reply. If the call is tried again, the reply begins again."""

    text: str
    step: str
    thought: bool
    """Whether it is the model's reasoning, and no part of its answer."""
    run_id: str = field(repr=False)


@dataclass(frozen=True)
class Log:
    """A line of the run's log."""

    text: str
    level: Literal["info", "warning", "error"]
    step: str | None
    title: str | None
    event: str | None
    """What a step reports of itself, such as `routing` or `delegation`. `data` has the particulars."""
    data: Any = field(repr=False)
    at: datetime = field(repr=False)
    run_id: str = field(repr=False)


def step_of(view: Json, journal: Journal) -> Step:
    return Step(
        view["step"],
        view["state"],
        journal.folder.name,
        view["team"],
        view["node"],
        view["title"],
        _time(view["started"]),
        None if view["ended"] is None else _time(view["ended"]),
        view["usage"],
        view["cost"],
        view["retries"],
        journal,
    )


Moment = tuple[str, Step | Text | Log]
"""An event, after the name of the hooks that it is for."""
_AT_ITS_START = {"state": "running", "ended": None, "usage": None, "cost": None, "retries": 0}


class Narrator:
    """A reader gives each step only as it stands. The log shows when it began and ended, however quickly."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._run_id = journal.folder.name
        self._known: set[str] = set()
        self._first: dict[str, int] = {}
        self._last: dict[str, int] = {}
        self._early: list[events.Event] = []

    def moments(self, news: list[events.Event]) -> list[Moment]:
        placed: list[tuple[float, Moment]] = []
        for line in (event for event in news if event["type"] == "log"):
            if key := line["step"]:
                self._first.setdefault(key, line["id"])
                if line["text"].startswith(_ENDINGS) and "event" not in line:
                    self._last[key] = line["id"]
            placed.append((line["id"], ("log", self._log(line))))
        ends: dict[str, float] = {}
        for view in (event for event in news if event["type"] == "step"):
            key, is_new = view["step"], view["step"] not in self._known
            self._known.add(key)
            if is_new and view["state"] != "skipped":
                begun = step_of(view | _AT_ITS_START, self._journal)
                placed.append((self._first.get(key, 0), ("step_start", begun)))
            if view["ended"] is not None:
                ends[key] = self._last.get(key, math.inf)
                placed.append((ends[key], ("step_end", step_of(view, self._journal))))
            elif not is_new or view["state"] != "running" or view["retries"]:
                placed.append((math.inf, ("", step_of(view, self._journal))))
        # A piece may be heard before its step has been read.
        pieces = [*self._early, *(event for event in news if event["type"] == "text")]
        self._early = [piece for piece in pieces if piece["step"] not in self._known]
        said: list[tuple[float, Moment]] = [
            (ends.get(key, math.inf), ("text", Text(piece["text"], key, piece["thought"], self._run_id)))
            for piece in pieces
            if (key := piece["step"]) in self._known
        ]
        return [moment for _, moment in sorted([*said, *placed], key=lambda one: one[0])]

    def _log(self, line: events.Event) -> Log:
        about = (line["step"], line["title"], line.get("event"), line.get("data"))
        return Log(line["text"], line["level"], *about, _time(line["at"]), self._run_id)
