"""Keys and passwords that people write out, in what leaves their computer."""

import pytest

from studio.project.check import check
from studio.runtime.bundle.screening import Screen
from studio.runtime.kinds import CATALOGUE
from studio.runtime.loose_keys import keys_in_prose
from studio.runtime.report import as_report
from tests.support.teams import agent, node, parsed, project, settled, start, team

KEY = "sk-proj-" + "Zq7x" * 12


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("The API key is Kd83hfK29dj3Hs82.", ["Kd83hfK29dj3Hs82"]),
        ("My password is Winter2030!x and stays so.", ["Winter2030!x"]),
        ("The password is confidential, and the key is ISO27001-2022.", []),
        ("The token is {{ results.login_step_2 }}", []),
    ],
)
def test_a_key_that_a_sentence_gives_away_is_found(text, keys):
    assert keys_in_prose(text) == keys


@pytest.mark.parametrize(
    ("text", "is_doubted"),
    [
        ("wifi\npassword: Winter2030!\n", True),
        ("name,password\nann,hunter\n", True),
        ('Staff\r\n"Password";"Name"\r\nhunter;ann\r\n', True),
        ("Change your password every year. Password: ask at the desk.\n", False),
        ("name,town\nann,Leeds\n", False),
    ],
)
def test_a_file_of_passwords_is_left_out_of_a_bundle_at_first(tmp_path, text, is_doubted):
    (file := tmp_path / "staff.txt").write_bytes(text.encode())
    assert [bool(item.doubt) for item in Screen({}, ()).items(file, "staff.txt")] == [is_doubted]


def test_a_report_has_no_key_of_a_prompt_or_the_question_nor_the_start_of_one(runtime, server):
    other = "ghp_" + "Wm4kP0aZ7rTq2LxN9cVb5HsJ3dFg8YuE1oKi"
    # So long that the log cuts the first key short.
    data = project(team({"a": agent(f"{'Go on. ' * 19}Use {KEY} here.")}, "ask > a > answer"), server)
    settled(run := start(runtime, data, f"Mine is {other}"))
    report = as_report(run)
    assert ("Zq7x" in report, "Wm4k" in report) == (False, False)
    assert "Use [key removed] here." in report


def test_the_mark_of_a_removed_key_asks_for_ones_own():
    call = node("http", address="https://example.com/", query=[{"name": "api_key", "value": "[key removed]"}])
    [problem] = check(parsed(project(team({"h": call}, "ask > h > answer"))), CATALOGUE)
    assert (problem.code, "enter your own key" in problem.words) == ("key_removed", True)
