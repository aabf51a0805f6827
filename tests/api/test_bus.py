import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import studio
from studio.api import messages
from studio.runtime.history import list_runs
from tests.support.teams import until


@pytest.fixture
def bus():
    return studio.Bus()


def contents(found):
    return [message.content for message in found]


def test_functions_objects_and_teams_reply_and_send_on_and_each_round_is_in_the_history(bus, home):
    class Counter:
        async def handle(self, message):
            return message.send("shout", f"{len(message.content)} letters", {"hop": 2})

    @bus.register("desk")
    def desk(message):
        message.send("count", message.content)
        return "received"

    bus.register("count", Counter())
    bus.register("shout", studio.Function(lambda text: text.upper()))
    sent = bus.send("user", "desk", "hello", {"ticket": 7})
    assert bus.dispatch().handled == [sent]
    assert [
        (one.sender, one.recipient, one.content, one.metadata, one.reply_to) for one in bus.pending()
    ] == [
        ("desk", "count", "hello", {"ticket": 7}, None),
        ("desk", "user", "received", {"ticket": 7}, sent.id),
    ]
    bus.dispatch()
    bus.unregister("count")
    done = bus.dispatch_until_idle()
    assert [(one.content, one.metadata) for one in bus.take("count")] == [("5 LETTERS", {"hop": 2})]
    assert (bus.names(), contents(bus.pending())) == (["desk", "shout"], ["received"])
    assert bus.dispatch() == studio.Dispatched([], [], [])
    assert [run.name for run in list_runs(home)].count("Messages") == 3
    [step] = (step for step in studio.open_run(*done.run_ids).steps if step.node == "delivery")
    assert (step.input["content"], step.output) == ("5 letters", "shout handled it, and wrote to count")


def test_each_agent_keeps_its_order_while_agents_work_together_under_many_dispatchers(bus):
    meeting, seen = threading.Barrier(3), {name: [] for name in "abc"}

    def note(message):
        if message.content == 0:
            meeting.wait(60)
        seen[message.recipient].append(message.content)

    for name in seen:
        bus.register(name, note)
    for number in range(40):
        for name in seen:
            bus.send("user", name, number)
    with ThreadPoolExecutor(4) as pool:
        done = list(pool.map(lambda _: bus.dispatch_until_idle(), range(4)))
    assert seen == {name: list(range(40)) for name in "abc"}
    assert sum(len(one.handled) for one in done) == 120


@pytest.mark.parametrize("mishap", [ValueError("no"), SystemExit(1), asyncio.CancelledError(), None])
@pytest.mark.parametrize("is_async", [False, True])
def test_a_failure_loses_nothing_sends_nothing_and_stops_no_other_agent(bus, mishap, is_async):
    mishaps = [mishap]

    def fragile(message):
        message.send("log", message.content.pop())
        if mishaps and mishaps.pop():
            raise mishap
        return object() if mishap is None and not message.error and message.metadata else None

    async def awaited(message):
        return fragile(message)

    bus.register("fragile", awaited if is_async else fragile)
    bus.register("sound", lambda message: "fine")
    bus.send("user", "fragile", [1], {"first": True})
    bus.send("user", "fragile", [2])
    bus.send("user", "sound", "")
    done = bus.dispatch_until_idle()
    assert (contents(done.failed), contents(bus.pending())) == ([[1]], [[1], [2], "fine"])
    assert isinstance(bus.pending()[0].error, type(mishap) if mishap else studio.StudioError)
    assert "'fragile' raised" in studio.open_run(*done.run_ids).warnings[0]
    assert contents(bus.dispatch().handled) == [[1], [2]]
    assert contents(bus.take("log")) == [1, 2]


def test_unregistering_in_mid_dispatch_leaves_the_rest_for_the_next_agent(bus):
    bus.register("a", lambda message: bus.unregister("a"))
    for number in range(3):
        bus.send("user", "a", number)
    assert (contents(bus.dispatch_until_idle().handled), contents(bus.pending("a"))) == ([0], [1, 2])
    bus.register("a", lambda message: None)
    assert contents(bus.take("a", 1)) == [1]
    assert contents(bus.dispatch().handled) == [2]


