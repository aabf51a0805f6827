"""The short way of async functions, on event loops that are blocked, crowded or set up in their own way."""

import asyncio
import signal
import threading

import pytest

import studio
from studio import Function, Pipeline
from studio.api.runtimes import close_runtimes
from studio.runtime.runs import Runtime
from tests.support.teams import node, project, team, written

PATIENCE = 20


async def echo(value):
    return value


def test_a_task_factory_need_not_take_a_context():
    async def main():
        asyncio.get_running_loop().set_task_factory(lambda loop, work: asyncio.Task(work, loop=loop))
        async with asyncio.timeout(PATIENCE):
            return await Pipeline(echo).arun(1)

    assert asyncio.run(main()).output == 1


@pytest.mark.parametrize("changes_world", [False, True])
def test_a_call_is_not_begun_once_its_run_has_failed(tmp_path, changes_world):
    late, together = [], asyncio.Barrier(2)

    async def first(value):
        await together.wait()

    async def fail(value):
        await together.wait()
        raise LookupError

    async def second(value):
        late.append(value)

    nodes = {
        "fail": node("function", target="m:fail", changes_world=False),
        "first": node("function", target="m:first", changes_world=False),
        "second": node("function", target="m:second", changes_world=changes_world),
    }
    data = project(team(nodes, "ask > fail > answer", "ask > first > second > answer"))
    functions = {"m:first": first, "m:fail": fail, "m:second": second}
    both = studio.load(written(tmp_path, data), trust=True, functions=functions)

    async def main():
        return [await both.arun() for _ in range(30)]

    assert {result.error.node for result in asyncio.run(main())} == {"fail"}
    # Once in a while the dispatcher's thread hears of `first` alone, and the call is then in order.
    assert len(late) < 5


def test_a_call_that_ran_out_of_time_before_a_blocked_loop_is_not_begun(tmp_path):
    blocked, passed, called = threading.Event(), threading.Event(), []

    async def late(value):
        called.append(value)

    def block(result):
        blocked.set()
        assert passed.wait(PATIENCE)

    nodes = {name: node("function", target=f"m:{name}") for name in ("before", "late", "after", "echo")}
    nodes["late"]["policy"] = {"timeout": 0.01}
    data = project(team(nodes, "ask > before > late", "late.error > after > echo > answer"))
    functions = {
        "m:before": lambda value: blocked.wait(PATIENCE),
        "m:late": late,
        "m:after": lambda value: passed.set(),
        "m:echo": echo,
    }
    steps = studio.load(written(tmp_path, data), trust=True, functions=functions)
    steps.on("run_start", block)
    result = asyncio.run(steps.arun())
    assert (result.status, called) == ("completed", [])
    assert not any("hook" in warning for warning in result.warnings)


def test_a_run_gets_going_though_its_loop_is_blocked_right_away():
    began = threading.Event()
    steps = Pipeline(Function(lambda value: began.set(), name="first"), echo)
    steps.run()
    close_runtimes()
    began.clear()

    async def main():
        task = asyncio.create_task(steps.arun())
        await asyncio.sleep(0)
        return began.wait(PATIENCE), (await task).status

    assert asyncio.run(main()) == (True, "completed")


def test_each_run_of_a_crowd_can_be_opened_as_it_starts():
    async def main():
        seen, everyone = [], asyncio.Barrier(60)

        async def meet(value):
            await everyone.wait()

        crowd = Function(meet)
        crowd.on("run_start", lambda result: seen.append(studio.open_run(result.run_id).run_id))
        return seen, await asyncio.gather(*(crowd.arun() for _ in range(everyone.parties)))

    seen, results = asyncio.run(main())
    assert sorted(seen) == sorted(result.run_id for result in results)


def test_a_run_is_begun_where_ctrl_c_cannot_leave_it_half_done(monkeypatch):
    threads, usual = [], signal.signal(signal.SIGINT, signal.default_int_handler)
    monkeypatch.setattr(Runtime, "announce", lambda *_: threads.append(threading.current_thread().name))
    bare = asyncio.new_event_loop()
    try:
        bare.run_until_complete(Pipeline(echo).arun())
        asyncio.run(Pipeline(echo).arun())
    finally:
        bare.close()
        signal.signal(signal.SIGINT, usual)
    assert threads == ["studio-performer", "MainThread"]


def test_a_loop_that_ends_with_a_call_at_work_logs_nothing():
    logged, left = [], []

    async def main():
        began = asyncio.Event()

        async def work(value):
            began.set()
            await asyncio.Event().wait()

        asyncio.get_running_loop().set_exception_handler(lambda loop, what: logged.append(what["message"]))
        left.append(asyncio.create_task(Function(work).arun()))
        await began.wait()

    asyncio.run(main())
    assert (logged, left[0].cancelled()) == ([], True)
