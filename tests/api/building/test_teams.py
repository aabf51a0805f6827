"""What the builders compile to, seen by running it."""

import json
import threading
from dataclasses import dataclass
from datetime import date
from functools import reduce
from typing import Literal

import pytest

import studio
from studio import (
    Agent,
    Approval,
    Extension,
    Function,
    Group,
    LoopAgent,
    Node,
    Parallel,
    Pipeline,
    Supervisor,
)
from tests.support import teams
from tests.support.model_server import Say, Status
from tests.support.teams import decision, echo, in_turn, wanted_keys


def shout(text):
    """Says it louder.

    And nothing else."""
    return text.upper()


def count(text):
    return len(text)


def done(result):
    return [step.key for step in result.steps if step.state == "done"]


def test_a_parallel_stage_works_together_and_keeps_its_order(model):
    both = threading.Barrier(2, timeout=60)

    def first(text):
        both.wait()
        return 1

    def second(text):
        both.wait()
        return [2]

    result = Pipeline(Agent("writer", "W"), Parallel(first, second, shout), repr, model=model).run("q")
    assert result.output == "[1, [2], 'W(Q)']"
    assert done(result) == ["input", "writer", "first", "second", "shout", "repr", "output"]


def test_an_approval_can_edit_and_nothing_later_runs_after_a_rejection():
    team = Pipeline(Parallel(Approval("Send?"), count), repr)
    waiting = team.run("abc")
    assert [(one.prompt, one.value) for one in waiting.waiting] == [("Send?", "abc")]
    assert waiting.approve("edited").output == "['edited', 3]"
    rejected = team.run("abc").reject()
    assert (rejected.status, rejected.output, "repr" in done(rejected)) == ("completed", None, False)

    team = Pipeline(Approval(rejected=lambda said: f"No: {said['reason']}"), Parallel(shout, count))
    assert team.check() == []
    assert team.run("abc").reject("rude").output == "No: rude"
    assert team.run("abc").approve().output == ["ABC", 3]


def test_parts_nest_and_one_part_serves_in_several_places(server, model):
    server.script = lambda body: decision("panel", "polish_2") if wanted_keys(body) else echo(body)[:12]
    writer = Agent("writer", "W")
    polish = Pipeline(writer, shout, name="polish", description="Makes it shine.")
    panel = Group("panel", [writer, polish], max_rounds=2, description="Talks.")
    team = Pipeline(writer, Supervisor("lead", [panel, polish], synthesise=False), model=model)
    assert team.check() == []
    assert [key for key in done(team.run("q")) if "put" not in key] == [
        "writer",
        "lead",
        "lead#3/panel",
        "lead#3/panel#0/writer_2",
        "lead#3/panel#2/polish",
        "lead#3/panel#2/polish#0/writer",
        "lead#3/panel#2/polish#0/shout",
        "lead#6/polish_2",
        "lead#6/polish_2#0/writer",
        "lead#6/polish_2#0/shout",
    ]
    assert "- panel: Talks.\n- polish_2: Makes it shine." in teams.system(server.requests[1])
    assert list(team._assembled().project.teams) == ["main", "polish"]


def test_a_loop_agent_goes_on_until_it_is_done(server, model):
    server.script = in_turn("one", "two\nDONE")
    assert LoopAgent("poet", model=model).run("q").output == "two"


def test_each_agent_has_its_own_model_or_else_that_of_what_it_is_in(server):
    def named(name):
        return {"provider": "openai-compatible", "base_url": server.url, "model": name}

    server.script = lambda body: Status(400) if body["model"] == "broken" else "fine"
    inner = Pipeline(
        Agent("b"), Agent("c", model=named("broken"), fallback_model=named("spare")), model=named("inner")
    )
    assert Pipeline(Agent("a"), inner, Agent("d"), model=named("outer")).run("q").output == "fine"
    assert [body["model"] for body in server.requests] == ["outer", "inner", "broken", "spare", "outer"]
    models = Pipeline(Agent("a", model=named("only")), shout)._assembled().project.models
    assert {name: one.model for name, one in models.items()} == {"default": "only"}


@pytest.mark.parametrize(
    ("chosen", "output"),
    [
        ("shout", "AB"),
        (count, 2),
        (None, "ab"),
        ({"count": [1, 2, 3]}, 3),
        ({count: "four", "Shout": "x"}, "## Count\n4\n\n## Shout\nX"),
    ],
)
def test_a_rule_routes_with_no_model(chosen, output):
    # The stage before it takes the id of one member.
    team = Pipeline(
        Function(str.strip, name="count"), Supervisor("lead", [shout, count], rule=lambda request: chosen)
    )
    assert team.run("ab").output == output


def test_an_adaptive_rule_sees_the_results_and_the_model_writes_the_answer(server, model):
    writer = Agent("writer", "W")

    async def rule(request, results):
        return None if "count" in results else {"count": results["writer"]} if results else writer

    result = Supervisor("lead", [writer, count], "Sum up.", rule=rule, strategy="adaptive", model=model).run(
        "q"
    )
    assert result.output.endswith("## Writer\nW(q)\n\n## Count\n4)")
    assert len(server.requests) == 2


