"""Puts the nodes of a team in the place of the Team node that runs it. The answers stay the same.

Its Input and Output first become Templates that pass on what arrives, which is always exact. Each is then
taken out again, unless that would make a difference.
"""

from typing import NamedTuple

from studio.project import edits, parcels, sticky_notes
from studio.project.arranging import shifted, with_room
from studio.project.boundary import Inexact, titles
from studio.project.cases import following
from studio.project.catalogue import ERROR_PORT, EXHAUSTED_PORT, Catalogue
from studio.project.clipboard import free_ids, notes_added
from studio.project.collapsing import refuse_new_errors
from studio.project.flow import Flow, end_of
from studio.project.format import MAIN, MAX_SECONDS, Defaults, Edge, Node, Policy, Project, Team
from studio.project.layout import ROW
from studio.project.plan import callable_peers, references
from studio.project.uses import Use, redefines_a_root, rewritten_team, texts_of, uses_in_team


class Unpacked(NamedTuple):
    project: Project
    ids: dict[str, str]
    """For each node that came out, its id within the team and its id now."""
    added: frozenset[str]
    notes: frozenset[str]


def team_run_by(project: Project, node: Node) -> str | None:
    called = node.settings.get("team") if node.kind == "team" else None
    return called if isinstance(called, str) and called in project.teams else None


def unpack(project: Project, name: str, node_id: str, catalogue: Catalogue) -> Unpacked:
    """The team leaves the project, unless something else runs it. Raises Inexact if answers could change."""
    before, outer = project, project.teams[name]
    node = outer.nodes[node_id]
    called = team_run_by(project, node) or ""
    entry, exit_ = _judged(project, name, node_id, called, catalogue)
    inner = _under(project.teams[called], outer, catalogue)

    ids = free_ids(inner.nodes, set(outer.nodes)) | {exit_: node_id}
    # A model may be told a node's title, which without one of its own is its id.
    titled = {
        at: edits.changed(one, title=one.title or at) for at, one in inner.nodes.items() if ids[at] != at
    }
    inner = edits.with_ids(edits.changed(inner, nodes=inner.nodes | titled), ids, catalogue)
    start = ids[entry]
    stand_ins = {
        start: edits.changed(
            _passing_on(project.teams[called].title_of(entry)), policy=Policy(join=node.policy.join)
        ),
        node_id: edits.changed(_passing_on(outer.title_of(node_id)), policy=inner.nodes[node_id].policy),
    }
    inner = rewritten_team(
        inner, catalogue, lambda use: use.rebased(1, f"results.{start}") if use.path[0] == "request" else None
    )
    arriving = [edits.changed(edge, to=start) if edge.to == node_id else edge for edge in outer.edges]
    at = next((at for at, edge in enumerate(arriving) if edge.source == node_id), len(arriving))
    team = edits.changed(
        outer,
        nodes=outer.nodes | inner.nodes | stand_ins,
        edges=(*arriving[:at], *inner.edges, *arriving[at:]),
    )
    team, passing = _without_parcel(team, start, catalogue)
    for one in (node_id, *passing):
        team = _dissolved(team, one, catalogue)

    project = edits.changed(project, teams=project.teams | {name: team})
    flow = Flow(team, catalogue)
    if start in team.nodes and not any(flow.hears_several(team.edges[at].to) for at in flow.outbound[start]):
        project = edits.change_node(project, name, start, title=parcels.OPENER)
    _judge_peers(project, name, set(inner.nodes) & team.nodes.keys(), catalogue)
    project, notes = _placed(project, name, node_id, called, ids)
    users = (
        one for other in project.teams.values() for _, one in references(project, other, catalogue, "team")
    )
    if called != MAIN and called not in users:
        project = edits.remove_team(project, called)
    refuse_new_errors(before, project, catalogue)
    came = {old: new for old, new in ids.items() if new in team.nodes and old not in (entry, exit_)}
    if called not in project.teams:
        project = following(
            project, lambda at: (name, came[at[1]]) if at[0] == called and at[1] in came else at
        )
    return Unpacked(project, came, frozenset(inner.nodes.keys() & team.nodes.keys()), notes)


def _passing_on(title: str) -> Node:
    return Node(kind="template", title=title)


