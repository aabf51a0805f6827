"""Installs the peers in an environment of their own, and races the sides in turn."""

import contextlib
import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
ENVIRONMENT = ROOT / ".tools" / "peers"
ROUNDS = 5

OURS, SYNCING, BARE = "Studio", "Studio, a sync per call", "bare asyncio"
FRAMEWORK, LANGGRAPH, SQLITE = "Agent Framework", "LangGraph", "LangGraph with SQLite"
_SIDES = {
    OURS: ("ours",),
    SYNCING: ("ours", "syncing"),
    BARE: ("bare",),
    FRAMEWORK: ("agent_framework",),
    LANGGRAPH: ("lang_graph",),
    SQLITE: ("lang_graph", "sqlite"),
}


def peers_python():
    """The same interpreter as ours, with the bytecode of both sides compiled."""
    uv, python = ROOT / ".tools" / "uv" / "bin" / "uv", ENVIRONMENT / "bin" / "python"
    if not python.exists():
        subprocess.run([uv, "venv", "-q", "--python", sys.executable, ENVIRONMENT], check=True)
    wanted = ("-r", Path(__file__).with_name("peers.txt"))
    subprocess.run(
        [uv, "pip", "install", "-q", "--compile-bytecode", "--python", python, *wanted], check=True
    )
    subprocess.run([sys.executable, "-m", "compileall", "-q", ROOT / "studio"], check=True)
    return python


def race(graphs, folder):
    """The packages' versions, and for each graph each side's median seconds."""
    versions, medians, theirs = {}, {}, peers_python()
    with contextlib.ExitStack() as stack:
        workers = {}
        for number, (side, arguments) in enumerate(_SIDES.items()):
            (home := folder / f"side-{number}").mkdir()
            python = sys.executable if arguments[0] in ("ours", "bare") else theirs
            workers[side] = stack.enter_context(
                subprocess.Popen(
                    [python, "-m", "benchmarks.engine.worker", *arguments],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    cwd=ROOT,
                    env=os.environ | {"STUDIO_HOME": str(home)},
                    text=True,
                )
            )
            versions |= _answer(side, workers[side])
        for graph in graphs:
            times = {side: [] for side in workers}
            for _ in range(ROUNDS):
                for side, worker in workers.items():
                    print(graph, file=worker.stdin, flush=True)
                    times[side].append(_answer(side, worker))
            medians[graph] = {side: statistics.median(own) for side, own in times.items()}
    return versions, medians


def _answer(side, worker):
    if not (line := worker.stdout.readline()):
        raise SystemExit(f"{side} has failed.")
    return json.loads(line)
