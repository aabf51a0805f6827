"""The first run with no account: consent, then real inference."""

import pytest

from studio import bundled
from tests.support.model_server import ModelServer
from tests.support.real_model import small_model
from tests.support.teams import echo, studio, studio_json

FIRST_TEAM = bundled.EXAMPLES / "first-team.json"


def test_nothing_is_fetched_or_rehearsed_without_consent(home):
    done = studio("run", FIRST_TEAM, "--input", "Hello", "--trust")
    assert (done.returncode, done.stdout, home.folder.exists()) == (2, "", False)
    assert "2.5 GB from huggingface.co. Add --download-model" in done.stderr


def test_when_the_default_cannot_be_had_the_small_one_is_named(monkeypatch):
    with ModelServer(echo) as hub_without_models:
        monkeypatch.setenv("HF_ENDPOINT", f"http://{hub_without_models.address}")
        done = studio("run", FIRST_TEAM, "--input", "Hello", "--download-model")
    assert done.returncode == 2
    assert (
        done.stderr.index("Qwen3")
        < done.stderr.index("A smaller, weaker model")
        < done.stderr.index("SmolLM2")
    )


@pytest.mark.inference
@pytest.mark.timeout(1800)
def test_the_first_team_answers_with_real_inference():
    done = studio("run", FIRST_TEAM, "--input", "What is 17 x 32?", "--model-from", small_model())
    assert (done.returncode, "544" in done.stdout, "got from calculator: 544" in done.stderr) == (
        0,
        True,
        True,
    )
    answer = studio_json("run", FIRST_TEAM, "--input", "What is the capital of France?")
    assert ("Paris" in answer["output"], answer["rehearsal"]) == (True, False)
    assert answer["usage"]["output_tokens"] > 0
