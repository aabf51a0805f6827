import pytest

from studio.ui.canvas.activity import Tally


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
        tally.add({"step": key, "state": state, "text": key, "started": 0, "ended": None})
    activity = tally.activity()
    assert (activity.state, activity.text, activity.detail) == shown
