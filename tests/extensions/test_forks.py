"""What a retry or a fork reuses of an extension's work, with real files."""

import pytest

from studio.runtime.job import Job
from tests.support.model_server import Status
from tests.support.one_step import output
from tests.support.teams import decided, parsed, settled
from tests.support.tool_use import calling, equipped, extension, results_in

APPROVED = {"approved": True}
APPEND = ("append_to_file", {"path": "log.txt", "text": "paid"})
READ = ("read_file", {"path": "log.txt"})


@pytest.fixture
def begin(runtime, server, tmp_path):
    """Starts a run, or forks one, whose agent has the folder `a` of the project in `one`."""
    for folder in ("one/a", "one/b", "two/a"):
        (tmp_path / folder).mkdir(parents=True)

    def begin(parent=None, place="one", **settings):
        job = Job.checked(
            parsed(equipped(server, it=extension("files", **{"folder": "a", "writable": True} | settings)))
        )
        given = {"file": tmp_path / place / "team.json", "grants": job.wants}
        return runtime.fork(parent, job, **given) if parent else runtime.start(job, "q", **given)

    return begin


@pytest.mark.parametrize("change", [{"part_length": 5000}, {"approval": "never"}, {"approval": "always"}])
def test_a_write_is_not_repeated_after_a_change_that_leaves_its_place(begin, server, tmp_path, change):
    server.script = calling([APPEND])
    decided(first := begin(), APPROVED)
    assert output(settled(begin(first, **change))) == "Created log.txt."
    assert (tmp_path / "one/a/log.txt").read_text() == "paid\n"


@pytest.mark.parametrize("change", [{"folder": "b"}, {"place": "two"}])
def test_an_approval_does_not_carry_over_to_another_folder(begin, server, tmp_path, change):
    server.script = calling([APPEND])
    decided(first := begin(), APPROVED)
    assert settled(begin(first, **change))["status"] == "waiting"
    assert list(tmp_path.glob("*/*/log.txt")) == [tmp_path / "one/a/log.txt"]


def test_a_read_that_failed_is_tried_again_and_one_elsewhere_is_not_reused(begin, server, tmp_path):
    reading = calling([READ])
    server.script = lambda body: Status(400) if "Error" in "".join(results_in(body)) else reading(body)
    assert settled(first := begin())["status"] == "failed"
    for place in ("one", "two"):
        (tmp_path / place / "a/log.txt").write_text(place)
    assert output(settled(second := begin(first))) == "one"
    assert output(settled(begin(second, place="two"))) == "two"


@pytest.mark.parametrize("approval", ["never", "changes"])
def test_the_changes_of_one_turn_keep_their_order(begin, server, approval):
    lines = [("append_to_file", {"path": "log.txt", "text": str(number)}) for number in range(12)]
    server.script = calling([("write_file", {"path": "log.txt", "text": "top"}), *lines, READ])
    run = begin(approval=approval)
    for ask in reversed(settled(run)["asks"]):
        run.decide(ask["id"], APPROVED)
    assert output(settled(run)).split(" | ")[-1].split() == ["top", *map(str, range(12))]
