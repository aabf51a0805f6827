"""Cuts a team down to what its supervisor needs for a decision, so that a run of it carries nothing out."""

from collections.abc import Iterable
from typing import NamedTuple

from studio.errors import StudioError
from studio.nodes.members import roster_of
from studio.project.edits import changed
from studio.project.format import Edge, Node, Project, Team
from studio.project.plan import callable_peers, references, teams_used, upstream_of
from studio.runtime.job import Job
from studio.runtime.kinds import CATALOGUE

SUPERVISOR = "supervisor"
RUN_NAME = "Plan of "
"""How the name of a plan's run begins."""
_NOT_ASKED = "(Not asked, since this is only a plan.)"


class Planning(NamedTuple):
    job: Job
    supervisors: list[str]
    """Those that the request can reach before any supervisor's member has worked."""
    later: list[str]
    """The others, whose requests depend on such work."""


def planning(whole: Job, name: str) -> Planning:
    """The supervisors are sent the very request of a real run. `name` is the project's, for History."""
    project, team = whole.project, whole.project.teams[whole.team]
    members = {one for node in team.nodes.values() for one in node.attached}
    found = [key for key, node in team.nodes.items() if node.kind == SUPERVISOR and key not in members]
    needs = {key: _with_helpers(project, team, upstream_of(team, key, by_loops=False)) for key in found}
    delegating = _delegating(project, team)
    first = [key for key in found if not needs[key] & {*delegating, *team.nodes[key].members}]
    if not first:
        raise _refusal(project, whole.team, found)
    before = {one for key in first for one in needs[key]}
    cut = changed(
        project,
        name=RUN_NAME + name,
        # With the real models left in, this only has the steps before it change nothing.
        rehearsal=True,
        teams=project.teams | {whole.team: _cut(team, first, before)},
        triggers={},
    )
    return Planning(Job(cut, whole.team), first, [key for key in found if key not in first])


def _with_helpers(project: Project, team: Team, nodes: Iterable[str]) -> set[str]:
    """With their members, their peers and what undoes them."""
    found = list(nodes)
    for key in found:
        helpers = (*team.nodes[key].attached, *callable_peers(project, team, key, CATALOGUE))
        found += [one for one in dict.fromkeys(helpers) if one not in found]
    return set(found)


def _has_supervisor(team: Team) -> bool:
    return any(node.kind == SUPERVISOR for node in team.nodes.values())


def _delegating(project: Project, team: Team) -> set[str]:
    """The nodes that cannot finish without a supervisor's members."""
    return {key for key, node in team.nodes.items() if node.kind == SUPERVISOR} | {
        key
        for key, called in references(project, team, CATALOGUE, "team")
        if any(_has_supervisor(project.teams[one]) for one in teams_used(project, CATALOGUE, called))
    }


def _refusal(project: Project, name: str, found: list[str]) -> StudioError:
    others = [one for one, team in project.teams.items() if one != name and _has_supervisor(team)]
    remedy = (
        f"The team '{others[0]}' has a supervisor: add --team {others[0]}, and give that team's input."
        if others
        else "To see the way that a request takes, with no model: studio run FILE --rehearse"
    )
    if found:
        title = project.teams[name].title_of(found[0])
        why = f"{title} decides only after a supervisor's members have worked, and a plan asks none of them."
    else:
        why = f"The team '{name}' has no supervisor among its steps, so there is no decision to show."
    return StudioError("no_supervisor", f"{why} {remedy}")


def _cut(team: Team, supervisors: list[str], before: set[str]) -> Team:
    # What leads to them only by a loop never runs, but their instructions may name it.
    named = {one for key in supervisors for one in upstream_of(team, key)}
    [output] = (key for key, node in team.nodes.items() if node.kind == "output")
    [entry] = (key for key, node in team.nodes.items() if node.kind == "input")
    nodes = {key: node for key, node in team.nodes.items() if key in {entry, output, *before, *named}}
    for key in supervisors:
        node = team.nodes[key]
        nodes |= {member: _stand_in(team, member) for member in node.members if member not in before}
        once = {"strategy": "auto"} if node.settings.get("strategy") == "adaptive" else {}
        settings = node.settings | once | {"synthesise": False}
        nodes[key] = changed(node, settings=settings, policy=changed(node.policy, undo="", optional=False))
    at_work = {*before, *supervisors}
    edges = [
        edge if edge.source in before and edge.to in at_work else changed(edge, when="false", required=False)
        for edge in team.edges
        if edge.source in nodes and edge.to in nodes and edge.to != output
    ]
    edges += (Edge.model_validate({"from": key, "to": output}) for key in supervisors)
    return changed(team, nodes=nodes, edges=tuple(edges))


def _stand_in(team: Team, member: str) -> Node:
    """The supervisor knows it by the same words."""
    words = roster_of(team, [member]).removeprefix(f"- {member}: ")
    return Node(
        kind="template", title=team.nodes[member].title, description=words, settings={"text": _NOT_ASKED}
    )
