"""What `studio test` prints: each case as it ends, and then the sums."""

import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from studio.cli.arguments import Options
from studio.cli.output import emit, say
from studio.cli.screen import Row, Style, cut, draw, one_line, painted, symbols, width_of
from studio.cli.terminal import takes_escapes
from studio.project.format import MAIN, Project
from studio.runtime import amounts
from studio.runtime.amounts import counted
from studio.runtime.bench.coverage import uncovered
from studio.runtime.bench.findings import Finding, change_in_words, findings_of, flip_in_words
from studio.runtime.bench.results import Outcome, Score, flips_in
from studio.runtime.bench.sitting import Sitting

_STATES: dict[str, tuple[Style, str]] = {
    "passed": ("green", "passed"),
    "failed": ("red", "failed"),
    "changed": ("red", "changed"),
    "unjudged": ("yellow", "not judged"),
    "stopped": ("dim", "stopped"),
}
_INDENT = " " * 4
_WIDEST_COLUMN = 60
_MOST_LISTED = 10
_SECONDS_BETWEEN_PROGRESS = 10


class Report:
    def __init__(self, sitting: Sitting, options: Options) -> None:
        self._sitting, self._options = sitting, options
        self._is_live = not options.plain and takes_escapes(sys.stderr)
        self._width = min(_WIDEST_COLUMN, max(width_of(one_line(name)) for name in sitting.cases))
        self._shown = self._outcomes = 0
        self._spoke = time.monotonic()
        self._first_with: dict[tuple[str, ...], str] = {}
        """For each reason, the case under which it has been given."""

    def go_on(self, *, is_stopping: bool) -> None:
        done = len(self._sitting.outcomes)
        if is_new := done > self._outcomes:
            self._outcomes = done
            self._cases(is_end=False)
        progress = f"{done:,} of {counted(self._sitting.total, 'run')}"
        if self._is_live:
            marks = symbols()
            spinner = marks.spinner[int(time.monotonic() * 10) % len(marks.spinner)]
            hint = "stopping" if is_stopping else "Ctrl-C stops"
            draw([], [[("cyan", spinner), ("dim", f" {progress} {marks.between} {hint}")]])
        elif is_new and time.monotonic() - self._spoke > _SECONDS_BETWEEN_PROGRESS:
            self._spoke = time.monotonic()
            say(f"{progress} done.")

    def end(self) -> None:
        self._cases(is_end=True)
        sitting, own = self._sitting, self._sitting.in_order(-1)
        is_whole = not sitting.was_stopped and len(sitting.cases) == len(sitting.sides[-1].project.tests)
        for part in (
            _held(own),
            _coverage(own, sitting.sides[-1].project) if is_whole else (),
            _comparison(sitting) if len(sitting.sides) > 1 else (),
            _sums(sitting, self._options),
        ):
            if rows := list(part):
                self._print([[], *rows])
        if self._is_live:
            draw([], [])

    def _cases(self, *, is_end: bool) -> None:
        for finding in findings_of(self._sitting)[self._shown :]:
            if not (finding.is_complete or is_end):
                return
            self._shown += 1
            if finding.telling:
                self._print(list(self._case(finding)))

    def _print(self, rows: Sequence[Row]) -> None:
        if self._options.json:
            return
        if self._is_live:
            draw([], [])
        self._spoke = time.monotonic()
        # GitHub's runner obeys this wherever it stands in a line.
        emit("\n".join(painted(row, sys.stdout) for row in rows).replace("##[", "## ["))

    def _case(self, finding: Finding) -> Iterator[Row]:
        sitting, (style, word), name = self._sitting, _STATES[finding.state], one_line(finding.case)
        run_id, score = finding.telling and finding.telling.run_id, Score.of(finding.own)
        figures = [f"{finding.passed} of {len(finding.own)}"] * (sitting.repeats > 1)
        if run_id and finding.own and not sitting.recorded:
            figures += _figures(score, len(finding.own))
        figures += ["model-judged"] * finding.is_model_judged + ["no checks"] * (
            not sitting.cases[finding.case].checks
        )
        figures += [f"run {run_id[-8:]}"] if run_id else []
        padding = " " * (self._width - width_of(name))
        told = f"{padding}  {f' {symbols().between} '.join(figures)}" * bool(figures)
        yield [(style, f"{word:<10}"), ("", f"  {name}"), ("dim", told)]
        reasons = tuple(finding.reasons(sitting))
        # One edit or one missing key says the same of every case.
        first = self._first_with.setdefault(reasons, name)
        if first != name and finding.state in ("changed", "unjudged"):
            reasons = (f"As for '{first}'.",)
        yield from _indented(reasons)


def _indented(lines: Iterable[str]) -> Iterator[Row]:
    """Each stays one line, so that no answer can pass for a verdict."""
    for line in lines:
        yield [("", _INDENT + " ".join(line.splitlines()))]


def _figures(score: Score, runs: int = 1) -> list[str]:
    cost = [amounts.cost(score.cost / runs)] if score.cost else []
    return [amounts.duration(1000 * score.seconds / runs), *cost]


def _listed(lines: Sequence[str]) -> Iterator[Row]:
    more = len(lines) - _MOST_LISTED
    yield from _indented([*lines[:_MOST_LISTED], *[f"and {more:,} more, which --json lists"] * (more > 0)])


