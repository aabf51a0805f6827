import codecs
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from studio import pictures
from studio.extensions.files import reading
from studio.extensions.parts import ends_of_parts
from studio.project.wants import Want
from tests.support import samples
from tests.support.clerk import Clerk, flaws_of, settings_of
from tests.support.systems import DENIED, make_pipe
from tests.support.teams import decided


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path.resolve() / "project" / "papers").mkdir(parents=True)
    return folder


@pytest.fixture
def clerk(runtime, server, folder):
    return Clerk(runtime, server, "files", folder.parent / "team.json", folder="papers", writable=True)


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("abc")


def names_in(listing):
    return re.sub(r" \(3 bytes, changed \d{4}-\d\d-\d\d \d\d:\d\d\)", "", listing).splitlines()


def test_settings():
    assert flaws_of("files") == ["has no folder. Choose the one whose files the agent may use."]
    assert list(settings_of("files", folder="a/b/").wants()) == [Want("read", "a/b/")]
    assert list(settings_of("files", folder="a", writable=True).wants()) == [Want("write", "a")]
    assert settings_of("files", folder="a\\b\\").caption() == "b"


def test_a_read_only_folder_has_no_tool_that_writes(clerk, folder):
    clerk.settings["writable"] = False
    assert list(clerk.offered()) == ["list_files", "find_files", "read_file"]
    assert clerk("write_file", path="a.txt", text="x").startswith("Error: there is no tool")
    assert list(folder.iterdir()) == []


def test_a_listing_shows_only_what_can_be_reached(clerk, folder):
    assert clerk("list_files") == "The folder is empty."
    make(folder, "b.txt", "A.txt", "sub/c.txt", ".env", ".git/config", "../out.txt")
    (folder / "away").symlink_to(folder.parent)
    make_pipe(folder / "pipe")
    assert names_in(clerk("list_files", folder="/")) == ["sub/", "A.txt", "b.txt"]
    assert names_in(clerk("list_files", folder="sub")) == ["sub/c.txt"]


def test_finding_by_words_or_pattern(clerk, folder):
    make(folder, "2024/Tax Return.PDF", "2024/a[1].txt", "tax.txt", ".git/tax", "../tax.md")
    (folder / "2024" / "round").symlink_to(folder)
    (folder / "away").symlink_to(folder.parent)
    names = ("TAX", "return tax", "*.pdf", "**/*.txt", "*[1]*", "2024/*.txt", "nothing")
    assert [*map(names_in, clerk.results([("find_files", {"name": name}) for name in names]))] == [
        ["2024/Tax Return.PDF", "tax.txt"],
        ["2024/Tax Return.PDF"],
        ["2024/Tax Return.PDF"],
        ["2024/a[1].txt", "tax.txt"],
        ["2024/a[1].txt"],
        ["2024/a[1].txt"],
        ["No file has such a name."],
    ]


def test_a_listing_that_is_cut_says_so(clerk, folder, monkeypatch):
    monkeypatch.setattr(reading, "MOST_LISTED", 2)
    make(folder, "a", "b", "c")
    assert names_in(clerk("list_files")) == [
        *("a", "b", ""),
        "[These are the first 2 of 3. Narrow them down with find_files.]",
    ]


def test_documents_are_read_as_text(clerk, folder):
    samples.word(folder / "a.docx", "# Leave", "Thirty days.")
    samples.pdf(folder / "b.pdf", "First page.", "Second page.")
    (folder / "c.txt").touch()
    assert clerk("read_file", path="a.docx") == "# Leave\n\nThirty days."
    assert clerk("read_file", path="b.pdf", page=2) == "Second page."
    assert clerk("read_file", path="b.pdf", page=3).endswith("The last page with text is 2.")
    assert clerk("read_file", path="a.docx", page=1).endswith("no numbered pages. Leave out 'page'.")
    assert clerk("read_file", path="c.txt") == "[The file is empty.]"


def test_a_picture_reaches_the_model(clerk, folder, home, server):
    samples.picture(folder / "cat.png")
    assert clerk.start([("read_file", {"path": "cat.png"})])["status"] == "completed"
    assert "data:image/png;base64," in str(server.requests[-1])
    assert [path.suffix for path in home.pictures.iterdir() if path.suffix in pictures.SUFFIXES] == [".png"]


def test_a_long_file_comes_in_parts(clerk, folder):
    clerk.settings["part_length"] = 500
    (folder / "long.txt").write_text(f"{'a' * 400}\n\n{'b' * 400}")
    assert clerk.results(*([("read_file", {"path": "long.txt", "part": part})] for part in (1, 2, 3))) == [
        f"{'a' * 400}\n\n[Part 1 of 2. For more, ask again with part 2.]",
        f"{'b' * 400}\n\n[Part 2 of 2. This is the end.]",
        "Error: There is no part 3. The last is part 2.",
    ]


@given(st.text("a \n"), st.integers(2, 20))
def test_parts_cover_the_text_and_keep_to_their_length(text, length):
    ends = ends_of_parts(text, length)
    assert ends[-1] == len(text)
    assert all(0 < end - start <= length for start, end in zip([0, *ends], ends, strict=False) if text)


def test_what_cannot_be_read_is_explained(clerk, folder):
    make(folder, "sub/Budget.txt", "bad.png")
    samples.pdf(folder / "locked.pdf", "x", password="p")
    paths = ("sub/budgte.txt", "sub", "bad.png", "locked.pdf")
    missing, is_folder, picture, locked = clerk.results([("read_file", {"path": path}) for path in paths])
    assert missing == "Error: There is no 'sub/budgte.txt' in the folder. Did you mean 'sub/Budget.txt'?"
    assert is_folder == "Error: 'sub' is a folder. Use list_files to see what is in it."
    assert picture.startswith("Error: The picture 'bad.png' cannot be read: it is damaged")
    assert locked.startswith("Error: locked.pdf cannot be read, because") and "password" in locked


