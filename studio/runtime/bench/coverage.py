"""Which routes and nodes no case has been through."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from studio.project.cases import Place
from studio.project.format import Edge, Project
from studio.runtime.bench.results import Outcome
from studio.runtime.telling.counterparts import counterparts


class Coverage(NamedTuple):
    edges: frozenset[tuple[str, int]]
    """Those that no case took, each as a team and the edge's number."""
    nodes: frozenset[Place]
    """Those that no case reached."""
    routes: int
    """How many edges there are."""

    @property
    def in_words(self) -> str:
        covered = self.routes - len(self.edges)
        return f"The cases cover {covered:,} of {self.routes:,} route{'s' * (self.routes != 1)}."


def shows_its_way(outcome: Outcome) -> bool:
    """Not if it went where only a missing key or a changed request sent it, such as along an error route."""
    change, error = outcome.change, outcome.error
    if outcome.state == "changed" and change and not change.is_omission:
        return error is not None and error["node"] == change.place[1]
    return outcome.state != "unjudged" or bool(outcome.nodes and not error)


def uncovered(outcomes: Iterable[Outcome], then: Project, now: Project) -> Coverage:
    """The outcomes are of `then`. An edge that has been changed since counts as not covered."""
    outcomes, moved = list(filter(shows_its_way, outcomes)), counterparts(then, now)

    def key(source: Place | None, target: Place | None, edge: Edge) -> object:
        return source, target, edge.port, edge.when

    taken = Counter(
        key(moved.get((team, (edge := then.teams[team].edges[at]).source)), moved.get((team, edge.to)), edge)
        for team, at in {one for outcome in outcomes for one in outcome.edges}
    )
    left = set()
    for name, team in now.teams.items():
        for at, edge in enumerate(team.edges):
            taken[own := key((name, edge.source), (name, edge.to), edge)] -= 1
            if taken[own] < 0:
                left.add((name, at))
    reached = {moved.get(place) for outcome in outcomes for place in outcome.nodes}
    nodes = {(name, node) for name, team in now.teams.items() for node in team.nodes} - reached
    return Coverage(frozenset(left), frozenset(nodes), sum(len(team.edges) for team in now.teams.values()))
