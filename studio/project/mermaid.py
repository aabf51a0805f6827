"""Writes a team, with those that it runs, as a Mermaid flowchart."""

import re
from collections.abc import Iterator

from studio.project.catalogue import Catalogue
from studio.project.edits import attachments_in
from studio.project.format import Edge, Project, Team
from studio.project.in_words import condition_in_words
from studio.project.plan import placed_edges, port_of, references, teams_used


def flowchart(project: Project, name: str, catalogue: Catalogue) -> str:
    """A team that is run by several nodes is drawn once."""
    teams = {team: f"t{number}" for number, team in enumerate(teams_used(project, catalogue, name))}
    lines, calls = ["flowchart LR"], []
    for team_name, prefix in teams.items():
        team = project.teams[team_name]
        # Ids of its own making, since a node may be called `end` or `class`, which are Mermaid's words.
        ids = {node: f"{prefix}n{number}" for number, node in enumerate(team.nodes, 1)}
        body = list(_statements(team, ids, catalogue))
        if team_name != name:
            body = [f"subgraph {prefix} [{_text(team_name)}]", *(f"  {line}" for line in body), "end"]
        lines += (f"  {line}" for line in body)
        for node, called in dict.fromkeys(references(project, team, catalogue, "team")):
            if called in teams and called != name:
                calls.append(f"  {ids[node]} -.-o|{_text('runs')}| {teams[called]}")
    return "\n".join([*lines, *calls, ""])


def as_markdown(chart: str) -> str:
    return f"```mermaid\n{chart}```\n"


def _statements(team: Team, ids: dict[str, str], catalogue: Catalogue) -> Iterator[str]:
    for node_id, node in team.nodes.items():
        kind, title = catalogue.nodes.get(node.kind), team.title_of(node_id)
        what = kind.title if kind else node.kind
        shape = "([%s])" if kind and kind.role != "task" else "(%s)"
        shape = {"team": "[[%s]]", "map": "[[%s]]", "router": "{{%s}}"}.get(node.kind, shape)
        yield ids[node_id] + shape % _text(title, "" if title.casefold() == what.casefold() else what)
    for edge in (team.edges[at] for at in placed_edges(team)):
        words = _text(*_about(edge, team, catalogue))
        arrow = ("==>" if edge.max_rounds else "-->") + (f"|{words}|" if words != _text() else "")
        yield f"{ids[edge.source]} {arrow} {ids[edge.to]}"
    for owner, port, member in attachments_in(team):
        arrow = f"-.-x|{_text('undo')}|" if port == "undo" else f"-.->|{_text('member')}|"
        yield f"{ids[owner]} {arrow} {ids[member]}"


def _about(edge: Edge, team: Team, catalogue: Catalogue) -> Iterator[str]:
    if (port := port_of(edge, team, catalogue)) != "out":
        yield port
    if edge.when.strip():
        yield f"if {condition_in_words(edge.when, team)}"
    if edge.max_rounds:
        yield f"at most {edge.max_rounds:,} round{'s' * (edge.max_rounds > 1)}"
    if edge.required:
        yield "required"


def _text(*lines: str) -> str:
    """Whatever could mean something to Mermaid, Markdown or HTML is written as its number."""

    def spelt(line: str) -> str:
        plain = " ".join("".join(one if one.isprintable() else " " for one in line).split())
        # A full stop or a dash at the start could begin a list.
        return re.sub(r"^-|(?<=\d)\.(?= )|[^\w ,.?!/'-]|_", lambda found: f"#{ord(found[0])};", plain)

    return '"' + ("<br>".join(filter(None, map(spelt, lines))) or " ") + '"'
