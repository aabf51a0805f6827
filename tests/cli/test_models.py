"""Other models than a project names."""

import json

import pytest

from studio.cli import arguments
from studio.cli.models import overridden, typed_wants
from studio.cli.settings import settle
from studio.errors import StudioError
from studio.project.overrides import model_from, with_models
from studio.runtime.job import Job
from studio.runtime.key_names import note_name
from tests.support.model_server import ModelServer, Status
from tests.support.teams import agent, echo, parsed, project, team, written

HOSTED = {"provider": "azure", "base_url": "https://a.example.com", "model": "big", "key": "work"}


def two_models(**default):
    data = project(
        team({"a": agent("A"), "b": agent("B", settings={"model": "strong"})}, "ask > a > b > answer")
    )
    return data | {"models": {"default": default or HOSTED, "strong": HOSTED}}


def plain(model):
    return model.model_dump(exclude_defaults=True)


def test_a_models_own_name_may_have_colons_and_an_at():
    assert plain(model_from("Ollama:llama3.2:3b")) == {"provider": "ollama", "model": "llama3.2:3b"}
    assert plain(model_from("lm-studio:q@q4@http://box:1/v1")) == {
        "provider": "lm-studio",
        "model": "q@q4",
        "base_url": "http://box:1/v1",
    }


@pytest.mark.parametrize(
    ("choices", "words"),
    [
        ({"default": "olama:x"}, "Did you mean 'ollama'?"),
        ({"default": "ollama"}, "ollama:MODEL"),
        ({"default": "vllm:x@box:8000"}, "whole address"),
        ({"default": "vllm:x@http://me:hunter2@box"}, "seems to hold a key"),
        ({"default": {"timout": 1}}, "Did you mean 'timeout'?"),
        ({"default": {"timeout": -1}}, "greater than 0"),
        ({"strnog": "rehearsal"}, "Did you mean 'strong'?"),
    ],
)
def test_a_wrong_choice_is_refused(choices, words):
    with pytest.raises(StudioError) as refused:
        with_models(parsed(two_models()), choices)
    assert (words in refused.value.message, "hunter2" in refused.value.message) == (True, False)


def test_a_key_stays_with_its_host_and_a_price_with_its_model():
    before = parsed(two_models(**HOSTED, key_env="WORK", input_price=1, max_concurrent=2))

    def after(choice):
        return plain(with_models(before, {"default": choice}).models["default"])

    assert after("azure:small") == HOSTED | {"model": "small", "key_env": "WORK", "max_concurrent": 2}
    assert after({"timeout": 5}) == plain(before.models["default"]) | {"timeout": 5}
    for elsewhere in ("openai:x", "azure:x@http://a.example.com", {"base_url": "https://b.example.com"}):
        assert not after(elsewhere).keys() & {"key", "key_env"}


def test_a_choice_for_every_model_spares_the_one_that_makes_embeddings():
    data = two_models() | {"extensions": {"docs": {"kind": "knowledge", "settings": {"model": "strong"}}}}
    models = with_models(parsed(data), {"*": "rehearsal"}).models
    assert [one.provider for one in models.values()] == ["rehearsal", "azure"]


def test_only_what_was_typed_needs_no_trust(home):
    def unasked(*choices):
        line = ["run", "x", *(word for one in choices for word in ("--model", one))]
        settle(options := arguments.parse(line), line)
        job = Job.checked(overridden(parsed(two_models()), options))
        return job.models[0].key, [
            want[:2] for want in job.wants if want not in typed_wants(job.project, options)
        ]

    its_own = [("host", "https://a.example.com"), ("key", "work")]
    assert unasked("openai:x") == ("", [])
    assert unasked("default=openai:x") == ("", its_own)
    assert unasked("azure:x") == ("work", its_own)
    assert unasked("azure:x@https://a.example.com") == ("work", its_own[1:])
    note_name(home, "api.openai.com", is_stored=True)
    assert unasked("openai:x") == ("api.openai.com", [])


def test_each_model_takes_its_highest_choice_and_the_project_stays_as_it_is(command, tmp_path, server):
    data = two_models(**HOSTED, key_env="WORK")
    path, at = written(tmp_path, data), f"@{server.url}"
    (tmp_path / "s.yaml").write_text(
        f"model:\n  default: vllm:file{at}\n  strong: vllm:file{at}\n  gone: builtin\n"
    )
    done = command(
        "run", path, "--input", "q", "--settings", "s.yaml", "--model", f"strong=vllm:flag{at}", WORK="secret"
    )
    assert (done.out, "warning: s.yaml, line 1: The project has no model 'gone'" in done.err) == (
        "B(A(q))\n",
        True,
    )
    (tmp_path / "rows.csv").write_text("q\nx\n")
    assert command("batch", path, "rows.csv", "--out", "out.csv", STUDIO_MODEL=f"vllm:all{at}").code == 0
    assert [body["model"] for body in server.requests] == ["file", "flag", "all", "all"]
    assert {headers["Authorization"] for headers in server.headers} == {None}
    assert json.loads(path.read_text()) == data
    assert command("check", path, "--model", "rehearsal", "--json").json["worst_case"]["cost"] == 0
    assert command("run", path, "--model", "gone=builtin").code == 2


def test_a_retry_keeps_the_chosen_model_or_takes_another(command, tmp_path, server):
    path = written(tmp_path, two_models())
    server.script = lambda body: Status(400) if "B" in str(body["messages"][0]) else echo(body)
    assert command("run", path, "--input", "q", "--model", f"vllm:x@{server.url}").code == 1
    again = command("retry", "last")
    assert (again.code, "as it is now" in again.err, len(server.requests)) == (1, False, 3)
    written(tmp_path, two_models() | {"name": "Edited"})
    with ModelServer(echo) as other:
        done = command("retry", "last", "--model", f"strong=vllm:y@{other.url}")
    assert (done.out, len(server.requests), len(other.requests)) == ("B(A(q))\n", 3, 1)
