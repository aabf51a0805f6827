"""Runs that other services start: by a webhook, and by the project's triggers."""

import hashlib
import hmac

import pytest

from studio.runtime.history import list_runs, stored_ids
from studio.runtime.home import Home
from studio.runtime.triggers import scheduler
from studio.runtime.triggers.board import run_now
from studio.runtime.triggers.scheduler import Scheduler
from studio.runtime.triggers.switching import Proposal
from studio.serve.access import Access
from tests.support.hosted import audit_of, hosted, refusal_in
from tests.support.serving import TOKEN
from tests.support.teams import parsed, project, team, until, written
from tests.support.triggered import saying, with_trigger

PLAIN = project(team({}, "ask > answer"))
HOOK, FORM = "/workflow/webhook", "application/x-www-form-urlencoded"
SECRET = "a-secret-for-the-hook"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hook")
    with hosted(folder, PLAIN, home=Home(folder / "home")) as running:
        yield running


def typed(content, content_type):
    return {"content": content, "headers": {"content-type": content_type}}


def signed(body, secret=SECRET):
    digest = hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    return {"authorization": "", "x-hub-signature-256": f"sha256={digest}"}


def output_of(client, **request):
    response = client.post(HOOK, **request)
    assert response.status_code == 202, response.text
    return client.settled(response.json()["run_id"])["output"]


def test_whatever_is_posted_is_the_input(client):
    for request, value in (
        ({"json": {"input": 1, "more": [None]}}, {"input": 1, "more": [None]}),
        (typed(b"[1]", "application/cloudevents+json; charset=utf-8"), [1]),
        (
            {"data": {"From": "+1 é", "to": ["a", "b"], "empty": ""}},
            {"From": "+1 é", "to": ["a", "b"], "empty": ""},
        ),
        (typed(b"name=Zo%EB", f"{FORM}; charset=iso-8859-1"), {"name": "Zoë"}),
        (typed(b'{"sent": "by=curl"}', FORM), {"sent": "by=curl"}),
        (typed(b"Hello there", FORM), "Hello there"),
        (typed("Zoë".encode("latin-1"), "text/plain; charset=ISO-8859-1"), "Zoë"),
        (typed("<a>é</a>".encode(), "application/xml"), "<a>é</a>"),
        (
            {"data": {"a": "é"}, "files": {"f": ("n.txt", b"text")}},
            {"a": "é", "f": {"name": "n.txt", "text": "text"}},
        ),
        ({}, ""),
    ):
        assert output_of(client, **request) == value


def test_what_cannot_be_read_is_refused(client):
    for request, refused in (
        (typed(b"{", "application/json"), (400, "bad_json")),
        (typed(b"a=%FF", FORM), (400, "bad_request")),
        (typed(b"a=1&" * 2000, FORM), (400, "bad_request")),
        (typed(b"--x\r\nbroken", "multipart/form-data"), (400, "bad_request")),
        (typed(b"\x89PNG\0\1\2", "image/png"), (415, "bad_content_type")),
        (typed(b"a", "text/plain; charset=nothing"), (415, "bad_content_type")),
        (typed(b"a", "text/plain; charset=punycode"), (415, "bad_content_type")),
        ({"content": b"a", "headers": {"content-encoding": "gzip"}}, (415, "bad_content_type")),
        ({"content": iter([b"a" * 2**20] * 5)}, (413, "too_large")),
        ({"content": f"original:{'0' * 32}"}, (422, "bad_input")),
    ):
        assert refusal_in(client.post(HOOK, **request)) == refused


def test_a_delivery_that_comes_again_is_the_same_run(client):
    for header in ("idempotency-key", "webhook-id", "x-github-delivery"):
        first, second, other = (
            client.post(HOOK, content="x", headers={header: header + end}) for end in "aab"
        )
        assert first.json()["run_id"] == second.json()["run_id"] != other.json()["run_id"]


def test_fields_take_what_names_them_and_else_the_first_takes_all(tmp_path):
    with hosted(tmp_path, saying(fields=[{"name": "body"}, {"name": "count", "type": "number"}])) as client:
        assert output_of(client, data={"Body": "Hi", "count": "2", "Sid": "x"}) == {"body": "Hi", "count": 2}
        assert output_of(client, json={"a": 1}) == {"body": '{"a": 1}', "count": None}


def test_a_signature_counts_only_where_a_secret_is_set_and_only_for_the_webhook(client, tmp_path, home):
    for secret in (SECRET, ""):
        assert refusal_in(client.post(HOOK, content=b"x", headers=signed(b"x", secret))) == (
            401,
            "unauthorized",
        )
    with hosted(tmp_path, PLAIN, access=Access(TOKEN, "127.0.0.1", webhook_secret=SECRET)) as signing:
        for path, headers in ((HOOK, signed(b"y")), (HOOK, {"authorization": ""}), ("/", signed(b"x"))):
            assert refusal_in(signing.post(path, content=b"x", headers=headers)) == (401, "unauthorized")
        assert signing.post(HOOK, headers={"authorization": f"Bearer {SECRET}"}).status_code == 401
        first = signing.post(HOOK, content=b"x", headers=signed(b"x")).json()
        assert signing.settled(first["run_id"])["output"] == "x"
        again = signing.post(HOOK, content=b"x", headers=signed(b"x") | {"idempotency-key": "new"})
        assert (again.status_code, again.json()) == (202, {"run_id": first["run_id"]})
    assert stored_ids(home) == [first["run_id"]]
    assert [entry["who"] for entry in audit_of(home) if entry["action"] == "run"] == ["webhook"]


def test_the_server_runs_its_own_triggers_and_leaves_the_rest_to_the_tray(
    tmp_path, runtime, home, monkeypatch
):
    monkeypatch.setattr(scheduler, "_BETWEEN_TICKS", 0.02)
    data, ids, said = with_trigger(saying(), "schedule"), {}, []
    for name in ("team.json", "other.json"):
        proposal = Proposal(runtime, parsed(data), written(tmp_path, data, name), "it")
        proposal.switch_on(proposal.job.wants)
        ids[name] = proposal.version.id
        run_now(home, ids[name])

    def done(count):
        ended = until(
            lambda: (
                len(runs := [one for one in list_runs(home) if one.status == "completed"]) >= count and runs
            )
        )
        return sorted(one.file.replace("\\", "/").rpartition("/")[2] for one in ended)

    with hosted(tmp_path, data | {"rehearsal": True}) as client:
        assert not (home.triggers / ids["team.json"] / "running.lock").exists()
    with hosted(tmp_path, data) as client:
        assert done(1) == ["team.json"]
        tray = Scheduler(runtime, said.append)
        assert done(2) == ["other.json", "team.json"]
        until(lambda: any(f"{ids['team.json']} runs in another process" in line for line in said))
        assert [one["question"] for one in client.get("/workflow/history").json()] == ["sample"]
    with tray:
        run_now(home, ids["team.json"])
        assert done(3) == ["other.json", "team.json", "team.json"]
