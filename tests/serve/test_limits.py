"""Limits, named tokens and the audit log."""

import contextlib
import json
import threading

import pytest

from studio.errors import StudioError
from studio.runtime.history import stored_ids
from studio.serve import limits
from studio.serve.access import Access
from studio.serve.audit import REFUSALS_AN_HOUR
from studio.serve.tokens import named_tokens
from tests.support.hosted import Client, audit_of, hosted, refusal_in
from tests.support.model_server import Say
from tests.support.serving import TOKEN, serving
from tests.support.teams import agent, node, project, team, until, user

ADA, BOB = "a-token-for-ada-0123", "a-token-for-bob-0123"
CHECKED = project(team({"check": node("approval")}, "ask > check.approved > answer"))


def test_a_full_server_still_tells_cancels_and_knows_its_keys(tmp_path, server):
    server.script = lambda body: Say("done", hold=threading.Event() if user(body) == "slow" else None)
    data = project(
        team({"a": agent(), "check": node("approval")}, "ask > a > check.approved > answer"), server
    )
    with hosted(tmp_path, data, runs=1, streams=2) as client, contextlib.ExitStack() as streams:
        waiting, slow = client.run()["run_id"], client.start("slow", "k")
        for refused in (client.post("/", json={"input": 1}), client.act("approve", waiting)):
            assert (refusal_in(refused), refused.headers["retry-after"]) == ((429, "busy"), "1")
        assert client.start("slow", "k") == slow
        for _ in range(2):
            streams.enter_context(client.events(slow))
        assert refusal_in(client.get(f"/workflow/events/{waiting}")) == (429, "too_many_streams")
        streams.close()
        until(lambda: client.hosting.site.load.streams == 0)
        assert client.act("cancel", slow).json()["status"] == "cancelled"
        assert client.act("approve", waiting).json()["output"] == "done"


def test_an_allowance_refills_evenly_and_no_further_than_full(monkeypatch):
    now = [0]
    monkeypatch.setattr(limits, "time", type("Clock", (), {"monotonic": lambda: now[0]}))
    allowance = limits.Allowance(2, 60)
    for now[0], waits in ((0, [0, 0, 30]), (15, [15]), (30, [0, 30]), (1000, [0, 0, 30])):
        assert [allowance.take() for _ in waits] == waits


def test_the_flags_set_the_limits_and_the_tokens(tmp_path, home):
    (file := tmp_path / "tokens").write_text(f"ada={ADA}\nbob={BOB}\n")
    flags = ("--tokens", file, "--max-rate", 2, "--max-body", 1)
    with serving(tmp_path, CHECKED, *flags, token="") as served, Client(served.url, ADA) as ada:
        assert served.ask({"input": 1})[0] == 401
        assert refusal_in(ada.post("/", json={"input": "x" * 2**20})) == (413, "too_large")
        ada.run()
        refused = until(lambda: (one := ada.get("/workflow/history")).is_error and one)
        assert refusal_in(refused) == (429, "rate_limited")
        assert 1 <= int(refused.headers["retry-after"]) <= 30
        assert ada.get("/health").status_code == 200
        assert served.ask({"input": 1}, authorization=f"Bearer {BOB}")[0] == 200
    assert [entry["who"] for entry in audit_of(home) if entry["action"] == "run"] == ["ada", "bob"]


