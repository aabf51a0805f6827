"""The app's own log, its list of connections, and the quotations beside a record's fields."""

from studio.runtime import evidence, logs
from studio.runtime.connections import Connections


def test_a_full_log_loses_its_older_half_and_no_log_holds_a_proxy_s_password(home, monkeypatch):
    monkeypatch.setattr(logs, "MOST_BYTES", 200)
    monkeypatch.setenv("ODD_PROXY", "http://ann:open-sesame-now@127.0.0.1:9")
    for number in range(6):
        logs.append(home, "a.log", f"Entry {number}: open-sesame-now")
    kept = (home.folder / "a.log").read_text()
    assert ("Entry 0" in kept, "Entry 5" in kept, "sesame" in kept) == (False, True, False)
    assert all(line[20:].startswith("Entry") for line in kept.splitlines())


def test_connections_that_were_damaged_or_hold_a_password_are_passed_over(home, monkeypatch):
    made = [
        ["ollama", "", False],
        ["unheard-of", "", False],
        ["openai-compatible", "no address", False],
        ["openai-compatible", "https://ann:open-sesame-now@a.example/v1", False],
        "ollama",
    ]
    monkeypatch.setattr(type(home), "read_table", lambda *_: {"made": made})
    connections = Connections(home, None)
    assert [one.provider for one in connections.made()] == ["ollama"]
    assert [one.provider for one in connections.offered()].count("ollama") == 1


def test_a_value_without_its_quotation_is_flagged_at_any_depth():
    quote = evidence.QUOTE
    line = {"price": 2, f"price{quote}": None}
    record = {"total": 2, f"total{quote}": "Total: 2", f"total{evidence.PAGE}": 3, "lines": [line]}
    assert list(evidence.flagged_in(record)) == [("lines", 0, "price")]
    assert evidence.own_fields(record) == ["total", "lines"]
    assert (str(evidence.evidence_for(record, "total")), evidence.evidence_for(record, "lines")) == (
        "“Total: 2”, page 3",
        None,
    )
