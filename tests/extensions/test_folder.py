import os
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from studio.extensions.folder import inside
from studio.extensions.kind import ToolError
from tests.support.systems import only_on


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    around = tmp_path_factory.mktemp("around").resolve()
    folder = around / "granted"
    for name in ("granted/sub/a.txt", "granted/.env", "granted/.git/config", "granted-too/b.txt", "out.txt"):
        (around / name).parent.mkdir(parents=True, exist_ok=True)
        (around / name).write_text("x")
    links = {
        "to_file": around / "out.txt",
        "to_folder": around,
        "to_sibling": around / "granted-too",
        "dangling": around / "absent.txt",
        "dangling_inside": folder / "absent.txt",
        "circle": folder / "circle",
        "to_hidden": folder / ".git" / "config",
        "fine": folder / "sub",
    }
    for name, target in links.items():
        (folder / name).symlink_to(target)
    return folder


def refusal(folder, given):
    with pytest.raises(ToolError) as caught:
        inside(folder, given)
    return str(caught.value)


@pytest.mark.parametrize("given", ["sub/a.txt", "./sub//a.txt", "sub\\a.txt", "fine/a.txt", "{}/sub/a.txt"])
def test_spellings_of_a_file_inside(folder, given):
    assert inside(folder, given.format(folder)) == folder / "sub" / "a.txt"


def test_the_folder_itself_and_what_does_not_exist_yet(folder):
    assert [inside(folder, given) for given in ("", ".", str(folder))] == [folder] * 3
    assert inside(folder, "new/a..b console.txt") == folder / "new" / "a..b console.txt"


@pytest.mark.parametrize(
    "given",
    [
        *("..", "../out.txt", "sub/../../out.txt", "..\\out.txt", "~/out.txt", "/out.txt", "C:\\out.txt"),
        *("\\\\server\\share\\a", "\\\\?\\C:\\a", "{}/../out.txt", "{}-too/b.txt"),
    ],
)
def test_paths_that_leave(folder, given):
    assert "is not a path inside the folder" in refusal(folder, given.format(folder))


@pytest.mark.parametrize(
    "given",
    [
        "to_file",
        "to_folder/out.txt",
        "to_folder/new",
        "to_sibling/b.txt",
        "dangling",
        "dangling_inside",
        "circle",
    ],
)
def test_links_that_leave_or_lead_nowhere(folder, given):
    expected = f"'{given}' is a link that leads to nothing inside the folder. Choose another file."
    assert refusal(folder, given) == expected


@pytest.mark.parametrize("given", [".env", ".git/config", "sub/.new", "to_hidden", ".git/hooks/new", "..."])
def test_hidden_files(folder, given):
    assert "hidden files and folders are out of reach" in refusal(folder, given)


@pytest.mark.parametrize(
    "given",
    ["C:out.txt", "sub/a.txt:stream", "NUL", "con.txt", "sub/COM1 .log", "LPT¹", "a.", "a ", "a\u202eb"],
)
def test_names_that_mean_something_else_on_windows(folder, given):
    assert "cannot be a file's name on every system" in refusal(folder, given)


@pytest.mark.parametrize("given", ["a\0b", "a\nb", "\ud800", "a/" * 501])
def test_what_is_no_name(folder, given):
    assert refusal(folder, given).startswith("That is not a file's name.")


@only_on("posix", "Windows has neither such names nor pipes in folders")
def test_what_only_posix_has(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "Call 10:30.txt").touch()
    assert refusal(tmp_path, "pipe") == "'pipe' is a pipe or a device, not a file. Choose another."
    assert inside(tmp_path, "Call 10:30.txt").exists()


def test_an_accent_is_found_however_it_is_stored(tmp_path):
    (tmp_path / unicodedata.normalize("NFD", "Résumé.txt")).touch()
    assert inside(tmp_path, unicodedata.normalize("NFC", "Résumé.txt")).exists()


PIECES = [
    "/",
    "\\",
    ".",
    "..",
    "sub",
    "fine",
    "to_folder",
    "granted",
    "a.txt",
    "out.txt",
    ".git",
    " ",
    "x" * 300,
]


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_whatever_is_admitted_is_inside_and_not_hidden(folder, given):
    try:
        path = inside(folder, given)
    except ToolError:
        return
    assert not any(name.startswith(".") for name in path.resolve().relative_to(folder).parts)
