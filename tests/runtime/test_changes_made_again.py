"""A change whose result a crash has lost is made again, and still tells what it did the first time."""

import pytest

from studio.runtime.job import Job
from tests.support.teams import node, parsed, project, settled, team, template, until

_MAIL = {"to": "ann@example.com", "subject": "Hello"}
_ROW = node("table", file="rows.csv", action="update", key=["Name"], rows="{{ [{'Name': 'Ann'}] }}")
_DRAFT = node("mail", action="draft", **_MAIL) | {"extensions": ["box"]}
_SEND = node("mail", action="send", ask=False, **_MAIL) | {"extensions": ["box"]}


@pytest.mark.parametrize(
    ("change", "detail", "told", "last_word"),
    [
        (_ROW, "added", "1, then 0", b'"added":1'),
        (_DRAFT, "draft", "added, then unchanged", b'"outcome":"added"'),
        (_SEND, "draft", ", then added", b"Hello.eml"),
    ],
    ids=["row", "draft", "sent mail"],
)
def test_it_tells_what_the_first_attempt_did(runtime, tmp_path, change, detail, told, last_word):
    (tmp_path / "rows.csv").write_text("Name\nTom\n")
    (tmp_path / "box").mkdir()
    both = template(f"{{{{ details.first.{detail} }}}}, then {{{{ details.second.{detail} }}}}")
    # A journal that has lost the intent to send a second mail would rightly be refused.
    second = _DRAFT if change is _SEND else change
    steps = {"first": change, "text": template("q"), "second": second, "both": both}
    box = {"kind": "mail", "settings": {"provider": "folder", "folder": "box", "address": "me@example.com"}}
    data = project(team(steps, "ask > first > text > second > both > answer")) | {"extensions": {"box": box}}
    job = Job.checked(parsed(data))
    run = runtime.start(job, "q", file=tmp_path / "team.json", grants=job.wants)
    assert settled(run)["output"].lower() == told
    until(lambda: not run.is_owned)

    lines = (run.folder / "journal").read_bytes().splitlines(keepends=True)
    result = next(at for at, line in enumerate(lines) if last_word in line)
    (run.folder / "journal").write_bytes(b"".join(lines[:result]))
    again = runtime.open(run.id)
    again.resume()
    assert (settled(again)["output"].lower(), again.files()[0]) == (told, run.files()[0])
