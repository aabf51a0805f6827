import pytest

from tests.support.model_server import DONE, Cut, Raw, Say, Status, delta
from tests.support.teams import agent, outcome, project, team, template


def alone(server, **more):
    return project(team({"a": agent("Be brief.", title="Writer", **more)}, "ask > a > answer"), server)


def in_turn(server, *answers):
    remaining = iter(answers)
    server.script = lambda _: next(remaining)


def test_instructions_are_rendered_and_what_arrived_is_not(runtime, server):
    data = project(team({"a": agent("About {{ request }}")}, "ask > a > answer"), server)
    outcome(runtime, data, "{{ 1 + 1 }}")
    assert server.requests[0]["messages"] == [
        {"role": "system", "content": "About {{ 1 + 1 }}"},
        {"role": "user", "content": "{{ 1 + 1 }}"},
    ]


def test_several_values_arrive_under_their_titles_but_one_list_arrives_as_it_is(runtime, server):
    nodes = {"x": template("{{ [1, 'é'] }}") | {"title": "The list"}, "a": agent("A"), "b": agent("B")}
    summary = outcome(
        runtime, project(team(nodes, "ask > x > a > answer", "ask > a", "x > b > answer"), server)
    )
    assert summary["output"] == ['A(## The list\n[1, "é"]\n\n## ask\nq)', 'B([1, "é"])']


def test_the_tool_loop_feeds_every_result_back_and_adds_up_usage(runtime, server):
    calls = [
        ("calculator", {"expression": "17*32"}),
        ("calculator", "{oops"),
        ("nope", {}),
        ("calculator", {}),
    ]
    in_turn(
        server,
        Say(calls=calls, usage=(90, 10)),
        Say(calls=[("calculator", {"expression": "9**9**9"})], usage=(180, 20)),
        Say("544", usage=(270, 30)),
    )
    summary = outcome(runtime, alone(server, extensions=["calc"]))
    assert (summary["output"], summary["usage"]) == ("544", {"input_tokens": 540, "output_tokens": 60})
    assert [
        message["content"] for message in server.requests[2]["messages"] if message["role"] == "tool"
    ] == [
        "544",
        "Error: the arguments were not a valid JSON object, so the tool was not run. Try again.",
        "Error: there is no tool called 'nope'. Tools: calculator.",
        "Error: The argument 'expression' is needed. Add it.",
        "Error: The number is too large: results have at most 1000 digits.",
    ]


def test_the_tool_loop_is_bounded(runtime, server):
    server.script = lambda _: Say(calls=[("calculator", {"expression": "1"})])
    error = outcome(runtime, alone(server, extensions=["calc"]))["error"]
    assert (error["code"], error["node"], len(server.requests)) == ("too_many_turns", "a", 10)


def test_thoughts_stay_behind_and_are_no_answer(runtime, server):
    in_turn(server, "<think>hm</think>Yes", Raw([delta(reasoning_content="hm"), delta("stop"), DONE]), "")
    assert outcome(runtime, alone(server))["output"] == "Yes"
    assert outcome(runtime, alone(server))["error"]["code"] == "no_answer"
    assert outcome(runtime, alone(server))["output"] == ""


def test_a_reply_cut_by_the_token_limit_is_marked(runtime, server):
    in_turn(server, Say("Half a", finish="length"))
    [warning] = outcome(runtime, alone(server))["warnings"]
    assert warning.startswith("The reply of Writer was cut off")


def test_a_busy_or_cut_call_is_retried_and_half_a_reply_is_dropped(runtime, server):
    in_turn(server, Cut("Half"), Status(429), "Whole")
    assert (outcome(runtime, alone(server))["output"], len(server.requests)) == ("Whole", 3)


def test_a_stream_with_no_answer_in_it_is_no_empty_answer(runtime, server):
    in_turn(server, Raw([DONE]), "Whole")
    assert outcome(runtime, alone(server))["output"] == "Whole"


def test_keep_alives_do_not_hold_a_run_for_ever(runtime, server):
    def pings():
        while not server.hung_up.wait(0.01):
            yield b": ping\n\n"

    in_turn(server, Raw(pings()))
    data = alone(server, policy={"retries": 0})
    data["models"]["default"]["timeout"] = 0.2
    assert outcome(runtime, data)["error"]["code"] == "model_timeout"


def test_a_call_is_retried_three_times_by_default(runtime, server):
    server.script = lambda _: Status(503)
    error = outcome(runtime, alone(server))["error"]
    assert (len(server.requests), error["message"].endswith("(Tried 4 times.)")) == (4, True)


@pytest.mark.parametrize(
    ("answer", "code"), [(Status(401), "model_key_missing"), (Status(400), "model_request_refused")]
)
def test_what_cannot_pass_is_not_retried_and_names_the_node(runtime, server, answer, code):
    in_turn(server, answer)
    error = outcome(runtime, alone(server))["error"]
    assert (error["code"], error["node"], error["message"].split()[0], len(server.requests)) == (
        code,
        "a",
        "Writer",
        1,
    )
