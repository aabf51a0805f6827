"""Checks a team's edges. Loops, conditions and templates are judged by the engine that will run them."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator

from studio import _core
from studio.project.catalogue import EXHAUSTED_PORT, GATE_PORTS, REFUSAL_PORTS, Catalogue
from studio.project.format import Project, Team
from studio.project.plan import callable_peers, placed_edges, port_of, settings_of, team_spec
from studio.project.problem import Problem, suggest
from studio.values import encode

_IDLE_PORT = "nothing"
"""It says that there is no work, so leading nowhere is what it usually does."""
_MOST_TRACED = 100
"""Each gate before a join takes a walk through the whole team. Further ones are taken to have a way round."""


def wiring_problems(project: Project, name: str, catalogue: Catalogue) -> Iterator[Problem]:
    team = project.teams[name]
    yield from _edge_problems(team, catalogue)
    placed = placed_edges(team)
    for found in json.loads(_core.problems(encode([team_spec(project, name, catalogue)]))):
        edges = tuple(placed[at] for at in found["edges"])
        yield Problem("error", found["code"], found["message"], node=found["node"], edges=edges)
    wiring = _Wiring(team, catalogue)
    # A peer with no edges is there to be asked.
    peers = {peer for node in team.nodes for peer in callable_peers(project, team, node, catalogue)}
    yield from wiring.loose_ends(peers - {end for edge in team.edges for end in (edge.source, edge.to)})
    yield from wiring.bypasses()


def _edge_problems(team: Team, catalogue: Catalogue) -> Iterator[Problem]:
    for at, edge in enumerate(team.edges):
        subject = f"The edge from {team.title_of(edge.source)} to {team.title_of(edge.to)}"
        if missing := [end for end in (edge.source, edge.to) if end not in team.nodes]:
            remedy = suggest(missing[0], list(team.nodes)[:200], "Delete the edge, or add that node.")
            node = next((end for end in (edge.source, edge.to) if end in team.nodes), None)
            message = f"{subject} is loose: there is no node '{missing[0]}'. {remedy}"
            yield Problem("error", "dangling_edge", message, node=node, edges=(at,), name=missing[0])
            continue
        source, target = (catalogue.nodes.get(team.nodes[end].kind) for end in (edge.source, edge.to))
        ports = source.all_ports(settings_of(team.nodes[edge.source], catalogue)) if source else ()
        if source and not source.ports and edge.port not in ports:
            message = f"{subject} starts at an end of the team, which nothing can follow. Delete it."
            yield Problem("error", "unknown_port", message, node=edge.source, edges=(at,))
        elif source and edge.port and edge.port not in ports:
            remedy = suggest(edge.port, ports, f"Use one of: {', '.join(ports)}.")
            message = f"{subject} starts at the port '{edge.port}', which does not exist. {remedy}"
            yield Problem(
                "error", "unknown_port", message, node=edge.source, edges=(at,), name=edge.port, known=ports
            )
        if target and target.role == "entry":
            message = (
                f"{subject} ends at the team's start, which nothing can come before. Lead it to a later node."
            )
            yield Problem("error", "edge_into_input", message, node=edge.to, edges=(at,))


class _Wiring:
    def __init__(self, team: Team, catalogue: Catalogue) -> None:
        self.team = team
        self.catalogue = catalogue
        self.kinds = {
            name: catalogue.nodes[node.kind]
            for name, node in team.nodes.items()
            if node.kind in catalogue.nodes
        }
        self.ports = {at: port_of(team.edges[at], team, catalogue) for at in placed_edges(team)}
        self.outbound: dict[str, list[int]] = defaultdict(list)
        self.inbound: dict[str, list[int]] = defaultdict(list)
        for at in self.ports:
            self.outbound[team.edges[at].source].append(at)
            if team.edges[at].max_rounds is None:
                self.inbound[team.edges[at].to].append(at)
        self.required = Counter(
            to for to, own in self.inbound.items() for at in own if team.edges[at].required
        )
        self.entries = [name for name, kind in self.kinds.items() if kind.role == "entry"]

    def may_run(self, blocked: set[int]) -> set[str]:
        """The nodes that could run if the blocked edges carried nothing."""
        edges, lacking = self.team.edges, dict(self.required)
        reached = list(self.entries)
        seen = set(reached)
        for name in reached:
            for at in self.outbound[name]:
                if at in blocked:
                    continue
                target = edges[at].to
                if edges[at].required and edges[at].max_rounds is None:
                    lacking[target] -= 1
                if target not in seen and not lacking.get(target):
                    seen.add(target)
                    reached.append(target)
        return seen

    def loose_ends(self, on_call: set[str]) -> Iterator[Problem]:
        reachable = self.may_run(set())
        attached = {one for node in self.team.nodes.values() for one in node.attached}
        for name, kind in self.kinds.items():
            if name in attached or name in on_call:
                continue
            title = self.team.title_of(name)
            if self.entries and name not in reachable:
                message = f"{title} will never run: no path leads to it from the start. Draw an edge to it."
                yield Problem("warning", "unreachable", message, node=name)
            wired = {self.ports[at] for at in self.outbound[name]}
            ports = kind.ports_with(settings_of(self.team.nodes[name], self.catalogue))
            for port in (port for port in ports if port not in (*wired, _IDLE_PORT)):
                what = f"The result of {title}" if len(ports) == 1 else f"The '{port}' port of {title}"
                yield Problem(
                    "warning",
                    "unwired_port",
                    f"{what} goes nowhere. Draw an edge from it if it matters.",
                    node=name,
                    name=port,
                )
            loops = any(self.team.edges[at].max_rounds for at in self.outbound[name])
            if loops and EXHAUSTED_PORT not in wired and not kind.own_rounds:
                message = (
                    f"The run fails if the loop closed by {title} runs out of rounds. "
                    "Wire its 'exhausted' port."
                )
                yield Problem("warning", "unwired_port", message, node=name, name=EXHAUSTED_PORT)

    def bypasses(self) -> Iterator[Problem]:
        edges, traced = self.team.edges, 0
        refusals = {one for one, other in self.ports.items() if other in REFUSAL_PORTS}
        for at, port in self.ports.items():
            edge = edges[at]
            if port not in GATE_PORTS or edge.required or edge.max_rounds or len(self.inbound[edge.to]) < 2:
                continue
            # A team's end is meant to hear of a refusal too, so there only a way round the gate counts.
            is_exit = edge.to in self.kinds and self.kinds[edge.to].role == "exit"
            blocked = {one for one in self.outbound[edge.source] if is_exit or self.ports[one] == port}
            traced += 1
            if traced > _MOST_TRACED or edge.to in self.may_run(blocked | refusals if is_exit else blocked):
                gate, behind = self.team.title_of(edge.source), self.team.title_of(edge.to)
                message = (
                    f"{behind} could run after a rejection at {gate}, or without {gate}, because another "
                    f"edge leads to it. Make the edge from '{port}' required."
                )
                yield Problem("warning", "gate_bypassed", message, node=edge.to, edges=(at,))
