"""The app contacts nothing that the user did not ask for."""

import subprocess
import sys
from pathlib import Path

from studio import bundled
from tests.support.teams import agent, project, team, written


def wander(*arguments):
    command = [sys.executable, "-m", "tests.support.wanderer", *map(str, arguments)]
    done = subprocess.run(
        command, cwd=Path(__file__).parents[1], stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    return done, [line for line in done.stdout.splitlines() if line.startswith("contact:")]


def test_looking_editing_and_rehearsing_in_the_window_contact_nothing(tmp_path, home, server, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", f"http://{server.address}")
    done, contacts = wander("window", tmp_path)
    assert (contacts, done.stdout.splitlines()[-1], done.returncode) == ([], "wandered", 0), done.stdout
    assert f"Index now or the next run downloads a model of 24 MB from {server.address}." in done.stdout
    assert not (home.folder / "faults.log").exists()


def test_the_commands_that_only_look_or_rehearse_contact_nothing(tmp_path, server, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", f"http://{server.address}")
    priced = project(team({"a": agent()}, "ask > a > answer"))
    priced["models"] = {"default": {"provider": "openai", "model": "gpt-4o"}}
    rehearsal = f"run|{bundled.EXAMPLES / 'ask-my-documents.json'}|--input|leave|--rehearse"
    done, contacts = wander(f"check|{written(tmp_path, priced)}", rehearsal, "runs", "notes", "doctor")
    assert (contacts, done.returncode) == ([], 0), done.stderr


def test_a_contact_would_be_seen(tmp_path, server):
    data = project(team({"a": agent(policy={"retries": 0})}, "ask > a > answer"), server)
    done, contacts = wander(f"run|{written(tmp_path, data)}|--input|x")
    assert (str(server.address).split(":")[0] in contacts[0], done.returncode) == (True, 1)
