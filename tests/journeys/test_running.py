import gc
import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QLabel

from tests.support.model_server import Cut, Say, Status
from tests.support.teams import agent, echo, project, spawn, studio_json, team, two_views, written


def chain(server, **more):
    return project(
        team({"a": agent("A", title="Writer", **more), "b": agent("B")}, "ask > a > b > answer"), server
    )


def test_a_waiting_approval_is_there_after_a_crash(launch, server, tmp_path):
    path = written(tmp_path, two_views(server))
    me = launch(path)
    me.ask()
    me.dialog()
    me = launch(path)
    me.dialog()
    assert me.find("Content").toPlainText() == "For(q) / Against(q)"
    me.fill("Content", "half done")
    me.click("Decide later")
    assert "check is waiting for your decision." in me.sees()
    me.click("Review")
    me.click("Approve")
    me.wait_for(lambda: me.answer() == "half done")
    assert (len(server.requests), me.states()["answer"]) == (2, "done")


def test_keys_meant_for_something_else_neither_edit_nor_decide(launch, tmp_path):
    me = launch(written(tmp_path, two_views()))
    me.ask()
    dialog = me.dialog()
    shown = me.find("Content").toPlainText()
    me.type("more words ")
    me.press("Return", "Space")
    assert (me.front(), me.find("Content").toPlainText(), "Rehearsal" in me.sees()) == (dialog, shown, True)
    me.click("Reject")
    me.wait_for(
        lambda: me.answer() == "There is no answer. Nothing reached answer: check ended with 'rejected'."
    )
    assert (me.states()["answer"], "Rehearsal" in me.sees()) == ("skipped", True)


def test_two_approvals_come_in_turn_and_the_terminal_can_take_one(launch, tmp_path):
    nodes = {"a": {"kind": "approval"}, "b": {"kind": "approval"}}
    me = launch(written(tmp_path, project(team(nodes, "ask > a > answer", "ask > b > answer"))))
    me.ask()
    me.wait_for(lambda: "a asks" in me.sees())
    studio_json("approve", me.window.control.watch.run.id, "--edit", "terminal", code=3)
    me.wait_for(lambda: "b asks" in me.sees())
    me.click("Approve")
    me.wait_for(lambda: me.answer() == '[\n  "terminal",\n  "q"\n]')


def test_an_interrupted_run_resumes_from_the_window(launch, server, tmp_path):
    server.script = lambda body: (
        Say("late", hold=threading.Event()) if echo(body).startswith("B") else echo(body)
    )
    path = written(tmp_path, chain(server))
    with spawn("run", path, "--input", "q") as process:
        me = launch(path)
        me.wait_for(lambda: len(server.requests) == 2)
        me.choose("Runs", "Running")
        process.kill()
    me.wait_for(lambda: "This run was interrupted." in me.sees())
    server.script = echo
    me.click("Resume")
    me.wait_for(lambda: me.answer() == "B(A(q))")
    assert len(server.requests) == 3


def test_editing_goes_on_during_a_slow_run_and_stop_ends_it(launch, server, tmp_path):
    server.script = lambda _: Say("late", hold=threading.Event())
    me = launch(written(tmp_path, chain(server)))
    me.ask()
    me.wait_for(lambda: server.requests)
    me.click(me.at("Writer"))
    me.press("Del")
    me.click("Stop")
    me.wait_for(lambda: me.answer() == "The run was stopped.")
    assert server.hung_up.wait(30)


@pytest.mark.parametrize(("answer", "said"), [(Status(401), "key"), (Cut("Half"), "Writer")])
def test_a_failure_marks_its_node_and_says_what_to_do(launch, server, tmp_path, answer, said):
    server.script = lambda _: answer
    me = launch(written(tmp_path, chain(server, policy={"retries": 0})))
    me.ask()
    me.wait_for(lambda: me.window.chat.status.text() == "Failed")
    assert me.states() == {"ask": "done", "Writer": "failed"}
    assert (me.answer().split()[0], said in me.answer(), "Half" in me.answer()) == ("Writer", True, False)


def test_a_key_is_kept_out_of_the_project_and_the_lack_of_a_keyring_is_said(launch, server, tmp_path, home):
    me = launch(written(tmp_path, chain(server)))
    me.choose("Models", "demo")
    me.fill("Key", "sk-typed-in")
    me.click("Use this model")
    me.wait_for(lambda: "kept in memory only" in me.sees())
    me.click("OK")
    me.ask()
    me.wait_for(lambda: me.answer() == "B(A(q))")
    me.press("Ctrl+S")
    assert server.headers[0]["Authorization"] == "Bearer sk-typed-in"
    assert not any(b"sk-typed-in" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


def test_a_project_from_elsewhere_asks_once_before_it_gets_a_key(launch, server, tmp_path, monkeypatch):
    monkeypatch.setenv("MY_KEY", "secret")
    data = chain(server)
    data["models"]["default"]["key_env"] = "MY_KEY"
    me = launch(path := written(tmp_path, data))
    me.ask()
    assert "send the environment variable MY_KEY" in me.sees()
    me.click("Do not run")
    assert (me.log(), server.requests) == ([], [])
    me.ask()
    me.click("Allow and run")
    me.wait_for(lambda: me.answer() == "B(A(q))")
    me = launch(path)
    me.ask("again")
    me.wait_for(lambda: me.answer() == "B(A(again))")


def test_markup_from_a_project_or_a_model_stays_text(launch, server, tmp_path):
    markup = "<b>x</b> & <img src=y>"
    server.script = lambda _: markup
    nodes = {
        "a": agent(),
        "gate": {"kind": "approval", "title": markup, "settings": {"prompt": "{{ input }}"}},
    }
    me = launch(written(tmp_path, project(team(nodes, "ask > a > gate > answer"), server) | {"name": markup}))
    me.ask()
    me.dialog()
    # So that no widget is freed while PySide wraps the list.
    gc.collect()
    showing = [
        label for label in QApplication.allWidgets() if isinstance(label, QLabel) and "<b>" in label.text()
    ]
    assert {label.textFormat() for label in showing} == {Qt.TextFormat.PlainText}
    me.click("Approve")
    me.outcome()
    assert me.turns()[0].answer.toPlainText() == markup
