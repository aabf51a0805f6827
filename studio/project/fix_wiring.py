"""Fixes for a team's ends and edges."""

from collections.abc import Callable

from studio.project import edits
from studio.project.catalogue import EXHAUSTED_PORT
from studio.project.fixing import Case, Fix
from studio.project.format import Node, Project, Team
from studio.project.layout import COLUMN
from studio.project.plan import port_of, upstream_of
from studio.project.problem import surely_meant


def _of_kind(team: Team, kind: str) -> str | None:
    return next((node_id for node_id, node in team.nodes.items() if node.kind == kind), None)


def _in_the_flow(case: Case) -> list[str]:
    attached = {one for node in case.team.nodes.values() for one in node.attached}
    known = case.catalogue.nodes
    return [one for one, node in case.team.nodes.items() if one not in attached and node.kind in known]


def _last_node(case: Case) -> str | None:
    """The only one whose result goes nowhere."""
    team = case.team
    wired = {(edge.source, port_of(edge, team, case.catalogue)) for edge in team.edges}
    loose = [
        one
        for one in _in_the_flow(case)
        if (ports := case.catalogue.nodes[team.nodes[one].kind].ports) and (one, ports[0]) not in wired
    ]
    return loose[0] if len(loose) == 1 else None


def _first_node(case: Case) -> str | None:
    """The only one to which nothing leads."""
    fed = {edge.to for edge in case.team.edges if edge.max_rounds is None}
    unfed = [one for one in _in_the_flow(case) if one not in fed and case.team.nodes[one].kind != "input"]
    tasks = [one for one in unfed if case.team.nodes[one].kind != "output"] or unfed
    return tasks[0] if len(tasks) == 1 else None


def connect(case: Case, origin: str, target: str) -> Fix:
    source = case.team.title_of(origin.partition(".")[0])
    return Fix(
        f"Connect {source} to {case.team.title_of(target)}",
        lambda: edits.connect(case.project, case.team_name, origin, target),
    )


def _add_end(case: Case) -> Fix:
    kind = case.catalogue.nodes[case.problem.code.removeprefix("no_")]

    def make() -> Project:
        is_entry, name = kind.role == "entry", case.team_name
        node_id = edits.fresh_id(kind.name, case.team.nodes)
        beside = _first_node(case) if is_entry else _last_node(case)
        places = case.project.layout.get(name, {})
        across = [x for x, _ in places.values()] or [COLUMN]
        x = min(across) - COLUMN if is_entry else max(across) + COLUMN
        node = Node(kind=kind.name, title=kind.title)
        added = edits.add_node(case.project, name, node_id, node, (x, places.get(beside or "", (0, 0))[1]))
        if beside is None:
            return added
        return edits.connect(added, name, *((node_id, beside) if is_entry else (beside, node_id)))

    return Fix(f"Add an {kind.title}", make)


def _merge_end(case: Case) -> Fix:
    extra, first = case.node_id, _of_kind(case.team, case.node.kind) or ""

    def make() -> Project:
        moved = [
            edits.changed(
                edge,
                origin=first if edge.source == extra else edge.origin,
                to=first if edge.to == extra else edge.to,
            )
            for edge in case.team.edges
        ]
        edges = [
            new
            for new, old in zip(moved, case.team.edges, strict=True)
            if new == old or new not in case.team.edges
        ]
        project = edits.with_team(case.project, case.team_name, edges=tuple(edges))
        return edits.remove(project, case.team_name, [extra], ())

    return Fix(f"Merge it into {case.team.title_of(first)}", make)


def _reach(case: Case) -> Fix | None:
    team, entry = case.team, _of_kind(case.team, "input")
    if entry is None:
        return None
    if case.node.kind == "output":
        last = _last_node(case)
        return (
            connect(case, last, case.node_id) if last and entry in (last, *upstream_of(team, last)) else None
        )
    is_open = not any(edge.source == entry for edge in team.edges)
    return connect(case, entry, case.node_id) if is_open and _first_node(case) == case.node_id else None


def _lead_on(case: Case) -> Fix | None:
    if (output := _of_kind(case.team, "output")) is None:
        return None
    if case.problem.name == EXHAUSTED_PORT:
        fix = connect(case, f"{case.node_id}.{EXHAUSTED_PORT}", output)
        return fix._replace(words=f"Send its last result to {case.team.title_of(output)}")
    is_first_port = (case.problem.name,) == case.catalogue.nodes[case.node.kind].ports[:1]
    if not is_first_port or any(edge.to == output for edge in case.team.edges):
        return None
    return connect(case, case.node_id, output) if _last_node(case) == case.node_id else None


def _cap(case: Case) -> Fix:
    def make() -> Project:
        # The edge that leads back is the one to where the loop is entered from outside.
        edges, cycle = case.team.edges, case.problem.edges
        inside = {edges[at].to for at in cycle}
        entered = {edge.to for edge in edges if edge.source not in inside}
        back = next((at for at in reversed(cycle) if edges[at].to in entered), cycle[-1])
        return edits.change_edge(case.project, case.team_name, back, max_rounds=edits.LOOP_ROUNDS)

    return Fix(f"Allow at most {edits.LOOP_ROUNDS} rounds", make)


def _uncap(case: Case) -> Fix:
    def make() -> Project:
        project = case.project
        for at in case.problem.edges:
            project = edits.change_edge(project, case.team_name, at, max_rounds=None)
        return project

    return Fix("Clear its maximum", make)


def _delete_edge(case: Case) -> Fix:
    return Fix("Delete the edge", lambda: edits.remove(case.project, case.team_name, (), case.problem.edges))


def _reattach(case: Case) -> Fix:
    edge, wrong = case.edge, case.problem.name
    meant = surely_meant(wrong, [one for one in list(case.team.nodes)[:200] if one != case.problem.node])
    if meant is None or case.problem.node is None:
        return _delete_edge(case)
    end = {"to": meant} if edge.to == wrong else {"origin": meant + edge.origin[len(wrong) :]}
    return Fix(f"Attach it to {case.team.title_of(meant)}", lambda: case.with_edge(**end))


def _change_port(case: Case) -> Fix:
    if (meant := surely_meant(case.problem.name, case.problem.known)) is None:
        return _delete_edge(case)
    return Fix(f"Start it at '{meant}'", lambda: case.with_edge(origin=f"{case.edge.source}.{meant}"))


FIXES: dict[str, Callable[[Case], Fix | None]] = {
    "no_input": _add_end,
    "no_output": _add_end,
    "second_input": _merge_end,
    "second_output": _merge_end,
    "unreachable": _reach,
    "unwired_port": _lead_on,
    "unbounded_cycle": _cap,
    "not_a_loop": _uncap,
    "dangling_edge": _reattach,
    "unknown_port": _change_port,
    "edge_into_input": _delete_edge,
    "attached_has_edge": _delete_edge,
    "gate_bypassed": lambda case: Fix("Make it required", lambda: case.with_edge(required=True)),
}
