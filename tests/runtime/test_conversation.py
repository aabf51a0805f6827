"""Which runs make up a conversation."""

import shutil

from studio.runtime.conversation import conversation_of, keep_together
from studio.runtime.job import Job
from tests.support.teams import parsed, project, settled, team


def test_a_conversation_is_found_from_any_turn_despite_deletions_and_damage(runtime, home):
    job, runs = Job.checked(parsed(project(team({}, "ask > answer")))), []
    for _ in range(3):
        runs.append(runtime.start(job, "q", after=runs[-1] if runs else None))
        settled(runs[-1])
    one, two, three = (run.id for run in runs)
    assert conversation_of(home, two) == [one, two]
    keep_together(home, [one, two, three])
    assert conversation_of(home, one) == [one, two, three]

    settled(fork := runtime.fork(runs[1], job))
    assert conversation_of(home, fork.id) == [one, two, three, fork.id]
    shutil.rmtree(home.runs / one)
    with (listing := home.folder / "conversations" / one).open("ab") as file:
        file.write(b"\n..\n\xff2026")
    keep_together(home, [two, three, fork.id])
    assert conversation_of(home, two) == [two, three, fork.id]
    listing.unlink()
    assert conversation_of(home, three) == [two, three]
