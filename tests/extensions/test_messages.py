"""Agents of one team that find, write to and ask each other."""

from studio.project.check import check
from studio.project.estimate import worst_case
from studio.runtime.kinds import CATALOGUE
from studio.runtime.runs import Runtime
from tests.support.model_server import Say, Status
from tests.support.one_step import output
from tests.support.teams import (
    agent,
    decided,
    events,
    node,
    outcome,
    parsed,
    project,
    settled,
    start,
    system,
    team,
    template,
    user,
)
from tests.support.tool_use import calling, extension, results_in


def peer(name, **more):
    return agent(name, extensions=["mail"], **more)


def wired(server, main, scripts, settings=None, **teams):
    """Each agent has the script under the first word of its instructions, or else repeats what it read."""
    server.script = lambda body: scripts.get(system(body).split()[0], user)(body)
    return project(main, server, **teams) | {"extensions": {"mail": extension("a2a", **settings or {})}}


def asking(to, text="How much?"):
    return ("ask_agent", {"to": to, "text": text})


def test_agents_find_each_other_and_ask_one_that_has_no_edges(runtime, server):
    nodes = {"a": peer("A"), "b": peer("B", title="Buyer", description="Knows prices."), "other": agent("O")}
    script = calling([("list_agents", {}), asking("@buyer"), asking("other")])
    data = wired(
        server, team(nodes, "ask > a > answer"), {"A": script, "B": lambda body: f"12 ({user(body)})"}
    )
    assert [problem.node for problem in check(parsed(data), CATALOGUE)] == ["other", "other"]
    run = start(runtime, data)
    roster = "The other agents are:\n- b: Knows prices."
    assert output(settled(run)).split(" | ") == [
        roster,
        "12 (a asks you:\n\nHow much?)",
        f"Error: There is no other agent called 'other'. {roster}",
    ]
    assert events(run) == [("message", "asks Buyer: How much?")]


def test_a_message_reaches_its_reader_alone_and_a_broadcast_all_the_others(runtime, server):
    script = calling(
        [("send_message", {"to": "b", "text": "Psst"}), ("broadcast", {"text": "Hello"})],
        [("read_messages", {})],
    )
    main = team({name: peer(name.upper()) for name in "abc"}, "ask > a > b > answer", "a > c > answer")
    b, c = output(outcome(runtime, wired(server, main, {"A": script})))
    own = "The message was left for b. | The message was left for b, c. | There are no new messages."
    assert b == f"{own}\n\n# Messages for you\n\n## From a\nPsst\n\n## From a, to everybody\nHello"
    assert c == f"{own}\n\n# Messages for you\n\n## From a, to everybody\nHello"


def test_the_items_of_a_map_have_mailboxes_of_their_own(runtime, server):
    def writer(body):
        return "." if results_in(body) else Say(calls=[("broadcast", {"text": user(body)})])

    each = team({"a": peer("A"), "b": peer("B")}, "ask > a > b > answer")
    data = wired(
        server, team({"all": node("map", team="each")}, "ask > all > answer"), {"A": writer}, each=each
    )
    assert output(outcome(runtime, data, ["x", "y"])) == [
        f".\n\n# Messages for you\n\n## From a, to everybody\n{item}" for item in "xy"
    ]


def test_asking_always_ends_and_is_counted_before_the_run(runtime, server):
    scripts = {"A": calling([asking("b")], [asking("b")]), "B": calling([asking("a")])}
    data = wired(
        server, team({"a": peer("A"), "b": peer("B")}, "ask > a > answer"), scripts, {"max_requests": 1}
    )
    assert output(outcome(runtime, data)).split(" | ") == [
        "Error: You are answering a question yourself, so you cannot ask one. Just reply.",
        "Error: You may ask at most 1 times. Go on with what you have.",
    ]
    assert worst_case(parsed(data), CATALOGUE).calls == 2 * (10 + 10)


def test_one_that_is_asked_keeps_its_own_turn_and_sees_the_results_before_the_asker(runtime, server):
    nodes = {
        "fact": template("42"),
        "a": peer("A"),
        "b": peer("B {{ request }} {{ results.fact }} <{{ results.a }}>"),
    }
    scripts = {"A": calling([asking("b")]), "B": lambda body: system(body).splitlines()[0]}
    main = team(nodes, "ask > fact > a > b > answer")
    assert output(outcome(runtime, wired(server, main, scripts))) == "B q 42 <B q 42 <>>"


def test_one_that_fails_is_no_reply(runtime, server):
    scripts = {"A": calling([asking("b")]), "B": lambda body: Status(400)}
    summary = outcome(
        runtime, wired(server, team({"a": peer("A"), "b": peer("B")}, "ask > a > answer"), scripts)
    )
    assert output(summary).startswith("Error: There is no reply. b ")
    assert [warning.startswith("a got no reply from b.") for warning in summary["warnings"]] == [True]


def test_messages_and_a_question_in_progress_survive_a_restart(home, server):
    nodes = {"a": peer("A"), "b": agent("B", extensions=["mail", "calc"]), "c": peer("C")}
    scripts = {
        "A": calling([("send_message", {"to": "c", "text": "Psst"})], [asking("b")]),
        "B": calling([("calculator", {"expression": "6*7"})]),
    }
    data = wired(server, team(nodes, "ask > a > c > answer"), scripts)
    data["extensions"]["calc"] = extension("calculator", approval="always")
    with Runtime(home) as first:
        run = start(first, data)
        assert settled(run)["asks"][0]["node"] == "b"
    with Runtime(home) as second:
        answer = output(decided(second.open(run.id), {"approved": True}))
    assert (answer, len(server.requests)) == (
        "The message was left for c. | 42\n\n# Messages for you\n\n## From a\nPsst",
        6,
    )
