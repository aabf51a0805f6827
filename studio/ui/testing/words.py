"""How the Tests page puts states and scores."""

from collections import Counter
from collections.abc import Sequence

from studio.runtime.amounts import counted, duration
from studio.runtime.bench.results import Outcome, Score, State
from studio.runtime.bench.sitting import Sitting
from studio.ui.history.words import cost

STATES: dict[State, tuple[str, str, str]] = {
    "failed": ("Failed", "close", "danger"),
    "changed": ("Changed", "edit", "warning"),
    "unjudged": ("Not judged", "warning", "warning"),
    "passed": ("Passed", "done", "good"),
}
"""A word, an icon and a colour for each, in the order in which they sort."""
OUTDATED = "This is older than your latest edit. Run it again to see how things stand."


def tally(outcomes: Sequence[Outcome], *, of_runs: bool) -> str:
    """Such as "3 of 5 cases passed · 1 failed · 1 not judged"."""
    states = Counter(one.state for one in outcomes)
    others = (
        f"{states[one]:,} {STATES[one][0].lower()}" for one in STATES if one != "passed" and states[one]
    )
    whole = counted(len(outcomes), "run" if of_runs else "case")
    return " · ".join([f"{states['passed']:,} of {whole} passed", *others])


def figures(sitting: Sitting) -> str:
    if sitting.recorded:
        return "Replayed with no model"
    score = Score.of(sitting.in_order(-1))
    rate = f"Pass rate {score.rate_in_words}" * bool(score.runs)
    parts = (
        rate,
        f"Cost: {cost(score.cost).lower()}",
        f"Time: {duration(1000 * score.seconds)}",
        judging(sitting),
    )
    return " · ".join(filter(None, parts))


def judging(sitting: Sitting) -> str:
    costs = list(sitting.judges.costs)
    known = [one for one in costs if one is not None]
    return f"Judging: {cost(sum(known) if known == costs else None).lower()}" * bool(costs)
