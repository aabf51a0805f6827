"""Finds a condition that compares a choice with something that is not among its choices."""

import re
from collections.abc import Iterator
from dataclasses import replace

from studio.project.catalogue import ERROR_PORT, Catalogue
from studio.project.expressions import write_text
from studio.project.format import Team
from studio.project.plan import settings_of
from studio.project.problem import Problem, suggest

_COMPARISON = re.compile(
    r"""(?<![\w.])(?:results\.(?P<node>\w+)|(?P<own>input|request))\.(?P<field>\w+)"""
    r"""\s*[=!]=\s*(['"])(?P<value>[^'"\\]*)\4(?!\s*[|~+])"""
)


def choice_problems(team: Team, catalogue: Catalogue) -> Iterator[Problem]:
    entry = next((node_id for node_id, node in team.nodes.items() if node.kind == "input"), "")

    def wrong_in(condition: str, source: str, subject: str) -> Iterator[Problem]:
        for found in _COMPARISON.finditer(condition):
            node = team.nodes.get(found["node"] or (source if found["own"] == "input" else entry))
            value = found["value"]
            for name, type_, choices, _ in settings_of(node, catalogue).field_types() if node else ():
                if (name, type_) == (found["field"], "choice") and value not in choices:
                    remedy = suggest(value, choices, f"Use one of: {', '.join(choices)}.")
                    message = f"{subject} compares '{name}' with '{value}', which it can never be. {remedy}"
                    yield Problem("warning", "unknown_choice", message, name=value, known=choices)

    feeders: dict[str, list[str]] = {}
    for at, edge in enumerate(team.edges):
        source = "" if edge.port == ERROR_PORT else edge.source
        feeders.setdefault(edge.to, []).append(source)
        subject = f"The condition on {team.title_of(edge.source)} → {team.title_of(edge.to)}"
        for problem in wrong_in(edge.when, source, subject):
            yield replace(problem, node=edge.source, edges=(at,))
    for node_id, node in team.nodes.items():
        only = feeders[node_id][0] if len(feeders.get(node_id, ())) == 1 else ""
        for label, condition in settings_of(node, catalogue).holding("condition"):
            for problem in wrong_in(condition, only, f"{team.title_of(node_id)}: {label}"):
                yield replace(problem, node=node_id)


def with_choice(condition: str, wrong: str, right: str) -> str:
    def swap(found: re.Match[str]) -> str:
        before = found[0][: found.start(4) - found.start()]
        return before + write_text(right) if found["value"] == wrong else found[0]

    return _COMPARISON.sub(swap, condition)
