from studio.project.mermaid import flowchart
from studio.runtime.kinds import CATALOGUE
from tests.support.teams import agent, node, parsed, project, team


def test_every_kind_of_wire_and_a_nested_team():
    nodes = {
        "end": node("supervisor", title="Lead", members=["t"], policy={"undo": "back"}),
        "t": node("team", title="Desk", team="inner"),
        "back": agent(title="Agent"),
        "check": node("reviewer"),
    }
    edges = (
        ("ask > end", {"when": "input != 'skip'", "required": True}),
        "end > check.done > answer",
        ("check.revise > end", {"max_rounds": 2}),
    )
    data = project(team(nodes, *edges), inner=team({}, "ask > answer"), unused=team({}))
    assert flowchart(parsed(data), "main", CATALOGUE).splitlines() == [
        "flowchart LR",
        '  t0n1(["ask<br>Input"])',
        '  t0n2("Lead<br>Supervisor")',
        '  t0n3[["Desk<br>Team"]]',
        '  t0n4("Agent")',
        '  t0n5("check<br>Reviewer")',
        '  t0n6(["answer<br>Output"])',
        '  t0n1 -->|"if it is not skip<br>required"| t0n2',
        "  t0n2 --> t0n5",
        '  t0n5 -->|"done"| t0n6',
        '  t0n5 ==>|"revise<br>at most 2 rounds"| t0n2',
        '  t0n2 -.->|"member"| t0n3',
        '  t0n2 -.-x|"undo"| t0n4',
        '  subgraph t1 ["inner"]',
        '    t1n1(["ask<br>Input"])',
        '    t1n2(["answer<br>Output"])',
        "    t1n1 --> t1n2",
        "  end",
        '  t0n3 -.-o|"runs"| t1',
    ]


def test_any_title_stays_text():
    title = '1. "]) <b>*é*</b>\n%% `#35;` fa:fa-x'
    chart = flowchart(parsed(project({"nodes": {"a": agent(title=title)}})), "main", CATALOGUE)
    assert chart.splitlines()[1:] == [
        '  t0n1("1#46; #34;#93;#41; #60;b#62;#42;é#42;#60;/b#62; #37;#37; '
        '#96;#35;35#59;#96; fa#58;fa-x<br>Agent")'
    ]
