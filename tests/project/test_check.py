import pytest

from studio.project.check import check
from studio.runtime.kinds import CATALOGUE
from tests.support.teams import agent, parsed, project, team, template, two_views


def found(data, severity="error", **options):
    return [problem for problem in check(parsed(data), CATALOGUE, **options) if problem.severity == severity]


def through(node):
    return project(team({"a": node}, "ask > a > answer"))


def test_a_sound_team_has_only_its_unwired_port_to_mention():
    assert [(problem.code, problem.node) for problem in check(parsed(two_views()), CATALOGUE)] == [
        ("unwired_port", "check")
    ]


@pytest.mark.parametrize(
    ("node", "code", "said"),
    [
        ({"kind": "agnet"}, "unknown_kind", "a is of the unknown kind 'agnet'. Did you mean 'agent'?"),
        (
            agent(settings={"model": "fast"}),
            "unknown_model",
            "a uses the model 'fast', which does not exist.",
        ),
        (agent(settings={"max_turns": 0}), "bad_settings", "max_turns should be greater than or equal to 1."),
        (agent(extensions=["calcs"]), "unknown_extension", "Did you mean 'calc'?"),
        (agent(members=["ask"]), "members_not_allowed", "a cannot have members."),
        (template("x") | {"extensions": ["calc"]}, "extensions_not_allowed", "Move them to an agent."),
        (template("{{ results.answer }}"), "not_upstream", "but answer does not come before it."),
        (agent("{{ input "), "bad_template", "a: Instructions cannot be read"),
        ({"kind": "team", "settings": {"team": "other"}}, "unknown_team", "a runs the team 'other'"),
        ({"kind": "team", "settings": {"team": "main"}}, "recursive_team", "leads back to itself"),
    ],
)
def test_a_wrong_node_is_named_with_a_remedy(node, code, said):
    [problem] = found(through(node))
    assert (problem.code, problem.team, problem.node) == (code, "main", "a")
    assert said in problem.message


@pytest.mark.parametrize(
    ("edge", "code", "marked"),
    [
        ("a > ghost", "dangling_edge", (2,)),
        ("a.side > answer", "unknown_port", (2,)),
        (("answer > a", {"max_rounds": 2}), "unknown_port", (2,)),
        (("a > ask", {"max_rounds": 2}), "edge_into_input", (2,)),
        ("a > a", "unbounded_cycle", (2,)),
    ],
)
def test_a_wrong_edge_is_marked(edge, code, marked):
    [problem] = found(project(team({"a": agent()}, "ask > a > answer", edge)))
    assert (problem.code, problem.edges) == (code, marked)


def test_the_engines_marks_allow_for_a_dangling_edge_before_them():
    problems = found(project(team({"a": agent()}, "ghost > a", "ask > a > a")))
    assert [(problem.code, problem.edges) for problem in problems] == [
        ("dangling_edge", (0,)),
        ("unbounded_cycle", (2,)),
    ]


def test_a_team_has_one_input_and_one_output_and_valid_ids():
    data = project({"nodes": {"a": {"kind": "input"}, "B b": {"kind": "input"}}})
    assert [problem.code for problem in found(data)] == ["second_input", "no_output", "bad_id"]
    assert [problem.code for problem in found({"format": 1})] == ["no_team"]


def test_recursion_through_other_teams_is_found():
    def calling(name):
        return team({"a": {"kind": "team", "settings": {"team": name}}}, "ask > a > answer")

    assert [problem.code for problem in found(project(calling("x"), x=calling("y"), y=calling("x")))] == [
        "recursive_team"
    ]


def test_an_unused_unfinished_team_does_not_stop_a_run():
    data = project(team({}, "ask > answer"), draft={})
    assert (found(data, only="main"), {problem.team for problem in found(data)}) == ([], {"draft"})


def test_loose_ends_and_misspelt_keys_are_warnings():
    data = project(team({"a": agent(settings={"instruction": "x"})}, ("ask > answer", {"wen": "x"})))
    assert found(data) == []
    assert [problem.message for problem in found(data, "warning")] == [
        "a has 'instruction', which has no effect. Did you mean 'instructions'?",
        "The edge from ask to answer has 'wen', which has no effect. Did you mean 'when'?",
        "a will never run: no path leads to it from the start. Draw an edge to it.",
        "The result of a goes nowhere. Draw an edge from it if it matters.",
    ]


@pytest.mark.parametrize(
    ("edges", "warned"),
    [
        (["gate.approved > send", "ask > send"], True),
        (["gate > send", "ask > send"], True),
        (["gate.approved > send", "gate.rejected > send"], True),
        ([("gate.approved > send", {"required": True}), "ask > send"], False),
        (["gate.approved > send", "gate.approved > log > send"], False),
        (["gate.approved > answer", "gate.rejected > log > answer"], False),
    ],
)
def test_a_way_round_an_approval_is_a_warning(edges, warned):
    data = project(
        team({"gate": {"kind": "approval"}, "send": agent(), "log": agent()}, "ask > gate", *edges)
    )
    bypasses = [problem.edges for problem in found(data, "warning") if problem.code == "gate_bypassed"]
    assert bypasses == ([(1,)] if warned else [])


def test_past_a_hundred_gates_a_way_round_is_assumed():
    nodes, edges = {}, []
    for at in range(102):
        nodes |= {f"gate{at}": {"kind": "approval"}, f"send{at}": agent()}
        edges += [f"ask > gate{at}", *[f"gate{at}.approved > send{at}"] * (1 + (at < 50 or at == 101))]
    problems = found(project(team(nodes, *edges)), "warning")
    assert [problem.node for problem in problems if problem.code == "gate_bypassed"] == ["send101"] * 2


@pytest.mark.parametrize(
    "more",
    [
        {"api_key": "hunter2"},
        {"headers": {"Authorization": "hunter2"}},
        {"key": "sk-hunter2"},
        {"base_url": "https://me:hunter2@example.org/v1"},
        {"base_url": "https://example.org/v1?api-key=hunter2"},
    ],
)
def test_a_key_written_in_the_file_is_refused_and_not_quoted(more):
    data = through(agent())
    data["models"]["unused"] = {
        "provider": "openai-compatible",
        "base_url": "https://example.org/v1",
        "model": "m",
    } | more
    [problem] = found(data, only="main")
    assert problem.code == "key_in_file"
    assert "hunter2" not in problem.message


@pytest.mark.parametrize(
    "address", ["", "localhost:11434", "ftp://x/v1", "http://", "http://x:port/v1", "http://a b/v1"]
)
def test_a_model_needs_a_web_address(address):
    data = through(agent())
    data["models"]["default"] = {"provider": "openai-compatible", "base_url": address, "model": "m"}
    assert "has no valid address" in found(data)[0].message
