"""What is said and logged of errors that no code expected."""

import asyncio
import faulthandler
import threading

import pytest

from studio.errors import StudioError
from studio.runtime import event_loop, faults, logs
from studio.runtime.faults import Catcher, in_words, trail_of
from studio.runtime.live_step import LiveStep, _setback
from tests.support.systems import pretend


def test_the_user_gets_an_errors_message_and_the_log_only_its_code():
    error = StudioError("no_team", "Ann's team is gone.")
    assert in_words(error) == "Ann's team is gone."
    assert trail_of(error).strip() == "StudioError (no_team)"
    assert trail_of(ImportError("in /home/ann", name="yaml")).strip() == "ImportError (yaml)"


def test_leaving_is_no_fault():
    catcher = Catcher(pytest.fail)
    for error in (None, SystemExit(1), KeyboardInterrupt()):
        catcher.caught(error)
    with pytest.raises(pytest.fail.Exception, match="KeyError"):
        catcher.caught(KeyError())


def test_a_talkative_library_cannot_fill_the_log(home, monkeypatch):
    monkeypatch.setattr(faults, "_MOST_NOTED", 2)
    home.make(home.folder)
    with Catcher(pytest.fail) as catcher:
        for word in ("one", "two", "three"):
            catcher.note("library", word)
    log = logs.recent(home, logs.MESSAGES, logs.MOST_BYTES)
    assert [word for word in ("one", "two", "three") if f"library: {word}" in log] == ["one", "two"]


def test_an_exception_that_windows_handled_is_no_crash(home, monkeypatch):
    for name in ("is_enabled", "enable", "disable"):
        monkeypatch.setattr(faulthandler, name, lambda *_: False)
    home.write(home.folder / faults.CRASHES, b"Windows fatal exception: code 0x8001010d\n")
    with Catcher(pytest.fail) as catcher:
        assert (catcher.has_crashed, (home.folder / faults.CRASHES).read_bytes()) == (False, b"")


def test_a_bug_in_a_step_is_logged_and_leaves_its_action_in_doubt(home):
    step = type("Step", (), {"node": "a", "title": "Ann"})()
    failure = LiveStep._failure(step, KeyError("private"), home)
    assert (failure["code"], failure["node"]) == ("internal", "a")
    assert failure["message"].startswith("Ann could not finish. Something unexpected went wrong (KeyError).")
    assert "KeyError" in logs.recent(home, logs.FAULTS, logs.MOST_BYTES)
    assert _setback(KeyError()) == {"in_doubt": True}


def test_on_windows_a_loop_is_made_aside_and_keeps_quiet_about_dropped_connections(monkeypatch, caplog):
    makers, new = [], asyncio.new_event_loop
    pretend(monkeypatch, "win32", event_loop)
    monkeypatch.setattr(asyncio, "new_event_loop", lambda: makers.append(threading.get_ident()) or new())
    loop = event_loop.new_loop()
    for message in ("in _call_connection_lost", "elsewhere"):
        loop.call_exception_handler({"message": message, "exception": ConnectionResetError()})
    loop.close()
    assert (len(makers), threading.get_ident() in makers) == (1, False)
    assert caplog.messages == ["elsewhere"]
