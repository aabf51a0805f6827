"""What an agent is told when it asks a tool for something that is past a limit, or makes no sense."""

import json
from datetime import UTC, datetime
from functools import partial

import pytest

from studio.errors import StudioError
from studio.extensions import clock
from studio.extensions.files import reading, writing
from studio.extensions.mcp.pasting import read_servers
from studio.extensions.mcp.typed_keys import keys_in
from studio.extensions.skills import shelf
from studio.extensions.skills.skill import read_skill
from studio.extensions.tables import database, describing, functions, sources
from tests.support import samples
from tests.support.clerk import Clerk, flaws_of
from tests.support.teams import system


@pytest.fixture
def clerk(runtime, server):
    return partial(Clerk, runtime, server)


def assert_told(clerk, *cases):
    """Each case is a tool, its arguments and words of its answer."""
    answers = clerk.results([(tool, arguments) for tool, arguments, _ in cases])
    assert [
        (words, answer) for (*_, words), answer in zip(cases, answers, strict=True) if words not in answer
    ] == []


def test_the_clock_knows_now_and_a_bare_time_but_no_hours_of_a_bare_day(clerk, monkeypatch):
    monkeypatch.setattr(clock, "now", lambda: datetime(2024, 3, 5, 11, 30, tzinfo=UTC))
    assert_told(
        clerk("clock", time_zone="UTC"),
        ("describe_date", {"date": "now"}, "2024-03-05 11:30"),
        ("describe_date", {"date": "5:15 pm"}, "2024-03-05 17:15"),
        ("describe_date", {"date": "2024-02-30"}, "is not a date"),
        ("describe_date", {"date": "today", "to_time_zone": "Paris"}, "Only a date with a time"),
        ("add_to_date", {"date": "today", "hours": 1}, "only to a date with a time"),
    )


def test_files_that_are_too_large_unchanged_or_no_folders(clerk, tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "MAX_MEGABYTES", 0)
    monkeypatch.setattr(reading, "MOST_SEARCHED", 1)
    (folder := tmp_path / "desk").mkdir()
    (folder / "inner").mkdir()
    (folder / "full.txt").write_text("Tea")
    (folder / "empty.txt").touch()
    assert_told(
        clerk("files", folder=str(folder), writable=True),
        ("write_file", {"path": "full.txt", "text": ""}, "0 MB"),
        ("write_file", {"path": "new.txt", "text": "Tea"}, "0 MB"),
        ("write_file", {"path": "empty.txt", "text": ""}, "holds this text already"),
        ("find_files", {"name": "x", "folder": "full.txt"}, "is a file, not a folder"),
        ("find_files", {"name": "x", "folder": "lost"}, "lost"),
        ("find_files", {"name": "x"}, "The search stopped after 3 names"),
    )
    assert ((folder / "full.txt").read_text(), (folder / "new.txt").exists()) == ("Tea", False)


@pytest.fixture
def sales(tmp_path):
    rows = [["Item", "Paid", "At", "Day"]] + [
        [item, item == "Tea", datetime(2024, 1, day, hour), datetime(2024, 1, day)]
        for item, day, hour in [("Tea", 1, 0), ("Milk", 2, 9), ("Rice", 3, 0)]
    ]
    return samples.excel(tmp_path / "Sales.xlsx", rows)


def test_queries_with_no_rows_no_values_or_too_many(clerk, sales, monkeypatch):
    monkeypatch.setattr(functions, "MOST_HELD", 2)

    def asked(sql, words):
        return "query_tables", {"sql": sql}, words

    assert_told(
        clerk("tables", paths=[str(sales), str(sales)]),
        asked("SELECT At, Day FROM sales WHERE Paid", "| 2024-01-01 00:00:00 | 2024-01-01 |"),
        asked("SELECT * FROM sales WHERE Item = 'tea'", "No row matches."),
        asked("SELECT round(NULL) IS NULL, year(NULL) IS NULL, round(1e60), x'4f'", "| 1 | 1 | 1e+60 | 4f |"),
        asked("SELECT median(length(Item)) FROM sales", "takes at most 2 values"),
        ("describe_table", {"table": "sails"}, "sails"),
        ("draw_chart", {"sql": "SELECT Item, 1 AS a, 2 AS b FROM sales", "kind": "pie"}, "at most 1 series"),
    )


def test_tables_past_their_limits_are_named_and_not_loaded(clerk, sales, tmp_path, server, monkeypatch):
    monkeypatch.setattr(describing, "LONGEST_BRIEFING", 1)
    clerk("tables", paths=[str(sales)]).start()
    assert "Further tables, whose columns describe_table gives: sales (3 rows)" in system(server.requests[-1])

    def trouble(path):
        summary = clerk("tables", paths=[str(path)]).start()
        return f"{summary['warnings']} {summary['error']}"

    (folder := tmp_path / "more").mkdir()
    assert "holds no CSV or Excel file" in trouble(folder)
    (folder / "a.csv").write_text("a,b\n1,2\n")
    for module, limit, words in [
        (database, "MOST_COLUMNS", "or 0 columns"),
        (sources, "MOST_FILES", "more than 0 files or"),
        (sources, "_MOST_ENTRIES", "holds more than 0 files"),
    ]:
        monkeypatch.setattr(module, limit, 0)
        assert words in trouble(folder)


