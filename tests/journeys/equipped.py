"""Projects whose agents have extensions, and scripts for their model."""

import json
import sys
from pathlib import Path

from tests.support.model_server import Say
from tests.support.teams import agent, project, team, written

SHOP = {"command": sys.executable, "args": [str(Path(__file__).with_name("shop_server.py"))]}


def equipped(folder, server, **kinds):
    """Writer has an extension of each kind, named like it and with these settings. Spare has none."""
    nodes = {"a": agent("A", title="Writer", extensions=list(kinds)), "b": agent(title="Spare")}
    data = project(team(nodes, "ask > a > answer"), server)
    data["extensions"] = {kind: {"kind": kind, "settings": settings} for kind, settings in kinds.items()}
    data["layout"] = {"main": {"ask": [0, 0], "a": [240, 0], "answer": [480, 0], "b": [480, 120]}}
    return written(folder, data)


def using(*calls):
    """Makes these calls at once, and answers with what they gave."""

    def script(body):
        results = [one["content"] for one in body["messages"] if one["role"] == "tool"]
        return " | ".join(results) if results else Say(calls=calls)

    return script


def shop_calls(folder):
    log = folder / "calls.jsonl"
    return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
