"""Whether the question of a run, with whatever is attached to it, reaches an agent's model."""

import re
from collections import defaultdict

from studio.project import edits
from studio.project.catalogue import REFUSAL_PORTS, Catalogue
from studio.project.expressions import STRING, tags_in
from studio.project.format import Node, Project, Team
from studio.project.plan import placed_edges, port_of, settings_of

_PASSING_ON = ("input", "router", "guardrail", "approval", "wait", "set_state")
"""The kinds whose result is what arrived."""
_FAILURES = ("error", *REFUSAL_PORTS)


def hears_request(team: Team, node_id: str, catalogue: Catalogue) -> bool:
    onward: dict[str, list[str]] = defaultdict(list)
    for edge in (team.edges[at] for at in placed_edges(team)):
        if port_of(edge, team, catalogue) not in _FAILURES:
            onward[edge.source].append(edge.to)
    starts = [one for one, node in team.nodes.items() if node.kind == "input"]
    names = "|".join(["request", *(rf"results\.{re.escape(one)}" for one in starts)])
    quoting = [
        one for one, node in team.nodes.items() if node.kind == "template" and _quotes(node, names, catalogue)
    ]
    seen = set(reached := [*starts, *quoting])
    for one in reached:
        node = team.nodes[one]
        is_passed_on = node.kind in _PASSING_ON or (
            node.kind == "template" and _quotes(node, f"input|{names}", catalogue)
        )
        # A member is given what its owner was given.
        later = (*node.members, *(onward[one] if is_passed_on else ()))
        fresh = {other for other in later if other in team.nodes and other not in seen}
        seen |= fresh
        reached += fresh
    return node_id in seen or _quotes(team.nodes[node_id], names, catalogue)


def _quotes(node: Node, names: str, catalogue: Catalogue) -> bool:
    """Whether one of its texts has the whole of such a value put in."""
    texts = (text for _, text in settings_of(node, catalogue).holding("template"))
    tags = (re.sub(STRING, "", tag.inner) for text in texts for tag in tags_in(text) if tag.opener == "{{")
    return any(re.search(rf"(?<![\w.])(?:{names})(?![\w.\[])", tag) for tag in tags)


def told_the_request(project: Project, team: str, node_id: str) -> Project:
    """By its instructions: an edge from the start would also make it run when its own path is skipped."""
    settings = project.teams[team].nodes[node_id].settings
    text = f"{settings.get('instructions') or ''}\n\nThe question and its documents:\n{{{{ request }}}}"
    return edits.change_node(project, team, node_id, settings=settings | {"instructions": text.lstrip()})
