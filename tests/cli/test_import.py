import json

import pytest
import yaml

from studio.errors import StudioError
from studio.project.file import dumps
from studio.project.importing import imported
from studio.project.importing.definition import MAX_STEPS
from studio.runtime.job import InvalidProjectError, Job
from tests.support.teams import settled, studio, studio_json, written
from tests.support.web_server import Answer, WebServer


@pytest.fixture
def web():
    with WebServer() as serving:
        yield serving


def step(name, **more):
    return {"name": name, "description": f"Do {name}", "agent": "far"} | more


def definition(*steps, endpoint="https://agents.example/run", retries=0, **settings):
    return {"steps": steps, "agents": [{"name": "far", "endpoint": endpoint, "retries": retries}]} | settings


def brought_in(folder, data):
    return imported([written(folder, data, "flow.json")])


def ran(runtime, folder, data, value="q"):
    job = Job.checked(brought_in(folder, data).project)
    return settled(runtime.start(job, value, grants=job.wants))


def sent(web):
    return [json.loads(seen.body) for seen in web.seen]


def test_the_command_writes_a_project_that_runs_in_order_with_the_earlier_results(tmp_path, web):
    steps = [step("Ship it", depends_on=["check"]), step("check"), step("tell", description="Say {{ x }} {#")]
    agents = written(tmp_path, [{"name": "far", "endpoint": web.origin, "colour": "red"}], "agents.json")
    out = tmp_path / "flow.studio"
    told = studio_json("import", agents, written(tmp_path, steps, "steps.json"), "--out", out)
    assert told["notes"][:2] == [
        "The agent 'far' has fields with no meaning here: colour.",
        "In the results that an endpoint is sent, 'Ship it' is ship_it.",
    ]
    web.answers = [Answer({"n": 1}), Answer({"n": 2}), Answer({"n": 3})]
    result = studio_json("run", out, "--input", "q", "--trust")
    assert result["output"] == {"ship_it": {"n": 2}, "check": {"n": 1}, "tell": {"n": 3}}
    assert [(one["task"], one["request"], one["results"]) for one in sent(web)] == [
        ("Do check", "q", {}),
        ("Do Ship it", "q", {"check": {"n": 1}}),
        ("Say {{ x }} {#", "q", {"check": {"n": 1}, "ship_it": {"n": 2}}),
    ]
    again = studio("import", agents, "--out", out)
    assert (again.returncode, "exists already" in again.stderr) == (2, True)


def test_every_way_to_hold_it_gives_the_same_project(tmp_path):
    data = definition(step("no"), step("b", depends_on=["no"], required=False, timeout=1500))
    data = json.loads(json.dumps(data)) | {
        "name": "Flow",
        "supervisor_strategy": "parallel",
        "timeout_ms": 9000,
    }
    variables = {
        "project_name": "Flow",
        "workflow_steps_json": json.dumps(data["steps"]),
        "specialist_agents_json": json.dumps(data["agents"]),
        "supervisor_strategy": ["Parallel", "sequential"],
        "timeout_ms": "9000",
        "_template": "x",
    }
    project = brought_in(tmp_path, data).project
    assert (project.limits.timeout, project.teams["main"].nodes["b"].policy.timeout) == (9, 1.5)
    texts = [
        json.dumps(variables),
        json.dumps({"cookiecutter": variables}),
        yaml.dump(data).replace("'no'", "no"),
    ]
    for text in texts:
        (tmp_path / "other").write_text(text, encoding="utf-16")
        assert dumps(imported([tmp_path / "other"]).project) == dumps(project)


@pytest.mark.parametrize(
    ("strategy", "edges"),
    [
        ("sequential", "request>a a>b b>c c>gather"),
        ("conditional", "request>a a>b b>c c>gather"),
        ("parallel", "request>a request>b request>c a>gather b>gather c>gather"),
        ("map_reduce", "request>a request>b a>c b>c c>gather"),
    ],
)
def test_the_strategy_gives_the_edges(tmp_path, strategy, edges):
    project, _ = brought_in(tmp_path, definition(*map(step, "abc"), supervisor_strategy=strategy))
    assert " ".join(f"{edge.source}>{edge.to}" for edge in project.teams["main"].edges[:-1]) == edges


def test_a_step_runs_after_one_that_was_skipped_or_was_optional_and_failed(runtime, tmp_path, web):
    steps = [
        step("a", required=False),
        step("b", condition="results.a.success == True"),
        step("c", depends_on=["b"]),
        step("d", condition="results.a.success == False and results.c.success"),
    ]
    web.answers = [Answer("no", status=400), Answer("C"), Answer("D")]
    summary = ran(runtime, tmp_path, definition(*steps, endpoint=web.origin, supervisor_strategy="parallel"))
    assert summary["output"] == {"a": None, "b": None, "c": "C", "d": "D"}


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("results.check-stock.data.count > 2", True),
        ("results['check-stock']['data']['tags'][0] == 'a && !b'", True),
        ("results.get('check-stock', {}).get('success', False) is True", True),
        ("results.check-stock.data.get('absent', 7) == 7", True),
        ("results.check-stock.data.absent != 'x'", True),
        ("results.check-stock.data.absent is None", True),
        ("results.check-stock.data.absent.deeper > 1", False),
        ("!results.check-stock.success || request.kind === 'rush'", True),
        ("not (results.check-stock.success and len(results.check-stock.data.tags) >= 1)", False),
        ("results.check-stock.data.tags.length * (1 + 1) in (2, 3)", True),
        ("input_data.kind.upper() not in ['RUSH']", False),
        (False, False),
    ],
)
def test_a_condition_means_what_it_did(runtime, tmp_path, web, condition, holds):
    web.answers = [Answer({"count": 3, "tags": ["a && !b"]}), Answer("ran")]
    data = definition(step("then", condition=condition), step("check-stock"), endpoint=web.origin)
    output = ran(runtime, tmp_path, data, {"kind": "rush"})["output"]
    assert (output["then"] is not None, len(web.seen)) == (holds, 1 + holds)


