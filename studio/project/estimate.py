"""The most model calls that a run can make, and what they could cost. Every loop and call has a cap."""

import functools
import math
from collections import Counter
from dataclasses import dataclass

from studio import _core
from studio.project.catalogue import Catalogue
from studio.project.check_models import prices_of
from studio.project.format import MAIN, Project
from studio.project.plan import extensions_of, peers_of, settings_of, team_spec, teams_used
from studio.values import encode

REPLY_TOKENS = 4096
"""The longest reply that a budget allows a node which names none."""


@dataclass(frozen=True)
class WorstCase:
    calls: int
    requests: int
    """If every call used all its retries and its fallback."""
    cost: float | None
    """If every call filled its model's context and gave the longest reply. None if a price is unknown."""
    unpriced: tuple[str, ...]

    def __str__(self) -> str:
        if not self.calls:
            return "A run makes no model calls."
        retried = f" ({_count(self.requests)} with every retry)" if self.requests > self.calls else ""
        calls = f"A run makes at most {_count(self.calls)} model call{'s' * (self.calls > 1)}{retried}"
        if self.cost is None:
            return f"{calls}. The cost is unknown, because the model '{self.unpriced[0]}' has no price."
        if not self.cost:
            return f"{calls}, at no cost."
        return f"{calls}, which cost at most ${math.ceil(min(self.cost, 1e18) * 100 - 1e-9) / 100:,.2f}."


def _count(number: int) -> str:
    return f"{number:,}" if number < 10**15 else f"10^{math.ceil(math.log10(number))}"


def worst_case(project: Project, catalogue: Catalogue, start: str = MAIN) -> WorstCase:
    """For a project without errors. Branches that exclude each other are counted as if all were taken."""
    names = teams_used(project, catalogue, start)
    plan = _core.Plan(encode([team_spec(project, name, catalogue) for name in names]))
    rounds = dict(zip(names, plan.most_rounds(), strict=True))
    unpriced: dict[str, None] = {}

    def dearest(model: str, reply_tokens: int) -> int:
        """In millionths, as a whole number, which no product of caps can overflow."""
        if (prices := prices_of(project.models[model])) is None:
            unpriced[model] = None
            return 0
        return math.ceil(project.models[model].context_tokens * prices[0] + reply_tokens * prices[1])

    @functools.cache
    def of_node(name: str, node_id: str, *, asked_by_peer: bool = False) -> Counter[str]:
        team = project.teams[name]
        node = team.nodes[node_id]
        settings = settings_of(node, catalogue)
        total: Counter[str] = Counter()
        for _, model in settings.holding("model"):
            ways = [way for way in dict.fromkeys((model, team.fallback_of(node))) if way]
            cost = max(dearest(way, getattr(settings, "max_tokens", None) or REPLY_TOKENS) for way in ways)
            one = Counter(calls=1, requests=len(ways) * (team.retries_of(node) + 1), cost=cost)
            total += _times(one, settings.most_calls(node))
        called = [of_team(called) for _, called in settings.holding("team")]
        called += [of_node(name, member) for member in node.members]
        total += _times(functools.reduce(Counter.__or__, called, Counter()), settings.most_runs())
        for extension, own in extensions_of(node, project, catalogue).items():
            called = [of_team(called) for _, called in own.holding("team")]
            if catalogue.extensions[project.extensions[extension].kind].links_peers and not asked_by_peer:
                called += [
                    of_node(name, peer, asked_by_peer=True) for peer in peers_of(team, node_id, extension)
                ]
            total += _times(functools.reduce(Counter.__or__, called, Counter()), own.most_runs())
        return total + of_node(name, node.policy.undo) if node.policy.undo and not asked_by_peer else total

    @functools.cache
    def of_team(name: str) -> Counter[str]:
        nodes = project.teams[name].nodes
        attached = {one for node in nodes.values() for one in node.attached}
        flow = (
            (node, times) for node, times in zip(nodes, rounds[name], strict=True) if node not in attached
        )
        return sum((_times(of_node(name, node), times) for node, times in flow), Counter())

    # Those that are called come first, so that the recursion stays shallow.
    total = [of_team(name) for name in reversed(names)][-1]
    limits = project.limits
    calls, requests = (
        count if limits.max_calls is None else min(count, limits.max_calls)
        for count in (total["calls"], total["requests"])
    )
    cost = min(total["cost"], 10**24) / 1e6
    cost = cost if limits.max_cost is None else min(cost, limits.max_cost)
    return WorstCase(calls, requests, None if unpriced else cost, tuple(unpriced))


def _times(counts: Counter[str], factor: int) -> Counter[str]:
    return Counter({what: count * factor for what, count in counts.items()})
