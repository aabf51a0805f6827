"""Collapsing and unpacking, held to the answers of real runs."""

import os
import random
from collections import Counter

import pytest

from studio import bundled
from studio.project.boundary import Inexact
from studio.project.check import check
from studio.project.collapsing import collapse, widened
from studio.project.file import dumps, load, loads
from studio.project.format import MAX_SECONDS, Policy, StickyNote
from studio.project.layout import laid_out
from studio.project.sticky_notes import with_notes
from studio.project.unpacking import unpack
from studio.runtime.job import Job
from studio.runtime.kinds import CATALOGUE
from tests.support.teams import agent, echo, node, parsed, project, settled, team, template

SAMPLES = 24 * int(os.environ.get("SAMPLES_TIMES", "1"))
QUESTIONS = ("a", "bb", "ccc")


def opened(data):
    return laid_out(parsed(data), CATALOGUE)


def errors(edited):
    return [one.message for one in check(edited, CATALOGUE) if one.severity == "error"]


def answers(runtime, edited):
    job = Job.checked(loads(dumps(edited)))
    runs = [runtime.start(job, question, grants=job.wants) for question in QUESTIONS]
    return [(one["status"], one["output"], (one["error"] or {}).get("code")) for one in map(settled, runs)]


def wires(edited, name="main"):
    return [f"{edge.origin} > {edge.to}" for edge in edited.teams[name].edges]


def collapsed(edited, *nodes):
    return collapse(edited, "main", nodes, (), "Part", CATALOGUE).project


def random_team(chance, called=()):
    """Mostly a chain, with forks, joins, conditions, routers, agents, failures and a loop."""
    earlier, nodes, edges, ports = {"ask": {"ask"}}, {}, [], {"ask": ["ask"]}

    def reading(known):
        name = chance.choice(sorted(known))
        routed = [f"details.{name}.route"] * (nodes.get(name, {}).get("kind") == "router")
        return chance.choice(["request", f"results.{name}", f"results['{name}'] is defined", *routed])

    def condition(known):
        if chance.random() < 0.8:
            return {}
        value = chance.choice(["input", "input", reading(known)])
        return {"when": f"({value}) | string | length % 3 != {chance.randrange(3)}"}

    for name in [*(f"n{number}" for number in range(chance.randrange(3, 8))), "answer"]:
        recent = list(earlier)
        sources = [
            chance.choice(recent[-chance.choice([1, 1, 2, 9]) :]) for _ in range(chance.choice([1, 1, 2]))
        ]
        if name == "answer":
            sources += [
                one for one in recent if one not in {edge[0].split()[0].split(".")[0] for edge in edges}
            ]
        known = set().union(*(earlier[one] for one in sources))
        for source in dict.fromkeys(sources):
            more = condition(earlier[source]) | ({"required": True} if chance.random() < 0.1 else {})
            taken = chance.sample(ports[source], chance.randint(1, len(ports[source])))
            edges += [(f"{port} > {name}", more) for port in taken]
        if name == "answer":
            break
        earlier[name], ports[name], luck = known | {name}, [name], chance.random()
        if luck < 0.15:
            nodes[name] = node("router", routes=[{"name": "odd", "when": "input | string | length is odd"}])
            ports[name].append(f"{name}.odd")
        elif luck < 0.22:
            nodes[name] = template("{{ 6 // (input | string | length % 2) }}")
            ports[name].append(f"{name}.error")
        elif luck < 0.32:
            # The stand-in model repeats what it is told, with the titles of its sources.
            nodes[name] = agent()
        elif luck < 0.6 and called:
            nodes[name] = node("team", team=chance.choice(called))
        else:
            read = f" {{{{ {reading(known)} }}}}" if chance.random() < 0.4 else ""
            nodes[name] = template(f"{name}({{{{ input }}}}{read})")
    if chance.random() < 0.35:
        source = chance.choice(list(nodes))
        head = chance.choice(sorted(earlier[source] - {"ask"}))
        if nodes[head]["kind"] == "template":
            nodes[head]["settings"]["text"] += f"{{{{ results.{source} | length }}}}" * (
                chance.random() < 0.4
            )
        more = {"max_rounds": 2, "when": f"input | string | length < {chance.choice([20, 60, 999])}"}
        edges += [(f"{source} > {head}", more), (f"{source}.exhausted > answer", {})]
    if chance.random() < 0.3:
        chance.shuffle(edges)
    return team(nodes, *edges)


def random_projects(chance, nested):
    while True:
        inner = {"inner": random_team(chance)} if nested else {}
        made = opened(project(random_team(chance, list(inner)), **inner))
        if not errors(made):
            yield made


