"""Writes projects briefly, and runs them in this process or as the real command."""

import json
import subprocess
import sys
import time

from studio.project.file import loads
from studio.runtime.job import Job

STUDIO = [sys.executable, "-m", "studio"]


def agent(instructions="", **more):
    return {"kind": "agent", "settings": {"instructions": instructions} | more.pop("settings", {})} | more


def template(text):
    return {"kind": "template", "settings": {"text": text}}


def team(nodes, *edges):
    """`ask` and `answer` are added. An edge is "a > b > c", or a pair of "a > b" and its further keys."""
    written = []
    for edge in edges:
        route, more = (edge, {}) if isinstance(edge, str) else edge
        ends = route.split(" > ")
        written += [
            {"from": ends[at], "to": ends[at + 1].partition(".")[0]} | more for at in range(len(ends) - 1)
        ]
    return {"nodes": {"ask": {"kind": "input"}} | nodes | {"answer": {"kind": "output"}}, "edges": written}


def project(main, server=None, **teams):
    model = (
        {"provider": "openai-compatible", "base_url": server.url, "model": "demo"}
        if server
        else {"provider": "rehearsal"}
    )
    return {
        "format": 1,
        "models": {"default": model},
        "extensions": {"calc": {"kind": "calculator"}},
        "teams": {"main": main} | teams,
    }


def two_views(server=None):
    nodes = {
        "pro": agent("For"),
        "con": agent("Against"),
        "both": template("{{ results.pro }} / {{ results.con }}"),
        "check": {"kind": "approval"},
    }
    edges = (
        "ask > pro",
        ("ask > con", {"when": "input != 'skip'"}),
        "pro > both",
        "con > both > check.approved > answer",
    )
    return project(team(nodes, *edges), server)


def echo(body):
    """Answers "System(user)"."""
    texts = [message["content"] for message in body["messages"]]
    return f"{texts[0]}({texts[-1]})"


def parsed(data):
    return loads(json.dumps(data))


def written(folder, data, name="team.json"):
    path = folder / name
    path.write_text(json.dumps(data))
    return path


def until(condition):
    """Polls another thread or process. The test's timeout is the only deadline."""
    while not (value := condition()):
        time.sleep(0.005)
    return value


def settled(run):
    return until(lambda: (summary := run.poll())["status"] != "running" and summary)


def start(runtime, data, value="q"):
    job = Job.checked(parsed(data))
    return runtime.start(job, value, grants=job.wants)


def outcome(runtime, data, value="q"):
    return settled(start(runtime, data, value))


def studio(*arguments, **options):
    command = [*STUDIO, *map(str, arguments)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", **options)
    assert "Traceback" not in done.stderr
    return done


def studio_json(*arguments, code=0, **options):
    done = studio(*arguments, "--json", **options)
    assert done.returncode == code, done.stderr
    return json.loads(done.stdout)


def spawn(*arguments, stdin=subprocess.DEVNULL):
    command = [*STUDIO, *map(str, arguments)]
    return subprocess.Popen(
        command, stdin=stdin, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8"
    )


def node(kind, **settings):
    """`members`, `policy`, `extensions` and `description` go beside the settings."""
    beside = ("members", "policy", "extensions", "description", "title")
    return {
        "kind": kind,
        **{key: settings.pop(key) for key in beside if key in settings},
        "settings": settings,
    }


def system(body):
    return body["messages"][0]["content"]


def user(body):
    return next(message["content"] for message in reversed(body["messages"]) if message["role"] == "user")


def wanted_keys(body):
    """Those of the object that a request asks for; none if it asks for text."""
    return list(
        body.get("response_format", {}).get("json_schema", {}).get("schema", {}).get("properties", ())
    )


def in_turn(*answers):
    """A script that gives these one after another, each record as JSON."""
    left = list(answers)
    return lambda body: json.dumps(answer) if isinstance(answer := left.pop(0), dict) else answer


def decision(*members, together=False):
    delegations = [{"member": member, "task": f"task for {member}"} for member in members]
    return json.dumps({"delegations": delegations, "together": together, "reasoning": "Because."})


def path_of(run):
    """The keys of the steps that ran, in the order in which they started."""
    return [step["step"] for step in run.steps() if step["state"] != "skipped"]


def events(run):
    return [(line["event"], line["text"]) for line in run.log() if "event" in line]


def decided(run, answer):
    run.decide(settled(run)["asks"][0]["id"], answer)
    return settled(run)
