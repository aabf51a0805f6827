"""What a worker allows, and what it says before it has a server."""

import subprocess
import sys

import pytest

from studio import bundled
from studio.errors import StudioError
from studio.project.edits import rehearsed
from studio.project.file import load
from studio.providers.builtin.library import Library
from studio.runtime.job import Job
from studio.runtime.temporal.address import Address
from studio.runtime.temporal.admission import Admission, Known
from tests.support.node_peers import free_port
from tests.support.teams import agent, node, parsed, project, studio, team, written
from tests.support.tool_use import equipped, extension

CODE = "def run(input):\n    return 1\n"
ALL = Admission(trusts_all=True)


def coding(code=CODE):
    return project(team({"code": node("python", code=code)}, "ask > code > answer"))


def asking(**model):
    return project(team({"one": agent()}, "ask > one > answer")) | {"models": {"default": model}}


def knowing(file, data):
    return Admission([Known(file, parsed(data), Job(parsed(data)).wants)])


@pytest.fixture
def verdict(home):
    def judged(admission, data, sent_from=None):
        job = data if isinstance(data, Job) else Job(parsed(data))
        try:
            return admission.file_for(job, sent_from and str(sent_from), Library(home.models))
        except StudioError as error:
            return error.code

    return judged


def test_a_named_file_lends_its_wants_and_its_folder_only_to_its_own_project(verdict, tmp_path):
    here = tmp_path / "team.json"
    named = knowing(here, coding())
    assert verdict(Admission(), coding()) == "not_trusted"
    assert verdict(named, coding(), r"C:\Users\Ada\copy.json") == here
    assert verdict(named, coding(CODE + "# changed"), "/home/ada/team.json") == "not_trusted"
    edited = coding()
    edited["teams"]["main"]["nodes"]["code"]["title"] = "Renamed"
    assert verdict(named, edited, r"C:\Users\Ada\team.json") == here
    assert verdict(named, edited, "/home/ada/other.json") == "not_trusted"


def test_a_folder_must_be_on_the_worker(verdict, tmp_path):
    data = equipped(None, docs=extension("knowledge", paths=["docs"]))
    assert verdict(ALL, data, tmp_path / "team.json") == "not_on_worker"
    assert verdict(ALL, data) == "not_on_worker"
    assert verdict(ALL, data, file := written(tmp_path, data)) == file
    # The sender does not choose what a relative path means.
    assert verdict(knowing(tmp_path / "ours" / "team.json", data), data, file).parent.name == "ours"


def test_a_key_goes_to_its_provider_or_where_a_named_file_sends_it(verdict, monkeypatch, tmp_path):
    usual = asking(provider="openai", model="m")
    assert verdict(Admission(), usual) == "not_trusted"
    monkeypatch.setenv("OPENAI_API_KEY", "planted-0123456789")
    assert verdict(Admission(), usual) is None
    elsewhere = {"provider": "openai-compatible", "base_url": "https://models.example.com/v1", "model": "m"}
    assert (verdict(Admission(), asking(**elsewhere)), verdict(ALL, asking(**elsewhere))) == (
        "not_trusted",
        None,
    )
    for keyed in (asking(**elsewhere, key_env="OPENAI_API_KEY"), asking(**elsewhere, key="api.openai.com")):
        assert verdict(ALL, keyed) == "not_trusted"
        assert verdict(knowing(tmp_path, keyed), keyed) == tmp_path
        assert verdict(knowing(tmp_path, usual), keyed) == "not_trusted"


def test_an_example_is_trusted_only_while_it_is_unchanged(verdict):
    path = bundled.EXAMPLES / "ask-my-documents.json"
    assert verdict(Admission(), Job(rehearsed(load(path))), "/laptop/ask-my-documents.json") == path
    assert verdict(Admission(), coding(), path) == "not_trusted"
    assert verdict(ALL, asking(provider="builtin")) == "model_missing"


def test_addresses():
    assert Address.of("temporal://host") == ("host:7233", "default", "studio")
    assert Address.of(" temporal://[::1]:9/team.a1?queue=big%20jobs") == ("[::1]:9", "team.a1", "big jobs")
    for wrong in ("host:1", "temporal://", "temporal://h:x", "temporal://me:secret@h", "temporal://h?que=a"):
        with pytest.raises(StudioError, match=r"^That is no address.* Write temporal://HOST:PORT"):
            Address.of(wrong)


def test_the_command_says_what_it_lacks(tmp_path):
    on = f"--on=temporal://127.0.0.1:{free_port()}"
    without = (
        "import runpy, sys; sys.modules['temporalio'] = None; runpy.run_module('studio', run_name='__main__')"
    )
    done = subprocess.run([sys.executable, "-c", without, "worker", on], capture_output=True, text=True)
    assert (done.returncode, "pip install 'supervisor-studio[temporal]'" in done.stderr) == (2, True)
    file = written(tmp_path, coding())
    assert "run it again with --trust" in studio("worker", on, file).stderr
    done = studio("worker", on, file, "--trust")
    assert (done.returncode, "Temporal cannot be reached at 127.0.0.1" in done.stderr) == (2, True)
