"""Settings from flags, the environment and files."""

import argparse
import os
from pathlib import Path
from unittest import mock

import pytest

from studio.cli import arguments
from studio.cli.settable import settings_of
from studio.cli.settings import settle
from studio.errors import StudioError
from tests.support.teams import agent, project, team, written


@pytest.fixture
def settled(tmp_path, monkeypatch):
    """Gives the options, with the command's `notes` and its `variables`."""
    monkeypatch.chdir(tmp_path)

    def parse(line, files=None, **variables):
        for name, text in (files or {}).items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        with mock.patch.dict(os.environ, variables):
            options = arguments.parse(line.split())
            options.notes, options.variables = "\n".join(settle(options, line.split())), dict(os.environ)
        return options

    return parse


def test_a_flag_beats_the_environment_which_beats_the_last_file(settled):
    files = {
        "a.yaml": "port: 1\nhost: a\nteam: a\nmax_runs: 1\ntrust: yes\n"
        "serve:\n  max-runs: 2\nbatch:\n  team: b\n",
        "b.env": "STUDIO_PORT=2\nSTUDIO_HOST=b\n",
    }
    line = "serve x --settings a.yaml --settings b.env"
    got = settled(line, files, STUDIO_PORT="3", STUDIO_ALLOW_HOST="p, q")
    assert (got.port, got.host, got.team, got.max_runs, got.trust) == (3, "b", "a", 2, True)
    assert got.allowed_hosts == ["p", "q"]
    got = settled(f"{line} --port 8000 --no-trust --allow-host r", STUDIO_PORT="3", STUDIO_ALLOW_HOST="p")
    assert (got.port, got.trust, got.allowed_hosts) == (8000, False, ["r"])
    got = settled("serve x", STUDIO_SETTINGS="a.yaml", STUDIO_TRUST="0", STUDIO_PORT="")
    assert (got.port, got.trust) == (1, False)


def test_a_new_flag_is_a_setting_that_no_found_file_may_set():
    parser = argparse.ArgumentParser()
    parser.add_argument("--send-to", type=int)
    parser.add_argument("--where-to", required=True)
    [setting] = settings_of(parser).values()
    assert (setting.variable, setting.is_harmless, setting.read("7", None)) == ("STUDIO_SEND_TO", False, 7)


