"""What a caller may know of a team: its form and its drawing, and nothing of how its nodes do their work."""

from collections import defaultdict

from studio.nodes.input import input_fields
from studio.project.catalogue import ERROR_PORT
from studio.project.edits import attachments_in
from studio.project.fields import Field
from studio.project.format import Project
from studio.project.in_words import team_title
from studio.project.layout import laid_out
from studio.project.plan import port_of, settings_of, teams_used
from studio.runtime.job import Job
from studio.runtime.kinds import CATALOGUE
from studio.values import Json


def described(job: Job) -> Json:
    """Every key is picked by name, so that a setting that is added later stays private.

    Of a condition it tells only that there is one, since its words may be what a caller has to guess.
    """
    project = laid_out(job.project, CATALOGUE)
    own, *called = (_drawing(project, name) for name in teams_used(project, CATALOGUE, job.team))
    return {
        "name": project.name,
        "description": project.description,
        "rehearsal": job.rehearsal,
        "fields": [_field(field) for field in input_fields(project.teams[job.team])],
        **own,
        "teams": called,
    }


def _field(field: Field) -> Json:
    return {
        "name": field.name,
        "type": field.type,
        "description": field.description,
        "choices": list(dict.fromkeys(filter(None, field.choices))) if field.type == "choice" else [],
        "required": field.required,
    }


def _drawing(project: Project, name: str) -> dict[str, Json]:
    """The edges are in the order in which a step's `edges` count them."""
    team = project.teams[name]
    edges = [
        {
            "from": edge.source,
            "port": port_of(edge, team, CATALOGUE),
            "to": edge.to,
            "conditional": bool(edge.when.strip()),
            "max_rounds": edge.max_rounds,
        }
        for edge in team.edges
    ]
    wired: dict[str, set[str]] = defaultdict(set)
    for edge in team.edges:
        wired[edge.source].add(port_of(edge, team, CATALOGUE))
    return {
        "team": name,
        "title": team_title(name),
        "nodes": [_node(project, name, node_id, wired[node_id]) for node_id in team.nodes],
        "edges": edges,
        "attachments": [
            {"from": one.owner, "port": one.port, "to": one.node} for one in attachments_in(team)
        ],
    }


def _node(project: Project, team: str, node_id: str, wired: set[str]) -> Json:
    node = project.teams[team].nodes[node_id]
    kind, settings = CATALOGUE.nodes.get(node.kind), settings_of(node, CATALOGUE)
    declared = [port for port in (kind.ports_with(settings) if kind else ()) if port in wired]
    further = sorted(wired - set(declared), key=lambda port: (port == ERROR_PORT, port))
    extensions = (project.extensions[name].kind for name in node.extensions if name in project.extensions)
    x, y = project.layout[team][node_id]
    return {
        "id": node_id,
        "kind": node.kind,
        "title": project.teams[team].title_of(node_id),
        "kind_title": kind.title if kind else node.kind,
        "x": x,
        "y": y,
        "ports": [*declared, *further],
        "extensions": [CATALOGUE.extensions[one].title for one in extensions if one in CATALOGUE.extensions],
        "runs": next((called for _, called in settings.holding("team")), None),
    }
