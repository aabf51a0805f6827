"""What can be told about a team's runs from its edges alone."""

from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Mapping, Sequence
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import combinations

from studio.project.catalogue import ERROR_PORT, Catalogue
from studio.project.format import Edge, Team
from studio.project.plan import placed_edges, port_of, settings_of


def reached(starts: Iterable[str], onward: Callable[[str], Iterable[str]]) -> set[str]:
    """The starts included."""
    seen = set(found := list(starts))
    for node in found:
        fresh = set(onward(node)) - seen
        seen |= fresh
        found += fresh
    return seen


def with_attached(team: Team, nodes: Iterable[str]) -> set[str]:
    """With their members and undo steps, and theirs in turn."""
    return reached(nodes, lambda node: (one for one in team.nodes[node].attached if one in team.nodes))


def end_of(team: Team, role: str, catalogue: Catalogue) -> str | None:
    """The Input for "entry", and the Output for "exit"."""
    kinds = {kind.name for kind in catalogue.nodes.values() if kind.role == role}
    return next((node_id for node_id, node in team.nodes.items() if node.kind in kinds), None)


class Flow:
    """Edges are known by their positions in the team."""

    def __init__(self, team: Team, catalogue: Catalogue) -> None:
        self.team, self._catalogue = team, catalogue
        self.inbound: dict[str, list[int]] = defaultdict(list)
        self.outbound: dict[str, list[int]] = defaultdict(list)
        self.loop_edges: list[Edge] = []
        """They are in neither of the two tables."""
        for at in placed_edges(team):
            if (edge := team.edges[at]).max_rounds:
                self.loop_edges.append(edge)
            else:
                self.inbound[edge.to].append(at)
                self.outbound[edge.source].append(at)

    def port(self, edge: Edge) -> str:
        return port_of(edge, self.team, self._catalogue)

    def after(self, nodes: Iterable[str], without: Container[int] = ()) -> set[str]:
        """These and all that can run because of them, if the edges `without` carry nothing."""

        def onward(node: str) -> list[str]:
            return [self.team.edges[at].to for at in self.outbound[node] if at not in without]

        return with_attached(self.team, reached(nodes, onward))

    def before(self, nodes: Iterable[str]) -> set[str]:
        return reached(nodes, lambda node: (self.team.edges[at].source for at in self.inbound[node]))

    def only_after(self, edges: Collection[int]) -> set[str]:
        """The nodes that cannot run unless one of these edges has carried a value."""
        entry = end_of(self.team, "entry", self._catalogue)
        return self.after(self.team.edges[at].to for at in edges) - self.after(filter(None, [entry]), edges)

    @cached_property
    def loops(self) -> list[tuple[Edge, set[str]]]:
        """Each with its body."""
        return [(edge, self.after([edge.to]) & self.before([edge.source])) for edge in self.loop_edges]

    def is_loop_end(self, node: str) -> bool:
        return any(node in (edge.source, edge.to) for edge in self.loop_edges)

    def is_head(self, node: str) -> bool:
        return any(edge.to == node for edge in self.loop_edges)

    def always_passes_on(self, edge: Edge) -> bool:
        """Whether its port carries a value exactly when its source has a result."""
        node = self.team.nodes[edge.source]
        kind = self._catalogue.nodes.get(node.kind)
        ports = kind.ports_with(settings_of(node, self._catalogue)) if kind else ()
        leaves_loop = any(edge.source in body and edge.to not in body for _, body in self.loops)
        return ports == (self.port(edge),) and not leaves_loop

    def _reads_titles(self, node_id: str) -> bool:
        """Whether several values would reach it each under its source's title, and not as a plain list."""
        node = self.team.nodes[node_id]
        kind = self._catalogue.nodes.get(node.kind)
        has_model = kind is None or "model" in kind.settings.model_fields or kind.name == "a2a_agent"
        by_rules = node.kind == "router" and node.settings.get("by", "rules") == "rules"
        return bool(node.extensions) or (has_model and not by_rules and node.kind != "guardrail")

    def hears_several(self, node_id: str) -> bool:
        """Whether the titles of its sources can get into what it tells a model."""
        takes_all = self.team.nodes[node_id].policy.join == "all"
        return self._reads_titles(node_id) and (
            self.is_head(node_id) or (takes_all and not self.are_exclusive(self.inbound[node_id]))
        )

    def are_exclusive(self, edges: Sequence[int]) -> bool:
        """Whether at most one of them can carry a value."""
        return len(edges) < 2 or all(
            any(other.get(node, port) != port for node, port in one.items())
            for one, other in combinations([self._choices_for(at, self._choices) for at in edges], 2)
        )

    def _choices_for(self, at: int, known: Mapping[str, dict[str, str]]) -> dict[str, str]:
        """The port that each of some nodes must have taken if this edge carries a value."""
        edge = self.team.edges[at]
        choices = known.get(edge.source, {})
        return choices | {edge.source: self.port(edge)} if edge.source in self._forks else choices

    @cached_property
    def _forks(self) -> set[str]:
        """The nodes that take only one of several wired ports."""
        return {
            node
            for node, edges in self.outbound.items()
            if len({self.port(self.team.edges[at]) for at in edges}) > 1
            and not self.team.nodes[node].settings.get("several")
        }

    @cached_property
    def _choices(self) -> dict[str, dict[str, str]]:
        found: dict[str, dict[str, str]] = {}
        sources = {node: [self.team.edges[at].source for at in edges] for node, edges in self.inbound.items()}
        try:
            order = list(TopologicalSorter(sources).static_order())
        except CycleError:
            return found
        for node in order:
            first, *others = [self._choices_for(at, found) for at in self.inbound[node]] or [{}]
            found[node] = {
                at: port for at, port in first.items() if all(one.get(at) == port for one in others)
            }
        return found

    def can_bundle(self, edges: Sequence[int]) -> bool:
        """Whether edges that meet at a node could first be joined into one, without its noticing."""
        target = self.team.edges[edges[0]].to
        inbound = self.inbound[target]
        if len(inbound) == len(edges) and not self.is_head(target):
            return not self.hears_several(target)
        start = inbound.index(edges[0])
        return (
            inbound[start : start + len(edges)] == list(edges)
            and self.are_exclusive(edges)
            and not any(self.team.edges[at].required for at in edges)
            and not self.hears_several(target)
        )

    def gives_result(self, edge: Edge) -> bool:
        return self.port(edge) != ERROR_PORT