def _judged(project: Project, name: str, node_id: str, called: str, catalogue: Catalogue) -> tuple[str, str]:
    """Gives the ids of the team's Input and Output."""
    outer, inner = project.teams[name], project.teams.get(called, Team())
    node, title, flow = outer.nodes[node_id], outer.title_of(node_id), Flow(outer, catalogue)
    entry, exit_ = (end_of(inner, role, catalogue) for role in ("entry", "exit"))
    if not entry or not exit_ or called == name:
        raise Inexact(f"{title} does not run another team with an Input and an Output. Choose one first.")
    if owners := edits.owners_of(outer, node_id):
        raise Inexact(
            f"{outer.title_of(owners[0])} calls {title} as one step. Cut the wire between them first."
        )
    for has, remedy in (
        (node.policy.optional, "Switch off 'Carry on if it fails'"),
        (node.policy.undo, "Remove its undo step"),
        (node.policy.timeout not in (None, MAX_SECONDS), "Clear its time limit"),
        (outer.policy.timeout and not node.policy.timeout, "Clear this team's time limit"),
        (any(edge.origin == f"{node_id}.{ERROR_PORT}" for edge in outer.edges), "Delete its 'error' edge"),
    ):
        if has:
            raise Inexact(f"{title} handles the failures of all its steps together. {remedy} first.")
    within = Flow(inner, catalogue)
    aside = within.after([entry]) - within.after(within.before([exit_]), range(len(inner.edges)))
    if aside and any(node_id in body for _, body in flow.loops):
        raise Inexact(
            f"{titles(inner, aside)} would no longer run in every round of the loop. "
            f"First draw an edge from there to the Output of '{called}'."
        )
    later = flow.after([node_id, *(edge.to for edge, body in flow.loops if node_id in body)])
    is_whole = [outer.edges[at].source for at in flow.inbound[node_id]] == [end_of(outer, "entry", catalogue)]
    affected = [
        *(inner.title_of(reader) for reader, use in uses_in_team(inner, catalogue) if use.node == ""),
        *(
            outer.title_of(one)
            for one, use in uses_in_team(outer, catalogue)
            if use.node == "" and one in later
        ),
        *(
            inner.title_of(at)
            for at, one in inner.nodes.items()
            if (one.kind == "remote_agent" and not is_whole)
            or any(redefines_a_root(text) for text, _ in texts_of(one, catalogue))
        ),
    ]
    if affected:
        raise Inexact(
            f"{affected[0]} takes its team's request or results as a whole, and those would change. "
            "Copy the nodes out of the team instead, and check that one."
        )
    return entry, exit_


def _judge_peers(project: Project, name: str, added: set[str], catalogue: Catalogue) -> None:
    team = project.teams[name]
    for node in added:
        if strangers := set(callable_peers(project, team, node, catalogue)) - added:
            raise Inexact(
                f"{team.title_of(node)} could then exchange messages with {titles(team, strangers)}. "
                "Give one of them a Messages extension of its own first."
            )


def _under(inner: Team, outer: Team, catalogue: Catalogue) -> Team:
    """Each node is given what its team's defaults gave it, where the other team's differ."""
    if inner.policy == outer.policy:
        return inner
    nodes = {}
    for node_id, node in inner.nodes.items():
        kind = catalogue.nodes.get(node.kind)
        own = Defaults(retries=inner.retries_of(node), fallback_model=inner.fallback_of(node))
        changes: dict[str, object] = {}
        if kind and kind.role == "task":
            changes |= {"retries": own.retries} if own.retries != outer.retries_of(node) else {}
            if inner.policy.timeout != outer.policy.timeout and not kind.takes_its_time:
                changes["timeout"] = node.policy.timeout or inner.policy.timeout or MAX_SECONDS
        if kind and "model" in kind.settings.model_fields and own.fallback_model != outer.fallback_of(node):
            if not own.fallback_model:
                raise Inexact(
                    f"{inner.title_of(node_id)} has no fallback model, and would get this team's. "
                    "Give the two teams the same one first."
                )
            changes["fallback_model"] = own.fallback_model
        nodes[node_id] = edits.changed(node, policy=edits.changed(node.policy, **changes))
    return edits.changed(inner, nodes=nodes)


def _without_parcel(team: Team, start: str, catalogue: Catalogue) -> tuple[Team, list[str]]:
    """Takes back what collapsing added to hand values over. Gives the nodes that then only pass one on."""
    flow = Flow(team, catalogue)
    if len(flow.inbound[start]) != 1 or len(flow.outbound[start]) != 1:
        return team, [start]
    into, out = (team.edges[edges[start][0]] for edges in (flow.inbound, flow.outbound))
    packer, opener = into.source, out.to
    contents = parcels.contents_of(team.nodes[packer])

    def opened(use: Use) -> str | None:
        one = contents.get("".join(use.path[2:3])) if use.path[:2] == ("results", start) else None
        if one is None or one.expression == "input" or (one.may_be_missing and use.path[3:4] != ("0",)):
            return None
        return use.rebased(3 + one.may_be_missing, one.expression)

    if (
        contents.get(parcels.ARRIVED) != parcels.Packed("input")
        or any(one.expression.startswith("input.") for one in contents.values())
        or parcels.text_of(team.nodes[opener]) != parcels.OPENING
        or into.when
        or out.when
        or into.port not in ("", "out")
        or len(flow.outbound[packer]) + len(flow.inbound[opener]) != 2
        or any(map(flow.is_loop_end, (packer, start, opener)))
        or any(use.node in (packer, start) and not opened(use) for _, use in uses_in_team(team, catalogue))
    ):
        return team, [start]
    plain = {one: edits.changed(team.nodes[one], settings={}) for one in (packer, opener)}
    team = rewritten_team(edits.changed(team, nodes=team.nodes | plain), catalogue, opened)
    return team, [start, packer, opener]


