"""The branches for Windows and macOS, run anywhere against stand-ins that refuse what those systems do."""

import asyncio
import errno
import json
import os
import subprocess
import sys
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import keyring
import pytest
from keyring.backend import KeyringBackend
from keyring.errors import PasswordDeleteError

from studio import files, programs
from studio.errors import StepError
from studio.extensions.desk import new_file
from studio.file_names import is_on_another_host, portable
from studio.nodes.child import keeper
from studio.providers.builtin import child
from studio.providers.builtin.process import ModelProcess
from studio.runtime import event_loop, keychain
from studio.runtime import run as run_module
from studio.runtime.secrets import Secrets
from tests.support.systems import only_on, pretend
from tests.support.teams import project, settled, start, team


@pytest.fixture
def refusing(monkeypatch):
    """On Windows, with a scanner that holds the file for so many tries."""
    pretend(monkeypatch, "win32", files)
    monkeypatch.setattr(files, "time", SimpleNamespace(sleep=lambda _: None))

    def hold(method, tries):
        real, left = getattr(Path, method), iter(range(tries))

        def refuse(path, *arguments):
            if next(left, None) is not None:
                raise PermissionError(errno.EACCES, "Access is denied", str(path))
            return real(path, *arguments)

        monkeypatch.setattr(Path, method, refuse)

    return hold


def test_a_save_outlasts_a_scanner_and_one_that_cannot_leaves_the_old_file_alone(tmp_path, refusing):
    refusing("replace", 3)
    files.write_atomically(path := tmp_path / "a.txt", b"first")
    refusing("replace", 100)
    with pytest.raises(PermissionError) as caught:
        files.write_atomically(path, b"second")
    assert files.reason(caught.value) == "another program has it open, or permission is denied"
    assert {one.name: one.read_bytes() for one in tmp_path.iterdir()} == {"a.txt": b"first"}


def test_a_table_that_another_window_is_replacing_is_not_taken_for_empty(home, refusing):
    home.update_table("grants", {"a": 1})
    refusing("read_bytes", 2)
    home.update_table("grants", {"b": 2})
    assert home.read_table("grants") == {"a": 1, "b": 2}


@pytest.mark.parametrize(
    ("platform", "error", "words"),
    [
        ("win32", OSError(errno.ENOENT, "No such file", "x" * 260), "too long for Windows"),
        ("win32", OSError(errno.ENOENT, "File not found.", "x"), "no such file or directory"),
        ("darwin", OSError(errno.EPERM, "Operation not permitted", "x"), "in System Settings)"),
        ("linux", OSError(errno.EACCES, "Permission denied", "x"), "permission denied"),
    ],
)
def test_refusals_are_put_into_words(monkeypatch, platform, error, words):
    pretend(monkeypatch, platform, files)
    assert files.reason(error).endswith(words)


@pytest.mark.parametrize(("disk_can", "expected"), [(True, ["full"]), (False, ["full", "plain"])])
def test_macos_syncs_through_the_drives_cache_before_the_move(tmp_path, monkeypatch, disk_can, expected):
    path, synced = tmp_path / "a.txt", []

    def fcntl(descriptor, command):
        assert (command, os.fstat(descriptor).st_size, path.exists()) == (51, 3, False)
        synced.append("full")
        if not disk_can:
            raise OSError(errno.ENOTSUP, "Operation not supported")

    pretend(monkeypatch, "darwin", files)
    monkeypatch.setitem(sys.modules, "fcntl", SimpleNamespace(fcntl=fcntl, F_FULLFSYNC=51))
    monkeypatch.setattr(os, "fsync", lambda _: path.exists() or synced.append("plain"))
    files.write_atomically(path, b"new")
    assert (synced, path.read_bytes()) == (expected, b"new")


