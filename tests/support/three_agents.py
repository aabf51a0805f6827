"""A chain of the agents A, B and C, for seeing who is asked again."""

from tests.support.teams import (
    agent,
    project,
    system,
    team,
)


def abc(server, **changes):
    nodes = {name: agent(name.upper()) for name in "abc"} | changes
    data = project(team(nodes, "ask > a > b > c > answer"), server)
    data["models"]["other"] = data["models"]["default"] | {"model": "large"}
    return data


def asked(server):
    """Who has asked since this was last called."""
    names = [system(body) for body in server.requests]
    server.requests.clear()
    return names
