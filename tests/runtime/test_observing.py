import json
import os

import pytest
from prometheus_client.parser import text_string_to_metric_families

from studio.errors import StudioError
from studio.runtime.observing import observe
from studio.runtime.runs import Runtime
from tests.providers.calling import model_at, one_agent
from tests.support.api_server import ApiServer, speaks
from tests.support.collector import collector
from tests.support.model_server import Say, Status
from tests.support.serving import serving
from tests.support.teams import (
    agent,
    in_turn,
    node,
    outcome,
    project,
    studio,
    studio_json,
    team,
    user,
    written,
)
from tests.support.web_server import Answer, WebServer

TRACE, SPAN = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"


def nested(server):
    server.script = in_turn(
        Say(calls=[("calculator", {"expression": "6*7"})]), Say("private answer", usage=(20, 7))
    )
    inner = team({"sums": agent("private instructions", extensions=["calc"])}, "ask > sums > answer")
    main = team(
        {"part": node("team", team="inner"), "check": node("approval")}, "ask > part > check > answer"
    )
    return project(main, server, inner=inner)


def lines_of(text):
    return [json.loads(line) for line in text.splitlines()]


def test_a_run_that_two_processes_carry_is_one_trace_and_one_log_without_content(tmp_path, server):
    log = tmp_path / "log.jsonl"
    with collector() as got:
        flags = ("--otel", got.url, "--json-log", log)
        path = written(tmp_path, nested(server))
        run_id = studio_json("run", path, "--input", "private question", "--trust", *flags, code=3)["run_id"]
        studio_json("approve", run_id, *flags)

    names = {span.id: span.name for span in got.spans}
    assert sorted((names.get(span.parent, ""), span.name) for span in got.spans) == [
        ("", "invoke_workflow team"),
        ("invoke_agent sums", "chat demo"),
        ("invoke_agent sums", "chat demo"),
        ("invoke_agent sums", "execute_tool calculator"),
        ("invoke_workflow team", "approval check"),
        ("invoke_workflow team", "input ask"),
        ("invoke_workflow team", "output answer"),
        ("invoke_workflow team", "team part"),
        ("team part", "input ask"),
        ("team part", "invoke_agent sums"),
        ("team part", "output answer"),
    ]
    chats = [span.attributes for span in got.spans if span.name == "chat demo"]
    assert [(one["gen_ai.usage.input_tokens"], one["gen_ai.response.finish_reasons"]) for one in chats] == [
        (10, ["tool_call"]),
        (20, ["stop"]),
    ]
    assert b"private" not in got.bodies + log.read_bytes()
    assert b"6*7" not in got.bodies

    lines = lines_of(log.read_text())
    runs = [line["event"] for line in lines if line["event"] != "step_ended"]
    assert runs == ["run_started", "run_waiting", "run_resumed", "run_completed"]
    assert len({line["trace_id"] for line in lines} | {span.trace for span in got.spans}) == 1
    steps = [line for line in lines if line["event"] == "step_ended"]
    assert sorted(line["span_id"] for line in [*steps, lines[-1]]) == sorted(
        span.id for span in got.spans if "studio.attempts" not in span.attributes
    )
    assert all(line["duration_ms"] >= 0 and line["request_id"] == run_id for line in steps)
    assert (lines[-1]["input_tokens"], lines[-1]["output_tokens"]) == (30, 12)


def test_content_is_sent_when_asked_for_but_never_a_key(home, server):
    with collector() as got, observe(Runtime(home), None, got.url, True, pytest.fail) as runtime:
        runtime.secrets.conceal("planted-key-0123456789")
        outcome(runtime, nested(server), "use planted-key-0123456789")
    first, tool, last = (span.attributes for span in got.spans if "studio.attempts" in span.attributes)
    assert json.loads(first["gen_ai.input.messages"]) == [
        {"role": "system", "parts": [{"type": "text", "content": "private instructions"}]},
        {"role": "user", "parts": [{"type": "text", "content": "use [key]"}]},
    ]
    assert (tool["gen_ai.tool.call.arguments"], tool["gen_ai.tool.call.result"]) == (
        '{"expression": "6*7"}',
        "42",
    )
    assert json.loads(last["gen_ai.output.messages"])[0]["parts"] == [
        {"type": "text", "content": "private answer"}
    ]


def test_content_without_a_collector_gets_a_warning(home):
    warnings = []
    observe(Runtime(home), None, None, True, warnings.append).close()
    assert [one.partition(",")[0] for one in warnings] == [
        "--otel-content (STUDIO_OTEL_CONTENT) has no effect"
    ]


