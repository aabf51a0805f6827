"""What becomes of the runs that callers start."""

import signal
import threading

import psutil

from studio.project.entries import entries_of
from studio.project.fields import InputField
from studio.runtime.history import list_runs
from studio.runtime.waiting import Waiting
from studio.serve.limits import Limits
from tests.support.hosted import chain, holding
from tests.support.mcp_projects import TROUBLES, program, tool_project
from tests.support.model_server import Status
from tests.support.one_step import one_step
from tests.support.serving import TOKEN, answer_on, serving
from tests.support.systems import only_on
from tests.support.teams import (
    agent,
    echo,
    node,
    project,
    studio_json,
    team,
    two_views,
    until,
    user,
)

MAX_RUNS = Limits().runs


def statuses(home):
    return [run.status for run in list_runs(home)]


def test_the_answer_is_the_terminals_and_a_failure_is_an_answer_too(tmp_path, server):
    server.script = lambda body: Status(400, "No.") if user(body) == "bad" else echo(body)
    with serving(tmp_path, chain(server)) as served:
        good, bad = served.run("x"), served.run("bad")
        assert f"Run {bad['run_id']} did not finish: a " in served.stop()
    assert (good["output"], bad["status"], bad["error"]["node"]) == ("B(A(x))", "failed", "a")
    in_terminal = studio_json("run", tmp_path / "team.json", "--input", "x")
    assert good == in_terminal | {"run_id": good["run_id"]}


def test_a_waiting_run_is_let_go_and_decided_elsewhere(tmp_path, server, runtime):
    with serving(tmp_path, two_views(server)) as served:
        result = served.run("x")
        assert (result["status"], result["waiting"][0]["value"]) == ("waiting", "For(x) / Against(x)")
        assert not runtime.open(result["run_id"]).has_owner
        in_inbox = [request.key for request in Waiting(runtime.home).requests()]
        assert in_inbox == [(result["run_id"], result["waiting"][0]["id"])]
        assert studio_json("approve", result["run_id"])["output"] == "For(x) / Against(x)"
        assert f"studio approve {result['run_id']}" in served.stop()


def test_a_request_that_nobody_decides_takes_its_default(tmp_path, home):
    check = node("approval", time_limit=1, default="approve")
    with serving(tmp_path, project(team({"check": check}, "ask > check.approved > answer"))) as served:
        served.run("x")
        until(lambda: statuses(home) == ["completed"])


def test_a_run_goes_on_when_its_caller_leaves(tmp_path, server, home):
    go = holding(server, "B")
    with serving(tmp_path, chain(server)) as served:
        connection = served.send({"input": "x"})
        until(lambda: len(server.requests) == 2)
        connection.close()
        assert served.ask(None, "GET", "/health")[0] == 200
        go.set()
        until(lambda: statuses(home) == ["completed"])


@only_on("posix", "it limits the open files")
def test_a_full_server_refuses_the_next_and_answers_all_the_rest(tmp_path, server):
    def few_files():
        import resource

        resource.setrlimit(resource.RLIMIT_NOFILE, (256, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))

    go = threading.Event()
    server.script = lambda body: go.wait() and echo(body)
    data = project(team({"a": agent("A")}, "ask > a > answer"), server)
    with serving(tmp_path, data, preexec_fn=few_files) as served:
        connections = [served.send({"input": str(number)}) for number in range(MAX_RUNS)]
        until(lambda: len(server.requests) == MAX_RUNS)
        assert psutil.Process(served.process.pid).num_threads() < MAX_RUNS / 3
        status, result = served.ask({"input": "one more"})
        assert (status, result["error"]["code"], served.ask(None, "GET", "/health")[0]) == (429, "busy", 200)
        go.set()
        assert [answer_on(one)[1]["output"] for one in connections] == [f"A({n})" for n in range(MAX_RUNS)]
        assert served.run("again")["output"] == "A(again)"