def _dissolved(team: Team, node: str, catalogue: Catalogue) -> Team:
    """Without a node that only passes on what arrives, if nothing can tell."""
    flow = Flow(team, catalogue)
    into, out = ([team.edges[at] for at in edges[node]] for edges in (flow.inbound, flow.outbound))
    readers = [(reader, use) for reader, use in uses_in_team(team, catalogue) if use.node == node]
    others = {at: one for at, one in team.nodes.items() if at != node}
    if (
        flow.is_loop_end(node)
        or team.nodes[node].attached
        or any(edge.port not in ("", "out") for edge in out)
        or any(use.path[0] != "results" for _, use in readers)
    ):
        return team
    if not into or not out:
        # Whether these two ports are wired decides what a failure does.
        matters = any(one.port in (ERROR_PORT, EXHAUSTED_PORT) for one in into) or any(
            one.required for one in out
        )
        kept = tuple(edge for edge in team.edges if node not in (edge.source, edge.to))
        return team if readers or matters else edits.changed(team, nodes=others, edges=kept)
    if len(into) > 1:
        if len(out) > 1 or out[0].when or readers:
            return team
        return _unbundled(team, flow, node, catalogue) or team

    [edge] = into
    is_heard = team.title_of(node) != team.title_of(edge.source) and any(
        flow.hears_several(one.to) for one in out
    )
    is_sure = not edge.when and flow.always_passes_on(edge)
    behind = flow.only_after(flow.inbound[node])
    is_read_alike = flow.gives_result(edge) and (is_sure or all(reader in behind for reader, _ in readers))
    if is_heard or (readers and not is_read_alike) or (edge.when and any(one.when for one in out)):
        return team
    edges = tuple(
        edits.changed(one, origin=edge.origin, when=one.when or edge.when) if one.source == node else one
        for one in team.edges
        if one.to != node
    )
    value = "request" if edge.source == end_of(team, "entry", catalogue) else f"results.{edge.source}"
    return rewritten_team(
        edits.changed(team, nodes=others, edges=edges),
        catalogue,
        lambda use: use.rebased(2, value) if use.node == node else None,
    )


def _unbundled(team: Team, flow: Flow, node: str, catalogue: Catalogue) -> Team | None:
    """The edges that meet at the node lead straight to the one after it."""
    [leaving] = flow.outbound[node]
    target, join = team.edges[leaving].to, team.nodes[node].policy.join
    bundle: list[Edge] = [edits.changed(team.edges[at], to=target) for at in flow.inbound[node]]
    before = [edge for edge in team.edges[:leaving] if edge.to != node]
    after = [edge for edge in team.edges[leaving + 1 :] if edge.to != node]
    nodes = {at: one for at, one in team.nodes.items() if at != node}
    if len(flow.inbound[target]) == 1:
        nodes[target] = edits.changed(nodes[target], policy=edits.changed(nodes[target].policy, join=join))
    elif team.edges[leaving].required:
        return None
    direct = edits.changed(team, nodes=nodes, edges=(*before, *bundle, *after))
    return (
        direct if Flow(direct, catalogue).can_bundle(range(len(before), len(before) + len(bundle))) else None
    )


def _placed(
    project: Project, name: str, node_id: str, called: str, ids: dict[str, str]
) -> tuple[Project, frozenset[str]]:
    """The cards keep their arrangement, and those around them make way."""
    nodes, (x, y) = project.teams[name].nodes, project.layout[name][node_id]
    gone = [at for one, at in project.layout[name].items() if one not in nodes]
    places = {ids[one]: at for one, at in project.layout.get(called, {}).items() if ids.get(one) in nodes}
    staying = {one: at for one, at in project.layout[name].items() if one in nodes and one != node_id}
    project = edits.changed(project, layout=project.layout | {name: staying})
    across, down = zip(*places.values() or [(0, 0)], strict=True)
    first = min(at[0] for at in (*gone, (x, y)))
    level = [at[1] for at in places.values() if at[0] == min(across)] or [0]
    dx, dy = first - min(across), y - round(sum(level) / len(level), -1)
    project = with_room(project, name, x, max(0, max(across) + dx - x))
    beside = {
        one: shifted(at, 0, (max(down) if at[1] > y else min(down)) + dy - y)
        for one, at in staying.items()
        if first <= at[0] <= x and min(down) + dy - ROW < at[1] < max(down) + dy + ROW
    }
    project = edits.move(project, name, beside | {one: shifted(at, dx, dy) for one, at in places.items()})
    return notes_added(project, name, sticky_notes.notes_of(project, called), dx, dy)
