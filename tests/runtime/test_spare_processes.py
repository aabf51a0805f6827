"""Programs that are kept between runs do not pile up as projects are edited, or others are opened."""

import contextlib
import sys
import threading

import psutil

from studio.runtime.job import Job
from tests.campaigns.soak import tool_server
from tests.support.mcp_projects import agent_project, begin, program
from tests.support.model_server import Say
from tests.support.one_step import one_step, output
from tests.support.teams import parsed, settled, start, until, written


def server_called(name):
    return program(sys.executable, "-S", tool_server.__file__, name)


def servers():
    found = set()
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if (words := child.cmdline())[-2:-1] == [tool_server.__file__]:
                found.add(words[-1])
    return found


def test_the_mcp_server_used_longest_ago_is_stopped_unless_its_run_is_at_work(runtime, server, monkeypatch):
    monkeypatch.setattr("studio.extensions.mcp.spares._KEPT", 2)
    go_on = threading.Event()
    server.script = lambda _: Say("late", hold=go_on)
    at_work = start(runtime, agent_project(server, server_called("needed")))
    until(lambda: server.requests)
    for name in "abac":
        run = begin(runtime, server_called(name), "look_up")
        until(lambda run=run: run.poll()["status"] == "completed" and not run.has_owner)
    assert servers() == {"needed", "a", "c"}
    go_on.set()
    assert output(settled(at_work)) == "late"


def test_the_process_of_the_code_used_longest_ago_is_ended(runtime, tmp_path, monkeypatch):
    monkeypatch.setattr("studio.runtime.function_hosts._HOSTS_KEPT", 2)
    data = one_step("function", target="own:pid")

    def process_of(name):
        if not (folder := tmp_path / name).exists():
            folder.mkdir()
            (folder / "own.py").write_text("import os\ndef pid(_):\n    return os.getpid()")
        job = Job.checked(parsed(data))
        return output(settled(runtime.start(job, "q", file=written(folder, data), grants=job.wants)))

    a, b, a_again, _ = map(process_of, "abac")
    assert a_again == a == process_of("a")
    until(lambda: not psutil.pid_exists(b))
