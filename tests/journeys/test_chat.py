"""The transcript: turns, Markdown that streams, links, and taking an answer elsewhere."""

import json
import threading

import docx
import openpyxl
import pytest
from PIL import Image
from PySide6.QtCore import QObject, QPoint, QUrl, Slot
from PySide6.QtGui import QDesktopServices
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from studio.ui.chat import transcript
from tests.support.model_server import DONE, Raw, Say, delta
from tests.support.screens import look
from tests.support.teams import agent, project, system, team, template, written
from tests.support.web_server import WebServer

REPORT = """## Sundays pay, *just*

Opening from **8 to 13** covers its costs after `42` loaves. See [the survey](https://example.org/survey).

| Item | Per Sunday | Note |
|---|--:|---|
| Wages | 180.50 | Two people |
| Flour | 45 | =SUM(B2:B3) |

1. Try it for six weeks.
2. Count the customers:
   - before ten
   - after ten

> Most neighbours said that they would come, though few of them would do so every single week.

```
profit = loaves * 1.9 - 225
weeks = 6
```

---

That is all."""


def pair(server):
    nodes = {"notes": agent("Notes", title="Researcher"), "writer": agent("Write", title="Writer")}
    return project(team(nodes, "ask > notes > writer > answer"), server)


def point_at(text, words):
    cursor = text.textCursor()
    cursor.setPosition(text.document().find(words).selectionStart() + 1)
    return text.viewport().mapToGlobal(text.cursorRect(cursor).center())


class _Browser(QObject):
    @Slot(QUrl)
    def take(self, url):
        self.opened.append(url.toString())


@pytest.fixture
def browser(qtbot):
    handler = _Browser()
    handler.opened = []
    QDesktopServices.setUrlHandler("http", handler, "take")
    yield handler.opened
    QDesktopServices.unsetUrlHandler("http")


def test_a_team_works_its_answer_streams_and_is_taken_elsewhere(launch, server, tmp_path):
    researched, half, whole = (threading.Event() for _ in range(3))
    notes = "The survey of 120 neighbours shows some demand on Sunday mornings, mostly for bread. " * 9
    cut = REPORT.index("> Most")
    pieces = [delta(content=REPORT[:cut]), half, delta(content=REPORT[cut:]), whole, delta("stop"), DONE]
    server.script = lambda body: Say(notes, hold=researched) if system(body) == "Notes" else Raw(pieces)
    data = pair(server) | {"sample_input": "Should a small bakery open on Sundays?"}
    data["models"]["default"] |= {"input_price": 1, "output_price": 5, "context_tokens": 100_000}
    me = launch(written(tmp_path, data))
    chat, bar = me.window.chat, me.window.chat.transcript.verticalScrollBar()
    me.wait_for(lambda: "Up to 4 calls, $0.49" in me.sees())
    assert "A run makes at most 4 model calls" in me.find("Worst case").toolTip()
    look(me, "chat-empty")
    me.click("Run")
    me.wait_for(lambda: me.answer().startswith("Researcher\nThe survey"))
    [turn] = me.turns()
    assert (turn.question.toPlainText(), turn.answer.isVisible()) == (data["sample_input"], False)
    assert chat.height() == round(0.45 * sum(me.window.middle.sizes()))
    look(me, "chat-working")
    researched.set()
    me.wait_for(lambda: turn.answer.toPlainText().endswith("after ten"))
    me.settle()
    assert (chat.status.text().split(" · ")[1], bar.value() > 0) == ("Writer is writing", True)
    look(me, "chat-streaming")

    me.mouse(QTest.mouseDClick, point_at(turn.answer, "customers"))
    place = point_at(turn.answer, "customers")
    half.set()
    me.wait_for(lambda: turn.answer.toPlainText().endswith("That is all."))
    me.settle()
    assert (turn.answer.textCursor().selectedText(), point_at(turn.answer, "customers")) == (
        "customers",
        place,
    )
    whole.set()
    assert me.outcome() == REPORT
    me.settle()
    assert (turn.answer.textCursor().selectedText(), point_at(turn.answer, "customers")) == (
        "customers",
        place,
    )

    top = bar.value()
    me.press("Up")
    assert bar.value() == top - bar.singleStep()

    usual = chat.size()
    me.press("Ctrl+Shift+J")
    assert chat.height() > 1.5 * usual.height()
    look(me, "chat-enlarged")
    me.click("Enlarge the chat")
    assert chat.height() == usual.height()

    me.press("Ctrl+Shift+C")
    copied = QApplication.clipboard().mimeData()
    assert (copied.text(), "<strong>8 to 13</strong>" in copied.html()) == (REPORT, True)
    me.browse("Save as Word", tmp_path / "sundays")
    me.wait_for(lambda: "sundays.docx" in [one.text() for one in me.buttons()])
    document = docx.Document(tmp_path / "sundays.docx")
    assert (document.paragraphs[0].text, document.tables[0].cell(1, 2).text) == (
        "Sundays pay, just",
        "Two people",
    )
    me.browse("Save as Excel", tmp_path / "sundays.xlsx")
    me.wait_for((tmp_path / "sundays.xlsx").exists)
    sheet = openpyxl.load_workbook(tmp_path / "sundays.xlsx").worksheets[1]
    assert list(sheet.values)[1:] == [("Wages", 180.5, "Two people"), ("Flour", 45, "=SUM(B2:B3)")]
    assert sheet["C3"].data_type == "s"
    look(me, "chat-saved")


