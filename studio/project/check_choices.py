"""Finds a condition that compares a choice with something that is not among its choices."""

import re
from collections.abc import Iterator

from studio.project.catalogue import ERROR_PORT, Catalogue
from studio.project.format import Team
from studio.project.plan import settings_of
from studio.project.problem import Problem, suggest

_COMPARISON = re.compile(
    r"""(?<![\w.])(?:results\.(?P<node>\w+)|(?P<own>input|request))\.(?P<field>\w+)"""
    r"""\s*[=!]=\s*(['"])(?P<value>[^'"\\]*)\4(?!\s*[|~+])"""
)


def choice_problems(team: Team, catalogue: Catalogue) -> Iterator[Problem]:
    entry = next((node_id for node_id, node in team.nodes.items() if node.kind == "input"), "")

    def wrong_in(condition: str, source: str) -> Iterator[str]:
        for found in _COMPARISON.finditer(condition):
            node = team.nodes.get(found["node"] or (source if found["own"] == "input" else entry))
            for field in getattr(settings_of(node, catalogue), "fields", ()) if node else ():
                if (field.name, field.type) == (found["field"], "choice") and found[
                    "value"
                ] not in field.choices:
                    remedy = suggest(
                        found["value"], field.choices, f"Use one of: {', '.join(field.choices)}."
                    )
                    yield f"compares '{field.name}' with '{found['value']}', which it can never be. {remedy}"

    feeders: dict[str, list[str]] = {}
    for at, edge in enumerate(team.edges):
        source = "" if edge.port == ERROR_PORT else edge.source
        feeders.setdefault(edge.to, []).append(source)
        for wrong in wrong_in(edge.when, source):
            message = f"The condition on {team.title_of(edge.source)} → {team.title_of(edge.to)} {wrong}"
            yield Problem("warning", "unknown_choice", message, node=edge.source, edges=(at,))
    for node_id, node in team.nodes.items():
        only = feeders[node_id][0] if len(feeders.get(node_id, ())) == 1 else ""
        for label, condition in settings_of(node, catalogue).holding("condition"):
            for wrong in wrong_in(condition, only):
                yield Problem(
                    "warning", "unknown_choice", f"{team.title_of(node_id)}: {label} {wrong}", node=node_id
                )
