"""An agent with extensions, whose scripted model asks for tools and then repeats what they gave."""

from tests.support.model_server import Say
from tests.support.teams import agent, project, team


def results_in(body):
    return [message["content"] for message in body["messages"] if message["role"] == "tool"]


def calling(*turns):
    """A script with a list of calls for each turn. Its answer is all their results, between bars."""

    def script(body):
        done = sum("tool_calls" in message for message in body["messages"])
        return Say(calls=turns[done]) if done < len(turns) else " | ".join(results_in(body))

    return script


def extension(kind, **settings):
    return {"kind": kind, "settings": settings}


def equipped(server, *, teams=None, **extensions):
    clerk = agent("Help.", title="Clerk", extensions=list(extensions))
    return project(team({"clerk": clerk}, "ask > clerk > answer"), server, **teams or {}) | {
        "extensions": extensions
    }
