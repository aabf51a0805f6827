import pytest

from studio.errors import StudioError
from studio.project.wants import Want
from studio.runtime.drafts import Draft, Slot, left_behind
from tests.support.teams import parsed, two_views

PROJECT = parsed(two_views())


def test_a_draft_is_its_owners_until_that_lets_go(home, tmp_path):
    slot, draft = Slot(home), Draft(PROJECT, tmp_path / "a.json", tmp_path / "a.json", "abc", "main")
    slot.write(draft)
    assert (list(left_behind(home)), Slot.claimed(home, slot.name)) == ([], None)
    slot.release()
    assert list(left_behind(home)) == [(slot.name, draft)]
    taken = Slot.claimed(home, slot.name)
    assert (taken.read(), Slot.claimed(home, slot.name)) == (draft, None)
    taken.discard()
    assert list(home.drafts.iterdir()) == []


def test_a_draft_keeps_only_grants_that_it_needs_and_that_quote_no_key(home):
    server = {"kind": "mcp", "settings": {"command": "db", "args": ["--pass", "hunter22"]}}
    files = {"kind": "files", "settings": {"folder": "/data"}}
    allowed = {Want("read", "/"), Want("read", "/data"), Want("command", "db --pass hunter22")}
    slot = Slot(home)
    slot.write(Draft(parsed(two_views() | {"extensions": {"s": server, "f": files}}), allowed=allowed))
    assert slot.read().allowed == {Want("read", "/data")}
    assert "hunter22" not in (home.drafts / slot.name / "draft.json").read_text()


@pytest.mark.parametrize("damage", [b"", b"\0" * 99, b"[]", b'{"path": 1, "file": 2}', b'{"path": null, "fi'])
def test_a_damaged_draft_is_reported_once_and_costs_no_other(home, damage):
    good, bad = Slot(home), Slot(home)
    for slot in (good, bad):
        slot.write(Draft(PROJECT))
        slot.release()
    (home.drafts / bad.name / "draft.json").write_bytes(damage)
    found = dict(left_behind(home))
    assert (found[good.name], found[bad.name].code) == (Draft(PROJECT), "draft_damaged")
    assert [name for name, _ in left_behind(home)] == [good.name]
    assert (home.drafts / f"{bad.name}.damaged").read_bytes() == damage


def test_a_full_disk_leaves_the_earlier_draft(home, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    slot = Slot(home)
    slot.write(Draft(PROJECT))
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(StudioError, match=r"no space left on device\. Free some disk space"):
        slot.write(Draft(parsed(two_views() | {"name": "Later"})))
    assert slot.read() == Draft(PROJECT)
