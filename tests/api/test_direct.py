"""Async functions take a short way past the performer, which nobody may be able to tell from the long one."""

import asyncio
import contextvars
import json
import shutil

import pytest

import studio
from studio import Function, Parallel, Pipeline
from studio.runtime.job import Job
from studio.runtime.live_step import LiveStep
from tests.support.teams import node, project, team, written

KEY = "sk-0123456789abcdefghij"


async def add_one(number: int):
    return number + 1


async def refuse(value):
    raise LookupError(f"no {value}")


async def leave(value):
    raise SystemExit(3)


async def unstorable(value):
    return {"it": object()}


async def too_deep(value):
    return json.loads("[" * 200 + "]" * 200)


async def counting(value):
    async def numbers():
        yield value
        yield 1.0

    return numbers()


async def echo(value):
    return value


async def forever(value):
    await asyncio.Event().wait()


TEAMS = {
    "chain": (lambda: Pipeline(add_one, Function(add_one, changes_world=False)), "1", 3),
    "values": (lambda: Pipeline(echo, counting), {"$": ["é" * 900]}, [{"$": ["é" * 900]}, 1.0]),
    "nested": (lambda: Pipeline(add_one, Pipeline(add_one, add_one)), 0, 3),
    "raises": (lambda: Pipeline(add_one, refuse), 1, "function_error"),
    "exits": (lambda: Pipeline(leave), 1, "function_error"),
    "optional": (lambda: Pipeline(Function(refuse, optional=True)), 1, None),
    "misfit": (lambda: Pipeline(add_one), "tea", "function_bad_input"),
    "unstorable": (lambda: Pipeline(unstorable), 1, "function_bad_result"),
    "deep": (lambda: Pipeline(too_deep), 1, "bad_value"),
}


@pytest.fixture
def long_way(monkeypatch):
    """The kinds of the steps whose own code has run."""
    kinds, run = [], LiveStep.run

    def noting(live, command, project, *rest):
        kinds.append(project.teams[live.team].nodes[live.node].kind)
        return run(live, command, project, *rest)

    monkeypatch.setattr(LiveStep, "run", noting)
    return kinds


def journal(home, result):
    lines = [
        json.loads(line[9:]) for line in (home.runs / result.run_id / "journal").read_bytes().splitlines()
    ]
    return [line | {"at": 0} for line in lines]


@pytest.mark.parametrize("name", TEAMS)
@pytest.mark.parametrize("call", ["run", "arun"])
def test_both_ways_write_the_same_journal(home, monkeypatch, long_way, name, call):
    build, given, expected = TEAMS[name]

    def run():
        return build().run(given) if call == "run" else asyncio.run(build().arun(given))

    short = run()
    assert "function" not in long_way
    monkeypatch.setattr(Job, "direct_nodes", None)
    long = run()
    assert "function" in long_way
    assert (short.error.code if short.error else short.output) == expected
    assert journal(home, short) == journal(home, long)
    assert repr(short.error and short.error.exception) == repr(long.error and long.error.exception)


def test_a_key_is_hidden_in_a_result_and_in_an_error(home, monkeypatch):
    async def tell(value):
        return f"It is {KEY}"

    async def blurt(value):
        raise ValueError(KEY)

    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    result = Pipeline(tell, blurt, studio.Agent("never", model="openai:any")).run()
    assert result.steps[1].output == "It is [key]"
    assert "ValueError: [key]" in result.error.message
    assert KEY not in json.dumps(journal(home, result))


def test_a_cancel_and_a_failed_sibling_each_stop_the_call():
    async def main():
        began, stopped = asyncio.Event(), asyncio.Queue()

        async def work(value):
            began.set()
            try:
                await forever(value)
            finally:
                stopped.put_nowait(value)

        async def fail_later(value):
            await began.wait()
            raise LookupError

        task = asyncio.create_task(Function(work).arun("cancelled"))
        await began.wait()
        task.cancel()
        assert await stopped.get() == "cancelled"
        await asyncio.wait([task])
        began.clear()
        result = await Pipeline(Parallel(work, fail_later)).arun("failed")
        assert (result.error.node, await stopped.get()) == ("fail_later", "failed")

    asyncio.run(main())


def test_a_time_limit_fails_the_step():
    assert Function(forever, timeout=0.01).run().error.code == "step_timeout"


def test_a_crowd_of_runs_keeps_each_ones_value_and_context(home):
    whose = contextvars.ContextVar("whose")

    async def sign(text):
        await asyncio.sleep(0)
        return f"{text} {whose.get()}"

    both = Pipeline(*[Function(sign, changes_world=False)] * 2, str.upper, sign)

    async def one(number):
        whose.set(f"n{number}")
        return await both.arun(number)

    async def main():
        await one(0)
        return await asyncio.gather(*map(one, range(80)))

    results = asyncio.run(main())
    assert [result.output for result in results] == [f"{n} N{n} N{n} n{n}" for n in range(80)]
    assert [studio.open_run(result.run_id).output for result in results] == [one.output for one in results]


def test_a_run_in_a_crowd_says_so_if_its_folder_cannot_be_made(home):
    async def main():
        arrived, go = asyncio.Semaphore(0), asyncio.Event()

        async def held(value):
            arrived.release()
            await go.wait()

        crowd = [asyncio.create_task((team := Function(held)).arun()) for _ in range(20)]
        for _ in crowd:
            await arrived.acquire()
        shutil.move(home.runs, home.folder / "elsewhere")
        late = await team.arun()
        go.set()
        return late, await asyncio.gather(*crowd)

    late, crowd = asyncio.run(main())
    assert (late.status, {result.status for result in crowd}) == ("failed", {"completed"})
    assert "Its journal could not be written" in late.error.message


def test_a_drawn_loop_calls_the_functions_given_to_load(tmp_path):
    async def double(arrived):
        return 2 * (arrived[-1] if isinstance(arrived, list) else arrived)

    data = project(team({"twice": node("function", target="nowhere:double")}, "ask > twice > answer"))
    data["teams"]["main"]["edges"].append(
        {"from": "twice", "to": "twice", "when": "input < 20", "max_rounds": 9}
    )
    file = written(tmp_path, data)
    loop = studio.load(file, trust=True, functions={"nowhere:double": double})
    assert (loop.run(3).output, Pipeline(add_one, loop).run(3).output) == (24, 32)
    for functions, code, words in [
        ({"nowhere:duble": double}, "function_not_found", "nowhere:double"),
        ([double], "usage", "takes a dictionary"),
    ]:
        with pytest.raises(studio.StudioError, match=words) as caught:
            studio.load(file, functions=functions)
        assert caught.value.code == code
