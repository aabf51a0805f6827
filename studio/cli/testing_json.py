"""What `studio test --json` prints."""

from collections.abc import Sequence

from studio.errors import StudioError
from studio.project.cases import name_of
from studio.runtime.bench.coverage import uncovered
from studio.runtime.bench.findings import findings_of
from studio.runtime.bench.replay import Change
from studio.runtime.bench.results import Outcome, Score, flips_in
from studio.runtime.bench.sitting import Sitting
from studio.values import Json


def result_of(sitting: Sitting, has_passed: bool, troubles: Sequence[StudioError]) -> dict[str, Json]:
    project, costs = sitting.sides[-1].project, sitting.judges.costs
    left = sorted(uncovered(sitting.in_order(-1), project, project).edges)
    return {
        "status": "passed" if has_passed else "stopped" if sitting.was_stopped else "failed",
        "recorded": sitting.recorded,
        "rehearsal": project.rehearsal,
        "score": _score(sitting.in_order(-1)),
        "cases": [
            {"name": one.case, "state": one.state, "runs": list(map(_run, one.own))}
            for one in findings_of(sitting)
        ],
        "against": _against(sitting) if len(sitting.sides) > 1 else None,
        "uncovered": [
            {"team": team, **project.teams[team].edges[at].model_dump(mode="json", exclude_defaults=True)}
            for team, at in left
        ],
        "judging_cost": None if None in costs else sum(filter(None, costs)),
        "error": next(({"code": one.code, "node": None, "message": one.message} for one in troubles), None),
    }


def _against(sitting: Sitting) -> Json:
    return {
        "label": sitting.sides[0].label,
        "score": _score(sitting.in_order(0)),
        "cases": [{"name": one.case, "runs": list(map(_run, one.other))} for one in findings_of(sitting)],
        "flips": [
            {name: getattr(one, name) for name in ("case", "before", "after", "runs", "may_be_chance")}
            | {"change": _change(one.outcome.change)}
            for one in flips_in(sitting.in_order())
        ],
    }


def _score(outcomes: Sequence[Outcome]) -> Json:
    score = Score.of(outcomes)
    return score._asdict() | {"interval": list(score.interval)}


def _run(outcome: Outcome) -> Json:
    plain = ("run_id", "state", "why", "output", "error", "cost", "seconds", "held")
    return {name: getattr(outcome, name) for name in plain} | {
        "checks": [
            {"kind": one.check.kind, "text": one.text, "passed": one.passed, "found": one.found}
            | {"judge": one.judge or None}
            for one in outcome.verdicts
        ],
        "change": _change(outcome.change),
    }


def _change(change: Change | None) -> Json:
    told = ("step", "text", "before", "after")
    return change and {"node": name_of(change.place)} | {name: getattr(change, name) for name in told}