def skill(folder, header="description: Helps."):
    folder.mkdir(parents=True)
    (folder / "SKILL.md").write_text(f"---\nname: {folder.name}\n{header}\n---\nDo it.\n")
    return folder / "SKILL.md"


def test_a_skill_s_header_that_is_doubled_too_long_or_has_a_list_as_a_key(tmp_path):
    doubled = read_skill(skill(tmp_path / "a", "description: One.\ndescription: Two."))
    assert (doubled.description, "gives 'description' twice" in doubled.warnings[0]) == ("Two.", True)
    with pytest.raises(StudioError, match="characters between its lines"):
        read_skill(skill(tmp_path / "b", "description: " + "x" * 200_000))
    with pytest.raises(StudioError, match="cannot be understood"):
        read_skill(skill(tmp_path / "c", "? [a]\n: b"))


def test_a_shelf_says_where_it_stopped(tmp_path, monkeypatch):
    for name in "ab":
        skill(tmp_path / "skills" / name)
    monkeypatch.setattr(shelf, "MOST_SKILLS", 1)
    assert shelf.Shelf([tmp_path / "skills"]).problems == [
        "Only the first 1 skills were loaded. Choose fewer."
    ]
    monkeypatch.setattr(shelf, "MOST_FOLDERS", 1)
    assert shelf.Shelf([tmp_path / "skills"]).problems[0].startswith("Only the first 1 folders")


def test_a_skill_tells_what_it_needs(clerk, tmp_path):
    file = skill(tmp_path / "a", "description: Helps.\ncompatibility: git")
    assert clerk("skills", paths=[str(file)])("load_skill", skill="a") == "Do it.\n\nThis skill needs: git"


def test_a_note_is_deleted_once(clerk):
    keeper = clerk("memory", notes=True)
    assert "There is no note 1." in keeper("delete_note", number=1)
    keeper("save_note", text="Tea")
    assert keeper("delete_note", number=1) == "The note is deleted."


OTHER = {"provider": "other", "address": "a@example.com", "imap_host": "imap.example.com", "key": "k"}


@pytest.mark.parametrize(
    ("kind", "settings", "words"),
    [
        ("files", {"folder": "a\0"}, "an invisible null character"),
        ("web_search", {"service": "searxng", "address": "nowhere"}, "has no valid address"),
        ("mcp", {"url": "https://a.example/mcp", "client_secret": "k"}, "a client secret but no client ID"),
        ("mcp", {"command": "a", "args": ["\0"]}, "has a null character"),
        ("mail", OTHER | {"address": "nobody"}, "has no valid mail address"),
        ("mail", OTHER | {"allowed": ["no rule"]}, "no address or domain as recipient no. 1"),
        ("mail", OTHER | {"imap_host": "imaps://x/"}, "has no valid incoming server"),
        ("mail", OTHER | {"smtp_host": "a b"}, "has no valid outgoing server"),
        ("mail", OTHER | {"user": "a\nb"}, "a line break or a hidden character"),
        ("mail", OTHER | {"sign_in": "oauth"}, "has no client id"),
        ("mail", OTHER | {"provider": "icloud", "sign_in": "oauth"}, "Choose an app password"),
        ("mail", {"provider": "folder"}, "has no folder"),
    ],
)
def test_settings_that_cannot_work(kind, settings, words):
    flaws = flaws_of(kind, **settings)
    assert any(words in flaw for flaw in flaws), flaws


# In pieces, so that no scanner takes it for a real one.
KEY = "sk-" + "a1B2c3D4" * 4


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"a": {"command": "x}}', "cannot be read at line 1"),
        (f'{{"a": {{"command": "{KEY}"}}}}', "has a key in its command"),
        ('{"a": {"command": "x", "envFile": ".env"}}', "takes variables from a file"),
        ('{"a": {"command": "x", "env": ["A=b"]}}', "has env in a form that cannot be read"),
        ('{"mcpServers": {"a": {"command": ""}}}', "has neither a command nor a url"),
    ],
)
def test_pasted_settings_that_cannot_be_taken(text, words):
    with pytest.raises(StudioError, match=words):
        read_servers(text)


def test_a_pasted_address_and_variables_that_others_fill_in():
    assert read_servers("https://a.example/mcp")[0].extension.settings == {"url": "https://a.example/mcp"}
    server = {"command": "x", "args": ["${input:token}", "${MODE}"], "env": {"MODE": "fast", "TOKEN": "t"}}
    [pasted] = read_servers(json.dumps({"a": server}))
    assert pasted.extension.settings["args"] == ["${env:TOKEN_2}", "${MODE}"]


def test_a_private_key_and_a_uuid_in_a_path_count_as_keys():
    private = "-----BEGIN " + "PRIVATE KEY-----\n" + "a1B2c3D4" * 8
    assert [(one.start, one.end) for one in keys_in("pem", private)] == [(0, len(private))]
    address = "https://a.example/01234567-89ab-cdef-0123-456789abcdef/mcp"
    assert [(one.start, one.end) for one in keys_in("", address, wary=True)] == [(18, 54)]
