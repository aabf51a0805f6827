import pytest

from studio.ui.canvas.activity import Tally


def step(key, state, started=0, ended=None, tokens=0):
    usage = {"input_tokens": tokens, "output_tokens": tokens} if tokens else None
    times = {"started": started, "ended": ended}
    return {"step": key, "state": state, "text": key, "usage": usage, "pinned": False} | times


def test_time_and_tokens_add_up_over_rounds_and_count_each_step_once():
    tally = Tally()
    tally.add(step("a@1", "running", tokens=100))
    assert tally.activity(2400).spent == "2.0 s · 200 tokens"
    tally.add(step("a@1", "done", 0, 2500, 300))
    tally.add(step("a@2", "done", 9000, 10_000, 400))
    assert (tally.activity(99_000).spent, tally.is_working) == ("3.5 s · 1,400 tokens", False)


@pytest.mark.parametrize(
    ("steps", "shown"),
    [
        (["a@1 done", "a@2 skipped"], ("skipped", "a@2", "round 2")),
        (["m#0/a running", "m#1/a running", "m#0/a running"], ("running", "m#0/a", "2×")),
        (["m#0/a running", "m#1/a running", "m#0/a done"], ("running", "m#1/a", "1 done")),
        (["m#0/a running", "m#1/a waiting"], ("waiting", "m#1/a", "")),
        (["m#0/a done", "m#1/a done", "m#2/a failed", "m#3/a skipped"], ("done", "m#0/a", "2× · 1 failed")),
    ],
)
def test_many_steps_of_one_node_make_one_line(steps, shown):
    tally = Tally()
    for key, state in map(str.split, steps):
        tally.add(step(key, state))
    activity = tally.activity(0)
    assert (activity.state, activity.text, activity.detail) == shown
