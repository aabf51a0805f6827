"""The real command, as a process."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading

import pytest

from tests.support.model_server import Say
from tests.support.systems import lock, only_on
from tests.support.teams import (
    agent,
    echo,
    project,
    settled,
    spawn,
    start,
    studio,
    studio_json,
    team,
    template,
    two_views,
    until,
    written,
)


def chain(server):
    return project(team({"a": agent("A"), "b": agent("B")}, "ask > a > b > answer"), server)


def holding_b(server):
    server.script = lambda body: (
        Say("late", hold=threading.Event()) if echo(body).startswith("B") else echo(body)
    )


def statuses():
    return [run["status"] for run in studio_json("runs")]


def test_the_answer_is_on_stdout_and_progress_on_stderr(tmp_path, server):
    done = studio("run", written(tmp_path, chain(server)), "--input", "é\x1b")
    assert (done.returncode, done.stdout) == (0, "B(A(é\x1b))\n")
    assert "  b finished: B(A(é ))\n" in done.stderr


def test_a_waiting_approval_outlives_its_process(tmp_path, server):
    path = written(tmp_path, two_views(server))
    waiting = studio_json("run", path, "--input", "x", code=3)
    assert (waiting["status"], waiting["output"], waiting["error"]) == ("waiting", None, None)
    assert [(ask["node"], ask["value"]) for ask in waiting["waiting"]] == [("check", "For(x) / Against(x)")]
    path.unlink()
    assert statuses() == ["waiting"]
    assert studio_json("resume", waiting["run_id"], code=3)["waiting"] == waiting["waiting"]

    done = studio_json("approve", waiting["run_id"], "--edit", "mine")
    assert (done["status"], done["output"], done["waiting"], len(server.requests)) == (
        "completed",
        "mine",
        [],
        2,
    )
    again = studio("approve", waiting["run_id"])
    assert (again.returncode, "has no waiting request. It is completed." in again.stderr) == (2, True)


def test_requests_are_decided_by_id_or_oldest_first(tmp_path):
    nodes = {name: {"kind": "approval"} for name in "abc"}
    data = project(team(nodes, "ask > a > answer", "ask > b.rejected > answer", "ask > c > answer"))
    first = studio_json("run", written(tmp_path, data), "--input", "x", code=3)
    run_id, ids = first["run_id"], {ask["node"]: ask["id"] for ask in first["waiting"]}
    assert studio("reject", run_id, "--id", "nope").returncode == 2
    studio_json("reject", run_id, "--id", ids["b"], "--reason", "no", code=3)
    assert [ask["node"] for ask in studio_json("approve", run_id[-8:], code=3)["waiting"]] == ["c"]
    assert studio_json("approve", run_id)["output"] == ["x", {"value": "x", "reason": "no"}, "x"]


def test_two_approvals_at_the_same_instant_both_count(tmp_path, home):
    nodes = {name: {"kind": "approval"} for name in "ab"}
    data = project(team(nodes, "ask > a > answer", "ask > b > answer"))
    run_id = studio_json("run", written(tmp_path, data), "--input", "x", code=3)["run_id"]
    # While this holds the run's lock, both commands see the same oldest request and nobody reads their mail.
    with (home.runs / run_id / "lock").open() as file:
        lock(file)
        commands = [spawn("approve", run_id) for _ in range(2)]
        until(lambda: len(list(home.inbox.glob("*.json"))) == 2)
    said = "".join(command.communicate()[1] for command in commands)
    assert (statuses(), said.count("Somebody else decided")) == (["completed"], 1)


def test_a_run_goes_on_when_nobody_reads_its_progress(tmp_path, server):
    with spawn("run", written(tmp_path, chain(server)), "--input", "x") as process:
        process.stderr.close()
        assert (process.stdout.read(), process.wait()) == ("B(A(x))\n", 0)


def test_a_rejection_that_skips_the_output_completes_and_says_why(tmp_path):
    run_id = studio_json("run", written(tmp_path, two_views()), "--input", "x", code=3)["run_id"]
    done = studio("reject", run_id)
    assert (done.returncode, done.stdout) == (0, "")
    assert "Nothing reached answer: check ended with 'rejected'." in done.stderr


def test_after_kill_9_resume_repeats_no_finished_call(tmp_path, server):
    holding_b(server)
    with spawn("run", written(tmp_path, chain(server)), "--input", "x") as process:
        until(lambda: len(server.requests) == 2)
        [listed] = studio_json("runs")
        assert listed["status"] == "running"
        assert studio("resume", listed["run_id"]).returncode == 2
        process.kill()
    assert statuses() == ["interrupted"]
    server.script = echo
    assert studio_json("resume", listed["run_id"])["output"] == "B(A(x))"
    assert [body["messages"][0]["content"] for body in server.requests] == ["A", "B", "B"]
    assert (studio("resume", listed["run_id"]).stdout, len(server.requests)) == ("B(A(x))\n", 3)


@only_on("posix", "it sends a signal")
def test_ctrl_c_cancels(tmp_path, server):
    holding_b(server)
    with spawn("run", written(tmp_path, chain(server)), "--input", "x", "--json") as process:
        until(lambda: len(server.requests) == 2)
        process.send_signal(signal.SIGINT)
        assert (json.loads(process.communicate()[0])["status"], process.returncode) == ("cancelled", 1)


def test_the_terminal_can_answer_a_run_that_another_process_owns(runtime):
    run = start(runtime, two_views())
    settled(run)
    assert studio_json("approve", run.id, "--edit", "ok")["output"] == settled(run)["output"] == "ok"


@only_on("posix", "it opens a pseudo-terminal")
def test_on_a_terminal_the_question_is_asked_inline(tmp_path):
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"what\ne\nbetter\n")
    with spawn("run", written(tmp_path, two_views()), "--input", "x", stdin=terminal) as process:
        assert (process.communicate()[0], process.returncode) == ("better\n", 0)
    os.close(keyboard)
    os.close(terminal)


def test_a_server_that_is_down_or_silent_names_the_node(tmp_path, server):
    data = chain(server)
    data["teams"]["main"]["nodes"]["a"] |= {"title": "Writer", "policy": {"retries": 0}}
    data["models"]["default"]["timeout"] = 0.2
    server.script = lambda _: Say("late", hold=threading.Event())
    error = studio_json("run", written(tmp_path, data), "--input", "x", code=1)["error"]
    assert (error["code"], error["node"]) == ("model_timeout", "a")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        data["models"]["default"]["base_url"] = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        done = studio("run", written(tmp_path, data), "--input", "x")
    assert (done.returncode, done.stdout, "Run failed. Writer could not reach" in done.stderr) == (
        1,
        "",
        True,
    )


@only_on("posix", "it limits the size of files")
def test_a_full_disk_stops_the_run_and_it_resumes_afterwards(tmp_path):
    nodes = {f"t{at}": template("{{ input }}.") for at in range(40)}
    path = written(tmp_path, project(team(nodes, " > ".join(["ask", *nodes, "answer"]))))

    def little_room():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))

    # Under coverage.py, its own file would be past the limit too.
    env = {name: value for name, value in os.environ.items() if not name.startswith("COVERAGE_")}
    stopped = studio_json("run", path, "--input", "", code=1, preexec_fn=little_room, env=env)
    assert "could not be written" in stopped["error"]["message"]
    assert studio_json("resume", stopped["run_id"])["output"] == "." * 40


def test_check_exits_0_for_warnings_and_2_for_errors(tmp_path, server):
    assert studio("check", written(tmp_path, two_views(server))).returncode == 0
    broken = written(
        tmp_path, project(team({"a": {"kind": "nope"}}, "ask > a > ghost", "a > answer"), server)
    )
    assert [problem["code"] for problem in studio_json("check", broken, code=2)["problems"]] == [
        "unknown_kind",
        "dangling_edge",
    ]
    assert studio_json("run", broken, "--input", "x", code=2)["error"]["node"] == "a"
    assert (server.requests, statuses()) == ([], [])


@pytest.mark.parametrize(
    "arguments",
    [["check", "none.json"], ["run", "."], ["resume", "../x"], ["none.json"], ["run"], ["--json"]],
)
def test_wrong_usage_exits_2_with_a_message(arguments):
    done = studio(*arguments)
    assert (done.returncode, "error: " in done.stdout + done.stderr) == (2, True)


def test_a_project_gets_a_key_only_with_trust(tmp_path, server, monkeypatch):
    monkeypatch.setenv("MY_KEY", "secret")
    data = chain(server)
    data["models"]["default"]["key_env"] = "MY_KEY"
    refused = studio("run", written(tmp_path, data), "--input", "x")
    assert (refused.returncode, server.requests) == (2, [])
    assert "- send the environment variable MY_KEY to http://127.0.0.1" in refused.stderr
    assert studio("run", written(tmp_path, data), "--input", "x", "--trust").returncode == 0
    assert server.headers[0]["Authorization"] == "Bearer secret"


def test_a_run_whose_key_has_gone_keeps_waiting(tmp_path, server, monkeypatch):
    monkeypatch.setenv("MY_KEY", "secret")
    data = project(team({"gate": {"kind": "approval"}, "a": agent("A")}, "ask > gate > a > answer"), server)
    data["models"]["default"]["key_env"] = "MY_KEY"
    run_id = studio_json("run", written(tmp_path, data), "--input", "x", "--trust", code=3)["run_id"]
    monkeypatch.delenv("MY_KEY")
    assert (studio_json("approve", run_id, code=2)["error"]["code"], statuses()) == (
        "key_missing",
        ["waiting"],
    )
    monkeypatch.setenv("MY_KEY", "secret")
    assert studio_json("approve", run_id)["output"] == "A(x)"


def test_a_rehearsal_is_labelled_and_asks_no_server(tmp_path, server):
    done = studio_json("run", written(tmp_path, chain(server)), "--input", "x", "--rehearse")
    assert (done["rehearsal"], done["output"].startswith("[Rehearsal]"), server.requests) == (True, True, [])
    assert "(rehearsal)" in studio("runs").stdout


def test_the_input_may_be_a_text_file(tmp_path):
    path = written(tmp_path, project(team({}, "ask > answer")))
    (tmp_path / "note.txt").write_bytes("Grüße\r\nzwei".encode("utf-16"))
    assert studio_json("run", path, "--input-file", tmp_path / "note.txt")["output"] == "Grüße\nzwei"
    (tmp_path / "note.pdf").write_bytes(b"%PDF-1.4\n")
    assert (
        studio_json("run", path, "--input-file", tmp_path / "note.pdf", code=2)["error"]["code"]
        == "file_damaged"
    )


def test_running_imports_no_heavy_library(tmp_path):
    code = "import sys; from studio.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", code, "run", written(tmp_path, chain(None)), "--input", "x"]
    loaded = set(subprocess.run(command, capture_output=True, text=True).stdout.split())
    assert "studio._core" in loaded
    assert not loaded & {"PySide6", "networkx", "httpx", "keyring", "numpy", "xllamacpp"}
