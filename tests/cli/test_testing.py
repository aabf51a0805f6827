"""`studio test` as a real process: running, recording, replaying and comparing."""

import json
import os
import random
import re
import signal
import sys
import threading
from xml.etree import ElementTree

import pytest

from tests.support.model_server import Say
from tests.support.teams import (
    agent,
    node,
    project,
    spawn,
    studio,
    studio_json,
    system,
    team,
    until,
    user,
    written,
)
from tests.test_no_contact import wander

GOOD, BAD = "Name the capital.", "Name a city."
CAPITALS = {"France": "Paris", "Italy": "Rome", "Spain": "Madrid"}


def asking(server, instructions=GOOD, cases=CAPITALS):
    data = project(team({"guide": agent(instructions, title="Guide")}, "ask > guide > answer"), server)
    checks = {name: [{"kind": "contains", "value": city}] for name, city in cases.items()}
    return data | {"tests": {name: {"input": name, "checks": own} for name, own in checks.items()}}


def atlas(body):
    """It never says the same twice. With the worse prompt, it knows only France."""
    is_right = system(body) == GOOD or user(body) == "France"
    return f"{CAPITALS[user(body)] if is_right else 'Lyon'} {random.random()}"


def steady(text):
    """Without what differs between two runs."""
    text = re.sub(r"\b(run|trace) [0-9a-f]{8}\b", r"\1 ID", text)
    return re.sub(r"\b0\.\d{9,}(e-\d+)?", "N", re.sub(r"\b[\d.]+ m?s\b( {2,})?", "T", text))


