"""`studio plan` and `studio agents`."""

import pytest

from studio.bundled import EXAMPLES
from tests.support.teams import agent, decision, echo, node, project, team, template, wanted_keys, written


def led(*edges, **nodes):
    members = {"a": agent("Knows A.", title="Ann"), "b": agent("B", description="Does B.")}
    return team({"boss": node("supervisor", members=["a", "b"], title="Boss")} | members | nodes, *edges)


@pytest.fixture
def deciding(server):
    server.script = lambda body: decision("b", "a") if wanted_keys(body) else echo(body)
    return server


def test_it_sends_the_request_of_a_real_run_and_nothing_after_it(command, tmp_path, deciding):
    nodes = {"first": agent("First"), "beside": agent("Beside"), "after": agent("After")}
    main = led("ask > first > boss > after > answer", "first > beside > after", **nodes)
    path = written(tmp_path, project(main, deciding))
    done = command("plan", path, "--input", "q")
    assert done.out == "Boss would ask, in turn:\n  1. b: task for b\n  2. Ann: task for a\nWhy: Because.\n"
    assert (done.code, "Ran first, and changed nothing: first." in done.err) == (0, True)
    planned = list(deciding.requests)
    assert command("run", path, "--input", "q").code == 0
    assert (len(planned), [body in deciding.requests[2:] for body in planned]) == (2, [True, True])
    assert [run["name"] for run in command("runs", "--json").json] == ["team", "Plan of team"]


def test_a_step_before_it_changes_nothing_and_a_members_wants_are_not_asked_for(command, tmp_path, deciding):
    post = node("http", method="POST", address=f"{deciding.url}/chat/completions")
    writes = node("python", code="def run(input): return 1")
    path = written(tmp_path, project(led("ask > post > boss > answer", post=post, b=writes), deciding))
    wanted = [command(name, path, "--input", "q").err for name in ("run", "plan")]
    assert ["Python code" in err for err in wanted] == [True, False]
    done = command("plan", path, "--input", "q", "--trust", "--json").json
    assert (len(done["decisions"]), "post was passed over" in done["warnings"][0]) == (1, True)
    assert done["notes"] == ["Passed over, so a run may decide otherwise: post."]
    assert all(wanted_keys(body) for body in deciding.requests)


def test_in_a_loop_an_adaptive_supervisor_shows_its_first_move(command, tmp_path, deciding):
    boss = node("supervisor", members=["a", "b"], strategy="adaptive", instructions="{{ results.again }}")
    edges = ("ask > boss > again > answer", ("again > boss", {"max_rounds": 3, "when": "input != 'x'"}))
    path = written(tmp_path, project(led(*edges, boss=boss, again=agent("Again")), deciding))
    assert command("plan", path, "--input", "q", "--json").json["decisions"] == [
        {
            "supervisor": "boss",
            "title": "boss",
            "delegations": [{"member": "b", "task": "task for b", "title": "b"}],
            "together": False,
            "reasoning": "Because.",
            "decides_again": True,
        }
    ]
    assert len(deciding.requests) == 1


def test_it_says_which_supervisors_have_no_plan(command, tmp_path, deciding):
    second = {"second": node("supervisor", members=["c"]), "c": template("c")}
    main = led(("ask > boss", {"when": "input != 'no'"}), "boss > second > answer", **second)
    done = command("plan", written(tmp_path, project(main, deciding)), "--input", "no", "--json").json
    assert (done["decisions"], deciding.requests) == ([], [])
    assert [note.partition(":")[0] for note in done["notes"]] == [
        "This request does not reach Boss",
        "Not planned, since it depends on the work of members",
    ]


@pytest.mark.parametrize(
    ("main", "code", "words"),
    [
        (team({"t": node("team", team="inner")}, "ask > t > answer"), "no_supervisor", "add --team inner"),
        (
            led("ask > t > boss > answer", t=node("team", team="inner")),
            "no_supervisor",
            "Boss decides only after",
        ),
        (
            led("ask > ok.approved > boss > answer", ok=node("approval")),
            "needs_person",
            "ok waits for a person",
        ),
    ],
)
def test_it_says_why_there_is_none(command, tmp_path, deciding, main, code, words):
    path = written(tmp_path, project(main, deciding, inner=led("ask > boss > answer")))
    done = command("plan", path, "--input", "q", "--json")
    assert (done.code, done.json["error"]["code"], words in done.err, deciding.requests) == (
        2,
        code,
        True,
        [],
    )
    assert "waiting" not in command("runs").out


def test_agents_are_listed_under_their_leaders(command):
    path = EXAMPLES / "incident-response.json"
    lines = command("agents", path, "--model", "ollama:x").out.splitlines()
    assert [line[:38].rstrip() for line in lines[:5]] == [
        "AGENT              KIND        MODEL",
        "commander          supervisor  ollama:",
        "  diagnosis        team        -",
        "  war_room         group       -",
        "    operations     agent       ollama:",
    ]
    first = command("agents", path, "--json").json[0]
    assert (first["members"], first["model"]["provider"]) == (["diagnosis", "war_room", "planner"], "builtin")
