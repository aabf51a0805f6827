"""The standard streams as each system has them, and what is drawn on them."""

import ctypes
import errno
import io
import sys
from types import SimpleNamespace
from unittest import mock

import pytest

from studio.cli import chat, consent, inputs, output, screen, speaking, terminal
from studio.errors import StudioError
from tests.support.systems import pretend


class Tty(io.StringIO):
    encoding = "utf-8"

    def isatty(self):
        return True

    def fileno(self):
        return 7


@pytest.fixture
def windows(monkeypatch):
    """Its console has the mode 3, and `keys` wait in it."""
    console = mock.Mock(keys=[], is_real=True)

    def get_mode(handle, mode):
        mode._obj.value = 3
        return console.is_real and handle.value == 107

    console.GetConsoleMode = get_mode
    msvcrt = SimpleNamespace(
        get_osfhandle=lambda number: 100 + number, kbhit=lambda: len(console.keys), getwch=console.keys.pop
    )
    pretend(monkeypatch, "win32", terminal, screen, chat, stderr=Tty())
    monkeypatch.setitem(sys.modules, "msvcrt", msvcrt)
    monkeypatch.setattr(ctypes, "WinDLL", {"kernel32": console}.get, raising=False)
    monkeypatch.delenv("TERM", raising=False)
    return console


def test_on_windows_only_a_console_is_a_terminal_and_nul_is_not(windows):
    assert (terminal.is_terminal(Tty()), terminal.is_in_front(Tty())) == (True, True)
    windows.is_real = False
    assert (terminal.is_terminal(Tty()), terminal.takes_escapes(Tty())) == (False, False)


@pytest.mark.parametrize("is_able", [True, False])
def test_on_windows_escapes_are_switched_on_and_the_other_modes_kept(windows, is_able):
    windows.SetConsoleMode.return_value = int(is_able)
    assert terminal.takes_escapes(Tty()) is is_able
    handle, mode = windows.SetConsoleMode.call_args.args
    assert (handle.value, mode) == (107, 7)


def test_on_windows_keys_typed_ahead_are_discarded_and_a_wait_ends_at_a_key_or_its_time(windows, monkeypatch):
    slept = []
    monkeypatch.setattr(terminal, "time", SimpleNamespace(time=lambda: sum(slept), sleep=slept.append))
    windows.keys += "yes\r"
    terminal.await_input(60)
    assert slept == [0.05]
    terminal.discard_typed()
    with pytest.raises(TimeoutError):
        terminal.await_input(0.12)
    assert (windows.keys, slept) == ([], pytest.approx([0.05, 0.05, 0.02]))


def test_the_old_console_of_windows_gets_plain_symbols(windows, monkeypatch):
    monkeypatch.delenv("WT_SESSION", raising=False)
    assert screen.cut("abcdefgh", 4) == "abc~"
    monkeypatch.setenv("WT_SESSION", "1")
    assert screen.cut("abcdefgh", 4) == "abc…"


@pytest.mark.parametrize(
    ("platform", "doc", "binds"), [("linux", "GNU", 1), ("darwin", "libedit", 0), ("win32", "GNU", 0)]
)
def test_only_gnu_readline_is_told_about_pasting(monkeypatch, platform, doc, binds):
    bound = []
    pretend(monkeypatch, platform, chat)
    monkeypatch.setitem(sys.modules, "readline", SimpleNamespace(__doc__=doc, parse_and_bind=bound.append))
    chat._edit_lines()
    assert bound == ["set enable-bracketed-paste on"] * binds


def test_a_terminal_that_tells_no_size_has_the_usual_one(monkeypatch):
    for told, size in (((0, 0), (80, 24)), ((120, 40), (120, 40))):
        monkeypatch.setattr(screen, "os", SimpleNamespace(get_terminal_size={7: told}.get))
        assert screen.size_of(Tty()) == size


def test_a_result_for_a_closed_pipe_is_dropped_but_a_full_disk_is_a_failure(monkeypatch, capsys):
    stdout = mock.Mock()
    monkeypatch.setattr(output, "silence", (silenced := []).append)
    with mock.patch.object(sys, "stdout", stdout):
        stdout.write.side_effect = BrokenPipeError()
        output.emit("x")
        stdout.write.side_effect = OSError(errno.ENOSPC, "No space left")
        with pytest.raises(SystemExit, match="1"):
            output.emit("x")
    said = "error: The result could not be written: No space left. Send it somewhere else.\n"
    assert (capsys.readouterr().err, silenced) == (said, [stdout, stdout])


def test_a_download_redraws_one_bar_for_each_percent_and_then_ends_its_line():
    with mock.patch.object(sys, "stderr", Tty()) as shown, consent._Progress() as progress:
        for done in (500, 501, 1000):
            progress("Fetching", done, 1000)
    assert [one.rstrip(" ") for one in shown.getvalue().removesuffix("\n").split("\r")] == [
        "",
        "[############             ]  50%  Fetching",
        "[#########################] 100%  Fetching",
    ]
    assert shown.getvalue()[-1] == "\n"


def test_reading_a_document_tells_each_stage_once(capsys):
    tell = inputs._progress()
    for words in ("Fetching: 1 MB", "Fetching: 2 MB", "", "Page 1"):
        tell(words)
    assert capsys.readouterr().err == "Fetching…\nPage 1…\n"


def test_too_much_on_stdin_is_refused_and_not_cut_short(monkeypatch):
    monkeypatch.setattr(inputs, "MAX_MEGABYTES", 1)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"a" * (2**20 + 1))))
    with pytest.raises(StudioError, match="stdin holds more than 1 MB"):
        inputs._piped()


def test_a_streamed_reply_that_starts_anew_gets_its_own_paragraph(monkeypatch, capsys):
    monkeypatch.setattr(speaking, "view_of", mock.Mock())
    view = speaking.Speaking(None, SimpleNamespace(json=False))
    for text in ("Let me", "Let me look", "Let me look", "It is 4"):
        view._say(text)
    view.rest()
    assert capsys.readouterr().out == "Let me look\n\nIt is 4\n"
