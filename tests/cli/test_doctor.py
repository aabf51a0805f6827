import asyncio
import signal
import subprocess
import sys
import threading
from importlib.metadata import version
from pathlib import Path

import pytest

from studio import bundled
from studio.errors import StepError
from studio.extensions.mcp.launchers import how_to_install
from studio.providers.builtin.server import LocalServers
from studio.redaction import Redactor
from studio.runtime import logs
from studio.runtime.doctor import findings
from studio.runtime.doctor.report import examine
from studio.runtime.faults import Catcher, record_fault
from tests.support.mcp_projects import program, tool_project
from tests.support.real_keyring import real_keyring
from tests.support.systems import only_on, pretend
from tests.support.teams import studio, studio_json, written

PLANTED = {
    "variable": "planted-in-a-variable-1",
    "keyring": "planted-in-the-keyring-2",
    "proxy": "planted-in-a-proxy-3",
    "exception": "planted-in-an-exception-4",
    "shape": "sk-planted0In0An0Old0Log0Entry5",
}
NO_USER = pytest.param("~no-such-user/data", marks=only_on("posix", "Windows guesses any user's folder"))


def by_name(report):
    return {one["name"]: (one["state"], one["text"], one["remedy"]) for one in report["findings"]}


def python(code, *arguments, **options):
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.run(command, capture_output=True, text=True, **options)


@pytest.fixture
def bare(tmp_path, monkeypatch):
    """A computer with no launcher, on the app's PATH or on the login shell's."""
    (shell := tmp_path / "shell").write_text(f"#!/bin/sh\necho PATH={tmp_path / 'bin'}\n")
    shell.chmod(0o755)
    monkeypatch.setenv("SHELL", str(shell))
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))


@only_on("posix", "Windows has no login shell")
def test_it_gives_versions_and_remedies_and_loads_no_qt_and_stores_nothing(home, bare, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "npx").touch(0o755)
    code = "import sys; from studio.cli import main; main(['doctor']); print('PySide6' in sys.modules)"
    text = " ".join(python(code).stdout.split())
    assert f"ok App {version('supervisor-studio')}, from source" in text
    assert f"ok Window Qt {version('PySide6-Essentials')}" in text
    assert "ok Model runtime loads, and suits this processor note Built-in models None yet." in text
    assert f"ok npx {tmp_path / 'bin' / 'npx'} note uvx Not found." in text
    assert "Install uv from docs.astral.sh/uv" in text
    assert (text.endswith("False"), "PROBLEM" in text, home.folder.exists()) == (True, False, False)


@only_on("linux", "it starts gnome-keyring")
def test_no_planted_secret_is_in_the_report(tmp_path, monkeypatch):
    own = tmp_path / "Zoë Private"
    data = own / "data"
    (data / "models").mkdir(parents=True)
    (own / "planted-merger.gguf").touch()
    (data / "models" / "choices.json").write_text(f'["{own / "planted-merger.gguf"}"]', encoding="utf-8")
    (data / "models" / "smollm2-135m.gguf").touch()
    earlier = " ".join(PLANTED[name] for name in ("variable", "proxy", "shape"))
    (data / "faults.log").write_text(f"2026-01-01 00:00:00 Old {earlier} {own}/x\x1b[2J\n", encoding="utf-8")
    monkeypatch.setenv("STUDIO_HOME", str(data))
    code = (
        "import sys; from studio.cli import main, listing; from studio.runtime.secrets import Secrets\n"
        "assert Secrets().store('openai', sys.argv[1])\n"
        "listing.print_runs = lambda _: {}[sys.argv[2]]\n"
        "sys.exit(main(['runs']))"
    )
    with real_keyring(tmp_path / "bus") as env:
        env |= {"HOME": str(own), "ODD_TOKEN": PLANTED["variable"], "PYTHONUTF8": "1"}
        env["https_proxy"] = f"http://me:{PLANTED['proxy']}@proxy.invalid:3128"
        failed = python(code, PLANTED["keyring"], PLANTED["exception"], env=env)
        text, report = studio("doctor", env=env).stdout, studio_json("doctor", env=env)
        lock = "import secretstorage as s; s.Collection(s.dbus_init()).lock()"
        assert python(lock, env=env).returncode == 0
        locked = by_name(studio_json("doctor", env=env))["Keyring"]
    assert (failed.returncode, "(KeyError). Please report it" in failed.stderr) == (1, True)
    everything = text + str(report) + failed.stderr
    assert [word for word in ("planted", "Private", "proxy.invalid", "\x1b") if word in everything] == []
    found = by_name(report)
    assert (found["Keyring"][:2], locked[:2]) == (
        ("ok", "Secret Service"),
        ("note", "Secret Service, locked"),
    )
    assert found["Data folder"][1].startswith("~/data, writable")
    assert found["Built-in models"][1] == "SmolLM2 135M Instruct, 1 of your own"
    assert found["Variables set"][1] == "STUDIO_HOME, HTTPS_PROXY"
    assert " KeyError\n  studio/cli/__init__.py:" in report["logs"]["faults.log"]


@pytest.mark.parametrize("place", ["file", "file/below", NO_USER])
def test_a_broken_data_folder_is_a_finding(place, tmp_path, monkeypatch, bare):
    (tmp_path / "file").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("STUDIO_HOME", place)
    state, text, remedy = by_name(studio_json("doctor"))["Data folder"]
    assert (state, str(Path(place)) in text, "et " in remedy) == ("problem", True, True)


