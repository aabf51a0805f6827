"""A whole `studio run` of three nodes, against a process that only imports LangGraph."""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.engine.peers import peers_python

ROUNDS = 9
_TEAM = {
    "nodes": {
        "ask": {"kind": "input"},
        "writer": {"kind": "agent", "settings": {"instructions": "Answer."}},
        "answer": {"kind": "output"},
    },
    "edges": [{"from": "ask", "to": "writer"}, {"from": "writer", "to": "answer"}],
}


def measure(folder, port, answer):
    """The median seconds of ours and of theirs."""
    model = {"provider": "openai-compatible", "base_url": f"http://127.0.0.1:{port}/v1", "model": "instant"}
    project = {"format": 1, "models": {"default": model}, "teams": {"main": _TEAM}}
    (file := folder / "three.json").write_text(json.dumps(project))
    commands = (
        ([Path(sys.executable).with_name("studio"), "run", file, "--input", "Well?", "--trust"], answer),
        ([peers_python(), "-c", "import langgraph.graph"], ""),
    )
    rounds = [[_seconds(*command) for command in commands] for _ in range(1 + ROUNDS)]
    return [statistics.median(times) for times in zip(*rounds[1:], strict=True)]


def _seconds(command, expected):
    start = time.perf_counter()
    said = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True)
    assert said.stdout.strip() == expected
    return time.perf_counter() - start
