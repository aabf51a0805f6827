"""Finding and removing the providers that the user has connected to."""

import pytest

from studio.errors import StudioError
from studio.runtime import connections
from studio.runtime.connections import Connections, connection_to
from studio.runtime.secrets import Secrets


def test_a_local_server_that_answers_becomes_a_connection_until_it_is_removed(home, server, monkeypatch):
    monkeypatch.setattr(connections, "LOCAL_ADDRESSES", {"lm-studio": server.url})
    known = Connections(home, Secrets())
    assert known.find_local() == known.made() == [connection_to("lm-studio", server.url)]
    known.remove(known.made()[0])
    assert known.made() == []


def test_a_connection_stays_while_the_keyring_keeps_its_key(home, server, monkeypatch):
    known = Connections(home, Secrets())
    known.keep(connection_to("lm-studio", server.url), "typed")
    [connection] = known.made()
    monkeypatch.setattr(Secrets, "stored", lambda *_: "typed")
    with pytest.raises(StudioError, match="The keyring kept the key"):
        known.remove(connection)
    assert known.made() == [connection]
