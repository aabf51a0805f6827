"""The window and runs that a Temporal server has."""

import socket
import time

from studio.runtime.runs import Runtime
from studio.runtime.sent import keep_note, sent_from
from studio.ui.approvals.asks import AskDialog
from tests.support import temporal
from tests.support.teams import node, project, settled, start, team, written

GATE = project(team({"gate": node("approval", title="Manager")}, "ask > gate.approved > answer"))


def test_the_inbox_has_their_requests_and_a_silent_server_holds_nothing_up(launch, home, tmp_path):
    with temporal.dev_server(tmp_path) as on, socket.create_server(("127.0.0.1", 0)) as silent:
        with Runtime(home, on) as sender:
            run_id = start(sender, GATE | {"name": "Refunds"}, "Refund the kettle?").id
            unheard_of = start(sender, GATE | {"name": "Orders"})
        address = f"temporal://127.0.0.1:{silent.getsockname()[1]}"
        keep_note(home, unheard_of.id, sent_from(unheard_of.folder)._replace(address=address))
        me = launch(written(tmp_path, GATE))

        began = time.monotonic()
        me.window.control.show_stored(unheard_of.id, is_ours=False)
        me.window.control.stop()
        # Whoever waited for that server would be kept for 15 seconds.
        assert time.monotonic() - began < 7
        me.window.control.watch.show(None)

        with temporal.worker(on, tmp_path):
            me.wait_for(lambda: me.find("Inbox", me.window.bar).text() == "Inbox · 1")
            me.press("Ctrl+I")
            assert "Refund the kettle?" in me.find("Details").toPlainText()
            me.press("Return")
            me.wait_for(lambda: isinstance(me.front(), AskDialog))
            me.click("Approve")
            me.wait_for(lambda: "The run of “Refunds” has completed." in me.sees())
        assert settled(me.window.runtime.open(run_id))["output"] == "Refund the kettle?"
        assert not me.window.runtime.owned
