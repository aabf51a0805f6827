"""A run's steps as a tree, which grows as they change: under a step are its calls and what it called."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from operator import attrgetter
from typing import Literal

from studio.errors import StudioError
from studio.project.format import Project, Team
from studio.runtime import amounts
from studio.runtime.amounts import counted, duration, tokens_in
from studio.runtime.run import Run
from studio.runtime.telling.calls import DELAYS, NOTICEABLE, Call, Span, time_lost
from studio.runtime.trace import StepState, StepView

STATE_WORDS: dict[StepState, str] = {
    "waiting": "Waiting for a person",
    "running": "Working",
    "paused": "Paused",
    "failed": "Failed",
    "cancelled": "Stopped",
    "done": "Done",
    "skipped": "Skipped",
}
"""A group of steps is in the first state that any of them is in."""
_LAST = 2**62
_MOST_COMPARED = 50


@dataclass(eq=False, slots=True)
class Row:
    key: str
    kind: Literal["step", "call", "item", "round", "team"]
    title: str
    icon: str
    parent: "Row | None"
    started: int
    position: int = 0
    """Of the effect that it stems from, among those of the step above it."""
    depth: int = 0
    state: StepState = "running"
    ended: int | None = None
    children: Sequence["Row"] = ()
    step: StepView | None = None
    calls: list[Call] | None = None
    """Of a step: None until they have been read. Of a call: itself."""
    own: tuple[int, float | None] = (0, 0.0)
    """Tokens and cost, without those of the steps below."""
    tokens: int = 0
    priced: float = 0.0
    unpriced: int = 0
    failures: int = 0
    """Steps that failed, itself included."""
    states: Counter[StepState] | None = field(default=None, repr=False)
    """Of a group: those of its steps."""

    @property
    def cost(self) -> float | None:
        return None if self.unpriced else round(self.priced, 9)

    @property
    def retries(self) -> int:
        return self.step["retries"] if self.step else sum(call.retries for call in self.calls or ())

    @property
    def is_pinned(self) -> bool:
        return bool(self.step and self.step["pinned"])

    @property
    def is_reused(self) -> bool:
        """All its work was taken from an earlier run. False while that is not known."""
        steps = [self] if self.kind == "call" else self.few_steps()
        if not steps or self.ended is None or any(row.calls is None for row in steps):
            return False
        reused = [call.reused for row in steps for call in row.calls or ()]
        return bool(reused) and all(reused)

    @property
    def delays(self) -> list[Span]:
        if self.kind == "item" and self.parent:
            return [Span("queued", self.parent.started, self.started)]
        return [span for call in self.calls or () for span in call.delays]

    def above(self) -> Iterator["Row"]:
        """The nearest first, and without the run itself."""
        row = self.parent
        while row and row.parent:
            yield row
            row = row.parent

    def steps(self) -> Iterator["Row"]:
        """Itself and those below, in order."""
        waiting = [iter([self])]
        while waiting:
            if (row := next(waiting[-1], None)) is None:
                waiting.pop()
                continue
            if row.step:
                yield row
            waiting.append(iter(row.children))

    def few_steps(self) -> list["Row"]:
        """All its steps, or none if they are too many to look into."""
        steps = [*islice(self.steps(), _MOST_COMPARED + 1)]
        return steps if len(steps) <= _MOST_COMPARED else []

    @property
    def place(self) -> str:
        """Such as "Each page › Item 3 › Round 2". Empty at the top."""
        return " › ".join(row.title for row in reversed([*self.above()]))

    def facts(self, now: int) -> list[str]:
        """`now` is the end of what has not ended."""
        facts = [STATE_WORDS[self.state]]
        if self.state != "skipped":
            facts.append(duration((self.ended or now) - self.started))
        for why, words in DELAYS.items():
            if (lost := time_lost(self.delays, why, now)) >= NOTICEABLE:
                facts.append(f"{duration(lost)} {words}")
        tokens, cost = self.own
        if self.tokens:
            facts.append(
                counted(self.tokens, "token") + f" ({tokens:,} its own)" * (0 < tokens < self.tokens)
            )
        if self.cost != 0:
            is_shared = cost and cost != self.cost
            facts.append(amounts.cost(self.cost) + (f" ({amounts.cost(cost)} its own)" if is_shared else ""))
        if self.retries:
            facts.append(counted(self.retries, "retry", "retries"))
        if below := self.failures - (self.kind == "step" and self.state == "failed"):
            facts.append(f"{counted(below, 'step')} in it failed")
        return facts + ["reused from the earlier run"] * self.is_reused + ["pinned"] * self.is_pinned


def project_of(run: Run) -> Project:
    """An empty one if the run's copy is gone: its journal tells nearly everything without it."""
    try:
        return run.job.project
    except StudioError:
        return Project(format=1)


