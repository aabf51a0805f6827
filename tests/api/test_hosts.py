"""The API in the programs that hold it: with threads, event loops, signals, forks and exits."""

import asyncio
import contextvars
import signal
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import studio
from studio.api.courses import Bell
from studio.runtime.history import list_runs

posix = pytest.mark.skipif(sys.platform == "win32", reason="Windows has neither fork nor this signal")


def script(folder, text):
    (file := folder / "program.py").write_text(textwrap.dedent(text))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, file], text=True, **pipes)


def test_many_threads_and_tasks_share_one_team(home):
    together = threading.Barrier(20)
    team = studio.Pipeline(studio.Approval(), lambda number: number * 2)
    ended = []
    team.on("run_end", ended.append)

    def run(number):
        together.wait()
        return team.run(number).approve().output

    async def arun():
        return await asyncio.gather(*(team.arun(number, decide=lambda _: True) for number in range(50)))

    with ThreadPoolExecutor(20) as pool:
        assert list(pool.map(run, range(20))) == list(range(0, 40, 2))
    assert [result.output for result in asyncio.run(arun())] == list(range(0, 100, 2))
    assert len({result.run_id for result in ended}) == len(ended) == len(list_runs(home)) == 70


def test_a_run_wakes_its_caller_and_is_never_waited_for_by_the_clock(monkeypatch):
    wait = Bell.wait
    monkeypatch.setattr(Bell, "wait", lambda bell, seconds: wait(bell, None))
    team = studio.Pipeline(studio.Approval(), lambda number: number + 1)
    for number in range(10):
        assert (
            team.run(number).approve().output == team.run(number, decide=lambda _: True).output == number + 1
        )


def test_async_code_has_the_callers_loop_and_context_and_run_works_inside_a_loop():
    user, loops = contextvars.ContextVar("user"), []

    async def greet(text):
        loops.append(asyncio.get_running_loop())
        return f"{text} {user.get()}"

    team = studio.Pipeline(studio.Approval(), greet)

    async def approve(request):
        return True

    async def notebook():
        user.set("Kim")
        events = [event async for event in team.astream("Hello")]
        assert (await events[-1].aapprove()).output == "Hello Kim"
        assert loops == [asyncio.get_running_loop()]
        assert team.run("Hi", decide=approve).output == "Hi Kim"

    asyncio.run(notebook())


def test_a_team_may_run_another_but_not_block_the_loop_that_it_needs():
    inner = studio.Function(lambda text: text + "!")

    async def awaits(text):
        return (await inner.arun(text)).output

    async def blocks(text):
        return inner.run(text).output

    assert studio.Pipeline(awaits, lambda text: inner.run(text).output).run("q").output == "q!!"
    assert studio.Function(blocks).run("q").error.exception.code == "would_block"


@pytest.mark.parametrize("how", ["task", "elsewhere", "at once"])
def test_cancelling_ends_the_run_and_its_function(home, how):
    async def main():
        at_work, stopped, heard = asyncio.Event(), asyncio.Event(), []

        async def hang(text):
            at_work.set()
            try:
                await asyncio.Event().wait()
            finally:
                stopped.set()

        team = studio.Pipeline(lambda text: text or 1 / 0, hang)
        await team.arun("")
        team.on("run_end", lambda result: heard.append(result.status))
        task = asyncio.create_task(team.arun("q"))
        await (asyncio.sleep(0) if how == "at once" else at_work.wait())
        if how == "elsewhere":
            running = studio.open_run(list_runs(home)[0].run_id, team)
            assert (running.status, (await running.acancel()).status) == ("running", "cancelled")
            assert (await task).status == "cancelled"
        else:
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
        if at_work.is_set():
            await stopped.wait()
        return heard

    heard = asyncio.run(main())
    # One that is cancelled at once may not have begun.
    assert heard == ["cancelled"] or (how, heard) == ("at once", [])
    assert sorted(run.status for run in list_runs(home)) == [*heard, "failed"]


@posix
def test_ctrl_c_cancels_one_run_a_fork_has_its_own_runtime_and_an_exit_leaves_a_run_to_resume(tmp_path, home):
    program = script(
        tmp_path,
        """
        import multiprocessing, os, signal, sys, threading
        before = set(sys.modules)
        import studio
        print(sorted(set(sys.modules) - before), flush=True)

        def work(text):
            if text == "hang" and __name__ == "__main__":
                print("at work", flush=True)
                threading.Event().wait()
            return text.upper()

        team = studio.Function(work, changes_world=False)

        def in_child(text):
            return team.run(text)

        if __name__ == "__main__":
            signal.signal(signal.SIGINT, signal.default_int_handler)
            team.run("warm")
            with multiprocessing.get_context("fork").Pool(2) as pool:
                print([result.steps[1].output for result in pool.map(in_child, "ab")], flush=True)
            try:
                team.run("hang")
            except KeyboardInterrupt:
                print(team.run("after").output, any("PySide" in name for name in sys.modules), flush=True)
            forgotten = team.stream("hang")
            next(forgotten)
            input()
        """,
    )
    with program:
        assert [program.stdout.readline() for _ in range(3)] == ["['studio']\n", "['A', 'B']\n", "at work\n"]
        program.send_signal(signal.SIGINT)
        assert [program.stdout.readline() for _ in range(2)] == ["AFTER False\n", "at work\n"]
        assert (program.communicate("\n"), program.returncode) == (("", ""), 0)
    left, _, cancelled, *_ = list_runs(home)
    assert (left.status, cancelled.status) == ("interrupted", "cancelled")
    interrupted = studio.open_run(left.run_id)
    assert interrupted.error.code == "interrupted"
    assert interrupted.resume().output == "HANG"