def test_the_settings_are_these(command):
    """Each is a promise. A flag that says what one command is to do belongs in `settable._EACH_TIME`."""
    assert {row["name"] for row in command("settings", "--json").json["settings"]} == {
        *("allow-host", "at-once", "budget", "download-model", "host", "json-log", "max-body", "max-rate"),
        *("max-runs", "max-streams", "model", "model-from", "offer", "on", "otel", "otel-content", "plain"),
        *("port", "rehearse", "team", "tokens", "trust"),
    }


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("s.yaml", "\nprot: 1", "s.yaml, line 2: 'prot' is no setting. Did you mean 'port'?"),
        ("s.yaml", "run:\n  port: 1", "line 2: 'port' is no setting of run."),
        ("s.yaml", "port: many", "line 1: 'port' must be a whole number."),
        ("s.yaml", "trust: perhaps", "'trust' must be true or false."),
        ("s.yaml", "max-runs: 1\nmax_runs: 2", "line 2: 'max-runs' is there twice."),
        ("s.yaml", "token: hunter2", "Set STUDIO_TOKEN"),
        ("s.yaml", "serve:\n\tport: 1", "line 2: this is not valid YAML, and the file has tabs."),
        ("s.yaml", "port=1", "this is not NAME: VALUE."),
        ("s.yaml", "offer: &a [*a]", "is not valid YAML"),
        ("s.yaml", "a: &a [x" + ",x" * 200 + "]\nb: [*a" + ",*a" * 200 + "]", "too many values"),
        (".env", "A=1\n\nport: hunter2", ".env, line 3: this is not NAME=VALUE."),
        (".env", "STUDIO_PORT=hunter2", "'port' must be a whole number."),
        (".env", "A=aaaaaaaa\n" + "A=${A}${A}${A}${A}\n" * 40, "too long for a variable"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_in_a_named_file_is_refused_without_its_value(settled, name, text, words):
    with pytest.raises(StudioError) as refused:
        settled(f"serve x --settings {name}", {name: text})
    assert (words in refused.value.message, "hunter2" in refused.value.message) == (True, False)


def test_a_named_dotenv_gives_keys_as_windows_saves_it(settled):
    text = (
        "# keys\r\nexport OPENAI_API_KEY='a${b}'\r\nSTUDIO_TOKEN=\"t-${KEPT}\" # mine\r\nKEPT=file\r\n"
        "STUDIO_TOKENS=tokens.txt\r\nSTUDIO_PROT=1\r\n"
    )
    got = settled("serve x --settings in/.env", {"in/.env": text.encode("utf-16")}, KEPT="shell")
    assert [got.variables[name] for name in ("OPENAI_API_KEY", "STUDIO_TOKEN", "KEPT")] == [
        "a${b}",
        "t-shell",
        "shell",
    ]
    assert got.tokens.as_posix() == "in/tokens.txt"
    assert got.notes.endswith(
        "line 6: STUDIO_PROT is no setting, and has no effect. Did you mean STUDIO_PORT?"
    )


def test_a_found_file_sets_only_what_is_harmless_and_a_found_dotenv_nothing(settled):
    risky = (
        "trust: true\nhost: 0.0.0.0\nallow-host: x\non: temporal://example.com:1\notel: https://example.com\n"
        "json-log: x\ntokens: x\nteam: other\ndownload-model: true\nmax-rate: 9\nmodel: openai:x\n"
    )
    usual = vars(settled("serve x"))
    got = settled("serve x", {"studio.yaml": f"port: 1\n{risky}", ".env": "STUDIO_PORT=2\nHTTPS_PROXY=x\n\0"})
    assert {name for name, value in vars(got).items() if value != usual[name]} == {"port", "notes"}
    assert got.port == 1
    assert "may not set: trust, host, allow-host" in got.notes
    assert settled("serve x --settings studio.yaml").host == "0.0.0.0"

    broken = settled("serve x", {"studio.yaml": "port: 1\nlights: 3"})
    assert (broken.port, "none of that file counts" in broken.notes) == (8000, True)
    assert settled("notes").notes == ""


@pytest.mark.parametrize(
    ("model", "counts"),
    [
        ("ollama:x", True),
        ("rehearsal", True),
        ("ollama:x@http://localhost:1/v1", False),
        ("ollama:big:cloud", False),
        ("{provider: ollama, model: x, key_env: HOME}", False),
        (f"builtin:{Path.cwd() / 'x.gguf'}", False),
    ],
)
def test_a_found_file_may_choose_only_a_model_of_this_computer(settled, model, counts):
    assert bool(settled("run x", {"studio.yaml": f"model: {model}"}).chosen) == counts


def test_each_value_is_shown_with_its_source_and_no_key_is(command, tmp_path):
    (tmp_path / ".env").write_text("STUDIO_OTEL=https://me:hunter2@example.com\nGITHUB_TOKEN=hunter2\n")
    done = command("settings", "serve", "--settings", ".env", STUDIO_PORT="9", STUDIO_HSOT="x")
    rows = {line.split()[0]: " ".join(line.split()[1:]) for line in done.out.splitlines()}
    assert [rows[name] for name in ("port", "otel", "max-body", "GITHUB_TOKEN")] == [
        "9 STUDIO_PORT",
        "https://***@example.com .env, line 1",
        "4 default",
        "(hidden) .env, line 2",
    ]
    assert ("budget" in rows, "Did you mean STUDIO_HOST?" in done.err) == (False, True)
    assert "hunter2" not in command("settings", "--json", "--settings", ".env").out
    assert "--settings .env" in command("settings").err


def test_a_run_takes_its_key_and_its_home_from_a_named_file(command, tmp_path, server):
    data = project(team({"a": agent("A")}, "ask > a > answer"), server)
    data["models"]["default"]["key_env"] = "MY_KEY"
    (tmp_path / ".env").write_text("MY_KEY=from-the-file\nSTUDIO_TRUST=1\nSTUDIO_HOME=elsewhere\n")
    line = ("run", written(tmp_path, data), "--input", "q", "--json")
    assert command(*line).json["error"]["code"] == "not_trusted"
    assert command(*line, "--settings", ".env", STUDIO_HOME="").json["output"] == "A(q)"
    assert server.headers[0]["Authorization"] == "Bearer from-the-file"
    assert (tmp_path / "elsewhere" / "runs").is_dir()
    assert command(*line, STUDIO_REHEARSE="maybe").json["error"]["message"].startswith("STUDIO_REHEARSE must")


def test_a_found_file_may_end_in_yml_and_can_do_as_little(settled):
    options = settled("serve x", {"studio.yml": "port: 7\ntrust: true\n"})
    assert (options.port, options.trust, options.notes.splitlines()[0]) == (7, False, "From studio.yml: port")


def test_a_key_in_yaml_is_sent_to_its_place(settled):
    with pytest.raises(
        StudioError, match=r"'OPENAI_API_KEY' cannot be set here\. Keys go in the environment"
    ):
        settled("run x --settings a.yaml", {"a.yaml": "OPENAI_API_KEY: hunter2"})


def test_a_missing_key_points_to_the_env_file_that_was_not_read(command, tmp_path, server):
    data = project(team({"a": agent()}, "ask > a > answer"), server)
    data["models"]["default"]["key_env"] = "SHOP_KEY"
    path = written(tmp_path, data)
    (tmp_path / ".env").write_text("OTHER=1")
    for line in (["check", path], ["run", path, "--input", "q", "--trust"]):
        said = [command(*line, *more).err for more in ([], ["--settings", ".env"])]
        assert ["read only if you name it: --settings .env" in one for one in said] == [True, False]