def _held(outcomes: Sequence[Outcome]) -> Iterator[Row]:
    cases = Counter(
        text for text, _ in dict.fromkeys((text, one.case) for one in outcomes for text in one.held)
    )
    if cases:
        yield [("bold", "Held back"), ("", ", because a test changes nothing:")]
        yield from _listed(
            [f"{text.rstrip('.')} ({counted(count, 'case')})" for text, count in cases.items()]
        )


def _route(project: Project, name: str, at: int) -> str:
    team = project.teams[name]
    edge = team.edges[at]
    route = f"{team.title_of(edge.source)}{f' ({edge.port})' * bool(edge.port)} to {team.title_of(edge.to)}"
    return (
        route
        + f", if {cut(edge.when or '', 60)}" * bool(edge.when)
        + f", in the team {name}" * (name != MAIN)
    )


def _coverage(outcomes: Sequence[Outcome], project: Project) -> Iterator[Row]:
    """A run that was cut short would make its whole way look uncovered."""
    if any(one.state in ("changed", "unjudged") for one in outcomes):
        return
    coverage = uncovered(outcomes, project, project)
    yield [("", coverage.in_words + " No case goes from:" * bool(coverage.edges))]
    yield from _listed([_route(project, *edge) for edge in sorted(coverage.edges)])


def _comparison(sitting: Sitting) -> Iterator[Row]:
    scores = [Score.of(sitting.in_order(side)) for side in (0, 1)]
    labels = [cut(one_line(side.label), _WIDEST_COLUMN) for side in sitting.sides]
    rows = [
        ["", *labels],
        ["passed", *(f"{one.passed:,} of {one.runs:,}" for one in scores)],
        ["pass rate", *(one.rate_in_words for one in scores)],
        *[["not judged", *(f"{one.unjudged:,}" for one in scores)]] * any(one.unjudged for one in scores),
        [
            "cost",
            *("$0" if one.cost == 0 else amounts.cost(one.cost).removeprefix("cost ") for one in scores),
        ],
        ["time", *(amounts.duration(1000 * one.seconds) for one in scores)],
    ]
    widths = [max(map(width_of, column)) + 3 for column in zip(*rows, strict=True)]
    for at, row in enumerate(rows):
        line = "".join(cell + " " * (width - width_of(cell)) for cell, width in zip(row, widths, strict=True))
        yield [("" if at else "bold", line.rstrip())]
    yield []
    if not (flips := flips_in(sitting.in_order())):
        is_compared = all(one.runs for one in scores)
        yield [("", "No case flipped." if is_compared else "Nothing could be compared.")]
        return
    worse = sum(one.is_worse for one in flips)
    yield [
        ("bold", f"{counted(len(flips), 'case')} flipped"),
        ("", f": {worse} worse, {len(flips) - worse} better."),
    ]
    partings: dict[tuple[str, ...], str] = {}
    for flip in flips:
        word: tuple[Style, str] = ("red", "worse     ") if flip.is_worse else ("green", "better    ")
        yield [word, ("", f"  {one_line(flip.case)}")]
        lines = [flip_in_words(flip, labels[0])]
        if flip.outcome.change:
            first, *texts = change_in_words(flip.outcome.change, labels)
            if (same := partings.setdefault((first, *texts), flip.case)) != flip.case:
                first, texts = f"as for '{same}'.", []
            lines += [f"Where the runs part: {first}", *texts]
        yield from _indented(lines)


def _sums(sitting: Sitting, options: Options) -> Iterator[Row]:
    findings, score = findings_of(sitting), Score.of(sitting.in_order(-1))
    states = Counter[str](one.state for one in findings)
    passed = f"{states.pop('passed', 0):,} of {counted(len(findings), 'case')} passed"
    others = [f"{states[state]:,} {word}" for state, (_, word) in _STATES.items() if states[state]]
    yield [("red" if others else "green", f"{', '.join([passed, *others])}.")]
    if sitting.recorded:
        stand_ins = sum(bool((one.recording or {}).get("rehearsal")) for one in sitting.cases.values())
        rehearsed = f" {counted(stand_ins, 'recording is', 'recordings are')} of a rehearsal."
        yield [("", f"This was a replay: no model was asked.{rehearsed * bool(stand_ins)}")]
    elif len(sitting.sides) == 1 and score.runs:
        rate = f"Pass rate over {counted(score.runs, 'run')}: {score.rate_in_words}."
        figures = _figures(score) + ["cost unknown"] * (score.cost is None)
        yield [("", f"{rate} In all: {', '.join(figures)}.")]
    if costs := sitting.judges.costs:
        cost = None if None in costs else sum(filter(None, costs))
        spent = f" ({amounts.cost(cost)})" * (cost != 0)
        yield [("", f"A model judged {counted(len(costs), 'answer')}{spent}.")]
    if sitting.sides[-1].project.rehearsal:
        yield [("yellow", "This was a rehearsal: stand-in answers took the place of a model's.")]
    elif sitting.allow_changes:
        yield [("yellow", "Changes were allowed, so nothing was held back.")]
    if states["changed"]:
        yield [("", f"If the change is meant, record anew: studio test {options.file} --record")]
    failing = (one.telling for one in findings if one.state not in ("passed", "stopped"))
    if run_id := next((one.run_id for one in failing if one and one.run_id), None):
        yield [("", f"To look into a run: studio trace {run_id[-8:]}")]
