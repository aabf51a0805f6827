import pytest

from studio.errors import StudioError
from studio.runtime.versions import Version, Versions, surplus
from tests.support.teams import parsed, two_views

DAY = 86_400


def state(name):
    return parsed(two_views() | {"name": name})


def held(versions):
    return [(versions.read(one).name, one.name) for one in versions.all()]


def test_each_state_is_kept_once_and_a_name_keeps_its_place(home, tmp_path):
    versions = Versions(home, tmp_path / "a.json")
    versions.record([state("found")], state("one"))
    versions.keep(state("one"), "Good")
    for name in ("two", "two", "three", "two", "one"):
        versions.record([state("found")], state(name))
    assert held(versions) == [("one", ""), ("two", ""), ("three", ""), ("one", "Good"), ("found", "")]


def test_time_thins_out_all_but_the_latest_and_the_named():
    now = 3000 * DAY
    every_ten_minutes = [Version((now - 600 * step) * 1000, "") for step in range(1, 144 * 300)]
    named = Version(every_ten_minutes[-5].milliseconds + 1, "", "Launch")
    versions = sorted([*every_ten_minutes, named], key=lambda one: -one.milliseconds)
    dropped = set(surplus(versions, now))
    kept = [one for one in versions if one not in dropped]
    assert (kept[:20], named in kept, surplus(kept, now)) == (versions[:20], True, [])
    ages = [(now - one.at) / DAY for one in kept[20:] if not one.name]
    assert [sum(low <= age < high for age in ages) for low, high in ((0, 2), (2, 60), (60, 999))] == [
        44,
        59,
        9,
    ]


def test_versions_go_along_with_save_as_and_follow_a_moved_file(home, tmp_path):
    old, copy, moved = tmp_path / "a.json", tmp_path / "other" / "b.json", tmp_path / "c.json"
    old.touch()
    Versions(home, old).record([state("one")], state("two"))
    Versions(home, moved).follow(state("two"))
    assert Versions(home, moved).all() == []
    old.rename(moved)
    Versions(home, moved).follow(state("two"))
    assert (held(Versions(home, moved)), Versions(home, old).all()) == ([("two", ""), ("one", "")], [])
    Versions(home, copy).inherit(moved, state("two"))
    assert held(Versions(home, copy)) == held(Versions(home, moved))
    assert [one.saved_in for one in Versions(home, copy).all()] == [moved, moved]


def test_damage_costs_one_version_or_one_name(home, tmp_path):
    versions = Versions(home, tmp_path / "a.json")
    first, second = versions.keep(state("one")), versions.keep(state("two"), "Good")
    next(home.versions.glob(f"*/{first.stem}.json")).write_text("{")
    next(home.versions.glob("*/*.note")).write_text("{")
    with pytest.raises(StudioError, match="This version is damaged"):
        versions.read(first)
    assert (versions.read(second), [one.name for one in versions.all()]) == (state("two"), ["Name lost", ""])
