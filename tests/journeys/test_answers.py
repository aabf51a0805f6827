"""What comes with a question and with its answer."""

import json

import docx
import pytest
from PySide6.QtCore import Qt

from studio.ui.chat.links import show_passage
from tests.journeys.equipped import SHOP, equipped, using
from tests.support import samples
from tests.support.screens import look
from tests.support.teams import user


def test_a_passage_that_is_from_no_file_offers_none(launch):
    me = launch()
    cited = {"number": 1, "name": "Shop", "path": "", "place": "", "page": None, "text": "Tea is £2."}
    show_passage(me.window, cited)
    assert me.find("Passage").toPlainText() == "Tea is £2."
    assert "Open the file" not in me.sees()
    me.click("Close")


def test_a_citation_opens_its_passage_and_its_file(launch, server, tmp_path, desktop):
    samples.pdf(book := tmp_path / "handbook.pdf", "Welcome.", "Everybody has 25 days of leave.")
    server.script = lambda _: "It is 25 days [1], not [7]."
    me = launch(equipped(tmp_path, server, knowledge={"paths": ["handbook.pdf"], "match": "words"}))
    me.ask("Days of leave?")
    me.click("Allow and run")
    me.outcome()
    look(me, "chat-sources")
    me.click("[1] handbook.pdf, page 2")
    assert me.find("Passage").toPlainText() == "Everybody has 25 days of leave."
    me.click("Open the file")
    assert desktop == [book]
    book.unlink()
    me.click("Open the file")
    assert "The file is gone" in me.sees()
    me.click("OK")
    me.click("Close")

    answer = me.turns()[0].answer
    for mark, is_link in (("7]", False), ("1]", True)):
        cursor = answer.textCursor()
        cursor.setPosition(me.answer().index(mark) + 1)
        me.click(answer.viewport().mapToGlobal(answer.cursorRect(cursor).center()))
        assert (me.front() is not me.window) == is_link


def test_made_files_are_opened_shown_and_copied_but_never_started(launch, server, tmp_path, desktop):
    (folder := tmp_path / "out").mkdir()
    texts = {"notes.txt": "Notes", "run.sh": "true", "sly.txt": "#!/bin/sh"}
    texts |= {f"a rather long name {number}.txt": "x" for number in range(6)}
    server.script = using(*(("write_file", {"path": name, "text": text}) for name, text in texts.items()))
    me = launch(equipped(tmp_path, server, files={"folder": "out", "writable": True, "approval": "never"}))
    me.ask()
    me.click("Allow and run")
    me.outcome()

    def choose(name, entry):
        me.settle()
        if name in [one.text() for one in me.buttons()]:
            me.choose(name, entry)
        else:
            me.choose("More files", name, entry)

    for name in ("run.sh", "sly.txt"):
        choose(name, "Open")
        assert "could be a program" in me.sees()
        me.click("OK")
    choose("run.sh", "Show in folder")
    choose("a rather long name 5.txt", "Open")
    assert desktop == [folder, folder / "a rather long name 5.txt"]
    choose("notes.txt", "Save a copy…")
    me.enter_path(tmp_path / "copy")
    me.wait_for(lambda: (copy := tmp_path / "copy.txt").exists() and copy.read_text().strip() == "Notes")


@pytest.mark.parametrize(
    ("model", "cost"),
    [
        ({"input_price": 100, "output_price": 200}, " · $0.0020"),
        ({"input_price": 1, "output_price": 1}, " · under $0.0001"),
        ({"input_price": 0, "output_price": 0}, ""),
        ({"input_price": 3}, " · cost unknown"),
    ],
)
def test_the_cost_stands_beside_the_tokens(launch, server, tmp_path, model, cost):
    data = json.loads((path := equipped(tmp_path, server)).read_text())
    data["models"]["default"] |= model
    path.write_text(json.dumps(data))
    me = launch(path)
    me.ask()
    me.outcome()
    assert me.window.chat.status.text() == f"Completed · 15 tokens{cost}"


def test_a_tools_progress_shows_while_it_works(launch, server, tmp_path):
    server.script = using(("hang", {}))
    me = launch(equipped(tmp_path, server, mcp=SHOP))
    me.ask()
    me.click("Allow and run")
    me.wait_for(lambda: me.answer().endswith("hang: 1 of 3"))
    me.click("Stop")
    me.wait_for(lambda: me.answer() == "The run was stopped.")


def test_attached_files_and_pictures_reach_the_model(launch, server, tmp_path):
    samples.word(letter := tmp_path / "letter.docx", "Dear Ada")
    samples.picture(photo := tmp_path / "photo.png")
    (broken := tmp_path / "broken.pdf").write_bytes(b"%PDF-1.7 and no more")
    server.script = lambda _: "Seen."
    me = launch(equipped(tmp_path, server))
    me.browse("Attach files or pictures", letter)
    assert me.drop([photo, broken], me.window.chat.question) == {Qt.DropAction.CopyAction}
    me.ask("What is this?")
    me.wait_for(lambda: f"An attached file cannot be read\n{broken}" in me.sees())
    me.click("OK")
    me.click("broken.pdf")
    me.click(me.window.chat.run_button)
    me.outcome()
    [parts] = map(user, server.requests)
    assert parts[0]["text"].startswith("What is this?\n\nAttached file: letter.docx\n\nDear Ada")
    assert [part["type"] for part in parts].count("image_url") == 1
    assert me.turns()[0].question.toPlainText() == "What is this?"
    assert "Attached: letter.docx, photo.png" in me.sees()


def test_with_memory_a_question_follows_the_last_until_a_new_conversation(launch, server, tmp_path):
    server.script = lambda body: "+".join(one["content"] for one in body["messages"] if one["role"] == "user")
    me = launch(path := equipped(tmp_path, server, memory={}))
    box = me.window.chat.question
    assert box.placeholderText() == "Ask your team…"
    me.ask("one")
    me.outcome()
    assert (box.toPlainText(), box.placeholderText()) == ("", "Ask a follow-up. The conversation goes on…")
    me.fill("Question", "pretend")
    me.click("Rehearse")
    me.wait_for(lambda: "Rehearsal" in me.sees() and me.status() == "Completed")
    me.ask("two")
    me.wait_for(lambda: me.answer() == "one+two")
    me.press("Ctrl+Q")
    me = launch(path)
    me.ask("three")
    me.wait_for(lambda: me.answer() == "one+two+three")
    assert "stands alone" not in me.sees()
    me.click("New conversation")
    assert (me.turns(), me.window.chat.question.placeholderText()) == ([], "Ask your team…")
    me.ask("four")
    assert me.outcome() == "four"


def test_a_saved_answer_has_its_chart_and_says_what_it_lacks(launch, server, tmp_path):
    (tmp_path / "sales.csv").write_text("item,units\nMug,3\nCup,5\n")
    drawing = using(("draw_chart", {"sql": "SELECT * FROM sales"}))
    server.script = lambda body: (
        f"{said}\n\n![Other]({tmp_path / 'other.png'})" if isinstance(said := drawing(body), str) else said
    )
    samples.picture(tmp_path / "other.png")
    me = launch(equipped(tmp_path, server, tables={"paths": ["sales.csv"]}))
    me.ask()
    me.click("Allow and run")
    me.outcome()
    me.browse("Save as Word", tmp_path / "sales.docx")
    me.wait_for(lambda: "Saved, but not all of it\nIn the file, the picture" in me.sees())
    assert len(docx.Document(tmp_path / "sales.docx").inline_shapes) == 1
