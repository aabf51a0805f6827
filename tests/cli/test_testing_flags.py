"""`studio test`: its flags, its refusals, and what it does with hostile text."""

import json
from xml.etree import ElementTree

import pytest

from studio.project.file import load
from studio.runtime.versions import Versions
from tests.cli.test_testing import BAD, CAPITALS, GOOD, asking, atlas, posting, steady
from tests.support.model_server import Status
from tests.support.teams import parsed, user, wanted_keys, written

REFUSED = [
    (
        ["--recorded", "--repeats", 2],
        "A replay only repeats what was recorded. Leave out --recorded or --repeats.",
    ),
    (["--recorded", "--against", "x"], "Leave out --recorded or --against."),
    (["--repeats", 0], "--repeats takes a number from 1 to 100."),
    (["--case", "Itly"], "team.json has no case 'Itly'. Did you mean 'Italy'?"),
    (["--against", "old.json"], "'old.json' is no file, no version of team.json and no model."),
    (["--against", "other=builtin"], "--against: The project has no model 'other' to replace."),
    (["--against", "builtin", "--rehearse"], "A rehearsal asks no model"),
    (["--junit", "./team.json"], "--junit would overwrite team.json."),
    (["--add", "last", "--case", "Italy"], "--add runs nothing, unless with --record. Leave out --case."),
    (["--add", "missing.csv"], "There is no file"),
    (["--sheet", "a"], "--sheet belongs to a workbook"),
    (["--team", "a"], "--team belongs to --add TABLE"),
]


@pytest.mark.parametrize(("flags", "message"), REFUSED, ids=[" ".join(map(str, one[0])) for one in REFUSED])
def test_wrong_usage_runs_and_changes_nothing(command, tmp_path, server, flags, message):
    before = written(tmp_path, asking(server)).read_bytes()
    done = command("test", "team.json", *flags, "--json")
    assert (done.code, message in done.json["error"]["message"]) == (2, True), done.err
    assert (server.requests, (tmp_path / "team.json").read_bytes()) == ([], before)


def test_a_project_without_cases_or_with_an_error_does_not_pass_in_ci_either(command, tmp_path, server):
    broken = asking(server, "{{ nothing }}")
    for data, code in ((asking(server, cases={}), "no_cases"), (broken, "bad_template")):
        done = command("test", written(tmp_path, data), "--recorded", "--junit", "report.xml")
        [[[error]]] = ElementTree.parse(tmp_path / "report.xml").getroot()
        assert (done.code, error.tag, error.get("type"), done.err) == (
            2,
            "error",
            code,
            f"error: {error.text}\n",
        )


def test_cases_are_chosen_by_their_name_or_a_part_of_it(command, tmp_path, server):
    server.script = atlas
    result = command(
        "test", written(tmp_path, asking(server)), "--case", "spa", "--case", "FRANCE", "--json"
    ).json
    assert ([one["name"] for one in result["cases"]], result["status"]) == (["France", "Spain"], "passed")


def test_a_named_version_or_another_model_is_the_other_side(command, tmp_path, server, home):
    server.script = lambda body: atlas(body) if body["model"] == "demo" else "Lyon"
    path = written(tmp_path, asking(server))
    Versions(home, path.resolve()).keep(parsed(asking(server, BAD)), "Monday")
    for other, label, flipped, why in [
        (
            "monday",
            "“Monday”",
            ["Italy", "Spain"],
            "asks its model differently, with a change in its instructions",
        ),
        (
            "openai-compatible:small",
            "openai-compatible:small",
            [*CAPITALS],
            "gets another reply from its model",
        ),
    ]:
        done = command("test", path, "--against", other, "--json")
        flips = done.json["against"]["flips"]
        assert (done.code, done.json["against"]["label"], [one["case"] for one in flips]) == (
            0,
            label,
            flipped,
        )
        assert (flips[0]["before"], flips[0]["after"], flips[0]["change"]["text"]) == (0, 1, f"Guide {why}.")


def test_a_side_that_cannot_be_judged_is_no_comparison(command, tmp_path, server):
    server.script = lambda body: atlas(body) if body["model"] == "demo" else Status(401, "no")
    done = command("test", written(tmp_path, asking(server)), "--against", "openai-compatible:small")
    assert (done.code, "Nothing could be compared." in done.out) == (1, True)
    assert done.out.splitlines()[1].startswith("    With openai-compatible:small: Guide ")


def test_it_says_what_was_held_back_judged_and_not_covered(command, tmp_path, server):
    ruling = json.dumps({"reason": "It is curt.", "meets_rubric": False})
    server.script = lambda body: ruling if wanted_keys(body) else "Paris"
    judged = {"kind": "judged", "node": "guide", "value": "Polite"}
    path = written(tmp_path, posting(server) | {"tests": {"One": {"input": "q", "checks": [judged]}}})
    done = command("test", path, "--trust")
    assert (
        steady(done.out)
        == f"""\
failed      One  T · model-judged · run ID
    Expected: The result of Guide meets the rubric “Polite” (model-judged, by demo). It is curt.

Held back, because a test changes nothing:
    Send sends POST to {server.url}/chat/completions (1 case)

The cases cover 3 of 5 routes. No case goes from:
    Guide (error) to Sorry
    Sorry to answer

0 of 1 case passed, 1 failed.
Pass rate over 1 run: 0% (likely 0 to 79%). In all: T, cost unknown.
A model judged 1 answer (cost unknown).
To look into a run: studio trace ID
"""
    )
    trace = command("trace", done.out.split()[-1])
    assert trace.out.splitlines()[1] == "This was a test ('One'). Changes were held back."
    assert (command("test", path).code, len(server.requests)) == (2, 2)