def test_a_worse_prompt_shows_as_flipped_cases(tmp_path, server):
    server.script = atlas
    written(tmp_path, asking(server), "old.json")
    written(tmp_path, asking(server, BAD))
    done = studio("test", "team.json", "--against", "old.json", "--repeats", 2, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (1, "")
    assert (
        steady(done.stdout)
        == """\
passed      France  2 of 2 · T · run ID
failed      Italy   0 of 2 · T · run ID
    Expected: The answer contains “Rome”. It is “Lyon N”.
failed      Spain   0 of 2 · T · run ID
    Expected: The answer contains “Madrid”. It is “Lyon N”.

The cases cover 2 of 2 routes.

            old.json                   team.json
passed      6 of 6                     2 of 6
pass rate   100% (likely 61 to 100%)   33% (likely 10 to 70%)
cost        unknown                    unknown
time        TT

2 cases flipped: 2 worse, 0 better.
worse       Italy
    It passes 0 of 2 times, and 2 with old.json.
    Where the runs part: Guide asks its model differently, with a change in its instructions.
      old.json:  Name the capital.
      team.json: Name a city.
worse       Spain
    It passes 0 of 2 times, and 2 with old.json.
    Where the runs part: as for 'Italy'.

1 of 3 cases passed, 2 failed.
To look into a run: studio trace ID
"""
    )


def test_an_unchanged_team_shows_no_flip_though_its_model_is_right_only_at_random(tmp_path, server):
    server.script = lambda body: random.choice([CAPITALS[user(body)], "Lyon"])
    old, new = (written(tmp_path, asking(server), name) for name in ("old.json", "new.json"))
    result = studio_json("test", new, "--against", old, "--repeats", 12, code=1)
    assert (result["against"]["flips"], len(server.requests)) == ([], 36)
    assert 0 < result["score"]["passed"] == result["against"]["score"]["passed"] < 36


def test_a_lone_read_only_copy_replays_without_any_connection_and_names_a_changed_request(
    tmp_path, server, monkeypatch
):
    server.script = atlas
    data = asking(server)
    data["models"]["default"]["key_env"] = "ATLAS_KEY"
    path = written(tmp_path, data)
    done = studio("test", path, "--record", "--trust", env=os.environ | {"ATLAS_KEY": "k"})
    assert (done.returncode, done.stderr) == (0, f"Stored 3 recordings in {path}.\n")

    monkeypatch.setenv("STUDIO_HOME", str(tmp_path / "fresh"))
    (folder := tmp_path / "lone").mkdir()
    (lone := folder / "copy.json").write_bytes(path.read_bytes())
    lone.chmod(0o444)
    folder.chmod(0o555)
    try:
        done, contacts = wander(f"test|{lone}|--recorded")
    finally:
        folder.chmod(0o755)
    assert (done.returncode, contacts, done.stderr, len(server.requests)) == (0, [], "", 3)
    assert done.stdout.endswith("3 of 3 cases passed.\nThis was a replay: no model was asked.\n")
    assert (list(folder.iterdir()), lone.read_bytes()) == ([lone], path.read_bytes())

    data = json.loads(path.read_text(encoding="utf-8"))
    data["teams"]["main"]["nodes"]["guide"]["settings"]["instructions"] = BAD
    del data["tests"]["Spain"]["recording"]
    written(tmp_path, data)
    done = studio("test", "team.json", "--recorded", "--junit", "out/report.xml", cwd=tmp_path)
    assert (done.returncode, len(server.requests)) == (1, 3)
    assert (
        steady(done.stdout)
        == """\
changed     France  run ID
    Guide asks its model differently, with a change in its instructions.
      before: Name the capital.
      after:  Name a city.
changed     Italy   run ID
    As for 'France'.
not judged  Spain
    It has no recording. Run it with its model, and record it.

0 of 3 cases passed, 2 changed, 1 not judged.
This was a replay: no model was asked.
If the change is meant, record anew: studio test team.json --record
To look into a run: studio trace ID
"""
    )
    [suite] = ElementTree.parse(tmp_path / "out/report.xml").getroot()
    assert [suite.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["3", "2", "1", "0"]
    assert [(one[0].tag, one[0].get("type")) for one in suite] == [
        *[("failure", "changed")] * 2,
        ("error", "unjudged"),
    ]


def test_recording_keeps_an_edit_that_is_made_meanwhile(tmp_path, server):
    go_on = threading.Event()
    server.script = lambda body: Say(CAPITALS[user(body)], hold=go_on)
    path = written(tmp_path, data := asking(server))
    with spawn("test", path, "--record") as process:
        until(lambda: server.requests)
        data["name"] = "Edited"
        data["tests"]["Italy"]["input"] = "Italia"
        data["tests"]["France"]["checks"] = []
        del data["tests"]["Spain"]
        written(tmp_path, data)
        go_on.set()
        err = process.communicate()[1]
    stored = json.loads(path.read_text(encoding="utf-8"))
    assert (stored["name"], {name: sorted(case) for name, case in stored["tests"].items()}) == (
        "Edited",
        {"France": ["input", "recording"], "Italy": ["checks", "input"]},
    )
    assert (err.count("was edited meanwhile"), err.splitlines()[-1]) == (2, f"Stored 1 recording in {path}.")


@pytest.mark.skipif(sys.platform == "win32", reason="a child cannot be sent Ctrl-C alone")
def test_ctrl_c_cancels_what_is_under_way_and_reports_the_rest(tmp_path, server):
    never = threading.Event()
    server.script = lambda body: "Paris" if user(body) == "France" else Say("…", hold=never)
    path, report = written(tmp_path, asking(server)), tmp_path / "report.xml"
    with spawn("test", path, "--junit", report, "--record") as process:
        assert process.stdout.readline().startswith("passed      France")
        until(lambda: len(server.requests) == 3)
        process.send_signal(signal.SIGINT)
        out, err = process.communicate()
    assert (process.returncode, err) == (1, f"Stored 1 recording in {path}.\n")
    assert "1 of 3 cases passed, 2 stopped." in out
    assert ElementTree.parse(report).getroot()[0].get("skipped") == "2"
    assert sorted(one["status"] for one in studio_json("runs")) == ["cancelled", "cancelled", "completed"]


def posting(server):
    nodes = {
        "guide": agent(GOOD, title="Guide"),
        "send": node("http", method="POST", address=f"{server.url}/chat/completions", title="Send"),
        "sorry": agent("Apologise.", title="Sorry"),
    }
    main = team(nodes, "ask > guide > send > answer", "guide.error > sorry > answer")
    return project(main, server)


def test_a_drill_says_what_it_is_wherever_it_shows_and_cannot_be_retried(tmp_path, server, command):
    path = written(tmp_path, posting(server))
    done = studio("run", path, "--input", "q", "--trust", "--fail", "sorry", "--fail", "guide=fail", "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["test"], result["error"]["node"], server.requests) == (
        1,
        "drill",
        "sorry",
        [],
    )
    assert (
        "This is a drill: Sorry fails, Guide fails. Whatever would change something is held back."
        in done.stderr
    )
    assert "retry" not in done.stderr
    assert command("trace", "last").out.splitlines()[1] == (
        "This was a drill, in which sorry fails, guide fails. Changes were held back."
    )
    assert (command("trace", "last", "--json").json["test"], "(drill)" in command("runs").out) == (
        "drill",
        True,
    )
    why = "was a test or a drill, so its results are not real. Start a new run."
    refusal = f"error: Run {result['run_id']} {why}\n"
    assert [command(name, "last")[::2] for name in ("retry", "fork")] == [(2, refusal)] * 2


def test_a_rehearsal_of_a_draft_with_gaps_can_be_replayed(tmp_path):
    file = tmp_path / "draft.json"
    studio("draft", "Answer questions from our handbook", "--out", file, "--rehearse")
    studio("run", file, "--input", "How much leave?", "--rehearse")
    assert studio("test", file, "--add", "last").returncode == 0
    assert [studio("test", file, *flags).returncode for flags in (["--recorded"], [])] == [0, 2]
