"""`studio secrets`."""

import subprocess

import pytest

from tests.support.real_keyring import real_keyring
from tests.support.systems import only_on
from tests.support.teams import STUDIO, agent, project, studio, studio_json, team, written
from tests.support.terminal import ENDED, in_terminal

KEY = "sk-planted0123456789"


@only_on("linux", "it starts gnome-keyring")
def test_a_key_is_set_used_listed_and_deleted_and_never_shown(tmp_path, server, home):
    data = project(team({"a": agent("A")}, "ask > a > answer"))
    data["models"]["spare"] = {"provider": "openai", "model": "x", "key": "work"}
    path = written(tmp_path, data)
    with real_keyring(tmp_path / "bus") as env:
        with in_terminal("secrets", "set", server.address, PYTHON_KEYRING_BACKEND=None, **env) as terminal:
            terminal.shows("(it is not shown):")
            terminal.press(KEY, "Enter")
            typed = terminal.shows(f"{ENDED}0]")
        piped = subprocess.run(
            [*STUDIO, "secrets", "set", "work"], input=f"{KEY}\r\n".encode(), env=env, capture_output=True
        )
        ran = studio("run", path, "--input", "q", "--model", f"default=vllm:x@{server.url}", env=env)
        assert studio_json("secrets", "delete", "work", env=env) == {"name": "work", "stored": False}
        listed, wanted = studio("secrets", env=env), studio_json("secrets", "list", path, env=env)
    assert (piped.stderr, ran.stdout) == (b"Stored the key 'work'.\n", "A(q)\n")
    assert server.headers[0]["Authorization"] == f"Bearer {KEY}"
    assert (listed.stdout.split()[2:], wanted) == (
        [server.address, "stored"],
        [{"name": "work", "stored": False}],
    )
    stored = b"".join(file.read_bytes() for file in home.folder.rglob("*") if file.is_file())
    assert KEY not in typed + ran.stderr + stored.decode(errors="replace")


@pytest.mark.parametrize("words", [("work", KEY), (f"work={KEY}",), (KEY,)])
def test_a_key_is_never_taken_from_an_argument(command, words):
    done = command("secrets", "set", *words, stdin=b"other")
    assert (done.code, "never taken from the command line" in done.err, KEY in done.err) == (2, True, False)


@pytest.mark.parametrize("words", [(), ("set", "work"), ("delete", "work")])
def test_without_a_keyring_it_names_the_other_ways(command, words):
    done = command("secrets", *words, "--json", stdin=KEY.encode())
    assert (done.code, done.json["error"]["code"], "--settings .env" in done.err) == (2, "no_keyring", True)