@pytest.mark.parametrize("condition", ["results.a.error", "results.z.success", "open('x')", "a ="])
def test_a_condition_that_cannot_be_rewritten_is_kept_and_stops_the_run(tmp_path, condition):
    project, notes = brought_in(tmp_path, definition(step("a"), step("b", condition=condition)))
    assert notes[0].startswith("The condition of 'b' could not be rewritten, since ")
    assert notes[0] in project.sticky_notes["main"]["import"].text
    assert [edge.when for edge in project.teams["main"].edges if edge.when] == [f"TO REWRITE: {condition}"]
    with pytest.raises(InvalidProjectError):
        Job.checked(project)


def test_retries_follow_any_failure_of_the_server_and_a_rehearsal_still_sends_nothing(runtime, tmp_path, web):
    web.answers = [Answer("oops", status=500), Answer("fine")]
    data = definition(step("a"), endpoint=web.origin, retries=1)
    assert ran(runtime, tmp_path, data)["output"] == {"a": "fine"}
    job = Job.checked(brought_in(tmp_path, data).project.model_copy(update={"rehearsal": True}))
    assert (settled(runtime.start(job, "q", grants=job.wants))["status"], len(web.seen)) == ("completed", 2)


def test_a_password_or_key_in_an_address_is_reported_and_left_out(tmp_path):
    endpoint = "https://ann:hunter2@agents.example/run?v=2&api_key=hunter3"
    project, notes = brought_in(tmp_path, definition(step("a", token="hunter4"), endpoint=endpoint))
    assert project.teams["main"].nodes["a"].settings["address"] == "https://agents.example/run?v=2"
    assert "hunter" not in dumps(project)
    assert any("may be a password or key" in note for note in notes)


def test_the_most_steps_still_make_a_sound_project(tmp_path):
    Job.checked(brought_in(tmp_path, definition(*(step(f"s{at}") for at in range(MAX_STEPS)))).project)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (
            definition(step("a", depends_on="b"), step("b", condition="results.a.success")),
            "wait for each other",
        ),
        (definition(step("a", agent="fare")), "'fare', which is not defined. Did you mean 'far'?"),
        (definition(step("a", depends_on=["z"])), "depends on 'z', which is not defined"),
        (definition(step("a"), step("a")), "Two steps are called 'a'"),
        (definition(step("a", timeout="soon")), "Step no. 1 cannot be read. timeout should be"),
        (definition(step("a"), supervisor_strategy="random"), "should be 'sequential', 'parallel'"),
        (definition(*(step(f"s{at}") for at in range(MAX_STEPS + 1))), "may have 180 steps"),
        ([step("a")], "No list of agents"),
        ({"workflow_steps_json": "[{"}, "is not valid JSON at line 1"),
    ],
)
def test_a_faulty_definition_is_refused_with_the_cause(tmp_path, data, words):
    with pytest.raises(StudioError) as refusal:
        brought_in(tmp_path, data)
    assert words in refusal.value.message


def test_yaml_may_merge_one_entry_into_another(tmp_path):
    (tmp_path / "flow.yaml").write_text(
        "steps: [{name: a, agent: second}]\nagents:\n"
        "  - &first {name: first, endpoint: 'https://agents.example/run', retries: 2}\n"
        "  - {retries: 1, <<: *first, name: second}\n"
    )
    node = imported([tmp_path / "flow.yaml"]).project.teams["main"].nodes["a"]
    assert (node.settings["address"], node.policy.retries) == ("https://agents.example/run", 1)


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("steps:\n\t- name: a", "It has tabs"),
        ('```json\n{"steps": []}\n```', "It has ``` marks"),
        ('{\n\t"steps":\xa0[]}', "It has no-break spaces"),
        ('{\n\t"steps": [],}', "Correct it there."),
    ],
)
def test_what_cannot_be_seen_in_an_editor_is_named(tmp_path, text, remedy):
    (tmp_path / "flow").write_text(text, encoding="utf-8")
    with pytest.raises(StudioError, match=remedy):
        imported([tmp_path / "flow"])


def test_a_condition_on_the_request_can_be_met_from_the_terminal(command, tmp_path, web):
    data = definition(step("a", condition="input.kind == 'rush'"), endpoint=web.origin)
    notes = command("import", written(tmp_path, data), "--out", "flow.json", "--json").json["notes"]
    assert notes[0].startswith("A condition reads a field of the request")
    web.answers = [Answer("ran")]
    done = command("run", "flow.json", "--input", '{"kind": "rush"}', "--trust", "--json")
    assert (done.json["output"], sent(web)[0]["request"]) == ({"a": "ran"}, {"kind": "rush"})
