"""How a trigger stands, in words, and the limit on its folder."""

import pytest

from studio.errors import StudioError
from studio.runtime.triggers import finished
from studio.runtime.triggers.board import Board, Standing
from studio.runtime.triggers.budget import Spend
from tests.support.teams import parsed, two_views


def test_a_trigger_that_was_never_on_is_listed_as_off(home, tmp_path):
    project = parsed(two_views() | {"triggers": {"daily": {"kind": "schedule"}}})
    [standing] = Board(home).standings((project, tmp_path / "team.json"))
    assert (standing.name, standing.state, standing.spent) == ("daily", "Off", "$0.00 · 0 runs this month")


def test_a_cost_that_is_partly_unknown_says_so():
    standing = Standing("id", None, "Shop", "daily", spend=Spend(cost=1, unpriced=True))
    assert (standing.money, standing.spent) == ("$1.00 + unknown", "")


def test_a_folder_with_too_many_files_is_not_watched(tmp_path, monkeypatch):
    monkeypatch.setattr(finished, "MAX_FILES", 0)
    (tmp_path / "a.txt").touch()
    with pytest.raises(StudioError, match="holds more than 0 files"):
        finished.listing(tmp_path, (), deep=False)
