"""The user's functions and classes in this process: where they run, and what becomes of their errors."""

import asyncio
import contextvars
import functools
import threading
from typing import Annotated

import pytest

import studio
from studio import Agent, Function, Parallel, Pipeline, Retriever, Skill, Supervisor, Tool, ToolError
from studio.api.runtimes import close_runtimes
from studio.project.edits import rehearsed
from studio.runtime.job import Job
from tests.support.model_server import Say, Status
from tests.support.teams import in_turn, settled, system, user


def tool_results(server):
    return [one["content"] for one in server.requests[-1]["messages"] if one["role"] == "tool"]


class Counter:
    def __init__(self):
        self.count = 0

    async def __call__(self, text):
        self.count += 1
        return f"{text}{self.count}"


def test_every_sort_of_callable_is_an_agent():
    def spelt(text):
        yield from text

    async def joined(letters):
        yield "-".join(letters)

    suffix, instance = "!", Counter()
    stages = [
        lambda text: text + suffix,
        instance,
        instance,
        Counter,
        spelt,
        joined,
        functools.partial(max, default=0),
    ]
    assert Pipeline(*stages, str.upper).run("a").output == "A-!-1-2-1"


def test_async_code_runs_on_the_callers_loop_or_else_always_on_the_same_one():
    who, places = contextvars.ContextVar("who"), []

    async def waiting(text):
        places.append(asyncio.get_running_loop())
        return who.get()

    def blocking(text):
        return [who.get(), threading.current_thread().name]

    async def main():
        who.set("async")
        return (await team.arun()).output, asyncio.get_running_loop()

    team = Parallel(waiting, blocking)
    output, loop = asyncio.run(main())
    assert (output, places.pop()) == (["async", ["async", "studio-function"]], loop)
    who.set("sync")
    assert [team.run().output[0], team.run().output[0]] == ["sync", "sync"]
    assert places[0] is places[1]
    assert places[0].is_running()


def test_a_function_can_run_another_team():
    inner = Function(str.upper)

    async def asking(text):
        return (await inner.arun(text)).output

    assert Parallel(asking, lambda text: inner.run(text).output).run("a").output == ["A", "A"]


def test_a_time_limit_cancels_async_code_and_gives_up_on_blocking_code():
    cancelled, release = threading.Event(), threading.Event()

    async def waits(text):
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    for slow in (Function(waits, timeout=0.3), Pipeline(lambda text: release.wait(), timeout=0.05)):
        assert "timeout" in slow.run().error.code
    assert cancelled.wait(60)
    release.set()


@pytest.mark.parametrize("error", [KeyError("k"), SystemExit(3), StopIteration(), asyncio.CancelledError()])
def test_any_exception_fails_the_step_and_can_be_reached(error):
    def fragile(text):
        raise error

    failure = Pipeline(Pipeline(fragile)).run().error
    assert (failure.code, failure.node, failure.exception) == ("function_error", "fragile", error)
    line = fragile.__code__.co_firstlineno + 1
    assert failure.message.startswith(f"Fragile got an error from fragile: {type(error).__name__}")
    assert failure.message.endswith(f"(line {line} of test_own_code.py). Correct the code, or what it gets.")


def test_a_value_that_does_not_fit_is_told_from_an_error_in_the_code():
    def double(number: int):
        return number * 2

    assert Function(double).run("21").output == 42
    assert Function(double).run("many").error.code == "function_bad_input"
    assert "the type object" in Function(lambda text: [object()]).run().error.message


def test_a_function_is_tried_again_only_if_it_asks():
    tries = []

    def flaky(text):
        tries.append(text)
        return 1 // (len(tries) > 2)

    assert (Function(flaky).run().status, len(tries)) == ("failed", 1)
    assert (Function(flaky, retries=1).run().output, len(tries)) == (1, 3)


def test_nothing_is_called_twice_when_a_run_goes_on_after_a_restart(server, model):
    calls = []

    def build():
        class Audit:
            def start(self):
                calls.append("start")

        def look() -> str:
            return calls.append("look")

        def pay(amount: int) -> str:
            return calls.append(f"pay {amount}")

        agent = Agent(
            "clerk",
            use=[Audit, Retriever(lambda query: calls.append("search")), look, Tool(pay, approval=True)],
        )
        lead = Supervisor("lead", [agent], rule=lambda request: calls.append("rule") or "clerk")
        return Pipeline(lambda text: calls.append("first") or text, lead, lambda text: text * 2, model=model)

    server.script = in_turn(Say(calls=[("look", {})]), Say(calls=[("pay", {"amount": 900})]), "paid")
    waiting = build().run("q")
    assert [(one.kind, one.value) for one in waiting.waiting] == [("tool", {"amount": 900})]
    close_runtimes()
    assert studio.open_run(waiting.run_id, build()).approve({"amount": 9}).output == "paidpaid"
    assert calls == ["first", "rule", "start", "search", "look", "pay 9"]