@only_on("posix", "it sends a signal")
def test_ctrl_c_tells_the_caller_and_leaves_the_run_resumable(tmp_path, server, home):
    go = holding(server, "B")
    with serving(tmp_path, chain(server)) as served:
        connection = served.send({"input": "x"})
        until(lambda: len(server.requests) == 2)
        served.process.send_signal(signal.SIGINT)
        status, result = answer_on(connection)
        assert f"studio resume {result['run_id']}" in served.ended()
    assert (status, result["error"]["code"], statuses(home)) == (503, "interrupted", ["interrupted"])
    go.set()
    assert studio_json("resume", result["run_id"])["output"] == "B(A(x))"
    assert [echo(body) for body in server.requests] == ["A(x)", "B(A(x))", "B(A(x))"]


def test_sigterm_ends_children_and_waits_for_no_stalled_caller(tmp_path):
    with serving(tmp_path, tool_project(program(*TROUBLES), "pid"), "--trust") as served:
        stalled = served.send(b"{", content_length="100")
        child = psutil.Process(int(served.run({})["output"]))
        assert TOKEN not in str(child.environ())
        served.stop()
    assert not child.is_running()
    status, result = answer_on(stalled)
    assert (status, result["error"]["code"]) == (503, "stopping")


def test_the_token_reaches_no_code_and_no_file(tmp_path, home):
    code = f"import os\ndef run(input):\n    return [input, dict(os.environ), {TOKEN[::-1]!r}[::-1]]"
    with serving(tmp_path, one_step("python", code=code), "--trust") as served:
        given, environment, found = served.run(f"It is {TOKEN}")["output"]
        assert TOKEN not in served.stop()
    assert (given, found, "STUDIO_TOKEN" in environment) == ("It is [key]", "[key]", False)
    stored = b"".join(path.read_bytes() for path in home.folder.rglob("*") if path.is_file())
    assert b"It is [key]" in stored and TOKEN.encode() not in stored


def test_a_project_cannot_send_the_token_as_a_key(tmp_path, server):
    data = chain(server)
    data["models"]["default"]["key_env"] = "STUDIO_TOKEN"
    with serving(tmp_path, data, "--trust") as served:
        assert (served.run("x")["error"]["code"], server.requests) == ("key_missing", [])
        assert "warning: The run has no key" in served.stop()


def test_fields_are_filled_and_no_file_is_opened(tmp_path):
    (private := tmp_path / "private.txt").write_text("for nobody")
    fields = [
        {"name": "amount", "type": "number", "required": True},
        {"name": "letter", "type": "file"},
        {"name": "papers", "type": "folder"},
    ]
    data = project(team({}, "ask > answer"))
    data["teams"]["main"]["nodes"]["ask"]["settings"] = {"fields": fields}
    with serving(tmp_path, data) as served:
        assert served.run("12")["output"] == {"amount": 12, "letter": None, "papers": None}
        sent = {"name": "a.txt", "path": str(private), "text": "sent"}
        output = served.run({"Amount": 1, "letter": sent, "papers": [sent]})["output"]
        assert output == {"amount": 1, "letter": sent | {"path": ""}, "papers": [sent | {"path": ""}]}
        for wrong in (
            {"letter": str(private)},
            {"letter": {"name": "a.txt", "path": str(private)}},
            {"papers": str(tmp_path)},
            {"papers": [str(private)]},
            {"amount": "many"},
            {"amount": None},
            {"amuont": 1},
        ):
            status, result = served.ask({"input": {"amount": 1} | wrong})
            assert (status, result["error"]["code"]) == (422, "bad_field")
        assert served.ask({"input": {}})[1]["error"]["message"].endswith("are: amount, letter, papers.")
    # Nor does the window offer a path when somebody runs it again.
    form = entries_of([InputField(**field) for field in fields], output)
    assert form == {"amount": "1", "letter": "", "papers": ""}


def test_a_home_that_cannot_be_written_is_no_fault(tmp_path, home):
    with serving(tmp_path, chain(None)) as served:
        home.runs.rmdir()
        home.runs.write_text("")
        status, result = served.ask({"input": "x"})
        assert (status, result["error"]["code"]) == (503, "home_unwritable")
        home.runs.unlink()
        assert served.run("x")["status"] == "completed"
