"""Each fix removes its problem, and says in the window's words what was wrong."""

import json

import pytest

from studio.project.check import check
from studio.project.file import dumps
from studio.project.fixes import fix_for
from studio.runtime.kinds import CATALOGUE
from tests.support.teams import agent, node, parsed, project, team, template

TRIAGE = agent(
    title="Triage", settings={"fields": [{"name": "urgency", "type": "choice", "choices": ["high"]}]}
)
LOOP = {"max_rounds": 2}
CODE = "def greet(name, loud=False):\n    return name\n"


def through(middle, **more):
    return project(team({"triage": TRIAGE, "a": middle}, "ask > triage > a > answer"), other=ECHO) | more


def wired(*edges, **nodes):
    return project(team({"writer": agent(), **nodes}, *edges))


def without(data, name):
    del data["teams"]["main"]["nodes"][name]
    return data


def tool(*arguments, **settings):
    rows = [{"name": name} for name in arguments]
    extensions = {"own": {"kind": "function", "settings": {"code": CODE}}}
    return through(node("tool", extensions=["own"], arguments=rows, **settings), extensions=extensions)


ECHO = team({}, "ask > answer")
LINE = "ask > writer > answer"


@pytest.mark.parametrize(
    ("data", "code", "words", "written"),
    [
        (
            without(wired("writer > answer"), "ask"),
            "no_input",
            "Add an Input",
            '"from": "input", "to": "writer"',
        ),
        (without(wired("ask > writer"), "answer"), "no_output", "Add an Output", '"to": "output"'),
        (
            wired(LINE, "ask > end", end={"kind": "output"}),
            "second_output",
            "Merge it into end",
            '"writer", "to": "end"',
        ),
        (wired("ask > writer"), "unreachable", "Connect writer to answer", '"writer", "to": "answer"'),
        (wired("ask > writer"), "unwired_port", "Connect writer to answer", '"writer", "to": "answer"'),
        (wired("writer > answer"), "unreachable", "Connect ask to writer", '"ask", "to": "writer"'),
        (
            wired(LINE, ("writer > writer", LOOP)),
            "unwired_port",
            "Send its last result to answer",
            "writer.exhausted",
        ),
        (
            wired("b > writer", "ask > writer > b > answer", b=agent()),
            "unbounded_cycle",
            "Allow at most 3 rounds",
            '"b", "to": "writer", "max_rounds": 3',
        ),
        (
            wired("ask > writer", ("writer > answer", LOOP)),
            "not_a_loop",
            "Clear its maximum",
            '"to": "answer"}',
        ),
        (wired("ask > writr", "writer > answer"), "dangling_edge", "Attach it to writer", '"to": "writer"'),
        (wired(LINE, "writer > ghost"), "dangling_edge", "Delete the edge", '"to": "answer"}]'),
        (wired(LINE, "writer.eror > answer"), "unknown_port", "Start it at 'error'", "writer.error"),
        (wired(LINE, ("writer > ask", LOOP)), "edge_into_input", "Delete the edge", '"to": "answer"}]'),
        (
            wired("ask > gate", "gate > writer", LINE, gate={"kind": "approval"}),
            "gate_bypassed",
            "Make it required",
            '"required": true',
        ),
        (
            wired(LINE, "ask > b", b=template("{{ results.writer }}")),
            "not_upstream",
            "Connect writer to b",
            '"writer", "to": "b"',
        ),
        (through(template("x{{ results.answer }}y")), "not_upstream", "Remove the placeholder", '"xy"'),
        (
            through(template("results.triag {{ results.triag.urgency }}")),
            "not_upstream",
            "Use Triage",
            "results.triag {{ results.triage.urgency }}",
        ),
        (
            wired("ask > writer", ("writer > answer", {"when": "results.writr == 'results.writr'"})),
            "not_upstream",
            "Use writer",
            "results.writer == 'results.writr'",
        ),
        (through(template("{{ input.urgncy }}")), "unknown_field", "Use 'urgency'", "{{ input.urgency }}"),
        (
            through(node("router", routes=[{"name": "r", "when": "input.urgency == 'hihg'"}])),
            "unknown_choice",
            "Use 'high'",
            "== 'high'",
        ),
        (through(template("inptu {{ inptu }}")), "bad_template", "Use what arrives", "inptu {{ input }}"),
        (
            through(template("{{ triage.urgency }}")),
            "bad_template",
            "Use Triage",
            "{{ results.triage.urgency }}",
        ),
        (
            through(template("{{ input }} {{ name }}")),
            "bad_template",
            "Keep the braces as text",
            "{{ input }} {{ '{{' }} name }}",
        ),
        (
            through(agent(settings={"model": "fast"})),
            "unknown_model",
            "Use the default model",
            '"model": "default"',
        ),
        (
            through(agent(policy={"fallback_model": "x"})),
            "unknown_model",
            "Use the default model",
            '"fallback_model": "default"',
        ),
        (
            through(agent(), models={"mine": {"provider": "rehearsal"}}),
            "unknown_model",
            "Use 'mine'",
            '"model": "mine"',
        ),
        (through(agent(), models={}), "unknown_model", "Add the built-in model", '"builtin"'),
        (through(node("team", team="othr")), "unknown_team", "Use 'other'", '"team": "other"'),
        (through(node("team", team="billing")), "unknown_team", "Create that team", '"billing": {'),
        (through(node("map")), "unknown_team", "Create a team", '"team": "team"'),
        ({"format": 1, "teams": {"Main": ECHO}}, "no_team", "Make 'Main' the main team", '"main": {'),
        ({"format": 1}, "no_team", "Add that team", '"main": {'),
        (through(agent(extensions=["calcs"])), "unknown_extension", "Use 'calc'", '["calc"]'),
        (
            wired("ask > b > answer", b=node("group", members=["writr"])),
            "unknown_member",
            "Use writer",
            '["writer"]',
        ),
        (through(agent(members=["nobody"])), "members_not_allowed", "Remove its members", '""}}'),
        (through({"kind": "agnet"}), "unknown_kind", "Change it to Agent", '"a": {"kind": "agent"}'),
        (
            through(agent(settings={"fields": [{"name": "a", "typ": "date"}]})),
            "unknown_key",
            "Rename it to 'type'",
            '"type": "date"',
        ),
        (
            wired("ask > writer", ("writer > answer", {"wen": "input"})),
            "unknown_key",
            "Rename it to 'when'",
            '"when": "input"',
        ),
        (through(agent(policy={"retrys": 1})), "unknown_key", "Rename it to 'retries'", '"retries": 1'),
        (
            through(agent(extensions=["c"]), extensions={"c": {"kind": "clock", "time_zone": "UTC"}}),
            "bad_settings",
            "Move it into them",
            '"settings": {"time_zone": "UTC"}}',
        ),
        (
            wired(LINE, "ask > My Step", **{"My Step": agent()}),
            "bad_id",
            "Give it a valid id",
            '"to": "my_step"',
        ),
        (tool("nmae"), "unknown_argument", "Use 'name'", '[{"name": "name"}]'),
        (tool("loud"), "missing_argument", "Add it", '{"name": "name"}]'),
        (tool(tool="gret"), "unknown_tool", "Use 'greet'", '"tool": "greet"'),
    ],
)
def test_a_fix_removes_its_problem_and_brings_no_error(data, code, words, written):
    before = parsed(data)
    problems = check(before, CATALOGUE)
    problem = next(one for one in problems if one.code == code)
    fix = fix_for(problem, before, CATALOGUE)
    after = fix.make()
    left = check(after, CATALOGUE)
    assert fix.words == words
    assert written in json.dumps(json.loads(dumps(after)))
    assert (code, problem.node) not in [(one.code, one.node) for one in left]
    assert [one for one in left if one.severity == "error" and one not in problems] == []
    assert before == parsed(data)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (
            through(template("{{ results.answer | upper }}")),
            "a: Text uses the result of answer, which does not come before it. "
            "Draw an edge from answer, or insert another result.",
        ),
        (
            wired(
                "ask > b1 > b2 > writer > answer",
                b1=agent(),
                b2=agent(),
                writer=agent("{{ results.b3 | trim }}"),
            ),
            "writer: Instructions uses the result of 'b3', but there is no such node. "
            "Insert another result in its place.",
        ),
        (
            through(template("{{ input.colour }}")),
            "a: Text uses the field 'colour', but Triage has no such field. Use one of: urgency.",
        ),
        (
            through(template("Say {{ input ")),
            "a: Text cannot be read: a {{ is not closed, or more than one value stands in it. Correct it.",
        ),
        (
            wired("ask > writer", ("writer > answer", {"when": "input >"})),
            "The condition on writer → answer cannot be read: it is unfinished, or has a word too many. "
            "Correct it, or clear it and build it anew.",
        ),
        (
            through(agent(settings={"max_turns": 0})),
            "a has a wrong setting: 'Maximum turns' should be greater than or equal to 1. Correct it.",
        ),
        (
            tool("pitch", "size"),
            "a gives greet the argument 'pitch', which it does not have. It takes: name, loud.",
        ),
    ],
)
def test_what_has_no_obvious_fix_is_said_plainly(data, words):
    problem, *_ = check(parsed(data), CATALOGUE)
    assert (problem.words, fix_for(problem, parsed(data), CATALOGUE)) == (words, None)


def test_a_tool_node_with_several_tools_is_told_to_choose():
    extensions = {"own": {"kind": "function", "settings": {"code": CODE + CODE.replace("greet", "wave")}}}
    [problem] = check(parsed(tool() | {"extensions": extensions}), CATALOGUE)
    assert (problem.severity, problem.words) == (
        "warning",
        "a has several tools to choose from. Choose one of these: greet, wave.",
    )


@pytest.mark.parametrize(
    "extension",
    [
        {"kind": "mcp", "settings": {"command": "server"}},
        {"kind": "function", "settings": {"code": "def greet(**given):\n    return 1\n"}},
        {"kind": "function", "settings": {"code": "@wrapped\ndef greet(name):\n    return 1\n"}},
    ],
)
def test_arguments_that_only_a_run_could_judge_are_let_through(extension):
    assert check(parsed(tool("anything", tool="greet") | {"extensions": {"own": extension}}), CATALOGUE) == []
