"""Runs one node by itself, on what the nodes before it gave in an earlier run."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from studio.project.check import check
from studio.project.edits import changed, fresh_id, owners_of
from studio.project.format import Edge, Node, Project, Team
from studio.project.plan import callable_peers, placed_edges, port_of, settings_of, upstream_of
from studio.runtime.job import InvalidProjectError, Job
from studio.runtime.kinds import CATALOGUE, NODES
from studio.runtime.run import Pins, Run
from studio.runtime.trace import Gave, StepDetail
from studio.runtime.trial import RUN_NAME
from studio.values import Json

_STAND_IN = "stand_in"
"""No kind has this name, so a stand-in wants nothing and any field of it may be named."""


class Arrival(NamedTuple):
    source: str
    """Empty if no node gave it."""
    value: Json


class Surroundings(NamedTuple):
    entry: str
    """The team's Input, whose result is the request. Empty if it does not lead to the node."""
    arrivals: list[Arrival]
    earlier: dict[str, Gave]
    """How the nodes before it finished."""


class Alone(NamedTuple):
    job: Job
    request: Json
    pins: Pins
    step: str
    """The key of the node's step."""


def last_step(run: Run, team: str, node: str) -> StepDetail | None:
    steps = (one for one in reversed(run.steps()) if (one["team"], one["node"]) == (team, node))
    return next((run.detail(one["step"]) for one in steps if one["state"] != "skipped"), None)


def surroundings(
    project: Project, name: str, node: str, run: Run | None, pins: Pins, question: Json
) -> Surroundings:
    """As in the node's last step. If it had none, what would reach it now; or else the question."""
    team = project.teams[name]
    own = last_step(run, name, node) if run else None
    earlier = _finished(run, name, own, _before(team, node)) if run else {}
    pinned = {other: pins[name, other] for other in _before(team, node) if (name, other) in pins}
    entry = next((one for one in _before(team, node) if team.nodes[one].kind == "input"), "")
    earlier = {entry: Gave(port="out", value=question)} | earlier | pinned
    edges = [team.edges[at] for at in placed_edges(team) if team.edges[at].to == node]
    arrivals = [
        Arrival(edge.source, gave["value"])
        for edge in edges
        if (gave := earlier.get(edge.source))
        and not edge.max_rounds
        and (edge.source == entry or port_of(edge, team, CATALOGUE) in (gave["port"], *gave.get("also", ())))
    ]
    if run and own and not any(one.source in pinned for one in arrivals):
        arrivals = _as_it_was(run, own, team) or arrivals
    return Surroundings(entry, arrivals or [Arrival("", question)], earlier)


def _before(team: Team, node: str) -> list[str]:
    """All that the node may name. In a loop, that is itself too."""
    found = [one for inner in (node, *owners_of(team, node)) for one in upstream_of(team, inner)]
    return list(dict.fromkeys([*found, node]))


def _finished(run: Run, team: str, own: StepDetail | None, wanted: Sequence[str]) -> dict[str, Gave]:
    """The latest result of each node from before the step, in the same call of its team."""
    steps = [one for one in run.steps() if one["team"] == team]
    key = own["step"] if own else steps[-1]["step"] if steps else ""
    latest: dict[str, str] = {}
    for one in steps:
        if own and one["step"] == key:
            break
        if one["state"] == "done" and one["node"] in wanted and key.startswith(_scope(one["step"])):
            latest[one["node"]] = one["step"]
    details = {node: run.detail(step) for node, step in latest.items()}
    return {node: detail["gave"] for node, detail in details.items() if detail and detail["gave"]}


def _scope(step: str) -> str:
    return step[: step.rfind("/") + 1]


def _as_it_was(run: Run, own: StepDetail, team: Team) -> list[Arrival]:
    """Empty if an edge that it came by is gone."""
    [by] = [one["edges"] for one in run.steps() if one["step"] == own["step"]]
    edges = [run.job.project.teams[own["team"]].edges[at] for at in by]
    if not {(edge.origin, edge.to) for edge in edges} <= {(edge.origin, edge.to) for edge in team.edges}:
        return []
    if len(edges) > 1:
        return [Arrival(edge.source, value) for edge, value in zip(edges, own["input"], strict=True)]
    return [Arrival(edges[0].source if edges else "", own["input"])]


def alone(project: Project, name: str, node_id: str, given: Surroundings) -> Alone:
    """Raises `InvalidProjectError` if this node cannot run. What is wrong with the others does not matter."""
    team, trial = project.teams[name], fresh_id("alone", project.teams)
    nodes = {one: Node(kind=_STAND_IN, title=team.title_of(one)) for one in _before(team, node_id)}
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
        feeder = add("given", Node(kind=_STAND_IN, title=team.title_of(source)))
        routes += [{"from": start, "to": feeder}, {"from": feeder, "to": tried}]
        pins[trial, feeder] = Gave(port="out", value=value)
    end = add("end", Node(kind="output"))
    ports = NODES[real.kind].ports_with(settings_of(real, CATALOGUE)) if real.kind in NODES else ()
    routes += [{"from": f"{tried}.{port}", "to": end} for port in ports] or [{"from": start, "to": end}]
    nodes = _called_by(project, team, node_id) | nodes
    made = Team(policy=team.policy, nodes=nodes, edges=tuple(map(Edge.model_validate, routes)))
    whole = changed(project, name=RUN_NAME + team.title_of(node_id), teams=project.teams | {trial: made})
    stand_ins = {(trial, one) for one, node in nodes.items() if node.kind == _STAND_IN}
    problems = check(whole, CATALOGUE, only=trial)
    if errors := [
        one for one in problems if one.severity == "error" and (one.team, one.node) not in stand_ins
    ]:
        raise InvalidProjectError(errors)
    return Alone(Job(whole, trial), gave[given.entry]["value"], pins, tried)


def _with_edits(given: Surroundings) -> Mapping[str, Gave]:
    """What arrives from a node is also its result."""
    gave = dict(given.earlier)
    for source, value in given.arrivals:
        gave[source] = Gave(port="out", value=value, details=gave.get(source, {}).get("details"))
    return gave


def _called_by(project: Project, team: Team, node: str) -> dict[str, Node]:
    """Its members and peers, and theirs in turn."""
    found = [node]
    for one in found:
        attached = team.nodes[one].members if one == node else team.nodes[one].attached
        more = (*attached, *callable_peers(project, team, one, CATALOGUE))
        found += [other for other in dict.fromkeys(more) if other in team.nodes and other not in found]
    return {one: team.nodes[one] for one in found[1:]}