class Tree:
    def __init__(self, project: Project) -> None:
        """`project` is the run's own copy."""
        self.project = project
        self.root = Row("", "team", "", "", None, 0, depth=-1)
        self.rows: dict[str, Row] = {}
        """By key. That of a step's row is the step's."""
        self.by_node: dict[tuple[str, str], list[Row]] = {}
        self.has_costs = False
        """Some step is known to have cost something."""
        self._loops: dict[str, dict[str, list[str]]] = {}

    def add(self, steps: Iterable[StepView]) -> None:
        """Those that are new or have changed, in the order in which they started."""
        for step in steps:
            row = self.rows.get(step["step"]) or self._new_step(step)
            before = row.step["state"] if row.step else None
            row.step, row.state, row.started, row.ended = step, step["state"], step["started"], step["ended"]
            own = (tokens_in(step["usage"]), step["cost"])
            failures = (row.state == "failed") - (before == "failed")
            if own != row.own or failures:
                _add_up(row, own, failures)
                self.has_costs |= bool(step["cost"])
            if row.state != before:
                _regroup(row, before)

    def set_calls(self, key: str, calls: list[Call]) -> None:
        step = self.rows[key]
        step.calls = calls
        for call in calls:
            name = f"{key}#{call.position}"
            row = self.rows.get(name) or self._new(
                Row(name, "call", call.title, call.icon, step, call.started, call.position)
            )
            row.title, row.state, row.ended, row.calls = call.title, call.state, call.ended, [call]
            row.own, row.tokens = (call.tokens, call.cost), call.tokens
            row.priced, row.unpriced = call.cost or 0, call.cost is None
        if calls:
            step.children = sorted(step.children, key=attrgetter("position"))

    def culprit(self, node: str | None, message: str) -> Row | None:
        """The step at which a run's failure began. The steps that called it fail with the same error."""
        failed = [row for row in self.rows.values() if row.step and row.state == "failed"]

        def rank(row: Row) -> tuple[bool, bool, int, int]:
            assert row.step
            return message.startswith(row.step["text"]), row.step["node"] == node, row.depth, row.ended or 0

        best = max(failed, key=rank, default=None)
        return best if best and any(rank(best)[:2]) else None

    def _new(self, row: Row) -> Row:
        assert row.parent
        row.depth = row.parent.depth + 1
        if not isinstance(row.parent.children, list):
            row.parent.children = []
        row.parent.children.append(row)
        self.rows[row.key] = row
        return row

    def _group(
        self, key: str, kind: Literal["item", "round", "team"], title: str, parent: Row, at: int, start: int
    ) -> Row:
        return self.rows.get(key) or self._new(Row(key, kind, title, "", parent, start, at, states=Counter()))

    def _new_step(self, step: StepView) -> Row:
        scope, _, name = step["step"].rpartition("/")
        parent, title, position, start = self.root, step["title"], 0, step["started"]
        if scope.endswith("!undo"):
            parent, position = self.rows.get(scope.removesuffix("!undo"), parent), _LAST
            title = f"Undo: {title}"
        elif (caller := self.rows.get(scope.rpartition("#")[0])) and caller.step:
            parent, position = caller, int(scope.rpartition("#")[2])
            if caller.icon == "map":
                parent = self._group(f"{scope}/", "item", f"Item {position + 1:,}", caller, position, start)
            elif caller.icon != "team" and caller.step["team"] != step["team"]:
                parent = self._group(f"{scope}/", "team", f"Team {step['team']}", caller, position, start)
        key = f"{scope}/"
        for depth, number in enumerate(name.split("@")[1:]):
            loops = self._loops_around(step)
            key += f"({''.join(loops[depth : depth + 1])}){number}"
            parent = self._group(key, "round", f"Round {number}", parent, position, start)
        node = self.project.teams.get(step["team"], _NO_TEAM).nodes.get(step["node"])
        row = self._new(Row(step["step"], "step", title, node.kind if node else "", parent, start, position))
        self.by_node.setdefault((step["team"], step["node"]), []).append(row)
        return row

    def _loops_around(self, step: StepView) -> list[str]:
        if step["team"] not in self._loops:
            self._loops[step["team"]] = _loops_in(self.project.teams.get(step["team"], _NO_TEAM))
        return self._loops[step["team"]].get(step["node"], [])


_NO_TEAM = Team()


def _add_up(row: Row, own: tuple[int, float | None], failures: int) -> None:
    (tokens, cost), (tokens_before, cost_before), row.own = own, row.own, own
    for one in (row, *row.above()):
        one.tokens += tokens - tokens_before
        one.priced += (cost or 0) - (cost_before or 0)
        one.unpriced += (cost is None) - (cost_before is None)
        one.failures += failures


def _regroup(row: Row, before: StepState | None) -> None:
    group = row.parent
    while group and group.states is not None:
        group.states[row.state] += 1
        if before:
            group.states[before] -= 1
        group.state = next(state for state in STATE_WORDS if group.states[state])
        is_over = group.state not in ("waiting", "running", "paused")
        group.ended = max(one.ended or 0 for one in group.children) if is_over else None
        group = group.parent


def _loops_in(team: Team) -> dict[str, list[str]]:
    """For each node, a name for each loop around it, from the outermost. A step's key has only rounds."""
    forward = [(edge.source, edge.to) for edge in team.edges if edge.max_rounds is None]
    backward = [(target, source) for source, target in forward]
    bodies = {
        (edge.to, edge.source): _reached(edge.to, forward) & _reached(edge.source, backward)
        for edge in team.edges
        if edge.max_rounds is not None
    }
    loops: dict[str, list[str]] = {}
    for ends, body in sorted(bodies.items(), key=lambda one: -len(one[1])):
        for node in body:
            loops.setdefault(node, []).append(" ".join(ends))
    return loops


def _reached(start: str, arcs: list[tuple[str, str]]) -> set[str]:
    found, newest = {start}, {start}
    while newest := {target for source, target in arcs if source in newest} - found:
        found |= newest
    return found
