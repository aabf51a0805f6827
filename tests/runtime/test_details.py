from tests.support.model_server import Status
from tests.support.teams import agent, in_turn, node, project, settled, start, team


def test_a_step_keeps_its_exact_prompt_its_reply_and_its_setbacks(runtime, server):
    server.script = in_turn(Status(429, headers={"retry-after": "0"}), "Hello")
    run = start(runtime, project(team({"a": agent("Be kind")}, "ask > a > answer"), server))
    settled(run)
    step = runtime.open(run.id).detail("a")
    [call] = step["effects"]
    assert (step["input"], step["gave"], step["error"]) == ("q", {"port": "out", "value": "Hello"}, None)
    assert "Be kind" in str(call["effect"]["request"])
    assert (len(call["attempts"]), len(call["setbacks"]), call["reused"]) == (2, 1, False)
    assert [one["retries"] for one in run.steps()] == [0, 1, 0]
    assert run.detail("no_such_step") is None


def test_the_log_is_filtered_by_words_level_and_step(runtime):
    inner = team({"stop": node("fail", message="Größe Ärger")}, "ask > stop")
    inner["edges"].append({"from": "ask", "to": "answer"})
    nodes = {"a": node("team", team="inner"), "ab": node("template")}
    run = start(runtime, project(team(nodes, "ask > ab > a > answer"), inner=inner))
    settled(run)
    lines = run.log()

    def steps(**wanted):
        return [lines[at]["step"] for at in run.find(**wanted)]

    assert run.find() == list(range(len(lines)))
    assert steps(level="error") == ["a#0/stop", "a", None]
    assert steps(words="ärger  STOP", step="a#0/stop") == ["a#0/stop"]
    assert {step.partition("#")[0] for step in steps(step="a")} == {"a"}
    assert "a#0/stop" in steps(step="a")
    assert run.find(level="error", start=len(lines) - 1) == [len(lines) - 1]
