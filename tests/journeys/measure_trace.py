"""Measures how long stories and reports take: pytest tests/journeys/measure_trace.py -s"""

import time

from studio.runtime.report import as_report
from tests.support.model_server import Say
from tests.support.teams import agent, node, project, team, template, written
from tests.support.tracing import Tracer


def timed(what, work):
    began, used = time.perf_counter(), time.thread_time()
    result = work()
    took, busy = time.perf_counter() - began, time.thread_time() - used
    print(f"{what}: {1000 * took:.0f} ms, {1000 * busy:.0f} of CPU on this thread")
    return result


def test_a_map_of_ten_thousand(launch, tmp_path):
    each = node("map", team="one", items="{{ range(10000) | list }}", max_items=10_000)
    inner = team({"twice": template("{{ input * 2 }}")}, "ask > twice > answer")
    main = team({"each": each, "count": template("{{ input | length }}")}, "ask > each > count > answer")
    me = launch(written(tmp_path, project(main, one=inner)))
    trace, watch = Tracer(me), me.window.control.watch
    me.click("Rehearse")
    trace.fold("each")
    me.wait_for(lambda: watch.summary["status"] == "completed")
    print()
    timed("unfold an item", lambda: trace.view.outline.set_open(trace.view.outline.rows[5000], True))
    timed("go to the last item", lambda: trace.view.mark(trace.view.outline.rows[-3]))
    timed(
        "the Map's story",
        lambda: (trace.view.chosen.emit(trace.view.outline.rows[-3]), trace.story("Item 10,000")),
    )
    run = watch.run
    print(f"report: {len(timed('report', lambda: as_report(run))):,} characters")


def test_an_agent_of_two_hundred_turns(launch, server, tmp_path):
    server.script = lambda body: (
        Say("word " * 200, calls=[("calculator", {"expression": "1 + 1"})])
        if len(server.requests) < 200
        else "End"
    )
    nodes = {"busy": agent("Work", extensions=["calc"], settings={"max_turns": 200})}
    me = launch(written(tmp_path, project(team(nodes, "ask > busy > answer"), server)))
    trace = Tracer(me)
    me.ask()
    me.outcome()
    print()
    timed("its story", lambda: (trace.click("busy"), trace.story("Model call 1")))
    print(f"report: {len(timed('report', lambda: as_report(me.window.control.watch.run))):,} characters")