def test_two_answers_within_one_tick_of_the_clock_both_count(runtime, monkeypatch):
    nodes = {name: {"kind": "approval"} for name in "ab"}
    run = start(runtime, project(team(nodes, "ask > a > answer", "ask > b > answer")))
    asks, written, write = settled(run)["asks"], [], type(runtime.home).write
    monkeypatch.setattr(run_module, "time", SimpleNamespace(time_ns=lambda: 1_800_000_000 * 10**9))
    monkeypatch.setattr(type(runtime.home), "write", lambda *given: (written.append(given[1]), write(*given)))
    for ask in asks:
        run.decide(ask["id"], {"approved": True})
    assert (written[0] < written[1], settled(run)["output"]) == (True, ["q", "q"])


@pytest.mark.parametrize(
    ("name", "stored"),
    [("aux.txt", "_aux.txt"), ("COM1 .log", "_COM1 .log"), ("nul.", "_nul"), ("console.txt", "console.txt")],
)
def test_no_name_is_a_device(tmp_path, name, stored):
    assert (portable(name), new_file(tmp_path, name).name.replace(" ", "")) == (
        stored,
        stored.replace(" ", ""),
    )


def test_a_name_that_is_cut_does_not_end_in_a_space(tmp_path):
    assert new_file(tmp_path, "x" * 49 + " more").name == "x" * 49


@pytest.mark.parametrize(
    ("path", "file", "is_foreign"),
    [
        (r"\\host\share\docs", r"C:\a\team.json", True),
        ("//host/share/docs", None, True),
        (r"\\?\UNC\host\share\docs", r"C:\a\team.json", True),
        (r"\\HOST\share\docs", r"\\host\share\team.json", False),
        (r"D:\docs", r"C:\a\team.json", False),
    ],
)
def test_which_paths_would_sign_in_to_another_host(path, file, is_foreign):
    assert is_on_another_host(PureWindowsPath(path), file and PureWindowsPath(file)) == is_foreign


class Vault(KeyringBackend):
    """Windows' Credential Manager."""

    priority = 0

    def __init__(self):
        self.entries, self.room = {}, 100

    def get_password(self, service, username):
        return self.entries.get(service)

    def set_password(self, service, username, password):
        if len(password.encode("utf-16-le")) > 2560 or len(self.entries) >= self.room:
            raise OSError(1783, "The stub received bad data")
        self.entries[service] = password

    def delete_password(self, service, username):
        if self.entries.pop(service, None) is None:
            raise PasswordDeleteError(service)


@pytest.fixture
def vault(monkeypatch):
    pretend(monkeypatch, "win32", keychain)
    monkeypatch.setattr(keyring.core, "_keyring_backend", made := Vault())
    return made


def test_a_secret_of_any_length_is_kept_and_leaves_nothing_behind(vault):
    for secret, entries in (("😀" * 1500, 4), ("short", 1), ("supervisor-studio:pieces:0123abcd:2", 2)):
        assert Secrets().store("work", secret)
        assert (Secrets().stored("work"), len(vault.entries)) == (secret, entries)
    Secrets().forget("work")
    assert vault.entries == {}


def test_a_secret_that_does_not_fit_leaves_the_old_one_and_a_part_is_never_taken_for_the_whole(vault):
    Secrets().store("work", old := "a" * 1300)
    before, vault.room = dict(vault.entries), 6
    assert not Secrets().store("work", "b" * 5000)
    assert (vault.entries, Secrets().stored("work")) == (before, old)
    del vault.entries[next(iter(before))]
    assert Secrets().stored("work") is None


def test_windows_finds_what_it_can_start_and_never_in_the_current_folder(tmp_path, monkeypatch):
    (node := tmp_path / "node js").mkdir()
    for path in (node / "npx", node / "npx.cmd", node / "uv.exe", node / "uv.cmd", tmp_path / "npx.exe"):
        path.touch(0o755)
    monkeypatch.chdir(tmp_path)
    pretend(monkeypatch, "win32", programs)
    listed = os.pathsep.join(["", ".", f'"{node}"'])
    found = [programs.which(name, listed) for name in ("npx", "uv", "uv.cmd", str(node / "npx"), "none")]
    assert found == [*(str(node / name) for name in ("npx.cmd", "uv.exe", "uv.cmd", "npx.cmd")), None]