def test_the_audit_log_tells_who_did_what_and_holds_no_token_or_content(tmp_path, home):
    access = Access(TOKEN, "127.0.0.1", named={ADA: "ada"})
    with hosted(tmp_path, CHECKED, access=access) as owner, Client(owner.base_url, ADA) as ada:
        a, b = owner.run("private")["run_id"], owner.run(ADA)["run_id"]
        c = owner.settled(ada.post("/workflow/webhook", content="private").json()["run_id"])["run_id"]
        approved = ada.act("approve", a, value="private edit")
        ada.act("reject", b, reason="private")
        owner.act("cancel", c)
        d = ada.act("retry", c).json()["run_id"]
        ada.act("approve", a)
        ada.act("cancel", ADA)
        ada.get(f"/{ADA}?token={ADA}", headers={"authorization": f"Bearer {ADA}x", "x-request-id": ADA})
    entries = audit_of(home)
    assert [
        (one["who"], one["face"], one["action"], one.get("run_id"), one.get("code")) for one in entries
    ] == [
        ("owner", "http", "run", a, None),
        ("owner", "http", "run", b, None),
        ("ada", "webhook", "run", c, None),
        ("ada", "http", "approve", a, None),
        ("ada", "http", "reject", b, None),
        ("owner", "http", "cancel", c, None),
        ("ada", "http", "retry", d, None),
        ("ada", "http", "refused", a, "nothing_waiting"),
        ("ada", "http", "refused", None, "unknown_run"),
        (None, "http", "refused", None, "unauthorized"),
    ]
    assert entries[3] == entries[3] | {
        "address": "127.0.0.1",
        "request_id": approved.headers["x-request-id"],
        "node": "check",
        "edited": True,
        "file": str((tmp_path / "team.json").resolve()),
    }
    stored = b"".join(path.read_bytes() for path in home.folder.rglob("*") if path.is_file())
    assert (
        ADA.encode() in stored,
        TOKEN.encode() in stored,
        "private" in json.dumps(entries[:-1]).replace("/private", ""),
    ) == (False,) * 3


def test_strangers_can_neither_fill_the_audit_log_nor_hide_a_callers_refusal(tmp_path, home):
    home.write(log := home.folder / "audit.jsonl", b'{"torn')
    with hosted(tmp_path, CHECKED) as client:
        for _ in range(REFUSALS_AN_HOUR + 30):
            client.post("/", headers={"authorization": ""})
        client.get("/nothing")
    torn, *lines = log.read_text().splitlines()
    *strangers, own, rest = map(json.loads, lines)
    assert (torn, own["code"], rest["action"]) == ('{"torn', "not_found", "refusals_left_out")
    assert len(strangers) < REFUSALS_AN_HOUR + 10
    assert sum(one.get("count", 1) for one in (*strangers, rest)) == REFUSALS_AN_HOUR + 30


def test_nothing_is_done_that_the_audit_log_cannot_take(tmp_path, home):
    with hosted(tmp_path, CHECKED) as client:
        run_id = client.run()["run_id"]
        (log := home.folder / "audit.jsonl").unlink()
        log.mkdir()
        for refused in (client.post("/", json={"input": 1}), client.act("approve", run_id)):
            assert refusal_in(refused) == (503, "home_unwritable")
        assert (stored_ids(home), client.status(run_id)["status"]) == ([run_id], "waiting")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_tokens_are_read_as_people_write_them(tmp_path, encoding):
    lines = ["# The office", "", f"  ada = '{ADA}'  # new", f"ada: {ADA}==", f'zoë@example.com\t"{BOB}"']
    (file := tmp_path / "tokens").write_bytes("\r\n".join(lines).encode(encoding))
    assert named_tokens(file) == {ADA: "ada", f"{ADA}==": "ada", BOB: "zoë@example.com"}


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (ADA, "Line 1 .* is not NAME=TOKEN"),
        (f"\nAda Smith {ADA}", "Line 2 .* is not NAME=TOKEN"),
        (f"ada={ADA[:15]}", "short enough to guess"),
        (f"owner={ADA}", "uses itself"),
        (f"ada={ADA}\nbob={ADA}", "Line 2 .* token of another name"),
        ("# nobody", "has no token"),
    ],
    ids=range(6),
)
def test_a_bad_file_of_tokens_is_refused_unquoted(tmp_path, text, why):
    (file := tmp_path / "tokens").write_text(text)
    with pytest.raises(StudioError, match=why) as refused:
        named_tokens(file)
    assert ADA[:15] not in refused.value.message