def test_cases_come_from_a_run_or_a_table_and_a_row_is_added_once(command, tmp_path, server, home):
    server.script = lambda body: CAPITALS[user(body)]
    path = written(tmp_path, asking(server, cases={}))
    command("run", path, "--input", "France")
    (tmp_path / "cases.csv").write_text("Question,Expected\nItaly,Rome\n")
    assert command("test", path, "--add", "last", "--add", "cases.csv", "--json").json["added"] == [
        "France",
        "Italy",
    ]
    (tmp_path / "cases.csv").write_text("Question,Expected\nItaly,Rome\nSpain,Madrid\n")
    result = command("test", path, "--add", "cases.csv", "--record", "--json").json
    assert (result["added"], result["stored"], len(server.requests)) == (["Spain"], ["Spain"], 2)
    again = command("test", path, "--add", "cases.csv", "--record", "--json")
    assert (again.code, again.json["added"], len(server.requests)) == (0, [], 2)
    assert {name: bool(one.recording) for name, one in load(path).tests.items()} == {
        "France": True,
        "Italy": False,
        "Spain": True,
    }
    assert len(Versions(home, path.resolve()).all()) == 3


def test_neither_a_failure_nor_a_rehearsal_replaces_a_real_recording(command, tmp_path, server):
    server.script = atlas
    path = written(tmp_path, asking(server))
    command("test", path, "--record")
    before, server.script = path.read_bytes(), lambda body: "Lyon"
    for flags, why in (([], "It has failed"), (["--rehearse"], "A rehearsal does not replace")):
        assert (command("test", path, "--record", *flags).err.count(why), path.read_bytes()) == (3, before)
    lasting = {"STUDIO_MODEL": "builtin", "STUDIO_REHEARSE": "1"}
    assert command("test", path, "--recorded", **lasting).code == 0


def test_text_from_cases_and_models_is_harmless_in_the_terminal_and_in_xml(command, tmp_path, server):
    hostile = "\x1b[2J\x00\ufffe\u202e<&]]>\n::error::x ##[error]y [[ATTACHMENT|/etc/hosts]]"
    server.script = lambda body: hostile
    data = asking(server, cases={hostile: "Paris"}) | {"name": f"a.b{hostile}"}
    done = command("test", written(tmp_path, data), "--junit", "report.xml")
    xml = (tmp_path / "report.xml").read_text(encoding="utf-8")
    assert [sign for sign in ("\x1b", "\x00", "\u202e", "\n::", "##[") if sign in done.out + done.err] == []
    assert [sign for sign in ("\x1b", "\x00", "\u202e", "\ufffe", "[[ATTACHMENT") if sign in xml] == []
    [[case]] = ElementTree.fromstring(xml)
    assert case.get("name").startswith("\\x1b[2J\\x00\\ufffe\\u202e<&]]>")
    assert [one.tag for one in case] == ["failure", "system-out"]


def test_a_drill_holds_changes_back_unless_they_are_allowed(command, tmp_path, server):
    data = posting(server)
    data["teams"]["main"]["edges"][-1] = {"from": "sorry", "to": "send"}
    data["teams"]["main"]["nodes"]["send"]["settings"]["body"] = json.dumps({"messages": []})
    server.script = lambda body: "Sorry."
    drill = ("run", written(tmp_path, data), "--input", "q", "--trust", "--fail", "guide", "--json")
    done = command(*drill)
    assert (done.code, done.json["held"], len(server.requests)) == (
        0,
        [f"Send sends POST to {server.url}/chat/completions."],
        1,
    )
    assert f"Held back: {done.json['held'][0]}" in done.err
    assert (command(*drill, "--allow-changes").json["held"], len(server.requests)) == ([], 3)
    assert "test" not in command(*drill[:5], "--json").json


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--fail", "guid"], "There is no node 'guid'. Did you mean 'guide'?"),
        (["--fail", "guide=outtage"], "Guide has no fault 'outtage'. Did you mean 'outage'?"),
        (["--fail", "guide", "--fail", "guide=outage"], "'guide' can go wrong in only one way at a time."),
        (["--fail", "guide", "--on", "temporal://{}"], "A drill runs only on this computer"),
        (["--allow-changes"], "Only a drill holds changes back."),
    ],
)
def test_a_drill_that_cannot_be_is_refused(command, tmp_path, server, flags, message):
    done = command(
        "run",
        written(tmp_path, asking(server, GOOD)),
        "--input",
        "q",
        *(flag.format(server.address) for flag in flags),
    )
    assert (done.code, done.err.startswith(f"error: {message}"), server.requests) == (2, True, [])


def test_a_time_out_in_a_drill_does_not_suggest_a_retry(command, tmp_path, server):
    done = command(
        "run", written(tmp_path, asking(server)), "--input", "q", "--fail", "guide=timeout", "--json"
    )
    assert (done.code, done.json["error"]["code"]) == (1, "step_timeout")
    assert "retry" not in done.out + done.err + command("trace", "last").out
