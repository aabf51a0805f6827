"""Supervisor Studio through `import studio`, with its journal on, as it always is."""

import asyncio
import json
import os
from pathlib import Path

import studio

PACKAGES = ("supervisor-studio",)
changes_world = False
"""If set, each call's intent reaches the disk before the call begins."""


def _function(body):
    return studio.Function(body, changes_world=changes_world)


def _running(team):
    async def run(number):
        return (await team.arun(number)).raise_for_status().output

    return run


async def chain(bodies):
    return _running(studio.Pipeline(*map(_function, bodies)))


async def loop(body, rounds):
    step = {"kind": "function", "settings": {"target": "bodies:body", "changes_world": changes_world}}
    nodes = {"start": {"kind": "input"}, "body": step, "end": {"kind": "output"}}
    edges = [
        {"from": "start", "to": "body"},
        {"from": "body", "to": "body", "when": f"input < {rounds}", "max_rounds": rounds},
        {"from": "body", "to": "end"},
    ]
    file = Path(os.environ["STUDIO_HOME"], f"loop-{rounds}.json")
    project = {"format": 1, "teams": {"main": {"nodes": nodes, "edges": edges}}}
    await asyncio.to_thread(file.write_text, json.dumps(project))
    return _running(studio.load(file, trust=True, functions={"bodies:body": body}))


async def fork(arms, join):
    branches = (_function(arm[0]) if len(arm) == 1 else studio.Pipeline(*map(_function, arm)) for arm in arms)
    return _running(studio.Pipeline(studio.Parallel(*branches), _function(join)))
