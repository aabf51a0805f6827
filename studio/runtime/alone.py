"""Runs one node by itself, on what the nodes before it gave in an earlier run."""

from collections.abc import Mapping
from typing import NamedTuple

from studio.project.check import check
from studio.project.edits import changed, fresh_id, owners_of
from studio.project.format import Edge, Node, Project, Team
from studio.project.plan import callable_peers, placed_edges, settings_of, upstream_of
from studio.project.readable import Reader
from studio.runtime.job import InvalidProjectError, Job
from studio.runtime.kinds import CATALOGUE, NODES
from studio.runtime.last_values import Seen, steps_as_named_now, takes
from studio.runtime.run import Pins, Run
from studio.runtime.trace import Gave, StepView
from studio.runtime.trial import RUN_NAME
from studio.values import Json

STAND_IN = "stand_in"
"""No kind has this name, so a stand-in wants nothing and any field of it may be named."""


class Arrival(NamedTuple):
    source: str
    """Empty if no node gave it."""
    value: Json


class Surroundings(NamedTuple):
    entry: str
    """The team's Input, whose result is the request. Empty if it has none."""
    arrivals: list[Arrival]
    earlier: dict[str, Gave]
    """How the nodes before it finished."""

    def renamed(self, ids: Mapping[str, str]) -> "Surroundings":
        arrivals = [Arrival(ids.get(source, source), value) for source, value in self.arrivals]
        earlier = {ids.get(node, node): gave for node, gave in self.earlier.items()}
        return Surroundings(ids.get(self.entry, self.entry), arrivals, earlier)


class Alone(NamedTuple):
    job: Job
    request: Json
    pins: Pins
    step: str
    """The key of the node's step."""


def last_result(run: Run, project: Project, team: str, node: str) -> Gave | None:
    steps = (
        one
        for one in reversed(steps_as_named_now(run, project))
        if (one["team"], one["node"]) == (team, node)
    )
    detail = next((run.detail(one["step"]) for one in steps if one["state"] == "done"), None)
    return detail["gave"] if detail else None


def surroundings(
    project: Project, name: str, node: str, run: Run | None, pins: Pins, question: Json
) -> Surroundings:
    """As in the node's last step. If it had none, what would reach it now; or else the question."""
    team, before = project.teams[name], _before(project.teams[name], node)
    entry = next((one for one, found in team.nodes.items() if found.kind == "input"), "")
    seen = Seen(run, project, Reader(name, node), [*before, entry], entry) if run else None
    pinned = {other: pins[name, other] for other in before if (name, other) in pins}
    earlier = {entry: Gave(port="out", value=question)} | (seen.results() if seen else {}) | pinned
    edges = [team.edges[at] for at in placed_edges(team) if team.edges[at].to == node]
    arrivals = [
        Arrival(edge.source, earlier[edge.source]["value"])
        for edge in edges
        if not edge.max_rounds and takes(earlier.get(edge.source), edge, team)
    ]
    if run and seen and seen.own and not any(one.source in pinned for one in arrivals):
        arrivals = _as_it_was(run, seen.own, team) or arrivals
    return Surroundings(entry, arrivals or [Arrival("", question)], earlier)


def _before(team: Team, node: str) -> list[str]:
    """All that the node may name. In a loop, that is itself too."""
    found = [one for inner in (node, *owners_of(team, node)) for one in upstream_of(team, inner)]
    return list(dict.fromkeys([*found, node]))


def _as_it_was(run: Run, own: StepView, team: Team) -> list[Arrival]:
    """Empty if an edge that it came by is gone."""
    if (detail := run.detail(own["step"])) is None:
        return []
    edges = [run.job.project.teams[detail["team"]].edges[at] for at in own["edges"]]
    if not {(edge.origin, edge.to) for edge in edges} <= {(edge.origin, edge.to) for edge in team.edges}:
        return []
    if len(edges) > 1:
        return [Arrival(edge.source, value) for edge, value in zip(edges, detail["input"], strict=True)]
    return [Arrival(edges[0].source if edges else "", detail["input"])]


def alone(project: Project, name: str, node_id: str, given: Surroundings) -> Alone:
    """Raises `InvalidProjectError` if this node cannot run. What is wrong with the others does not matter."""
    team, trial = project.teams[name], fresh_id("alone", project.teams)
    nodes = {one: Node(kind=STAND_IN, title=team.title_of(one)) for one in _before(team, node_id)}
    taken = set(team.nodes)

    def add(wish: str, node: Node) -> str:
        taken.add(new := fresh_id(wish, taken))
        nodes[new] = node
        return new

    # Stand-ins lead to the node by edges that carry nothing, which lets it name them.
    gave = _with_edits(given)
    routes: list[Json] = []
    feeders, start = list(nodes), add("start", Node(kind="input"))
    real = team.nodes[node_id]
    policy = changed(real.policy, join="all", optional=False, undo="")
    tried = add(node_id, changed(real, title=team.title_of(node_id), policy=policy))
    for one in feeders:
        routes += [{"from": start, "to": one, "when": "" if one in gave else "false"}]
        routes += [{"from": one, "to": tried, "when": "false"}]
    pins = {(trial, one): gave[one] for one in feeders if one in gave}
    for source, value in given.arrivals:
        feeder = add("given", Node(kind=STAND_IN, title=team.title_of(source)))
        routes += [{"from": start, "to": feeder}, {"from": feeder, "to": tried}]
        pins[trial, feeder] = Gave(port="out", value=value)
    end = add("end", Node(kind="output"))
    ports = NODES[real.kind].ports_with(settings_of(real, CATALOGUE)) if real.kind in NODES else ()
    routes += [{"from": f"{tried}.{port}", "to": end} for port in ports] or [{"from": start, "to": end}]
    nodes = _called_by(project, team, node_id) | nodes
    made = Team(policy=team.policy, nodes=nodes, edges=tuple(map(Edge.model_validate, routes)))
    whole = changed(project, name=RUN_NAME + team.title_of(node_id), teams=project.teams | {trial: made})
    stand_ins = {(trial, one) for one, node in nodes.items() if node.kind == STAND_IN}
    problems = check(whole, CATALOGUE, only=trial)
    if errors := [
        one
        for one in problems
        if one.stops(rehearsal=whole.rehearsal) and (one.team, one.node) not in stand_ins
    ]:
        raise InvalidProjectError(errors)
    return Alone(Job(whole, trial), gave[given.entry]["value"], pins, tried)


def _with_edits(given: Surroundings) -> Mapping[str, Gave]:
    """What arrives from a node is also its result."""
    gave = dict(given.earlier)
    for source, value in given.arrivals:
        details = gave[source].get("details") if source in gave else None
        gave[source] = Gave(port="out", value=value, details=details)
    return gave


def _called_by(project: Project, team: Team, node: str) -> dict[str, Node]:
    """Its members and peers, and theirs in turn."""
    found = [node]
    for one in found:
        attached = team.nodes[one].members if one == node else team.nodes[one].attached
        more = (*attached, *callable_peers(project, team, one, CATALOGUE))
        found += [other for other in dict.fromkeys(more) if other in team.nodes and other not in found]
    return {one: team.nodes[one] for one in found[1:]}