@only_on("posix", "it ends by a signal")
def test_what_hangs_or_dies_is_a_finding_and_an_installed_app_is_named(tmp_path, monkeypatch, bare):
    (script := tmp_path / "probe.py").write_text(
        "import os, signal, sys\n"
        "signal.pause() if sys.argv[1] == 'keyring' else os.kill(os.getpid(), signal.SIGILL)"
    )
    monkeypatch.setattr(findings.probe, "__file__", str(script))
    monkeypatch.setattr(bundled, "APP", tmp_path)
    assert findings.model_runtime().remedy == "Choose a model on a server instead."
    monkeypatch.setattr(findings, "SECONDS_FOR_A_CHILD", 0.01)
    never = threading.Event()
    found = examine(never.wait).findings
    never.set()
    assert found["Keyring"].text == found["Window"].text == "No answer came in time."
    assert found["App"].text.endswith(f"as an app in {tmp_path}")


def test_a_model_that_does_not_load_leaves_its_words_without_its_name_or_key(home, tmp_path):
    (path := tmp_path / "planted merger.gguf").write_bytes(b"GGUF and no more")

    async def ask():
        servers = LocalServers()
        try:
            await servers.chat(
                path, {"messages": [{"role": "user", "parts": [{"type": "text", "text": "planted"}]}]}, print
            )
        finally:
            await servers.close()

    with Catcher(print), pytest.raises(StepError):
        asyncio.run(ask())
    log = logs.recent(home, logs.MESSAGES)
    assert "The built-in model did not load" in log and "failed to load model" in log
    assert [word for word in ("planted", "merger", str(tmp_path)) if word in log] == []


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("Can't parse the colour 'it's secret'", "Can't parse the colour '…'"),
        ('No such file "a "b" c": gone', "No such file '…': gone"),
        ("Cut off: 'my sec", "Cut off: '…'"),
        ("Cannot open https://me:pw@host.invalid/?q=plan now", "Cannot open https://… now"),
        ("Cannot load /srv/our plans/x.svg: no such file", "Cannot load [path]: no such file"),
        (r"Cannot load C:\Users\Me\our plans.svg", "Cannot load [path]"),
        ("Refused unlike-any-known-shape", "Refused [key]"),
    ],
)
def test_what_a_library_says_is_logged_once_and_without_particulars(home, said, kept):
    with Catcher(print) as catcher:
        catcher.keys = lambda: Redactor(["unlike-any-known-shape"])
        catcher.note("Qt", said)
        catcher.note("Qt", said)
    assert logs.recent(home, logs.MESSAGES)[20:] == f"Qt: {kept}"


def test_a_log_stays_small_and_keeps_whole_recent_entries(home):
    for number in range(150):
        logs.append(home, logs.FAULTS, f"entry {number}\n" + "  a line\n" * 300)
    record_fault(home, OSError(28, "planted", "planted"))
    assert (home.folder / logs.FAULTS).stat().st_size <= logs.MOST_BYTES
    recent = logs.recent(home, logs.FAULTS)
    assert (recent[20:26], "entry 149" in recent, recent[-16:]) == ("entry ", True, "OSError (ENOSPC)")


@only_on("posix", "it ends by a signal")
def test_a_crash_of_a_command_is_in_the_next_report(home, bare):
    home.make(home.folder)
    code = "import ctypes; from studio.cli import main, listing\n"
    code += "listing.print_runs = lambda _: ctypes.string_at(0)\nmain(['runs'])"
    assert python(code).returncode == -signal.SIGSEGV
    log = studio_json("doctor")["logs"]["faults.log"]
    assert "Segmentation fault" in log and "  studio/cli/__init__.py:" in log


@only_on("linux", "it expects Debian's command")
def test_a_missing_launcher_is_named_with_what_to_install(tmp_path, bare):
    path = written(tmp_path, tool_project(program("npx", "some-server"), "any"))
    remedy = "Install Node.js from nodejs.org (on Debian or Ubuntu: sudo apt-get install npm), or "
    checked = studio("check", path)
    assert f"cannot find the program 'npx'. {remedy}" in checked.stdout + checked.stderr
    ran = studio("run", path, "--input", "x", "--trust")
    assert f"cannot find the program 'npx' on this computer. {remedy}" in ran.stderr
    assert how_to_install("/opt/homebrew/bin/uvx", "darwin").endswith("(with Homebrew: brew install uv)")
    assert how_to_install(r"C:\nodejs\NPX.cmd", "win32") == (
        "Install Node.js from nodejs.org (in a terminal: winget install OpenJS.NodeJS.LTS) "
        "and start Supervisor Studio again"
    )


def test_a_qt_that_does_not_load_is_named_by_the_doctor_and_at_the_start(tmp_path, monkeypatch):
    (tmp_path / "PySide6.py").write_text("raise ImportError('icuuc.dll was not found')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    pretend(monkeypatch, "win32", findings)
    found, start = findings.window(lambda: None), studio()
    assert (found.state, found.text.endswith("does not load: icuuc.dll was not found.")) == ("problem", True)
    assert (start.returncode, "icuuc.dll was not found. Install the app again." in start.stderr) == (2, True)
