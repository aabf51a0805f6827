"""What the keeper passes on between the app and a server, and when it gives the server up."""

import io
from types import SimpleNamespace
from unittest.mock import MagicMock, Mock, call

import pytest

from studio.extensions.mcp import keeper
from tests.support.systems import only_on, pretend

pytestmark = only_on("posix", "Windows has no keeper")


@pytest.fixture
def kept(monkeypatch):
    """Runs it with stand-ins for the server and the pipes, and its threads one after another."""

    def keep(from_app, from_server):
        server, app = MagicMock(), MagicMock()
        server.stdout.fileno.return_value, server.wait.return_value = 5, 3
        pipes = {0: iter([*from_app, b""]), 5: iter([*from_server, b""])}
        pretend(monkeypatch, "linux", keeper, path=[], stderr=(said := io.StringIO()))
        monkeypatch.setattr("studio.nodes.child.keeper.adopt_orphans", Mock())
        monkeypatch.setattr("studio.nodes.child.keeper.confine", confine := Mock())
        monkeypatch.setattr(keeper, "_MOST_MEGABYTES", 1)
        monkeypatch.setattr(keeper, "signal", Mock())
        monkeypatch.setattr(keeper, "os", Mock(read=lambda pipe, size: next(pipes[pipe])))
        monkeypatch.setattr(keeper, "open", lambda *_, **__: app, raising=False)
        monkeypatch.setattr(keeper, "subprocess", Mock(Popen=lambda *_, **__: server))
        # An empty queue stands for a writer that would wait for ever.
        chunks = []
        waiting = SimpleNamespace(put=chunks.append, get=lambda: chunks.pop(0) if chunks else b"")
        monkeypatch.setattr(keeper, "queue", Mock(SimpleQueue=lambda: waiting))
        monkeypatch.setattr(keeper, "threading", Mock(Thread=lambda target, **_: Mock(start=target)))
        assert (keeper.main(["serve"]), confine.return_value.call_count) == (3, 1)
        return (
            server.stdin.write.call_args_list,
            app.__enter__().write.call_args_list,
            said.getvalue().strip(),
        )

    return keep


def test_many_messages_pass_that_are_too_long_only_together(kept):
    line = bytes(2**20) + b"\n"
    assert kept([b"a", b"b\n"], [line, line]) == ([call(b"a"), call(b"b\n")], [call(line)] * 2, "")


def test_a_server_that_never_ends_its_message_is_given_up(kept):
    _, passed, said = kept([], [bytes(2**20), b"a"])
    assert (len(passed), said) == (1, "[It was stopped for sending over 1 MB in one message.]")


def test_a_server_that_reads_nothing_is_given_up(kept):
    given, _, said = kept([bytes(2**20), b"a"], [])
    assert (len(given), said) == (1, "[It was stopped for leaving over 1 MB of messages unread.]")