def test_a_rule_that_names_a_stranger_fails_with_the_members():
    error = Supervisor("lead", [shout, count], rule=lambda request: "shuot").run("q").error
    assert (error.code, error.message) == (
        "bad_route",
        'Lead got "shuot" from its rule lambda, which is none of its members. '
        "Have it return one or a list of these, or None: shout, count.",
    )


def test_any_kind_takes_builders_for_its_teams_and_ports(server, model):
    def fragile(text):
        return 10 // int(text)

    routes = [{"name": "loud", "when": "'!' in input"}]
    each = Pipeline(
        Node("router", routes=routes, branches={"loud": shout, "default": count}),
        Node("template", text="<{{ input }}>"),
    )
    assert Node("map", team=each).run(["a!", "abc"]).output == ["<A!>", "<3>"]
    careful = Node("function", target=fragile, branches={"error": lambda error: error["code"]})
    assert [careful.run(text).output for text in "50"] == [2, "function_error"]

    server.script = in_turn(
        "bad", {"verdict": "revise", "feedback": "More."}, "good", {"verdict": "approve", "feedback": ""}
    )
    assert (
        Pipeline(Agent("writer"), Node("reviewer", max_rounds=3), shout, model=model).run("q").output
        == "GOOD"
    )


@dataclass
class Ticket:
    urgency: Literal["low", "high"]
    due: date | None
    tags: list[str]


@dataclass
class Order:
    item: str
    amount: int = 1


def test_dataclasses_give_the_fields_and_come_back_as_instances(server, model):
    def file(ticket: Ticket):
        return {"year": ticket.due.year, "ticket": ticket}

    def total(order: Order):
        return order.amount * 2

    said = {"urgency": "high", "due": "2027-01-31", "tags": ["a"]}
    server.script = in_turn(said)
    assert Pipeline(Agent("triage", output=Ticket), file, model=model).run("q").output == {
        "year": 2027,
        "ticket": said,
    }
    assert wanted_keys(server.requests[0]) == ["urgency", "due", "tags"]
    shop = Pipeline(total, input=Order)
    assert [shop.run(order).output for order in ({"item": "tea", "amount": 4}, {"item": "tea"})] == [8, 2]
    with pytest.raises(studio.StudioError, match="item"):
        shop.run({"amount": 4})


def test_a_loaded_project_is_a_part_with_its_own_models_and_paths(server, tmp_path):
    (skill := tmp_path / "there" / "tea").mkdir(parents=True)
    (skill / "SKILL.md").write_text("---\nname: tea\ndescription: Brews tea.\n---\nBoil.")
    data = teams.project(
        teams.team({"t": teams.node("team", team="inner")}, "ask > t > answer"),
        server,
        inner=teams.team({"a": teams.agent("Theirs", extensions=["calc"])}, "ask > a > answer"),
    ) | {"name": "Inner", "extensions": {"calc": {"kind": "skills", "settings": {"paths": ["tea"]}}}}
    file = teams.written(skill.parent, data)
    mine = Agent("mine", use=[Extension("calculator", name="calc")])
    team = Pipeline(mine, studio.load(file, trust=True), model="rehearsal")
    assert "- tea: Brews tea." in team.run("q").output
    assert len(server.requests) == 1
    team.save(tmp_path / "both.json")
    assert json.loads((tmp_path / "both.json").read_text())["extensions"]["calc_2"]["settings"] == {
        "paths": ["there/tea"]
    }
    with pytest.raises(studio.StudioError, match="trust"):
        Pipeline(shout, studio.load(file, trust=False)).run("q")
    with pytest.raises(studio.StudioError, match="is a rehearsal"):
        Pipeline(shout, studio.load(file, trust=True, rehearse=True)).run("q")


def test_a_builder_is_a_tool_and_peers_share_an_extension(server, model):
    server.script = in_turn(Say(calls=[("loud", {"task": "a"})]), Say(calls=[("list_agents", {})]), "x", "y")
    first = Agent("first", use=[Pipeline(shout, name="loud"), "a2a"])
    assert Pipeline(first, Agent("second", "Two", use=["a2a"]), model=model).run("q").output == "y"
    told = [one["content"] for one in server.requests[2]["messages"] if one["role"] == "tool"]
    assert told == ["A", "The other agents are:\n- second: Two"]


class Needy:
    def __init__(self, key): ...
    def __call__(self, text): ...


class Misspelt:
    def before_mesage(self, text): ...


class Greedy:
    def after_message(self, text, more): ...


@dataclass
class Deep:
    order: Order


def lock(held: threading.Event): ...


def in_itself():
    agent = Agent("a")
    agent.use(Pipeline(agent))


