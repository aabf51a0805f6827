"""What only Windows does. Other systems do not collect this file."""

import asyncio
import contextlib
import json
import os
import sqlite3
import subprocess
import sys
from pathlib import Path

import keyring
import pytest
import win32con
import win32file
from keyring.backends.Windows import WinVaultKeyring
from win32cred import CredEnumerate

from studio import files
from studio.errors import StudioError
from studio.runtime.deleting import delete_runs
from studio.runtime.readiness import missing_here
from studio.runtime.run_index import RunIndex
from studio.runtime.secrets import Secrets
from studio.serve.loop import new_loop
from tests.support.mcp_projects import begin, program
from tests.support.one_step import failure, one_step, output
from tests.support.teams import (
    STUDIO,
    outcome,
    parsed,
    project,
    settled,
    start,
    studio,
    team,
    template,
    two_views,
    until,
    written,
)


def held(path, sharing):
    """As another program would hold it."""
    return win32file.CreateFile(
        str(path), win32con.GENERIC_READ, sharing, None, win32con.OPEN_EXISTING, 0, None
    )


def test_a_save_waits_for_a_reader(tmp_path, monkeypatch):
    (path := tmp_path / "a.txt").write_bytes(b"old")
    with path.open() as reader:
        monkeypatch.setattr(files.time, "sleep", lambda _: reader.close())
        files.write_atomically(path, b"new")
        assert reader.closed
    assert path.read_bytes() == b"new"


def test_a_read_only_file_is_refused_and_no_draft_is_left(tmp_path):
    (path := tmp_path / "a.txt").write_bytes(b"old")
    path.chmod(0o444)
    with pytest.raises(PermissionError):
        files.write_atomically(path, b"new")
    assert list(tmp_path.iterdir()) == [path]


def test_deleting_while_the_index_is_held_says_so_and_is_finished_later(runtime, home):
    settled(run := start(runtime, project(team({}, "ask > answer")), "quince"))
    until(lambda: not run.is_owned)
    RunIndex(home).refresh()
    with contextlib.closing(sqlite3.connect(home.folder / "history.sqlite")) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(StudioError, match="another program has it open"):
            delete_runs(home, [run.id])
    delete_runs(home, [])
    assert [one for one in home.folder.rglob("*") if one.is_file() and b"quince" in one.read_bytes()] == []


def test_a_run_with_a_read_only_file_is_deleted(runtime, home):
    settled(run := start(runtime, project(team({}, "ask > answer"))))
    until(lambda: not run.is_owned)
    (run.folder / "files").mkdir()
    (run.folder / "files" / "a.txt").touch()
    (run.folder / "files" / "a.txt").chmod(0o444)
    assert delete_runs(home, [run.id], with_files=True).run_ids == [run.id]
    assert not (home.folder / "deleting").exists()


def message(home, run, content, sharing):
    """It is held from before the owner can see it."""
    home.make(home.inbox)
    path = home.inbox / f"{run.id}.1-test.json"
    how = (sharing, None, win32con.CREATE_NEW, 0, None)
    handle = win32file.CreateFile(str(path), win32con.GENERIC_WRITE, *how)
    win32file.WriteFile(handle, json.dumps(content).encode())
    return path, handle


def test_a_decision_that_a_scanner_holds_is_not_lost(runtime, home):
    run, other = start(runtime, two_views()), start(runtime, two_views())
    decision = {
        "type": "decide",
        "id": settled(run)["asks"][0]["id"],
        "answer": {"approved": True},
        "by": "x",
    }
    path, handle = message(home, run, decision, 0)
    # Once this has counted, the owner has tried the other too.
    other.decide(settled(other)["asks"][0]["id"], {"approved": True})
    assert (settled(other)["status"], run.poll()["status"]) == ("completed", "waiting")
    handle.Close()
    until(lambda: run.poll()["status"] == "completed" and not path.exists())


def test_a_step_that_cannot_be_deleted_at_once_is_taken_once(runtime, home):
    nodes = {"gate": {"kind": "approval"}} | {name: template("x") for name in "abc"}
    run = start(runtime, project(team(nodes, "ask > gate > a > b > c > answer")))
    gate = settled(run)["asks"][0]["id"]
    run.pause()
    run.decide(gate, {"approved": True})
    until(lambda: run.poll()["status"] == "paused")
    (draft := home.inbox / "draft").write_text('{"type": "single_step"}')
    # Nobody may read the message before it is held.
    run.release()
    until(lambda: not run.is_owned)
    run.poll()
    reader = held(path := draft.rename(home.inbox / f"{run.id}.1-test.json"), win32con.FILE_SHARE_READ)
    run.resume()

    def done():
        return [step["step"] for step in run.steps() if step["state"] == "done"]

    until(lambda: "a" in done())
    for _ in range(3):
        run.wake()
        settled(run)
    assert "b" not in done()
    reader.Close()
    until(lambda: not path.exists())


