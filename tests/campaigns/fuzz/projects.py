"""Mutated projects: their files, their wiring, their kinds' settings and their test cases."""

import contextlib
import json
from functools import cache
from pathlib import Path

from studio import _core
from studio.errors import StudioError
from studio.project.check import check
from studio.project.clipboard import clip_in, pasted
from studio.project.comparing import compare
from studio.project.edits import rehearsed
from studio.project.estimate import worst_case
from studio.project.file import dumps, load, loads, save
from studio.project.fixes import fix_for
from studio.project.layout import laid_out
from studio.project.mermaid import flowchart
from studio.project.plan import team_spec
from studio.runtime.bench.results import Side
from studio.runtime.bench.sitting import Sitting
from studio.runtime.job import Job
from studio.runtime.kinds import CATALOGUE
from studio.runtime.loose_keys import loose_keys
from studio.runtime.readiness import missing_here
from studio.values import decode, encode
from tests.campaigns.fuzz.mutating import NUMBERS, by_structure, damaged_json, fitting, how_many, written

ROOT = Path(__file__).parents[3]
FILES = (*sorted((ROOT / "projects").glob("*.json")), ROOT / "tests/fixtures/format-1/project.json")
_WORDS = ("{{ input }}", "input", "input == 'a'", "a", "b c", "main", "default", "notes.txt", "a@b.invalid")
_WORDS += ("https://a.invalid/{{ input }}", "{{ [1, {'a': 2}] }}", "a:b", "def run(input):\n  return 1")


def example(rng, *, with_cases=False):
    data = json.loads(rng.choice(FILES[:-1] if with_cases else FILES).read_bytes())
    return data if with_cases else {key: value for key, value in data.items() if key != "tests"}


def a_project(rng):
    data = example(rng)
    if rng.random() < 0.7:
        data.pop("layout", None)
    return damaged_json(rng, data)


def open_project(data, bench):
    project = load(bench.file("project.json", data))
    bench.reached.add("read")
    save(arranged := laid_out(project, CATALOGUE), saved := bench.folder / "saved.json")
    assert dumps(load(saved)).encode() == saved.read_bytes(), "a saved project comes back changed"
    problems = check(project, CATALOGUE)
    for problem in problems[:3]:
        with contextlib.suppress(StudioError):
            if fix := fix_for(problem, project, CATALOGUE):
                loads(dumps(fix.make()))
    loose_keys(project)
    compare(_first(), project, CATALOGUE)
    for name in project.teams:
        flowchart(project, name, CATALOGUE)
    with contextlib.suppress(StudioError):
        pasted(_first(), "main", clip_in(arranged, CATALOGUE), (0, 0), CATALOGUE)
    if not any(problem.severity == "error" for problem in problems):
        list(missing_here(project, bench.home, saved))
        str(worst_case(project, CATALOGUE))
    _rehearse(project, bench)


@cache
def _first():
    return load(ROOT / "projects/first-team.json")


def _rehearse(project, bench):
    job = Job.checked(rehearsed(project))
    bench.reached.add("used")
    bench.see_through(bench.runtime.start(job, project.sample_input or "q", grants=job.wants))


@cache
def _schema(table, kind):
    return getattr(CATALOGUE, table)[kind].settings.model_json_schema()


def some_settings(rng):
    """The examples use few of all the settings, so these come from each kind's own declaration."""
    data = example(rng)
    data.pop("layout", None)
    nodes = rng.choice(list(data["teams"].values()))["nodes"]
    table = rng.choice(("nodes", "nodes", "extensions"))
    kind = rng.choice(sorted(getattr(CATALOGUE, table)))
    parts = list((nodes if table == "nodes" else data.get("extensions", {})).values())
    if own := [one for one in parts if one["kind"] == kind] or (parts if rng.random() < 0.3 else []):
        part = rng.choice(own)
    else:
        part = {"kind": kind}
        data["teams"] = {"main": {"nodes": {"ask": {"kind": "input"}, "answer": {"kind": "output"}}}}
        data["teams"]["main"]["edges"] = [{"from": "ask", "to": "it"}, {"from": "it", "to": "answer"}]
        data["teams"]["main"]["nodes"]["it"] = (
            part if table == "nodes" else {"kind": "agent", "extensions": ["it"]}
        )
        data["extensions"] = {} if table == "nodes" else {"it": part}
    schema = _schema(table, part["kind"])
    fields, words = schema.get("properties", {}), (*_WORDS, *nodes)
    for name in rng.sample(sorted(fields), min(len(fields), how_many(rng) + (not own))):
        part.setdefault("settings", {})[name] = fitting(rng, fields[name], schema.get("$defs"), words)
    return written(data)


