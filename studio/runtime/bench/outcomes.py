"""Decides from a run and the verdicts on it how a case has come out."""

from studio.runtime.bench.observed import Observed
from studio.runtime.bench.replay import Change
from studio.runtime.bench.results import Outcome, State, Verdict, verdict_in_words

_NOT_THE_TEAMS = (
    *("key_missing", "key_refused", "model_missing", "model_not_found", "_unreachable", "_certificate"),
    *("_rate_limited", "_quota_exhausted", "_server_error", "model_timeout", "circuit_open"),
    *("no_answer", "bad_recording", "home_unwritable", "internal"),
)
"""How the codes end of failures that say nothing about the team."""


def outcome_of(
    which: tuple[str, int, int], seen: Observed, verdicts: tuple[Verdict, ...], change: Change | None
) -> Outcome:
    """`which` is the case, the side and the repeat. `change` is a replay's."""
    state, why = _state(seen, verdicts, change)
    return Outcome(
        case=which[0],
        side=which[1],
        repeat=which[2],
        state=state,
        why=why,
        run_id=seen.run.id,
        verdicts=verdicts,
        output=seen.output,
        error=seen.summary["error"],
        cost=seen.summary["cost"],
        seconds=seen.seconds,
        change=change if state == "changed" else None,
        held=seen.held,
        edges=seen.edges,
        nodes=seen.nodes,
    )


def _state(seen: Observed, verdicts: tuple[Verdict, ...], change: Change | None) -> tuple[State, str]:
    status, error = seen.summary["status"], seen.summary["error"]
    if status not in ("completed", "failed"):
        return "unjudged", error["message"] if error else "The run was stopped before its end."
    code, is_replay = error["code"] if error else "", seen.summary["about"]["test"].get("replay")
    is_outside = code.endswith(_NOT_THE_TEAMS) and (code == "bad_recording" or not is_replay)
    expected = [one.check for one in verdicts if one.check.kind == "fails" and one.passed]
    is_unexpected = not any(check.value or not is_outside for check in expected)
    # Whatever a run that has failed for another reason leaves undone is no change of its own.
    if change and not (error and is_unexpected and change.is_omission):
        return "changed", change.text
    if error and is_unexpected:
        return "unjudged" if is_outside else "failed", error["message"]
    if seen.unanswered and not error:
        return "unjudged", seen.unanswered
    if missed := next((one for one in verdicts if one.passed is False), None):
        return "failed", f"Expected: {verdict_in_words(missed)}"
    if untold := next((one for one in verdicts if one.passed is None), None):
        return "unjudged", untold.found
    return "passed", ""