def test_random_selections_collapse_and_unpack_with_the_same_answers(runtime):
    chance, seen = random.Random(1), Counter()
    for before in random_projects(chance, nested=False):
        names = list(before.teams["main"].nodes)[1:-1]
        start = chance.randrange(len(names))
        chosen = [one for one in names[start : start + chance.randint(1, 4)] if chance.random() < 0.9]
        try:
            done = collapse(before, "main", chosen, (), "Part", CATALOGUE)
        except Inexact as refusal:
            assert "could then not run" not in refusal.message, (dumps(before), chosen)
            if not (chosen := widened(before, "main", refusal, chosen, CATALOGUE)):
                continue
            done = collapse(before, "main", chosen, (), "Part", CATALOGUE)
            seen["widened"] += 1
        back = unpack(done.project, "main", done.added[0], CATALOGUE).project
        expected = answers(runtime, before)
        for edited in (done.project, back):
            assert answers(runtime, edited) == expected, (dumps(before), chosen, dumps(edited))
            assert all(edited.layout[name].keys() == one.nodes.keys() for name, one in edited.teams.items())
        seen.update(done=1, handed=len(done.added) - 1, answered=any(output for _, output, _ in expected))
        seen["whole again"] += back.teams["main"].nodes.keys() == before.teams["main"].nodes.keys()
        if seen["done"] == SAMPLES:
            break
    assert min(seen["widened"], seen["handed"]) >= SAMPLES // 10, seen
    assert min(seen["answered"], seen["whole again"]) >= SAMPLES * 2 // 3, seen


def test_random_teams_unpack_with_the_same_answers(runtime):
    chance, count = random.Random(2), 0
    for before in random_projects(chance, nested=True):
        callers = [name for name, one in before.teams["main"].nodes.items() if one.kind == "team"]
        # A caught failure tells its node's id, which may have to change.
        if not callers or any(edge.port == "error" for edge in before.teams["inner"].edges):
            continue
        try:
            after = unpack(before, "main", chance.choice(callers), CATALOGUE).project
        except Inexact as refusal:
            assert "every round" in refusal.message, dumps(before)
            continue
        assert answers(runtime, after) == answers(runtime, before), (dumps(before), dumps(after))
        assert ("inner" in after.teams) == (len(callers) > 1)
        if (count := count + 1) == SAMPLES:
            break


def test_a_chain_becomes_one_card_and_the_gap_closes():
    nodes = {
        "a": template("a"),
        "b": template("{{ results.a }} {{ request }}"),
        "c": template("{{ results.b }}"),
    }
    before = opened(project(team(nodes, "ask > a > b > c > answer")))
    before = with_notes(before, "main", {"note": StickyNote(text="Why", at=(240, -200))})
    after = collapse(before, "main", {"ask", "a", "b"}, {"note"}, "First half", CATALOGUE).project
    assert wires(after) == ["ask > first_half", "first_half > c", "c > answer"]
    assert wires(after, "first_half") == ["input > a", "a > b", "b > output"]
    assert after.teams["main"].nodes["c"].settings == {"text": "{{ results.first_half }}"}
    assert after.layout["main"] == {"ask": (0, 0), "first_half": (240, 0), "c": (480, 0), "answer": (720, 0)}
    assert list(after.sticky_notes) == ["first_half"]
    back = unpack(after, "main", "first_half", CATALOGUE).project
    assert back == before


def test_a_model_is_told_exactly_the_same(runtime, server):
    """A reviewer reads the request by default. An agent gets several values under their sources' titles."""
    server.script = lambda body: (
        '{"verdict": "approve", "feedback": ""}' if "response_format" in body else echo(body)
    )
    nodes = {
        "facts": agent("Facts", title="Facts"),
        "side": agent("Side", title="Side"),
        "draft": agent("Draft", title="Draft"),
        "check": node("reviewer", title="Check"),
        "sum": agent("Sum", title="Sum"),
    }
    edges = "ask > facts > side > draft > check.done > sum > answer", "facts > draft", "ask > sum"
    before = opened(project(team(nodes, *edges), server))

    def told(edited):
        server.requests.clear()
        answers(runtime, edited)
        return sorted(str(request["messages"]) for request in server.requests)

    after = collapsed(before, "side", "draft", "check")
    assert [one.title for one in after.teams["main"].nodes.values()][-2:] == ["Hand-over", "Check"]
    assert after.teams["part"].nodes["check"].settings == {"task": "{{ request.question }}"}
    back = unpack(after, "main", "part", CATALOGUE).project
    assert sorted(wires(back)) == sorted(wires(before))
    assert told(before) == told(after) == told(back) != []