@pytest.mark.parametrize(
    ("variables", "service"),
    [
        ({}, b"supervisor-studio"),
        ({"OTEL_RESOURCE_ATTRIBUTES": "service.name=billing"}, b"billing"),
        ({"OTEL_RESOURCE_ATTRIBUTES": "service.name=billing", "OTEL_SERVICE_NAME": "orders"}, b"orders"),
    ],
)
def test_the_service_and_the_provider_have_their_conventional_names(home, monkeypatch, variables, service):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with (
        ApiServer(lambda _: speaks("azure", "Hi")) as azure,
        collector() as got,
        observe(Runtime(home), None, got.url, False, pytest.fail) as runtime,
    ):
        outcome(runtime, one_agent(model_at(azure, "azure")))
    assert [name for name in (b"supervisor-studio", b"billing", b"orders") if name in got.bodies] == [service]
    [chat] = [span.attributes for span in got.spans if span.name == "chat demo"]
    assert chat["gen_ai.provider.name"] == "azure.ai.openai"


def test_a_collector_that_refuses_costs_one_warning_and_stderr_stays_json(tmp_path):
    path = written(tmp_path, project(team({"no": node("fail")}, "ask > no", "ask > answer")))
    with WebServer() as web:
        web.answers = [Answer(status=404)]
        done = studio(
            "run", path, "--input", "q", env=os.environ | {"STUDIO_OTEL": web.origin, "STUDIO_JSON_LOG": "-"}
        )
    lines = lines_of(done.stderr)
    assert [line["error"] for line in lines if line["event"] == "run_failed"] == ["failed_on_purpose"]
    assert sum("does not take spans" in line.get("message", "") for line in lines) == 1


@pytest.mark.parametrize(
    ("log", "otel", "words"),
    [("nowhere/log", None, "cannot be written"), (None, "localhost:4318", "Write it like")],
)
def test_what_cannot_work_is_refused_before_any_run(home, tmp_path, log, otel, words):
    with pytest.raises(StudioError, match=words):
        observe(Runtime(home), log and str(tmp_path / log), otel, False, pytest.fail)


def test_a_server_counts_its_runs_and_joins_the_callers_trace(tmp_path, server):
    answers = {"again": iter([Status(503), "fine"]), "bad": iter([Status(400)])}
    server.script = lambda body: next(answers[user(body)])
    data, log = project(team({"writer": agent()}, "ask > writer > answer"), server), tmp_path / "log.jsonl"
    with (
        collector() as got,
        serving(tmp_path, data, "--trust", "--otel", got.url, "--json-log", log) as served,
    ):
        served.ask({"input": "again"}, traceparent=f"00-{TRACE}-{SPAN}-01", x_request_id="order-17")
        bad = served.ask({"input": "bad"}, traceparent=f"00-{'1' * 32}-{SPAN}-00")[1]["run_id"]
        for named in (bad, "anything"):
            served.ask({}, path=f"/workflow/cancel/{named}", x_request_id="stop")
        assert served.ask(method="GET", path="/metrics", authorization=None)[0] == 401
        text = served.send(method="GET", path="/metrics").getresponse().read().decode()
    figures = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    writer = ("agent", "writer", "main")
    expected = {
        ("studio_runs_total", "completed", "main"): 1,
        ("studio_runs_total", "failed", "main"): 1,
        ("studio_runs_total", "cancelled", "main"): 0,
        ("studio_runs_in_progress",): 0,
        ("studio_run_duration_seconds_count", "completed", "main"): 1,
        ("studio_step_duration_seconds_count", *writer): 2,
        ("studio_step_errors_total", "model_request_refused", *writer): 1,
        ("studio_retries_total", *writer): 1,
        ("studio_tokens_total", *writer, "input"): 10,
        ("studio_tokens_total", *writer, "output"): 5,
        ("studio_http_requests_total", "POST", "/", "200"): 2,
    }
    assert {key: figures.get(key) for key in expected} == expected

    # The second caller's trace is not sampled.
    assert {span.trace for span in got.spans} == {TRACE}
    assert [span.parent for span in got.spans if span.name.startswith("invoke_workflow")] == [SPAN]
    own = [line for line in lines_of(log.read_text()) if line["request_id"] == "order-17"]
    assert {line["trace_id"] for line in own} == {TRACE}
    assert {line["event"] for line in own} == {"run_started", "step_ended", "run_completed", "request"}
    stops = [line for line in lines_of(log.read_text()) if line["request_id"] == "stop"]
    assert {line["status"]: line.get("run_id") for line in stops} == {409: bad, 404: None}
