"""The terminal names a run only once a crash could no longer lose it."""

import pytest

from studio.cli import forking, starting
from tests.support.teams import project, team, template, written


@pytest.mark.parametrize("how", ["run", "drill", "fork"])
def test_a_run_is_on_disk_before_its_id_is_said(command, tmp_path, home, monkeypatch, how):
    path = written(tmp_path, project(team({"short": template("ok")}, "ask > short > answer")))
    # The dispatcher takes long over so large a first record.
    words = ["run", path, "--input", "word " * 200_000]
    if how == "fork":
        words = ["fork", command(*words, "--json").json["run_id"], "--from", "short"]
    stored = []

    def say(text):
        if text.startswith("Run "):
            stored.append(b'"run_started"' in (home.runs / text[4:28] / "journal").read_bytes())

    monkeypatch.setattr(forking if how == "fork" else starting, "say", say)
    done = command(*words, *["--fail", "short"] * (how == "drill"))
    assert stored == [True], done.err