@pytest.mark.parametrize(
    ("build", "said"),
    [
        (lambda: Agent("a", model="gpt-5"), "There is no provider 'gpt-5'"),
        (lambda: Agent("a", max_turn=3), "Agent('a') has no setting 'max_turn'. Did you mean 'max_turns'?"),
        (lambda: Agent("a", max_turns=0), "max_turns should be greater than or equal to 1"),
        (lambda: Agent("a", "Hi {{ x"), "has a mistake in 'Instructions'"),
        (lambda: Agent("a", retries=-1), "retries should be greater"),
        (lambda: Agent("a", use=shout), "Put [ ] around it."),
        (lambda: Agent("a", tools=[shout]), "has no setting 'tools'. Give an agent its tools as use=[…]."),
        (lambda: Agent("a").use([shout]), "use(*tools)"),
        (lambda: studio.Skill("Be brief."), "A Skill is made of a function, not of text."),
        (lambda: Supervisor("s", "Route.", [shout]), "Write Supervisor(name, [a, b], instructions)."),
        (lambda: Pipeline(shout).run("a", decide=True), "decide takes a function"),
        (lambda: Agent("a", output=Deep), "The field 'order' of Deep"),
        (lambda: Agent(shout), "needs a short name"),
        (lambda: Agent("a").use(lambda x: x), "Tool(…, name='double')"),
        (lambda: Agent("a").use(lock), "a model cannot write a value of the type threading.Event"),
        (lambda: Agent("a").use(shout).use(shout), "already uses 'shout'"),
        (lambda: Agent("a").use("calculater"), "Did you mean 'calculator'?"),
        (lambda: Agent("a").use("knowledge"), "has no documents"),
        (lambda: Agent("a").use(Misspelt), "Call it before_message."),
        (lambda: Agent("a").use(Greedy()), "Write: def after_message(self, text)"),
        (lambda: Agent("a").use(3), "int cannot be an extension"),
        (lambda: Agent("a").use(count).remove(shout), "it uses count"),
        (in_itself, "because it is a part of that"),
        (lambda: Pipeline("name", shout), "Pipeline(a, b, name='name')"),
        (lambda: Pipeline([shout, count]), "Parallel(a, b)"),
        (lambda: Pipeline(Needy), "Give an instance of it."),
        (lambda: Pipeline(lambda a, b: a), "lambda(a, b) cannot be called with what it would get"),
        (lambda: Pipeline(studio.Tool(shout)), "agent.use(…)"),
        (lambda: Pipeline(Node("reviewer")).check(), "sends work back to the stage before it"),
        (lambda: reduce(lambda inner, _: Pipeline(inner), range(500), shout).check(), "nested too deeply"),
        (lambda: Parallel(shout), "at least two branches"),
        (lambda: Supervisor("s", []), "has no members"),
        (lambda: Supervisor("s", [shout, Agent("Shout")]), "two members called 'shout'"),
        (lambda: Supervisor("s", [shout], rule=count, strategy="adaptive"), "def rule(request, results)"),
        (lambda: Supervisor("s", [shout]).use(count), "Give them to an Agent"),
        (lambda: Group("g", [shout], "Pick.", mode="turns"), 'mode="moderator"'),
        (lambda: Node("map"), "as team="),
        (lambda: Node("template", text=object()), "The setting 'text' of Node('template') is not JSON"),
        (lambda: Node("router", routes=[{"name": "a", "wen": "x"}]), "Did you mean 'when'?"),
        (lambda: Node("approval", branches={"reject": shout}), "Did you mean 'rejected'?"),
    ],
)
def test_a_mistake_is_refused_where_it_is_made_with_the_remedy(build, said):
    with pytest.raises(studio.StudioError) as refusal:
        build()
    assert said in refusal.value.message


def test_false_is_never_approved_as_an_edit_of_something_else():
    waiting = Pipeline(shout, Approval()).run("a")
    with pytest.raises(studio.StudioError, match=r"call approve\(\) or reject\(\)"):
        waiting.approve(False)
    assert waiting.approve().output == shout("a")
    assert Pipeline(Approval()).run(True).approve(False).output is False


def test_a_function_that_returns_a_whole_result_is_told_of_its_output():
    error = Pipeline(lambda text: Pipeline(shout).run(text)).run("a").error
    assert "it is a run's Result, whose answer is its .output." in error.message


def test_a_loaded_part_needs_trust_only_for_what_it_wants_itself(tmp_path):
    def part(step, **options):
        data = teams.project(teams.team({"say": step}, "ask > say > answer"))
        return studio.load(teams.written(tmp_path, data), **options)

    assert Pipeline(shout, part(teams.template("<{{ input }}>"))).run("a").output == f"<{shout('a')}>"
    code = teams.node("function", target="builtins:len")
    for built in (Pipeline(len, Pipeline(part(code))), Agent("a", model="rehearsal", use=[part(code)])):
        with pytest.raises(studio.StudioError) as refusal:
            built.run("a")
        assert (refusal.value.code, refusal.value.message.count("\n  - ")) == ("not_trusted", 1)
    assert Pipeline(str.upper, part(code, trust=True)).run("abc").output == 3