def test_a_batch_files_arguments_are_quoted_for_cmd(monkeypatch):
    pretend(monkeypatch, "win32", programs)
    words, needed = programs.as_started([r"C:\a b\npx.CMD", "-y", "a&b", 'say "hi"', "C:\\d\\", ""])
    assert list(needed.values()) == [r'"C:\a b\npx.CMD" -y "a&b" "say ""hi""" "C:\d\\" ""']
    assert words[-1] == f"%{next(iter(needed))}%"
    assert programs.as_started(["uvx.exe", "a&b"]) == (["uvx.exe", "a&b"], {})
    with pytest.raises(ValueError, match="several lines"):
        programs.as_started(["npx.cmd", "a\nb"])


def test_the_windows_children_get_the_python_with_a_console(tmp_path, monkeypatch):
    (tmp_path / "python.exe").touch()
    pretend(monkeypatch, "win32", programs, executable=str(tmp_path / "pythonw.exe"))
    assert programs.python() == str(tmp_path / "python.exe")


def test_a_model_that_hangs_after_it_has_given_up_is_ended(tmp_path, monkeypatch):
    (script := tmp_path / "child.py").write_text(
        "import sys\nprint('E srv load_model: failed to load model', file=sys.stderr, flush=True)\n"
        "sys.stdin.read()"
    )
    monkeypatch.setattr(child, "__file__", str(script))
    with pytest.raises(StepError, match="is damaged or is not a model"):
        asyncio.run(ModelProcess(tmp_path / "a.gguf").load())


KEEPER_ON_MACOS = """
import ctypes, os, runpy, struct, subprocess, sys, tempfile, psutil

class System:
    def proc_listpgrppids(self, group, members, size):
        members[0], members[1] = 2**30, group
        return 2

    def proc_pid_rusage(self, pid, flavour, usage):
        if pid == 2**30 or flavour != 0 or ctypes.sizeof(usage) < 96:
            return -1
        try:
            struct.pack_into("16x7QQ", usage, 0, *[2**60] * 7, psutil.Process(pid).memory_info().rss)
        except psutil.NoSuchProcess:
            return -1
        return 0

class Worker(subprocess.Popen):
    def __init__(self, command, **options):
        code = "import runpy, sys; sys.platform = 'darwin'; runpy.run_path(sys.argv[1], None, '__main__')"
        super().__init__([*command[:-1], "-c", code, command[-1]], **options)

ctypes.CDLL, subprocess.Popen, sys.platform = lambda _: System(), Worker, "darwin"
runpy.run_path(sys.argv[1], run_name="__main__")
"""


@only_on("posix", "the keeper of macOS ends a process group")
@pytest.mark.parametrize(
    ("body", "outcome"),
    [
        ("return len(bytearray(2**20))", (0, b'{"value": 1048576}\n')),
        ("held = bytearray(2**27); sum(range(10**15))", (keeper.EXIT_OUT_OF_MEMORY, b"")),
    ],
)
def test_on_macos_the_keeper_watches_the_memory(body, outcome):
    job = {"code": f"def run(input): {body}", "input": None, "megabytes": 100}
    command = [sys.executable, "-c", KEEPER_ON_MACOS, keeper.__file__]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(json.dumps(job).encode() + b"\n")
        printed = process.stdout.read()
    assert (process.returncode, printed) == outcome


@only_on("posix", "Windows has no such limit")
def test_on_macos_more_than_256_files_may_be_open(monkeypatch):
    import resource

    limits = [(256, resource.RLIM_INFINITY)]
    monkeypatch.setattr(resource, "getrlimit", lambda _: limits[-1])
    monkeypatch.setattr(resource, "setrlimit", lambda _, new: limits.append(new))
    pretend(monkeypatch, "darwin", event_loop)
    for _ in range(2):
        event_loop.new_loop().close()
    assert limits[1:] == [(10_240, resource.RLIM_INFINITY)]
