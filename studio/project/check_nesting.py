"""Checks that no team leads back to itself, and that teams and members are not nested too deep."""

import contextlib
import graphlib
from collections import defaultdict
from collections.abc import Iterator

from studio.project.catalogue import Catalogue
from studio.project.format import Project
from studio.project.plan import references
from studio.project.problem import Problem

MAX_NESTING = 100

_Place = tuple[str, str | None]
"""A team's node, or the team as a whole."""


def nesting_problems(project: Project, teams: list[str], catalogue: Catalogue) -> Iterator[Problem]:
    calls = {name: list(references(project, project.teams[name], catalogue, "team")) for name in teams}
    callers = {name: {called: node for node, called in calls[name]} for name in teams}
    try:
        graphlib.TopologicalSorter(callers).prepare()
    except graphlib.CycleError as error:
        called, name = error.args[1][:2]
        node = callers[name][called]
        message = (
            f"{project.teams[name].title_of(node)} runs the team '{called}', which leads back to itself "
            "and would never end. Choose another team, or use a loop."
        )
        yield Problem("error", "recursive_team", message, team=name, node=node)
        return

    below: dict[_Place, list[_Place]] = defaultdict(list)
    for name in teams:
        owners = {
            node_id: node.attached for node_id, node in project.teams[name].nodes.items() if node.attached
        }
        for node_id, attached in owners.items():
            below[name, node_id] += [(name, one) for one in attached]
        for node_id, called in calls[name]:
            below[name, node_id].append((called, None))
        below[name, None] = [(name, node_id) for node_id in (*owners, *(node for node, _ in calls[name]))]
    depth: dict[_Place, int] = {}
    # A cycle here is one of members, which the engine reports.
    with contextlib.suppress(graphlib.CycleError):
        for place in graphlib.TopologicalSorter(below).static_order():
            name, is_node = place[0], place[1] is not None
            depth[place] = max((depth[inner] + is_node for inner in below.get(place, ())), default=0)
            if depth[place] > MAX_NESTING:
                message = (
                    f"Teams and members are nested more than {MAX_NESTING} deep in '{name}'. Nest fewer."
                )
                yield Problem("error", "nested_too_deep", message, team=name)
                return
