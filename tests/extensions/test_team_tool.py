from studio.project.estimate import worst_case
from studio.runtime.kinds import CATALOGUE
from tests.support.one_step import errors_in, output
from tests.support.teams import agent, decided, node, outcome, parsed, path_of, settled, start, team, template
from tests.support.tool_use import calling, equipped, extension


def with_team(server, inner, **settings):
    return equipped(server, teams={"orders": inner}, orders=extension("team_tool", team="orders", **settings))


def doing(step):
    return team({"work": step}, "ask > work > answer")


def test_calls_of_one_turn_run_as_teams_up_to_the_cap(runtime, server):
    server.script = calling([("orders", {"task": name}) for name in "abc"])
    run = start(runtime, with_team(server, doing(template("<{{ input }}>")), max_uses=2))
    assert (
        output(settled(run)) == "<a> | <b> | Error: It may be used at most 2 times. Go on with what you have."
    )
    assert [step for step in path_of(run) if step.endswith("work")] == ["clerk#2/work", "clerk#3/work"]


def test_the_teams_fields_are_the_parameters_but_a_model_names_no_path(runtime, server):
    inner = team({}, "ask > answer")
    fields = [{"name": "due", "type": "date", "required": True}, {"name": "scan", "type": "file"}]
    inner["nodes"]["ask"] = node("input", fields=fields)
    server.script = calling(
        [("orders", {"due": "2 March 2026"}), ("orders", {"due": "2026-03-02", "scan": "/x"})]
    )
    assert output(outcome(runtime, with_team(server, inner))) == (
        '{"due": "2026-03-02", "scan": null} | Error: There is no argument \'scan\'. It takes: due.'
    )


def test_an_approval_inside_it_shows_in_the_run(runtime, server):
    server.script = calling([("orders", {"task": "a"})])
    run = start(runtime, with_team(server, team({"ok": node("approval")}, "ask > ok.approved > answer")))
    assert output(decided(run, {"approved": True, "value": "b"})) == "b"


def test_its_failure_goes_to_the_agent_and_is_shown(runtime, server):
    server.script = calling([("orders", {"task": "a"})])
    summary = outcome(
        runtime, with_team(server, team({"stop": node("fail", message="Sold out.")}, "ask > stop"))
    )
    assert output(summary).startswith("Error: The team failed.")
    assert [warning.endswith("Sold out.") for warning in summary["warnings"]] == [True]


def test_it_is_checked_and_counted_before_the_run(server):
    data = with_team(server, doing(agent()), max_uses=3)
    assert worst_case(parsed(data), CATALOGUE).calls == 10 + 3 * 2
    data["extensions"]["orders"]["settings"]["team"] = "ordres"
    assert errors_in(data) == [
        "The extension 'orders' of Clerk runs the team 'ordres', which does not exist. Did you mean 'orders'?"
    ]
    data["extensions"]["orders"]["settings"]["team"] = "main"
    assert "leads back to itself" in errors_in(data)[0]
