import subprocess
import sys

import pytest

from studio.errors import StepError, StudioError
from studio.project.format import Model
from studio.runtime.job import Job
from studio.runtime.model_wants import wants_of
from studio.runtime.readiness import missing_here
from studio.runtime.secrets import Secrets
from tests.support.model_server import Status
from tests.support.real_keyring import real_keyring
from tests.support.systems import only_on
from tests.support.teams import agent, outcome, parsed, project, team

KEY = "sk-planted-0123456789"


def at(address, **more):
    return Model(provider="openai-compatible", base_url=address, model="m", **more)


def keyed(server, **more):
    data = project(team({"a": agent("A")}, "ask > a > answer"), server)
    data["models"]["default"] |= more
    return data


def test_a_key_from_the_environment_goes_only_to_its_own_host(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    addresses = [
        "https://api.openai.com/v1",
        "http://api.openai.com/v1",
        "https://api.openai.com.example.org/v1",
        "http://localhost/v1",
    ]
    assert [Secrets().key_for(at(address)) for address in addresses] == [KEY, None, None, None]
    monkeypatch.setenv("OPENAI_BASE_URL", "http://localhost/v1")
    assert [Secrets().key_for(at(address)) for address in addresses] == [None, None, None, KEY]


@pytest.mark.parametrize(
    ("provider", "variable"),
    [
        ("openai", "OPENAI_API_KEY"),
        ("anthropic", "ANTHROPIC_API_KEY"),
        ("gemini", "GEMINI_API_KEY"),
        ("openrouter", "OPENROUTER_API_KEY"),
        ("lm-studio", "LM_API_TOKEN"),
        ("vllm", "VLLM_API_KEY"),
        ("llama.cpp", "LLAMA_API_KEY"),
    ],
)
def test_a_providers_key_does_not_follow_its_name_to_another_address(provider, variable, monkeypatch):
    monkeypatch.setenv(variable, KEY)
    monkeypatch.delenv("ANTHROPIC_BASE_URL", raising=False)
    elsewhere = Model(provider=provider, base_url="https://example.org/v1")
    assert [Secrets().key_for(model) for model in (Model(provider=provider), elsewhere)] == [KEY, None]
    named = elsewhere.model_copy(update={"key_env": variable})
    assert [want.kind for want in wants_of([named])] == ["host", "variable"]


@pytest.mark.parametrize(
    ("provider", "variable", "host_variable"),
    [
        ("azure", "AZURE_OPENAI_API_KEY", "AZURE_OPENAI_ENDPOINT"),
        ("anthropic", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"),
    ],
)
def test_the_environment_says_which_host_is_its_keys_own(provider, variable, host_variable, monkeypatch):
    monkeypatch.setenv(variable, KEY)
    monkeypatch.setenv(host_variable, "https://mine.openai.azure.com/")
    addresses = ["https://mine.openai.azure.com/openai/v1", "https://theirs.openai.azure.com", ""]
    assert [Secrets().key_for(Model(provider=provider, base_url=one)) for one in addresses] == [
        KEY,
        None,
        None,
    ]


def test_only_a_hosted_provider_is_said_to_lack_its_key(home):
    def warnings(provider):
        data = project(team({"a": agent("A")}, "ask > a > answer"))
        data["models"]["default"] = {"provider": provider, "model": "m"}
        return [problem.message for problem in missing_here(parsed(data), home)]

    assert warnings("vllm") == []
    assert warnings("gemini") == [
        "The model 'm' has no key for generativelanguage.googleapis.com on this computer. "
        "Enter it under Models in the window, or set the environment variable GEMINI_API_KEY."
    ]


def test_hosts_and_named_keys_are_wanted_but_this_computer_is_not():
    models = [
        at("http://127.0.0.1:1/v1"),
        at("https://example.org/v1", key="work"),
        at("http://[::1]/v1", key_env="X"),
    ]
    assert list(map(str, wants_of(models))) == [
        "send what it works on to https://example.org",
        "use your stored key 'work' at https://example.org",
        "send the environment variable X to http://[::1]",
    ]


def test_a_run_does_not_start_without_its_grants(runtime, server):
    with pytest.raises(StudioError, match="has not been allowed"):
        runtime.start(Job.checked(parsed(keyed(server, key_env="HOME"))), "q")


def test_without_a_keyring_a_key_lasts_in_memory_only(runtime, server):
    assert runtime.secrets.store("work", KEY) is False
    assert outcome(runtime, keyed(server, key="work"))["output"] == "A(q)"
    assert server.headers[0]["Authorization"] == f"Bearer {KEY}"
    with pytest.raises(StepError, match="has no key for"):
        Secrets().key_for(at(server.url, key="work"))


def test_a_refused_key_is_stored_nowhere_even_if_the_server_quotes_it(runtime, server, home, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    for status in (401, 400):
        server.script = lambda _, status=status: Status(status, {"error": {"message": f"Bad key {KEY}"}})
        assert outcome(runtime, keyed(server, key_env="MY_KEY"))["error"]["node"] == "a"
    stored = b"".join(path.read_bytes() for path in home.folder.rglob("*") if path.is_file())
    assert b"model_key_refused" in stored
    assert KEY.encode() not in stored


@only_on("linux", "it starts gnome-keyring")
def test_a_real_keyring_keeps_a_key_for_the_next_process_until_it_is_removed(tmp_path):
    steps = [
        f"print(Secrets().store('work', '{KEY}'))",
        "print(Secrets().stored('work'))",
        "Connections(Home.find(), Secrets()).remove(connection_to('openai', '', 'work'))",
        "import keyring; print(keyring.get_password('supervisor-studio', 'work'))",
    ]
    start = "from studio.runtime.connections import Connections, Home, Secrets, connection_to; "
    with real_keyring(tmp_path / "keyring") as env:
        said = [
            subprocess.check_output([sys.executable, "-c", start + step], env=env, text=True)
            for step in steps
        ]
    assert "".join(said).split() == ["True", KEY, "None"]


@only_on("posix", "Windows has no modes")
def test_stored_state_is_private_even_if_a_model_is_the_first_thing_stored(runtime, home):
    runtime.library.choose("smollm2-360m")
    assert home.folder.stat().st_mode & 0o777 == 0o700
