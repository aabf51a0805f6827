"""Definitions that `studio import` cannot read, and those that it reads with a note."""

import json

import pytest

STEPS = [{"name": "one", "agent": "a"}]
AGENTS = [{"name": "a", "endpoint": "https://a.example/run"}]


def imported(command, tmp_path, *texts):
    names = [f"{at}.yaml" for at in range(len(texts))]
    for name, text in zip(names, texts, strict=True):
        (tmp_path / name).write_text(text if isinstance(text, str) else json.dumps(text))
    return command("import", *names, "--out", "team.json")


@pytest.mark.parametrize(
    ("texts", "words"),
    [
        ([STEPS, STEPS], "'steps' is given twice"),
        ([[{"name": "one"}]], "is neither a list of steps"),
        (["words"], "holds no steps or agents"),
        (["steps: 1\nsteps: 2"], "has 'steps' twice in one place"),
        (["<<: words"], "has a '<<' that names no object"),
        ([{"steps": ["one"], "agents": AGENTS}], "should be an object in { }"),
    ],
)
def test_what_cannot_be_read_writes_nothing(command, tmp_path, texts, words):
    done = imported(command, tmp_path, *texts)
    assert (done.code, words in done.err, (tmp_path / "team.json").exists()) == (2, True, False), done.err


def test_what_cannot_be_kept_is_noted_and_an_address_to_be_filled_in_is_an_error(command, tmp_path):
    agents = [{"name": "a", "endpoint": "${HOST}/run", "retries": 1000}]
    done = imported(command, tmp_path, {"steps": STEPS, "agents": agents, "error_handling": "compensate"})
    for words in ("the most that is allowed", "no written-out http address", "how a step is compensated"):
        assert words in done.err
    assert (done.code, done.out) == (
        2,
        "Wrote team.json. It needs the corrections above before it can run.\n",
    )