def test_no_tool_leaves_the_folder(clerk, folder):
    make(folder, "../out.txt", ".env")
    (folder / "link.txt").symlink_to(folder.parent / "out.txt")
    (folder / "dangling.txt").symlink_to(folder.parent / "new.txt")
    (folder / "away").symlink_to(folder.parent)
    paths = ("../out.txt", str(folder.parent / "out.txt"), "link.txt", "dangling.txt", "away/new.txt", ".env")
    calls = [("read_file", {"path": path}) for path in paths]
    calls += [
        (tool, {"path": path, "text": "x"}) for tool in ("write_file", "append_to_file") for path in paths
    ]
    calls += [("list_files", {"folder": "away"}), ("find_files", {"name": "out", "folder": ".."})]
    assert {result[:8] for result in clerk.results(calls)} == {"Error: '"}
    assert sorted(path.name for path in folder.parent.iterdir()) == ["out.txt", "papers"]
    assert (folder.parent / "out.txt").read_text() == (folder / ".env").read_text() == "abc"


def test_a_folder_that_is_missing_or_only_a_link_fails_the_step(clerk, folder, tmp_path):
    folder.rmdir()
    assert clerk.failure("list_files")[0] == "folder_missing"
    (tmp_path / "elsewhere").mkdir()
    folder.symlink_to(tmp_path / "elsewhere")
    assert clerk.failure("list_files")[0] == "folder_is_link"
    for named_openly in ("../elsewhere", str(folder)):
        clerk.settings["folder"] = named_openly
        assert clerk("list_files") == "The folder is empty."


def test_writing_is_approved_first_and_listed_with_the_run(clerk, folder):
    clerk.settings["approval"] = "changes"
    calls = [("list_files", {})], [("write_file", {"path": "new/é.md", "text": "Grüße\n"})]
    assert [ask["question"]["tool"]["name"] for ask in clerk.start(*calls)["asks"]] == ["write_file"]
    assert list(folder.iterdir()) == []
    assert decided(clerk.run, {"approved": True})["output"] == "The folder is empty. | Created new/é.md."
    assert clerk.run.files() == [folder / "new" / "é.md"]
    assert (folder / "new" / "é.md").read_bytes() == "Grüße\n".encode()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
def test_replacing_keeps_a_copy_and_suits_the_program_that_saved_it(clerk, folder, encoding):
    (folder / "a.csv").write_bytes(old := "à\r\n1\r\n".encode(encoding))
    assert clerk("write_file", path="a.csv", text="é\n2\n").startswith("Replaced a.csv.")
    written, copy = clerk.run.files()
    assert written.read_bytes() == codecs.BOM_UTF8 + "é\r\n2\r\n".encode()
    assert (copy.name, copy.read_bytes()) == ("a (before).csv", old)


def test_a_write_that_fails_leaves_the_old_file_whole(clerk, folder, monkeypatch):
    make(folder, "a.txt")
    replace = Path.replace

    def locked(draft, target):
        if target == folder / "a.txt":
            raise PermissionError(13, "Permission denied")
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", locked)
    assert clerk("write_file", path="a.txt", text="x").startswith(
        f"Error: 'a.txt' cannot be written: {DENIED}."
    )
    assert [(path.name, path.read_text()) for path in folder.iterdir()] == [("a.txt", "abc")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_added_lines_match_the_file(clerk, folder, encoding):
    (folder / "a.txt").write_bytes("café\r\ntwo".encode(encoding))
    assert clerk("append_to_file", path="a.txt", text="thé") == "Added to a.txt."
    assert (folder / "a.txt").read_bytes() == "café\r\ntwo\r\nthé\r\n".encode(encoding)


def test_lines_added_at_once_all_arrive(clerk, folder):
    clerk.results([("append_to_file", {"path": "log.txt", "text": str(number)}) for number in range(12)])
    assert sorted(map(int, (folder / "log.txt").read_text().splitlines())) == list(range(12))


def test_what_must_not_be_written(clerk, folder, tmp_path, home):
    make(tmp_path, "project/team.json", "other.txt", "locked.txt")
    (tmp_path / "hard.txt").hardlink_to(tmp_path / "other.txt")
    (tmp_path / "alias.json").symlink_to(clerk.file)
    (tmp_path / "locked.txt").chmod(0o444)
    (tmp_path / "data.bin").write_bytes(b"\0\1\2\3")
    clerk.settings["folder"] = str(tmp_path)
    reasons = {
        "project/team.json": "is this project's own file",
        "alias.json": "is this project's own file",
        "home/grants.json": "is among the app's own data",
        "home/new/a.txt": "is among the app's own data",
        "hard.txt": "is a hard link",
        "locked.txt": "is read-only",
        "data.bin": "is not text",
        "a.docx": "Text alone makes no .docx file",
        "project": "is a folder",
        "other.txt/a.txt": "cannot be written",
    }
    for tool in ("write_file", "append_to_file"):
        results = clerk.results([(tool, {"path": path, "text": "x"}) for path in reasons])
        assert [
            result for result, why in zip(results, reasons.values(), strict=True) if why not in result
        ] == []
    assert {(tmp_path / name).read_text() for name in ("project/team.json", "hard.txt", "locked.txt")} == {
        "abc"
    }
    assert not (home.folder / "grants.json").exists()