def test_the_credential_manager_keeps_a_long_secret_and_no_old_one(monkeypatch):
    monkeypatch.setattr(keyring.core, "_keyring_backend", WinVaultKeyring())
    name = f"test-{os.urandom(8).hex()}"

    def entries():
        return [one for one in CredEnumerate(None, 0) if name in one["TargetName"]]

    try:
        for secret, count in (("é😀" * 2000, 8), ("first", 1), ("second", 1)):
            assert Secrets().store(name, secret)
            assert (Secrets().stored(name), len(entries())) == (secret, count)
    finally:
        Secrets().forget(name)
    assert Secrets().stored(name) is None


def test_a_batch_launcher_passes_its_arguments_on_as_they_are(runtime, tmp_path):
    (folder := tmp_path / "node js").mkdir()
    (folder / "tell.py").write_text("import json, sys; json.dump(sys.argv[2:], open(sys.argv[1], 'w'))")
    (folder / "launch").write_text("#!/bin/sh\n")
    (folder / "launch.cmd").write_text(f'@"{sys.executable}" "%~dp0tell.py" %*\n')
    given = ["-y", "db://a?b=1&c=2", "pkg@^1.2", "a|b", "%OS%", "C:\\my docs\\", '{"a": "b c"}', "é", ""]
    settings = program("launch", tmp_path / "told", *given, env=[{"name": "Path", "value": str(folder)}])
    assert failure(settled(begin(runtime, settings, "any")))[0] == "mcp_not_started"
    assert json.loads((tmp_path / "told").read_bytes()) == given


def test_code_can_use_the_shell_and_sockets_and_keeps_out_of_the_users_folders(runtime):
    code = (
        "import os, socket, subprocess\ndef run(input):\n    socket.socket().close()\n"
        "    said = subprocess.check_output('echo hi', shell=True, text=True)\n"
        "    return [said, os.path.samefile(os.environ['APPDATA'], '.')]"
    )
    assert output(outcome(runtime, one_step("python", code=code))) == ["hi\n", True]


def test_a_pipe_gets_utf_8_with_its_line_ends_and_nul_is_no_terminal(tmp_path):
    command = [*STUDIO, "run", written(tmp_path, project(team({}, "ask > answer"))), "--input", "日本\r\nb"]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    assert done.stdout == "日本\r\nb\n".encode()
    waiting = studio("run", written(tmp_path, two_views()), "--input", "x")
    assert (waiting.returncode, "[a]pprove" in waiting.stderr) == (3, False)


def test_checking_asks_nothing_about_a_share(home, tmp_path, monkeypatch):
    asked = []

    def watched(real):
        def look(path, *more, **options):
            if Path(path).drive.startswith("\\\\"):
                asked.append(path)
                raise FileNotFoundError
            return real(path, *more, **options)

        return look

    for module, name in ((os, "stat"), (os, "lstat"), (os.path, "exists"), (os.path, "isfile")):
        monkeypatch.setattr(module, name, watched(getattr(module, name)))
    data = project(team({"a": {"kind": "agent", "extensions": ["docs", "tools"]}}, "ask > a > answer"))
    data["extensions"] = {
        "docs": {"kind": "knowledge", "settings": {"paths": [r"\\host.invalid\share\docs", "absent"]}},
        "tools": {"kind": "mcp", "settings": {"command": r"\\host.invalid\share\server.exe"}},
    }
    found = [problem.code for problem in missing_here(parsed(data), home, tmp_path / "team.json")]
    assert (found, asked) == (["file_missing"], [])


def test_the_server_still_listens_after_a_caller_left_before_it_was_accepted(monkeypatch):
    real, failures = asyncio.IocpProactor.accept, [OSError(22, "The network name is gone", None, 64)]

    async def accept(self, listener):
        if failures:
            raise failures.pop()
        return await real(self, listener)

    async def call():
        async with await asyncio.start_server(lambda _, writer: writer.write(b"!"), "127.0.0.1") as server:
            reader, _ = await asyncio.open_connection(*server.sockets[0].getsockname())
            return await reader.read(1)

    monkeypatch.setattr(asyncio.IocpProactor, "accept", accept)
    with asyncio.Runner(loop_factory=new_loop) as runner:
        assert (runner.run(call()), failures) == (b"!", [])
