"""Finds what a run has built on code or a remote agent that was held back, and so cannot vouch for."""

from collections.abc import Collection, Sequence

from studio.project.cases import Place
from studio.project.format import Project
from studio.runtime.trace import StepView


def after(project: Project, places: Collection[Place]) -> set[Place]:
    """The nodes that edges lead to from these, at any distance."""
    found: set[Place] = set()
    left = list(places)
    while left:
        team, node = left.pop()
        onward = {(team, edge.to) for edge in project.teams[team].edges if edge.source == node} - found
        found |= onward
        left += onward
    return found


def resting_on(project: Project, steps: Sequence[StepView], held: StepView) -> set[Place]:
    """The nodes whose results may come of the held step's."""
    around = {(one["team"], one["node"]) for one in steps if is_within(held["step"], one["step"])}
    later = after(project, around)
    callers = {one["step"] for one in steps if (one["team"], one["node"]) in later}
    called = (one for one in steps if not callers.isdisjoint(keys_around(one["step"])))
    return around | later | {(one["team"], one["node"]) for one in called}


def chosen_by(project: Project, resting: Collection[Place]) -> set[Place]:
    """The nodes that run or not as those results have it."""
    choosers = [
        (name, edge.source)
        for name, team in project.teams.items()
        for edge in team.edges
        if (name, edge.source) in resting and (edge.when or team.nodes[edge.source].kind == "router")
    ]
    return after(project, choosers)


def keys_around(step: str) -> list[str]:
    """Those of the steps that called it, the outermost first."""
    return [step[:at] for at, letter in enumerate(step) if letter == "#"]


def is_within(step: str, other: str) -> bool:
    return step == other or step.startswith(f"{other}#")
