"""`studio draft`, as a real process."""

import json

from studio.project.file import load
from tests.support.teams import studio, studio_json


def test_a_draft_is_checked_and_rehearsed_but_not_run_with_a_gap(tmp_path, server):
    file = tmp_path / "new" / "team.json"
    step = {"words": "Answer", "do": "answer", "names": []}
    server.script = lambda body: json.dumps(
        {"reads": "text", "runs": "by_hand", "steps": [step], "name": "Help"}
    )
    model = f"openai-compatible:demo@{server.url}"
    text = "Add the documents that “Look up” answers from."
    assert studio_json("draft", "Answer my staff", "--out", file, "--model", model) == {
        "file": str(file),
        "name": "Help",
        "steps": ["Answer from your documents."],
        "gaps": [{"text": text, "team": "main", "node": "look_up", "extension": "documents"}],
        "notes": [],
    }
    assert [one["code"] for one in studio_json("check", file)["problems"]] == ["not_connected"]
    assert studio_json("run", file, "--input", "Hi", "--rehearse")["status"] == "completed"
    refused = studio("run", file, "--input", "Hi", "--trust")
    assert (refused.returncode, len(server.requests)) == (2, 1)
    assert refused.stderr == (
        "error: The extension 'documents' of Look up is still to be connected, so the team can only be "
        "rehearsed. Add the files or folders that hold your documents.\n"
    )


def test_nothing_is_overwritten_or_fetched_unasked(tmp_path):
    file = tmp_path / "team.json"
    unfetched = studio("draft", "Summarise a text", "--out", file)
    assert (unfetched.returncode, "Add --download-model" in unfetched.stderr, file.exists()) == (
        2,
        True,
        False,
    )
    done = studio("draft", "Summarise a text", "--out", file, "--rehearse")
    assert done.stdout.splitlines()[:3] == [f"Wrote {file}.", "  1. Summarise it.", "Notes:"]
    assert load(file).models["default"].provider == "builtin"
    before = file.read_bytes()
    again = studio("draft", "Write a poem", "--out", file, "--rehearse")
    assert (again.returncode, file.read_bytes()) == (2, before)
    assert again.stderr == f"error: {file} exists, and stays as it is. Give --out another name.\n"
