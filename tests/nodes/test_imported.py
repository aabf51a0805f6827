"""Finding and calling the user's own code, and the host's answers, all in this process."""

import asyncio
import io
import json
import os
import sys
from concurrent.futures import Future
from unittest.mock import Mock, call

import pytest

from studio.nodes.imported import host
from studio.nodes.imported.calls import CallError, carry_out
from studio.nodes.imported.importing import found
from studio.nodes.imported.places import Place
from tests.support.systems import only_on
from tests.support.teams import until


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield tmp_path
    sys.modules.pop("own_code", None)


def trouble(work, *given):
    with pytest.raises(CallError) as caught:
        work(*given)
    return caught.value.trouble, caught.value.text


def result(code, *given):
    return asyncio.run(carry_out(code, {"role": "step", "given": list(given)}, Place()))


def test_a_missing_module_is_told_from_one_that_lacks_a_library(folder):
    assert trouble(found, "own_code:f") == ("missing", f"there is no module own_code in {folder}")
    (folder / "own_code.py").write_text("import not_installed_at_all")
    words = "ModuleNotFoundError: No module named 'not_installed_at_all' (line 1 of own_code.py)"
    assert trouble(found, "own_code:f") == ("import", words)
    assert trouble(found, "own_code:<lambda>") == ("nameless", "")


def test_a_script_stops_where_it_would_start_a_team_and_keeps_its_later_functions(folder):
    (folder / "own_code.py").write_text(
        "from studio.nodes.imported.script import stop_if_importing\n"
        "seen = []\nstop_if_importing()\nseen.append('ran')\ndef later(): return seen\n"
    )
    assert found("own_code:later")() == []


def test_code_gets_as_many_values_as_it_takes():
    assert [result(lambda: "none", 1, 2), result(lambda *values: values, 1, 2)] == ["none", [1]]
    assert trouble(result, 7, "a") == ("unusable", "it is a int, which cannot be called")


def test_a_hint_written_as_text_counts():
    def total(numbers: "list[int]"):
        return sum(numbers)

    assert result(total, ["1", 2]) == 3
    assert trouble(result, total, 5) == ("misfit", "It got 5. Input should be a valid list")


def test_a_class_is_made_once():
    class Counter:
        count = 0

        def __call__(self, more):
            self.count += more
            return self.count

    assert [result(Counter, 2), result(Counter, 3)] == [2, 5]


class Hosted:
    def __init__(self, folder):
        self.answers = io.BytesIO()
        self.host = host._Host(str(folder), self.answers)

    def serve(self, *requests):
        self.host._requests = Mock(get=Mock(side_effect=[*requests, EOFError]))
        with pytest.raises(EOFError):
            self.host.serve()

    def call(self, number, value, *, first=False):
        self.serve({"id": number, "target": "own_code:f", "role": "step", "given": [value], "first": first})
        until(lambda: self.answers.getvalue().count(b"\n") == number)
        return json.loads(self.answers.getvalue().splitlines()[-1])


def test_the_host_notices_an_edit_only_between_runs_and_refuses_a_huge_result(folder, monkeypatch):
    monkeypatch.setattr(host, "MAX_RESULT_BYTES", 2**20)
    (file := folder / "own_code.py").write_text("def f(count): return 'x' * count")
    hosted = Hosted(folder)
    assert hosted.call(1, 2, first=True) == {"id": 1, "value": "xx"}
    os.utime(file, (10**9, 10**9))
    assert hosted.call(2, 1) == {"id": 2, "value": "x"}
    assert hosted.call(3, 2**20) == {"id": 3, "trouble": "not_json", "text": "it is larger than 1 MB"}
    assert hosted.call(4, 1, first=True) == {"id": 4, "trouble": "stale", "text": ""}


def test_the_host_cancels_only_the_call_that_is_named(folder):
    hosted, calls = Hosted(folder), {1: Future(), 2: Future()}
    hosted.host._calls |= calls
    hosted.serve({"id": 9}, {"id": 2})
    assert [one.cancelled() for one in calls.values()] == [False, True]


@only_on("posix", "it ends a process group")
@pytest.mark.parametrize(("group", "kills"), [(5, [call(0, 9)]), (4, [])])
def test_when_its_input_ends_the_host_ends_a_group_only_if_it_leads_it(folder, monkeypatch, group, kills):
    monkeypatch.setattr(host, "os", system := Mock(getpid=lambda: 5, getpgrp=lambda: group))
    listening = Hosted(folder).host
    listening.listen(io.BytesIO(b'{"id": 1}\n{"id": 2'))
    assert (listening._requests.get(), listening._requests.empty()) == ({"id": 1}, True)
    assert (system.killpg.call_args_list, system._exit.call_args_list) == (kills, [call(0)])