def test_a_tool_is_described_by_its_hints_and_tells_the_model_only_what_it_means_to(server, model):
    def stock(shop: str, item: "str", least: Annotated[int, "At least so many"] = 1) -> dict:
        """Looks an item up.

        Args:
            item: Its name.
        """
        if item == "gold":
            raise ToolError("We do not sell that.")
        return {shop: {"tea": 7}[item]}

    agent = Agent("clerk", model=model).use(functools.partial(stock, shop="north"))
    given = [
        {"item": "tea"},
        {"item": "gold"},
        {"item": "tea", "least": "x"},
        {"item": "tea", "shop": "south"},
    ]
    server.script = in_turn(
        Say(calls=[("stock", one) for one in given]), "ok", Say(calls=[("stock", {"item": "?"})])
    )
    assert agent.run("q").output == "ok"
    described = server.requests[0]["tools"][0]["function"]
    assert (described["description"], described["parameters"]["required"]) == ("Looks an item up.", ["item"])
    assert described["parameters"]["properties"] == {
        "item": {"type": "string", "description": "Its name."},
        "least": {"type": "integer", "default": 1, "description": "At least so many"},
    }
    found, refused, *misfits = tool_results(server)
    assert (found, refused) == ('{"north": 7}', "Error: We do not sell that.")
    assert all(one.startswith("Error: It was not run, because its arguments do not fit.") for one in misfits)
    assert isinstance(agent.run("q").error.exception, KeyError)


def test_a_skill_is_read_on_demand_and_a_retriever_is_cited(server, model):
    def refunds():
        """How to handle a refund."""
        return "Apologise first."

    async def handbook(query: str):
        return [{"text": f"About {query}", "source": "Terms", "place": "page 2"}, "Other"]

    server.script = in_turn(Say(calls=[("refunds", {})]), "Yes [1].")
    result = Agent("clerk", model=model, use=[Skill(refunds), Retriever(handbook)]).run("returns")
    assert result.output == "Yes [1].\n\nSources:\n[1] Terms, page 2"
    assert [one["text"] for one in result.citations] == ["About returns"]
    assert "[2] handbook\nOther" in user(server.requests[0])
    assert ("Apologise" in str(server.requests[0]), tool_results(server)) == (False, ["Apologise first."])


class Diary:
    def __init__(self):
        self.lines = []

    def start(self):
        self.lines.append("start")
        return "Be brief."

    async def before_message(self, text):
        return f"<{text}>"

    def after_message(self, text):
        self.lines.append(text)

    def on_error(self, code, message):
        self.lines.append(code)
        raise OSError("full")

    def stop(self):
        self.lines.append("stop")


def test_hooks_surround_the_work_until_they_are_removed(server, model):
    diary = Diary()
    agent = Agent("writer", "W", model=model).use(diary, "calculator")
    team = Pipeline(agent)
    assert team.run("q").output == "W\n\nBe brief.(<q>)"
    server.script = in_turn(Status(400), "plain")
    failed = team.run("q")
    assert (failed.error.code, "OSError: full" in failed.warnings[0]) == ("model_request_refused", True)
    assert diary.lines == ["start", "W\n\nBe brief.(<q>)", "stop", "start", "model_request_refused", "stop"]
    assert [one.name for one in agent.remove(diary).extensions] == ["calculator"]
    agent.remove("calculator")
    assert (team.run("q").output, len(diary.lines)) == ("plain", 6)
    assert (system(server.requests[-1]), "tools" in server.requests[-1]) == ("W", False)


def test_a_rehearsal_calls_only_code_that_changes_nothing(runtime):
    calls, diary = [], Diary()
    agent = Agent("clerk", use=[diary, Retriever(lambda query: calls.append("search"))])
    built = Pipeline(
        Function(lambda text: calls.append("pure") or text, changes_world=False),
        Supervisor("lead", [agent], rule=lambda request: "clerk"),
        Function(calls.append, name="send"),
    )._assembled()
    job = Job.checked(rehearsed(built.project)).calling(built.objects)
    run = runtime.start(job, "q", grants=job.wants)
    summary = settled(run)
    assert summary["output"].endswith("A stand-in result of Send.")
    assert (calls, diary.lines) == (["pure", "search"], [])
