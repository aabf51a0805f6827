import os
import shutil
import time

from studio.runtime.history import runs_with_decisions, unfinished_runs
from tests.support.teams import decided, project, settled, start, team, until

APPROVED = {"approved": True}
PLAIN = project(team({}, "ask > answer"))
TWO_GATES = project(
    team({"a": {"kind": "approval"}, "b": {"kind": "approval"}}, "ask > a.approved > b.approved > answer")
)


def ran(runtime, data, value):
    """Until it stands still, and the next would start in a later millisecond."""
    run = start(runtime, data, value)
    started = settled(run)["started"]
    until(lambda: time.time() * 1000 > started + 2)
    return run


def standing(home):
    return [(listed.question, listed.status) for listed in unfinished_runs(home)]


def test_unfinished_runs_follow_runs_that_begin_end_and_go(runtime, home):
    assert standing(home) == []
    ran(runtime, PLAIN, "ended")
    first, second = ran(runtime, TWO_GATES, "first"), ran(runtime, TWO_GATES, "second")
    os.utime(home.runs, (0, 1))
    assert standing(home) == [("second", "waiting"), ("first", "waiting")]
    decided(first, APPROVED)
    decided(first, APPROVED)
    assert standing(home) == [("second", "waiting")]
    second.release()
    until(lambda: not second.has_owner)
    shutil.rmtree(second.folder)
    ran(runtime, TWO_GATES, "third")
    assert standing(home) == [("third", "waiting")]


def test_runs_with_decisions_are_found_whether_ended_or_not(runtime, home):
    ended, halfway, undecided = (ran(runtime, TWO_GATES, "q") for _ in range(3))
    ran(runtime, PLAIN, {"type": "decided"})
    for run in (ended, ended, halfway):
        decided(run, APPROVED)
    assert runs_with_decisions(home, 9) == [halfway.id, ended.id]
    decided(undecided, APPROVED)
    assert runs_with_decisions(home, 2) == [undecided.id, halfway.id]
