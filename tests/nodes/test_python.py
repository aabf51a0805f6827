import json
from pathlib import Path

import psutil
import pytest

from studio.errors import StudioError
from studio.runtime.job import Job
from studio.runtime.runs import Runtime
from tests.support.one_step import errors_in, failure, one_step, output
from tests.support.teams import outcome, parsed, settled, spawn, start, studio_json, until, written

FAMILY = """
import json, os, signal, subprocess, sys

def run(input):
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    idle = [sys.executable, "-c", "import time; time.sleep(600)"]
    # macOS has no way to find a process that has left its group.
    apart = {"linux": {"start_new_session": True}, "win32": {"creationflags": 8}}.get(sys.platform, {})
    children = [subprocess.Popen(idle, **how).pid for how in ({}, apart)]
    with open(input + ".new", "w") as file:
        json.dump({"pids": [os.getppid(), os.getpid(), *children], "folder": os.getcwd()}, file)
    os.rename(input + ".new", input)
    return ENDING
"""
# This holds the interpreter's lock, so no thread of that process could end it.
BUSY = FAMILY.replace("ENDING", "sum(range(10**15))")


def returning(expression, **settings):
    code = f"import os, sys, datetime, decimal\ndef run(input):\n    return {expression}"
    return one_step("python", code=code, **settings)


def await_end_of(report):
    family = json.loads(report.read_text())

    def is_gone(pid):
        try:
            return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    until(lambda: all(map(is_gone, family["pids"])))
    assert not Path(family["folder"]).exists()


def test_json_goes_in_and_out(runtime):
    value = {"text": "é\n\u2028😀", "items": [1, 2.5, None, True], "long": "x" * 300_000}
    assert output(outcome(runtime, one_step("python"), value)) == value


def test_common_types_are_converted(runtime):
    data = returning(
        "[datetime.date(2024, 1, 2), decimal.Decimal('1.5'), {2, 1}, (input,)]", input="{{ 1 + 1 }}"
    )
    assert output(outcome(runtime, data)) == ["2024-01-02", 1.5, [1, 2], [2]]


def test_an_async_function_and_a_library_work(runtime):
    code = "import numpy\nasync def run(input):\n    return numpy.arange(3) * 2"
    assert output(outcome(runtime, one_step("python", code=code))) == [0, 2, 4]


def test_prints_go_to_the_log_and_not_into_the_result(runtime):
    run = start(runtime, returning("""[print('x' * 10**6), os.write(1, b'{"value": 1}\\x1b\\n'), 7][2]"""))
    assert output(settled(run)) == 7
    [line] = [line["text"] for line in run.log() if "printed" in line["text"]]
    assert line.endswith(f'printed: …{"x" * 107} {{"value": 1}}')


def test_the_environment_holds_no_keys(runtime, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "secret")
    data = returning("[name for name in os.environ if 'KEY' in name or 'STUDIO' in name] + os.listdir()")
    assert output(outcome(runtime, data)) == []


def test_an_error_names_the_last_line_of_the_users_own(runtime):
    code = "import json\n\ndef read(x):\n    return json.loads(x)\n\ndef run(input):\n    return read(input)"
    assert failure(outcome(runtime, one_step("python", code=code))) == (
        "python_error",
        "Step met an error at line 4 of its code: JSONDecodeError: "
        "Expecting value: line 1 column 1 (char 0). Correct the code, or what it gets.",
    )


@pytest.mark.parametrize(
    ("expression", "code"),
    [
        ("sys.exit(3)", "python_error"),
        ("run(input)", "python_error"),
        ("os._exit(3)", "python_stopped"),
        ("object()", "python_bad_result"),
        ("float('nan')", "python_bad_result"),
        ("'x' * 2**25", "python_bad_result"),
        ("[bytearray(2**29), sum(range(10**15))]", "python_memory"),
    ],
)
def test_other_ways_to_fail(runtime, expression, code):
    assert failure(outcome(runtime, returning(expression, max_megabytes=256)))[0] == code


def test_the_time_limit(runtime):
    assert failure(outcome(runtime, returning("sum(range(10**15))", timeout=0.2))) == (
        "python_timeout",
        "Step was stopped, because its code ran for more than 0.2 s. "
        "Look for a loop that never ends, or allow it more time (timeout).",
    )


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("def run(input):\n    return (1", "has a mistake at line 2 of its code: '(' was never closed."),
        ("x = 1\nreturn x", "has a mistake at line 2 of its code: 'return' outside function."),
        ("def main(input): pass", "has code without a function called run."),
        ("def run(): pass", "has a function run at line 1 that does not take one value."),
        pytest.param("-" * 50_000 + "1", "has code that is nested too deeply", id="deep"),
    ],
)
def test_mistakes_are_found_before_the_run(code, error):
    [found] = errors_in(one_step("python", code=code))
    assert found.startswith(f"Step {error}")


def test_checking_runs_nothing(tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')\ndef run(input): pass"
    assert errors_in(one_step("python", code=code)) == []
    assert not (tmp_path / "ran").exists()


def test_changed_code_must_be_allowed_again(runtime):
    before, after = (Job.checked(parsed(returning(expression))) for expression in "12")
    with pytest.raises(StudioError, match="wants to run Python code"):
        runtime.start(after, "q", grants=before.wants)


def test_nothing_outlives_a_finished_step(runtime, tmp_path):
    report = tmp_path / "family"
    assert output(outcome(runtime, one_step("python", code=FAMILY.replace("ENDING", "1")), str(report))) == 1
    await_end_of(report)


def test_cancelling_ends_the_code_and_all_that_it_started(runtime, tmp_path):
    report = tmp_path / "family"
    run = start(runtime, one_step("python", code=BUSY, timeout=3600), str(report))
    until(report.exists)
    run.cancel()
    assert settled(run)["status"] == "cancelled"
    await_end_of(report)


def test_closing_the_app_ends_them(home, tmp_path):
    report = tmp_path / "family"
    with Runtime(home) as runtime:
        start(runtime, one_step("python", code=BUSY, timeout=3600), str(report))
        until(report.exists)
    await_end_of(report)


@pytest.mark.parametrize(
    ("changes_world", "status", "exit_code"), [(True, "waiting", 3), (False, "completed", 0)]
)
def test_killing_the_app_ends_them_and_only_harmless_code_is_simply_repeated(
    tmp_path, changes_world, status, exit_code
):
    report = tmp_path / "family"
    code = BUSY.replace("    signal.signal", "    if os.path.exists(input): return\n    signal.signal")
    file = written(tmp_path, one_step("python", code=code, timeout=3600, changes_world=changes_world))
    with spawn("run", file, "--trust", "--input", report) as app:
        until(lambda: report.exists() or app.poll() is not None)
        app.kill()
    await_end_of(report)
    [run] = studio_json("runs")
    assert studio_json("resume", run["run_id"], code=exit_code)["status"] == status