def test_members_go_along_and_a_time_limit_stays_one_for_each_step():
    nodes = {"boss": node("supervisor", members=["a"], policy={"undo": "b"}), "a": agent(), "b": agent()}
    before = opened(project(team(nodes, "ask > boss > answer") | {"policy": {"timeout": 5}}))
    after = collapsed(before, "boss")
    assert list(after.teams["part"].nodes) == ["input", "boss", "a", "b", "output"]
    assert (after.teams["part"].policy.timeout, after.teams["main"].nodes["part"].policy.timeout) == (
        5,
        MAX_SECONDS,
    )
    assert unpack(after, "main", "part", CATALOGUE).project.teams == before.teams


@pytest.mark.parametrize("path", sorted(bundled.EXAMPLES.glob("*.json")), ids=lambda path: path.stem)
def test_a_whole_example_collapses_and_comes_back(path):
    before = laid_out(load(path), CATALOGUE)
    after = collapsed(before, *before.teams["main"].nodes)
    back = unpack(after, "main", "part", CATALOGUE).project
    assert (len(after.teams["main"].nodes), errors(after)) == (3, [])
    assert back.teams["main"].nodes == before.teams["main"].nodes
    assert Counter(back.teams["main"].edges) == Counter(before.teams["main"].edges)


THREE = {"a": agent(), "b": agent(), "c": agent()}
LOOP = ("c > a", {"max_rounds": 2})


@pytest.mark.parametrize(
    ("nodes", "edges", "chosen", "message", "wider"),
    [
        (
            {},
            ["ask > answer"],
            "ask",
            "Input and Output stay where they are. Select the nodes between them.",
            "",
        ),
        (
            THREE,
            ["ask > a > b > c > answer"],
            "a c",
            "The work would leave the new team and come back into it. Select b too.",
            "a b c",
        ),
        (
            THREE,
            ["ask > a > b > c > answer", LOOP],
            "a b",
            "The selection has only one end of the loop from c to a. Select c too.",
            "a b c",
        ),
        (
            THREE,
            ["ask > a > b > answer", "ask > c > answer"],
            "b c",
            "A team has one Input, but b and c get different values. Select a too.",
            "a b c",
        ),
        (
            THREE,
            ["ask > a > c > answer", "ask > b > c"],
            "a b",
            "c would get one answer in place of several results. Select c too.",
            "a b c",
        ),
        (
            THREE | {"c": agent("{{ results.a }}")},
            ["ask > a > b > c > answer"],
            "a b",
            "c reads from a, which it could not see within another team. Select c too, or leave out a.",
            "a b c",
        ),
        (
            THREE | {"a": node("supervisor", members=["b", "c"])},
            ["ask > a > answer"],
            "b",
            "a calls b, and could not reach it there. Select a too.",
            "a b c",
        ),
        (
            THREE | {"b": agent("{{ results }}")},
            ["ask > a > b > c > answer"],
            "b c",
            "b reads all earlier results at once. Leave out b.",
            "",
        ),
    ],
)
def test_what_would_change_an_answer_is_refused_with_a_way_out(nodes, edges, chosen, message, wider):
    before = opened(project(team(nodes, *edges)))
    with pytest.raises(Inexact) as refusal:
        collapsed(before, *chosen.split())
    assert refusal.value.message == message
    assert widened(before, "main", refusal.value, chosen.split(), CATALOGUE) == set(wider.split())


def test_branches_that_exclude_each_other_may_meet_at_an_agent():
    nodes = THREE | {"r": node("router", routes=[{"name": "x", "when": "true"}])}
    before = opened(project(team(nodes, "ask > r.x > a > c > answer", "r > b > c")))
    after = collapsed(before, "r", "a", "b")
    assert wires(after) == ["ask > part", "part > c", "c > answer"]
    assert sorted(wires(unpack(after, "main", "part", CATALOGUE).project)) == sorted(wires(before))


@pytest.mark.parametrize(
    ("policy", "remedy"), [({"optional": True}, "Switch off"), ({"timeout": 9}, "Clear its time limit")]
)
def test_a_team_whose_failure_is_handled_as_one_is_not_unpacked(policy, remedy):
    main = team({"t": node("team", team="inner", policy=policy)}, "ask > t > answer")
    with pytest.raises(Inexact, match=remedy):
        unpack(opened(project(main, inner=team({}, "ask > answer"))), "main", "t", CATALOGUE)


def test_unpacked_nodes_keep_their_teams_defaults():
    inner = team({"a": agent()}, "ask > a > answer") | {"policy": {"retries": 0, "timeout": 7}}
    before = opened(project(team({"t": node("team", team="inner")}, "ask > t > answer"), inner=inner))
    after = unpack(before, "main", "t", CATALOGUE).project
    assert after.teams["main"].nodes["a"].policy == Policy(retries=0, timeout=7)