def some_wiring(rng):
    data = example(rng)
    for _ in range(how_many(rng)):
        team = rng.choice(list(data["teams"].values()))
        nodes, edges = team["nodes"], team["edges"]
        one, other = (rng.choice(list(nodes)) for _ in range(2))
        port = rng.choice(("", "", ".error", ".exhausted"))
        edge, policy = rng.choice(edges or [{}]), nodes[one].setdefault("policy", {})
        match rng.randrange(12):
            case 0 | 1:
                edges.append({"from": one + port, "to": other})
            case 2 | 3:
                edges.append({"from": one + port, "to": other, "max_rounds": rng.choice((1, 2, 10**6))})
            case 4:
                edges.append(
                    {
                        "from": edge.get("to", one),
                        "to": edge.get("from", one).partition(".")[0],
                        "max_rounds": 2,
                    }
                )
            case 5 if edges:
                edges.remove(edge)
            case 6:
                edge |= rng.choice(
                    ({"required": True}, {"when": "false"}, {"when": f"results.{one}"}, {"to": one})
                )
            case 7:
                nodes[one].setdefault("members", []).append(other)
            case 8:
                nodes[spare := f"{other}_too"] = json.loads(json.dumps(nodes[other]))
                policy["undo"] = rng.choice((spare, spare, other))
            case 9:
                called = rng.choice(list(data["teams"]))
                nodes[one] = rng.choice(({"kind": "fail"}, {"kind": "map", "settings": {"team": called}}))
            case _ if isinstance(policy, dict):
                policy |= rng.choice(({"join": "first"}, {"optional": True}, {"timeout": 1e-9}))
    return written(data)


def run_wiring(data, bench):
    project = loads(data.decode())
    bench.reached.add("read")
    laid_out(project, CATALOGUE)
    _rehearse(project, bench)
    str(worst_case(project, CATALOGUE))


@cache
def _specs(file):
    project = load(file)
    return encode([team_spec(project, name, CATALOGUE) for name in sorted(project.teams, key="main".__ne__)])


def a_plan(rng):
    teams = json.loads(_specs(rng.choice(FILES)))
    if rng.random() < 0.4:
        return damaged_json(rng, teams)
    team = rng.choice(teams)
    for _ in range(how_many(rng)):
        node, edge = rng.choice(team["nodes"]), rng.choice(team["edges"])
        one, other = (rng.randrange(len(team["nodes"]) + 1) for _ in range(2))
        rounds = rng.choice((None, 0, 1, 2, 3, 1000))
        match rng.randrange(7):
            case 0 | 1:
                team["edges"].append({"source": one, "target": other, "port": "out", "max_rounds": rounds})
            case 2:
                edge |= rng.choice(
                    ({"source": one}, {"target": one}, {"max_rounds": rounds}, {"required": True})
                )
            case 3:
                node |= rng.choice(({"members": [one]}, {"peers": [one, other]}, {"undo": one}))
            case 4:
                node["role"] = rng.choice(("entry", "exit", "task"))
            case 5:
                node["id"] = rng.choice(team["nodes"])["id"]
            case _:
                node["policy"] |= {
                    "join": "first",
                    "optional": one % 2 == 0,
                    "timeout": rng.choice(NUMBERS[:16]),
                }
    return written(teams)


def run_plan(data, bench):
    """The core alone, with specs that no project would give. It refuses by `ValueError`."""
    try:
        problems = json.loads(_core.problems(data))
    except ValueError:
        return
    bench.reached.add("read")
    if problems:
        return
    bench.reached.add("used")
    (plan := _core.Plan(data)).most_rounds()
    solo = _core.Solo(plan, 0, b"", b"{}")
    solo.feed(encode({"type": "start", "team": "main", "input": "q"}), 0)
    for turn in range(60):
        for command in json.loads(solo.commands(turn, 100)):
            if command["type"] == "run":
                step, error = command["step"], {"code": "no", "node": None, "message": "No."}
                ending = {"type": "finish", "port": "out", "value": "v"}
                ending = {"type": "fail", "error": error} if (step + len(data)) % 9 == 0 else ending
                solo.feed(encode({"step": step} | ending), turn)
        if solo.ending():
            break
    # A journal names steps by their nodes' ids, and here two may have the same.
    with contextlib.suppress(_core.JournalError):
        _core.Solo(plan, 0, solo.lines(), b"{}").feed(b'{"type": "resume"}', 99)


def a_case(rng):
    data = example(rng, with_cases=True)
    case = data["tests"][name := rng.choice(sorted(data["tests"]))]
    if rng.random() < 0.6:
        by_structure(rng, case["recording"])
    else:
        recording = case.pop("recording")
        by_structure(rng, case)["recording"] = recording
    return written(data | {"tests": {name: case}})


def replay_case(data, bench):
    project = load(file := bench.file("project.json", data))
    bench.reached.add("read")
    for outcome in replayed(project, file, bench):
        bench.reached |= {"used"} if outcome.run_id else set()
        decode(json.dumps(outcome.why))


def replayed(project, file, bench):
    check(project, CATALOGUE)
    sitting = Sitting(bench.runtime, project.tests, [Side("", project, file)], recorded=True)
    sitting.start()
    # A recording may say that a step was stopped only after a long time.
    if not sitting.wait(2):
        sitting.stop()
        sitting.wait()
    return sitting.outcomes