def test_an_answer_loads_nothing_and_a_link_shows_where_it_leads(launch, server, tmp_path, browser):
    red = tmp_path / "red.png"
    Image.new("RGB", (80, 80), "#ff0000").save(red)
    (sheet := tmp_path / "red.css").write_text("p { background: #ff0000 }")
    css = sheet.as_uri()
    with WebServer() as web:
        raw = [
            f'<img src="{web.origin}/a.png"> <img src="{red}">',
            f'<link rel="stylesheet" href="{web.origin}/a.css"><link rel="stylesheet" href="{css}">',
            f'<style>@import "{css}";</style><p style="background-image: url({red})">x</p>',
        ]
        marked = (
            f"[my bank]({web.origin}/else) [open]({red.as_uri()}) ![far]({web.origin}/b.png) ![near]({red})"
        )
        server.script = lambda _: "\n\n".join([marked, *raw])
        me = launch(written(tmp_path, pair(server)))
        me.ask()
        me.outcome()
        me.press("Ctrl+Shift+J")
        me.settle()
        answer = me.turns()[0].answer
        read = f"my bank open ({red.as_uri()}) [Picture: far] [Picture: near]"
        assert answer.toPlainText().split("\n") == [read, *raw]
        assert b"\x00\x00\xff\xff" not in bytes(answer.grab().toImage().constBits())
        me.click(point_at(answer, "open"))
        assert me.front() is me.window
        me.click(point_at(answer, "my bank"))
        assert (f"The link leads to\n{web.origin}/else\n" in me.sees(), browser) == (True, [])
        look(me, "chat-link")
        me.click("Open")
        assert (browser, web.seen) == ([f"{web.origin}/else"], [])


def test_turns_show_their_runs_and_come_back_after_a_restart(launch, server, tmp_path):
    me = launch(path := written(tmp_path, pair(server)))
    handle = me.window.middle.handle(1).mapToGlobal(QPoint(40, 0))
    me.drag(handle, handle - QPoint(0, 20))
    height = me.window.chat.height()
    me.ask("tea")
    me.outcome()
    assert (me.window.chat.height(), "stands alone" in me.sees()) == (height, False)
    me.press("Return")
    assert len(me.turns()) == 1
    me.right_click(me.at("Researcher"), "Pin result")
    me.click("Pin")
    assert "Pinned, and will not run: Researcher" in me.sees()
    me.ask("coffee")
    assert (me.outcome(), "Pinned, so not run: Researcher" in me.sees()) == ("Write(Notes(tea))", True)
    assert me.sees().count("Each question stands alone.") == 1
    look(me, "chat-pinned")
    me.click("Unpin")
    me.click("Run")
    assert (me.outcome(), "will not run" in me.sees()) == ("Write(Notes(coffee))", False)

    first = me.turns()[0]
    me.click(first.answer)
    assert (me.window.control.watch.run.id, me.answer()) == (first.turn.run_id, "Write(Notes(tea))")
    me.right_click(me.at("Writer"), "Run again from here")
    me.outcome()
    assert (me.window.chat.transcript.shown, me.sees().split("\n").count("Run again")) == (me.turns()[3], 1)
    me.click(me.find("Show run", me.turns()[1]))
    look(me, "chat-turns")
    me.press("Ctrl+Q")

    def questions():
        return [turn.question.toPlainText() for turn in me.turns()]

    me = launch(path)
    me.wait_for(lambda: questions() == ["tea", "coffee", "coffee", "tea"])
    assert me.window.chat.transcript.shown is me.turns()[1]
    me.press("Ctrl+J", "Up")
    assert me.window.chat.question.toPlainText() == "tea"
    me.press("Ctrl+Shift+N")
    me.ask("milk")
    assert (me.outcome(), questions(), me.window.chat.height()) == ("Write(Notes(milk))", ["milk"], height)
    me.click("Runs")
    look(me, "chat-runs")
    me.press("Down", "Down", "Return")
    me.wait_for(lambda: len(questions()) == 4)
    me.choose("Runs", "All runs in History")
    assert me.window.page == "History"


def test_records_read_as_a_table_and_a_long_conversation_comes_in_pages(launch, tmp_path, monkeypatch):
    monkeypatch.setattr(transcript, "PAGE", 2)
    order = {"customer": "Ada", "is_paid": True, "lines": [{"item": "Mug", "price": 4.5}, {"item": "Tea"}]}
    me = launch(
        written(
            tmp_path, project(team({"t": template(f"{{{{ {json.dumps(order)} }}}}")}, "ask > t > answer"))
        )
    )
    for question in ("one", "two", "three\n" * 9):
        me.paste("Question", question)
        me.press("Return")
        me.outcome()
    words = me.turns()[-1].answer.toPlainText().split("\n")
    assert list(filter(None, words)) == [
        "Customer: Ada",
        "Is paid: Yes",
        "Lines",
        "Item",
        "Price",
        "Mug",
        "4.5",
        "Tea",
    ]
    look(me, "chat-record")
    me.click("Show all")
    assert [turn.question.toPlainText().count("t") for turn in me.turns()] == [1, 9]
    me.click("Show 1 earlier turn")
    me.wait_for(lambda: me.turns()[0].question.toPlainText() == "one")