def test_endless_ping_pong_is_stopped_with_its_message_kept(bus):
    for name in ("ping", "pong"):
        bus.register(name, lambda message: message.content + 1)
    bus.send("ping", "pong", 0)
    with pytest.raises(studio.StudioError, match="After 5 rounds there are still messages for ping"):
        bus.dispatch_until_idle(5)
    assert contents(bus.pending()) == [5]
    assert contents(bus.dispatch().handled) == [5]


def test_a_team_that_waits_or_fails_keeps_its_message_and_repeats_no_step(bus, home):
    calls = []

    def once(text):
        calls.append(text)
        return text

    def second_time(text):
        calls.append("try")
        return text if calls.count("try") > 1 else 1 / 0

    team = studio.Pipeline(once, studio.Approval(), second_time, name="careful")
    bus.register("team", team)
    bus.send("user", "team", "q")
    assert [bus.dispatch().failed[0].error.code for _ in range(2)] == ["waiting", "waiting"]
    [run] = (run for run in list_runs(home) if run.status == "waiting")
    assert studio.open_run(run.run_id, team).approve().status == "failed"
    bus.dispatch()
    assert (contents(bus.pending()), calls) == (["q"], ["q", "try", "try"])
    assert bus.pending()[0].recipient == "user"


def test_a_cancelled_dispatch_loses_no_message_and_doubles_none(bus):
    go_on, seen = threading.Event(), []

    async def main():
        hanging = asyncio.Event()

        async def hang(message):
            hanging.set()
            await asyncio.Event().wait()

        bus.register("hangs", hang)
        bus.register("blocks", lambda message: seen.append(message.content) or (go_on.wait() and None))
        for recipient, content in [("hangs", "x"), ("blocks", 1), ("blocks", 2)]:
            bus.send("user", recipient, content)
        task = asyncio.create_task(bus.adispatch())
        await hanging.wait()
        await asyncio.to_thread(until, lambda: seen)
        task.cancel()
        await asyncio.wait([task])
        bus.unregister("hangs")
        assert (await bus.adispatch_until_idle()).run_ids == []

    asyncio.run(main())
    go_on.set()
    until(lambda: contents(bus.pending()) == ["x", 2])
    bus.dispatch()
    assert seen == [1, 2]


def test_more_than_one_run_can_take_is_dispatched_in_several(bus, monkeypatch):
    monkeypatch.setattr(messages, "MAX_AT_ONCE", 4)
    bus.register("a", lambda message: None)
    for content in [*range(5), *["x" * (3 << 20)] * 3]:
        bus.send("user", "a", content)
    assert [len(bus.dispatch().handled) for _ in range(4)] == [4, 3, 1, 0]


def test_mistakes_are_refused_at_once(bus):
    bus.register("a", print)
    for code, mistake in [
        ("name_taken", lambda: bus.register("a", print)),
        ("usage", lambda: bus.register("b", "text")),
        ("bad_name", lambda: bus.send("user", " ", "q")),
        ("unknown_agent", lambda: bus.unregister("b")),
        ("bad_input", lambda: bus.send("user", "a", object())),
        ("bad_input", lambda: bus.send("user", "a", "q", ["no record"])),
        ("bad_input", lambda: bus.send("user", "a", "x" * (5 << 20))),
        ("usage", lambda: studio.Message("user", "a", "q").reply("outside a handler")),
    ]:
        with pytest.raises(studio.StudioError) as caught:
            mistake()
        assert caught.value.code == code
    assert bus.pending() == []


def test_an_agent_that_could_never_take_a_message_is_refused_at_once(bus):
    with pytest.raises(studio.StudioError, match="The name comes first"):
        bus.register(print)
    with pytest.raises(studio.StudioError, match=r"def handle\(message\)"):
        bus.register("desk", lambda sender, text: None)
    assert bus.names() == []
