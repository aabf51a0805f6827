"""`studio agents`: who works in a project. It runs nothing, and an unfinished project will do."""

from collections.abc import Iterator

from studio.cli.arguments import Options
from studio.cli.models import overridden
from studio.cli.output import EXIT_OK, emit, print_json, say
from studio.cli.screen import table
from studio.nodes.members import roster_of
from studio.project.file import load
from studio.project.format import MAIN, Model, Project
from studio.project.plan import settings_of
from studio.runtime.kinds import CATALOGUE
from studio.values import Json

_WITHOUT_A_MODEL = ("remote_agent", "a2a_agent", "function")


def print_agents(options: Options) -> int:
    assert options.file is not None
    project = overridden(load(options.file), options)
    names = sorted(project.teams, key=lambda name: name != MAIN)
    agents = [agent for name in names for agent in _agents_of(project, name)]
    if options.json:
        print_json(agents)
    elif agents:
        rows = [_row(agent, depth) for agent, depth in _under_their_leaders(agents)]
        emit("\n".join(table([("AGENT", "KIND", "MODEL", "EXTENSIONS", "GOOD FOR"), *rows])))
    else:
        say("This project has no agents: none of its steps asks a model.")
    return EXIT_OK


def _agents_of(project: Project, name: str) -> Iterator[Json]:
    team = project.teams[name]
    members = {member for node in team.nodes.values() for member in node.members}
    for key, node in team.nodes.items():
        model = next((one for _, one in settings_of(node, CATALOGUE).holding("model") if one), None)
        if model or key in members or node.members or node.kind in ("agent", *_WITHOUT_A_MODEL):
            chosen = project.models.get(model or "", Model())
            yield {
                "team": name,
                "node": key,
                "title": team.title_of(key),
                "kind": node.kind,
                "description": roster_of(team, [key]).removeprefix(f"- {key}: "),
                "model": model and {"name": model, "provider": chosen.provider, "model": chosen.model},
                "members": list(node.members),
                "extensions": list(node.extensions),
            }


def _under_their_leaders(agents: list[Json]) -> Iterator[tuple[Json, int]]:
    """Each once, with its depth."""
    unlisted = {(agent["team"], agent["node"]): agent for agent in agents}
    led = {(agent["team"], member) for agent in agents for member in agent["members"]}
    waiting = [(place, 0) for place in sorted(unlisted, key=led.__contains__)[::-1]]
    while waiting:
        place, depth = waiting.pop()
        if agent := unlisted.pop(place, None):
            yield agent, depth
            waiting += [((place[0], member), depth + 1) for member in reversed(agent["members"])]


def _row(agent: Json, depth: int) -> list[str]:
    model, team = agent["model"], f"{agent['team']}/" * (agent["team"] != MAIN and not depth)
    choice = (
        ":".join(filter(None, (model["provider"], model["model"]))) or f"{model['name']}?" if model else "-"
    )
    name = f"{'  ' * min(depth, 8)}{team}{agent['node']}"
    return [name, agent["kind"], choice, ",".join(agent["extensions"]) or "-", agent["description"]]
