"""Following, deciding, cancelling and retrying runs over HTTP."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from studio.errors import StudioError
from studio.serve import stream
from studio.serve.answers import consent_to
from tests.support.hosted import audit_of, chain, holding, hosted, refusal_in
from tests.support.model_server import Status
from tests.support.serving import TOKEN
from tests.support.teams import agent, echo, node, project, team, template, two_views, until

NO_RUN = "20300101-000000-00000000"
CHECKED = project(
    team(
        {"check": node("approval"), "no": template("No: {{ input.reason }}")},
        "ask > check.approved > answer",
        "check.rejected > no > answer",
    )
)


def lines_in(events):
    return [(event["id"], event["text"]) for event in events if event["type"] == "log"]


def test_a_stream_that_breaks_goes_on_where_it_was(tmp_path, server, runtime, monkeypatch):
    monkeypatch.setattr(stream, "SECONDS_BETWEEN_KEEP_ALIVES", 0.05)
    go = holding(server, "B")
    with hosted(tmp_path, chain(server)) as client:
        started = client.post("/workflow/start", json={"input": "x"})
        run_id = started.json()["run_id"]
        assert (started.status_code, started.json()["status"]) == (202, "running")
        assert client.get(started.headers["location"]).json()["run_id"] == run_id
        until(
            lambda: [
                step for step in client.hosting.site.runtime.open(run_id).steps() if step["text"] == "B(A"
            ]
        )
        with client.events(run_id) as events:
            first = list(iter(lambda: next(events), {"type": "comment"}))
        with client.events(run_id, lines_in(first)[-1][0]) as events:
            second = [next(events)]
            go.set()
            second += events
        log = [(number, line["text"]) for number, line in enumerate(runtime.open(run_id).log(), 1)]
        assert lines_in(first + second) == log
        assert "".join(event["text"] for event in second if event["type"] == "text") == "(x))"
        assert [one["state"] for one in second if one["type"] == "step" and one["node"] == "b"] == [
            "running",
            "done",
        ]
        assert second[-1] == {"type": "result", **client.status(run_id)}
        assert second[-1]["output"] == "B(A(x))"
        with client.events(run_id, 999_999_999) as events:
            assert (lines_in(late := list(events)), late[-1]) == ([], second[-1])
        wrong = client.get(f"/workflow/events/{run_id}", headers={"last-event-id": "-1"})
        assert refusal_in(wrong) == (400, "bad_request")


def test_a_request_is_listed_and_then_approved_edited_or_rejected(tmp_path):
    with hosted(tmp_path, CHECKED) as client:
        results = [client.run(value) for value in ("a", "b", {"n": 1}, "d")]
        listed = client.get("/workflow/approvals").json()
        assert [{"run_id": one["run_id"], "due": None, **one["waiting"][0]} for one in results] == [
            {key: value for key, value in one.items() if key != "since"} for one in listed
        ]
        a, b, c, d = (one["run_id"] for one in results)
        for action, run_id, body, refused in (
            ("approve", a, {"id": "other"}, (409, "nothing_waiting")),
            ("approve", a, {"id": 1}, (400, "bad_request")),
            ("approve", a, {"approved": False}, (400, "bad_request")),
            ("approve", a, {"value": {"n": 2}}, (422, "bad_edit")),
            ("approve", c, {"value": "text"}, (422, "bad_edit")),
            ("approve", a, {"value": f"original:{'0' * 32}"}, (422, "bad_input")),
            ("answer", a, {"value": "no"}, (409, "not_a_question")),
            ("retry", a, {}, (409, "not_ended")),
        ):
            assert refusal_in(client.act(action, run_id, **body)) == refused
        assert client.act("approve", a, id=listed[0]["id"]).json()["output"] == "a"
        assert client.act("approve", b, value=f"B {TOKEN}").json()["output"] == "B [key]"
        assert client.act("approve", c, value={"n": None}).json()["output"] == {"n": None}
        assert client.act("reject", d, reason="Too long.").json()["output"] == "No: Too long."
        assert client.get("/workflow/approvals").json() == []
        assert refusal_in(client.act("reject", a)) == (409, "nothing_waiting")


def test_an_edit_may_keep_the_file_that_was_shown_and_name_no_other():
    file = {"id": f"original:{'a' * 32}", "text": "old"}
    ask = {"question": {"kind": "approval", "value": file}}
    assert consent_to(ask, file | {"text": "new"})["value"] == file | {"text": "new"}
    with pytest.raises(StudioError, match="names a file"):
        consent_to(ask, file | {"id": f"original:{'b' * 32}"})


def test_of_decisions_at_the_same_moment_one_counts_and_the_others_hear_so(tmp_path, home):
    with hosted(tmp_path, CHECKED) as client, ThreadPoolExecutor(8) as pool:
        run_id = client.run()["run_id"]
        answers = list(pool.map(lambda number: client.act("approve", run_id, value=str(number)), range(8)))
        assert sorted(one.status_code for one in answers) == [200] + [409] * 7
        assert answers[int(client.status(run_id)["output"])].status_code == 200
    assert [entry["action"] for entry in audit_of(home)].count("approve") == 1


def test_a_question_is_answered_by_its_fields(tmp_path):
    form = node("ask", answer="form", fields=[{"name": "age", "type": "number", "required": True}])
    with hosted(tmp_path, project(team({"form": form}, "ask > form > answer"))) as client:
        first, second = client.run()["run_id"], client.run()["run_id"]
        assert refusal_in(client.act("answer", first, value={"age": "old"})) == (422, "bad_field")
        assert refusal_in(client.act("answer", first)) == (400, "bad_request")
        assert refusal_in(client.act("approve", first)) == (422, "bad_field")
        assert client.act("answer", first, value={"age": 7}).json()["output"] == {"age": 7}
        assert client.act("answer", second, value="8").json()["output"] == {"age": 8}


def test_a_run_is_cancelled_at_work_or_waiting_but_not_once_it_has_completed(tmp_path, server):
    holding(server, "For(slow")
    with hosted(tmp_path, two_views(server)) as client, ThreadPoolExecutor(1) as pool:
        answer = pool.submit(client.run, "slow")
        until(lambda: len(server.requests) == 2)
        [at_work] = client.get("/workflow/history?status=running").json()
        for run_id in (at_work["run_id"], at_work["run_id"], client.run()["run_id"]):
            cancelled = client.act("cancel", run_id)
            assert (cancelled.status_code, cancelled.json()["status"]) == (200, "cancelled")
        assert answer.result()["status"] == "cancelled"
        server.hung_up.wait()
        done = client.act("approve", client.run()["run_id"]).json()["run_id"]
        assert refusal_in(client.act("cancel", done)) == (409, "already_ended")


def test_a_retry_repeats_only_what_failed_and_its_key_gives_the_same_run(tmp_path, server):
    server.script = lambda body: Status(400, "No.") if echo(body).startswith("B") else echo(body)
    with hosted(tmp_path, chain(server)) as client:
        failed = client.run()["run_id"]
        server.script = echo
        again = [client.post(f"/workflow/retry/{failed}", headers={"idempotency-key": "k"}) for _ in range(2)]
        [(status, run_id)] = {(one.status_code, one.json()["run_id"]) for one in again}
        assert (status, client.settled(run_id)["output"]) == (202, "B(A(x))")
        assert client.status(failed)["status"] == "failed"
    assert list(map(echo, server.requests)) == ["A(x)", "B(A(x))", "B(A(x))"]


def test_a_conversation_goes_on_after_a_run_that_has_ended(tmp_path, server):
    data = project(team({"a": agent("A", extensions=["memory"])}, "ask > a > answer"), server)
    holding(server, "A(slow")
    with hosted(tmp_path, data | {"extensions": {"memory": {"kind": "memory"}}}) as client:
        client.run("two", after=client.run("one")["run_id"])
        assert [one["content"] for one in server.requests[1]["messages"][1:]] == ["one", "A(one)", "two"]
        for after, refused in (
            (client.start("slow"), (409, "not_ended")),
            (NO_RUN, (404, "unknown_run")),
            (1, (400, "bad_request")),
        ):
            assert refusal_in(client.post("/", json={"input": "x", "after": after})) == refused


def test_history_comes_in_pages(tmp_path):
    with hosted(tmp_path, CHECKED) as client:
        for value in "abcde":
            client.run(value)
        every = client.get("/workflow/history").json()
        assert [(one["question"], one["status"]) for one in every] == [(one, "waiting") for one in "edcba"]
        assert client.get(f"/workflow/history?limit=2&before={every[1]['run_id']}").json() == every[2:4]
        client.act("approve", every[3]["run_id"])
        assert [one["question"] for one in client.get("/workflow/history?status=completed").json()] == ["b"]
        for query in ("limit=0", "limit=501", "limit=²", "status=done"):
            assert refusal_in(client.get(f"/workflow/history?{query}")) == (400, "bad_request")


@pytest.mark.parametrize(
    ("mine", "theirs"),
    [
        ({}, {"name": "other.json"}),
        ({}, {"team": "other"}),
        ({}, {"real": True}),
        ({"name": None}, {"name": None}),
    ],
    ids=["file", "team", "rehearsal", "no file"],
)
def test_the_runs_of_another_are_not_there(tmp_path, mine, theirs):
    data = CHECKED | {"teams": CHECKED["teams"] | {"other": CHECKED["teams"]["main"]}}
    with hosted(tmp_path, data | {"rehearsal": not theirs.pop("real", False)}, **theirs) as client:
        other = client.run()["run_id"]
    with hosted(tmp_path, data | {"rehearsal": True}, **mine) as client:
        own = client.run()["run_id"]
        for route in ("history", "approvals"):
            assert [one["run_id"] for one in client.get(f"/workflow/{route}").json()] == [own]
        for run_id in (other, NO_RUN, own[-8:], "%2e%2e"):
            for route in ("status", "events"):
                assert refusal_in(client.get(f"/workflow/{route}/{run_id}")) == (404, "unknown_run")
            for action in ("approve", "reject", "cancel", "retry"):
                assert refusal_in(client.act(action, run_id)) == (404, "unknown_run")


def test_a_request_is_known_by_its_id_and_its_place_in_a_trace(tmp_path, runtime):
    parent, finished = f"00-{'a' * 32}-{'b' * 16}-01", []
    with hosted(tmp_path, CHECKED) as client:
        client.hosting.site.onlookers.append(finished.append)
        good = client.post("/", json={"input": 1}, headers={"x-request-id": "order-7", "traceparent": parent})
        about = runtime.open(good.json()["run_id"]).poll()["about"]
        assert (good.headers["x-request-id"], about["request_id"], about["traceparent"]) == (
            "order-7",
            "order-7",
            parent,
        )
        for given in ("<b>", "a b", "x" * 129, f"id-{TOKEN}"):
            bad = client.post(
                "/", json={"input": 1}, headers={"x-request-id": given, "traceparent": f"{parent}-x"}
            )
            about = runtime.open(bad.json()["run_id"]).poll()["about"]
            assert (bad.headers["x-request-id"], "traceparent" in about) == (about["request_id"], False)
            assert given not in about["request_id"]
        refused = client.get(f"/workflow/status/{NO_RUN}", headers={"authorization": ""})
    told = next(one for one in finished if one.caller.request_id == refused.headers["x-request-id"])
    assert (told.caller.name, *told[1:4]) == ("", "GET", "/workflow/status/{run_id}", 401)
    assert [(one.caller.name, *one[1:4]) for one in finished if one.method == "POST"] == [
        ("owner", "POST", "/", 200)
    ] * 5
