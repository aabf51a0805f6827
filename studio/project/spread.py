"""Follows a record in a node's result through a project, to know by which names texts can reach it."""

from collections import defaultdict
from collections.abc import Iterable

from studio.project import parcels
from studio.project.catalogue import ERROR_PORT, Catalogue
from studio.project.format import Edge, Project
from studio.project.plan import references
from studio.project.uses import ITEM, Path, Use, sole_use

Paths = frozenset[Path]
"""Where within a value the followed record lies. The empty path means that the value is that record."""
_Place = tuple[str, str]
"""A team and a node."""

_NOWHERE: Paths = frozenset()
_DEEPEST = 12
_PASSING_ON = ("router", "set_state", "wait", "approval", "guardrail", "reviewer", "output")
_WRAPPING_PORTS = ("rejected", "declined")
_OTHER_PORTS = (ERROR_PORT, "blocked", "revise")


class Spread:
    """Where a value could as well come from elsewhere, it does not count as the followed one."""

    def __init__(self, project: Project, catalogue: Catalogue, team: str, node: str, path: Path) -> None:
        self._project, self._origin, self._path = project, (team, node), path
        self._results: dict[_Place, Paths] = {}
        self._readers: dict[_Place, set[_Place]] = defaultdict(set)
        self._reader = self._origin
        self._inbound: dict[_Place, list[Edge]] = defaultdict(list)
        self._undone: dict[_Place, list[str]] = defaultdict(list)
        self._callers: dict[str, list[_Place]] = defaultdict(list)
        self._ends: dict[tuple[str, str], str] = {}
        for name, one in project.teams.items():
            for edge in one.edges:
                self._inbound[name, edge.to] += [edge] if edge.source in one.nodes else []
            for node_id, found in one.nodes.items():
                self._undone[name, found.policy.undo].append(node_id)
                self._ends[name, found.kind] = node_id
            for node_id, called in references(project, one, catalogue, "team"):
                self._callers[called].append((name, node_id))
        waiting = {(name, node_id): None for name, one in project.teams.items() for node_id in one.nodes}
        while waiting:
            self._reader, _ = waiting.popitem()
            known = self._results.get(self._reader, _NOWHERE)
            # Paths only get more, and no longer than a bound, so this ends even if a team runs itself.
            if new := {path for path in self._work_out(*self._reader) if len(path) <= _DEEPEST} - known:
                self._results[self._reader] = known | new
                waiting |= dict.fromkeys(self._readers[self._reader])

    def _result(self, team: str, node: str) -> Paths:
        self._readers[team, node].add(self._reader)
        return self._results.get((team, node), _NOWHERE)

    def carried(self, team: str, edge: Edge) -> Paths:
        if edge.port in _OTHER_PORTS or edge.source not in self._project.teams[team].nodes:
            return _NOWHERE
        if edge.port in _WRAPPING_PORTS:
            return _within(["value"], self.arriving(team, edge.source, may_unwrap=False))
        return self._result(team, edge.source)

    def arriving(self, team: str, node: str, *, may_unwrap: bool = True) -> Paths:
        edges = self._inbound[team, node]
        offers = [self._result(team, owner) for owner in self._undone[team, node]] + [
            self.carried(team, edge) if may_unwrap or edge.port not in _WRAPPING_PORTS else _NOWHERE
            for edge in edges
        ]
        listed = (_within([str(at)], offer) for at, offer in enumerate(offers) if len(edges) > 1)
        return _common(offers).union(*listed)

    def leads(self, team: str, use: Use, arriving: Paths) -> list[Path]:
        """The paths, from the same root as this use's, by which the followed record is reached."""
        root = use.path[0]
        if root == "input":
            return [*_within([root], arriving)]
        if root == "request":
            return [*_within([root], self._result(team, self._ends.get((team, "input"), "")))]
        return [*_within(use.path[:2], self._result(team, use.node or ""))] if root == "results" else []

    def _value(self, team: str, node: str, use: Use | None) -> Paths:
        leads = self.leads(team, use, self.arriving(team, node)) if use else []
        return frozenset(lead[len(use.path) :] for lead in leads if use and begins_with(lead, use.path))

    def _setting(self, team: str, node: str, key: str, default: str = "{{ input }}") -> Paths:
        text = self._project.teams[team].nodes[node].settings.get(key, default)
        return self._value(team, node, sole_use(text) if isinstance(text, str) else None)

    def _work_out(self, team: str, node_id: str) -> Paths:
        node = self._project.teams[team].nodes[node_id]
        if (team, node_id) == self._origin:
            return frozenset([self._path])
        if node.kind in _PASSING_ON:
            return self.arriving(team, node_id)
        if node.kind == "input":
            return _common([self._handed_by(*caller) for caller in self._callers[team]])
        if node.kind == "list":
            return frozenset(path for path in self._setting(team, node_id, "items") if path[:1] == (ITEM,))
        if node.kind in ("team", "map") and isinstance(called := node.settings.get("team"), str):
            answer = self._result(called, self._ends.get((called, "output"), ""))
            return _within([ITEM] * (node.kind == "map"), answer)
        if node.kind == "template":
            packed = (
                _within([name, *["0"] * one.may_be_missing], self._value(team, node_id, one.use))
                for name, one in parcels.contents_of(node).items()
            )
            return self._setting(team, node_id, "text").union(*packed)
        return _NOWHERE

    def _handed_by(self, team: str, node_id: str) -> Paths:
        node = self._project.teams[team].nodes[node_id]
        if node.kind != "map":
            return self.arriving(team, node_id) if node.kind == "team" else _NOWHERE
        items = frozenset(path[1:] for path in self._setting(team, node_id, "items") if path[:1] == (ITEM,))
        if not node.settings.get("shared"):
            return items
        return _within(["item"], items) | _within(["shared"], self._setting(team, node_id, "shared"))


def begins_with(path: Path, start: Path) -> bool:
    return len(path) >= len(start) and all(map(_is_same_step, path, start))


def _is_same_step(one: str, other: str) -> bool:
    return one == other or (ITEM in (one, other) and (one + other).strip(f"{ITEM}-").isdecimal())


def _within(start: Iterable[str], paths: Paths) -> Paths:
    return frozenset((*start, *path) for path in paths)


def _common(offers: list[Paths]) -> Paths:
    return frozenset.intersection(*offers) if offers else _NOWHERE
