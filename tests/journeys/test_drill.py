"""The fault drill, and how drills and test runs look in the rest of the window."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from studio.project.file import dumps
from studio.runtime.bench import drill
from studio.runtime.report import as_report
from studio.ui.drill.account import Account
from studio.ui.history.table import RunTable
from tests.support.bench import case, sat
from tests.support.screens import look
from tests.support.teams import agent, node, project, team, template, user, written
from tests.support.tracing import Tracer
from tests.support.web_server import WebServer

GAVE = "The team still gave an answer."
SORRY = template("We will write to you tomorrow.") | {"title": "Apology"}


def account(me):
    def told():
        shown = me.window.chat.transcript.shown
        found = shown and shown.turn.run_id == me.window.control.watch.run.id and shown.findChild(Account)
        return found and found.accessibleDescription()

    return me.wait_for(told)


def standing(me):
    return me.find("What this run is").toPlainText()


def arm(me, title, entry):
    me.right_click(me.at(title), "Fault drill")
    me.pick(entry)


def command(me, words):
    me.press("Ctrl+K")
    me.type(words)
    me.press("Return")


def marks(me):
    return {card.face.title: card.fault for card in me.canvas.board.cards.values() if card.fault}


def enabled(me):
    return {one.text for one in me.window.commands.in_order() if one.action.isEnabled()}


def test_a_failure_ends_the_run_until_an_error_route_is_wired(launch, server, tmp_path):
    nodes = {"writer": agent("Write a kind reply to the customer.", title="Writer"), "sorry": SORRY}
    server.script = lambda body: f"Thank you for asking: {user(body)}"
    data = project(team(nodes, "ask > writer > answer", "sorry > answer"), server)
    data["teams"]["main"]["nodes"]["ask"]["title"] = "Input"
    data["teams"]["main"]["nodes"]["answer"]["title"] = "Output"
    data["layout"] = {"main": {"ask": [0, 0], "writer": [260, 0], "sorry": [520, 100], "answer": [780, 0]}}
    me = launch(written(tmp_path, data | {"name": "Customer replies"}))
    me.ask("Hello")
    assert me.outcome() == "Thank you for asking: Hello"
    real, saved = me.window.control.watch.run.id, dumps(me.window.document.project)

    arm(me, "Writer", "Make it fail")
    assert (marks(me), me.window.chat.run_button.text()) == ({"Writer": "fail"}, "Drill")
    assert "Next run: Writer fails." in me.sees()
    assert (dumps(me.window.document.project), me.window.isWindowModified()) == (saved, False)
    me.press("Ctrl+Shift+Return")
    assert "This would run for real" in me.sees()
    me.click("Cancel")
    me.ask("My kettle arrived broken.")
    assert account(me) == (
        "The whole run failed. Writer failed. To get past Writer, wire its error port to a node that takes "
        "over, or turn on “Carry on if it fails” under its More settings."
    )
    assert standing(me) == "This is a drill: Writer fails. Changes to the world are held back."
    assert not {"Retry", "Run again from here"} & enabled(me)
    assert me.window.chat.banner.isHidden()
    me.press("Return")
    assert me.window.control.watch.summary["status"] == "failed"
    me.press("Ctrl+0")
    look(me, "drill-failed")

    me.click(me.at("Writer"))
    me.join("Writer.error", "Apology")
    me.click("Run the drill")
    assert account(me) == f"{GAVE} Writer failed. The team took the error route to Apology."
    assert (me.answer(), len(me.turns()), len(server.requests)) == ("We will write to you tomorrow.", 2, 1)
    me.click(me.at("Writer"))
    look(me, "guide-drill")

    me.press("Ctrl+Shift+E")
    assert me.find("Result").toPlainText() == "Thank you for asking: Hello"
    me.click("Cancel")
    me.click("Clear the drill")
    assert (marks(me), me.window.chat.run_button.text()) == ({}, "Run")
    me.ask("Again")
    me.wait_for(lambda: me.answer().endswith("Again") and me.status() == "Completed")
    assert [view.turn.asked.text for view in me.turns()] == ["Hello", "Again"]
    assert me.window.control.watch.summary["about"]["follows"] == real


def test_members_of_a_nested_team_time_out_in_a_rehearsal_by_keyboard(launch, tmp_path, monkeypatch):
    monkeypatch.setattr(drill, "SECONDS", 0.05)
    nodes = {
        "lead": node("supervisor", members=["facts", "sums"], title="Lead"),
        "facts": agent(title="Facts", policy={"optional": True}),
        "sums": agent(title="Sums", policy={"optional": True, "timeout": 20}),
    }
    outer = team({"desk": node("team", team="research", title="Desk")}, "ask > desk > answer")
    me = launch(written(tmp_path, project(outer, research=team(nodes, "ask > lead > answer"))))
    command(me, "choose a fault")
    me.type("facts time")
    look(me, "drill-choosing")
    me.press("Return")
    assert (me.window.document.team_name, marks(me)) == ("research", {"Facts": "time_out"})
    assert "Drill in the next run: times out." in me.canvas.accessibleDescription()
    me.click(me.at("Sums"), Qt.KeyboardModifier.ShiftModifier)
    command(me, "make it time out")
    me.press("Ctrl+Shift+R")
    assert account(me) == (
        f"{GAVE} Facts (in Research) timed out. Its supervisor, Lead, went on without it. "
        "Sums (in Research) timed out. Its supervisor, Lead, went on without it. "
        "Facts (in Research) has no time limit of its own. The drill gave it one, "
        "but a real hang would last. Set “Time limit” under its More settings. "
        "A real hang of Sums (in Research) would last until its time limit of 20 s."
    )
    look(me, "drill-timed-out")
    me.click(me.at("Lead"))
    me.click(me.at("Facts"))
    me.open_tab("Settings")
    me.fill("Name", "Truths")
    assert marks(me) == {"Truths": "time_out", "Sums": "time_out"}
    me.window.files.show(me.window.document.project, None)
    assert (me.window.document.faults.all(), me.window.chat.run_button.text()) == ({}, "Run")


def test_an_outage_falls_back_and_what_would_be_sent_is_held_back(launch, server, tmp_path):
    with WebServer() as shop:
        nodes = {
            "writer": agent("Write", title="Writer", policy={"retries": 1, "fallback_model": "spare"}),
            "check": node("approval", title="Manager"),
            "send": node("http", title="Shop", method="POST", address=shop.origin),
        }
        data = project(team(nodes, "ask > writer > check.approved > send > answer"), server)
        data["models"]["spare"] = data["models"]["default"] | {"model": "other"}
        me = launch(written(tmp_path, data))
        arm(me, "Writer", "Make it lose its server")
        me.ask("Hello")
        me.dialog()
        me.click("Allow")
        me.wait_for(lambda: "Manager asks" in me.sees())
        assert "Drill" in me.sees().splitlines()
        look(me, "drill-approval")
        me.click("Approve")
        assert account(me) == (
            f"{GAVE} Writer could not reach its server, and retried once. It fell back to the model “spare”. "
            f"Held back: Shop sends POST to {shop.origin}/."
        )
        assert ([one["model"] for one in server.requests], shop.seen) == (["other"], [])
    assert me.window.control.watch.run.poll()["warnings"][1:] == [
        "Shop was passed over, because tests and drills change nothing."
    ]
    trace = Tracer(me)
    trace.click("Shop")
    assert "This was not carried out, because tests and drills change nothing." in trace.story("held back")
    look(me, "drill-held-back")
    assert "This is a drill: Writer cannot reach its server." in as_report(me.window.control.watch.run)


def test_test_runs_stay_out_of_the_chat_and_the_history(launch, server, tmp_path):
    data = project(team({"writer": agent("Write", title="Writer")}, "ask > writer > answer"), server)
    me = launch(path := written(tmp_path, data))
    me.ask("Hello")
    me.outcome()
    sitting = sat(me.window.runtime, {"Greeting": case("Hi")}, data, file=path, repeats=3)
    me.click("Runs")
    entries = [one.text().split(" · ")[-1] for one in QApplication.activePopupWidget().actions()]
    assert entries == ["Hello", "", "All runs in History"]
    me.press("Esc")

    me.window.control.show_stored(sitting.run_ids[0], is_ours=True)
    assert standing(me).startswith("This is a run of the test case “Greeting”.")
    me.click(me.at("Writer"))
    assert "Run again from here" not in enabled(me)
    look(me, "test-run")

    me.press("Ctrl+3")
    rows = me.window.findChild(RunTable).model()

    def questions():
        return [rows.index(at, 2).data() for at in range(rows.rowCount())]

    me.wait_for(lambda: questions() == ["Hello"])
    me.choose("Kind of run", "Tests and drills")
    me.wait_for(lambda: questions() == ["Test · Hi"] * 3)
    look(me, "history-tests")
    me.window.close()
    me = launch(path)
    me.wait_for(me.turns)
    assert [view.turn.asked.text for view in me.turns()] == ["Hello"]
