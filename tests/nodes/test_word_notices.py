"""What Split and Assemble say of a Word file that has more than plain paragraphs."""

import io
import re

import docx

from studio.originals import file_record
from tests.support.manuals import fill, run
from tests.support.one_step import failure, output
from tests.support.teams import node, outcome, project, team


def record(home, document):
    document.save(data := io.BytesIO())
    return file_record(home.originals, "a.docx", "", data.getvalue(), "")


def rewriting(results="{{ input }}", pieces="{{ results.split }}", **settings):
    nodes = {
        "split": node("split", keep_layout=True),
        "work": node("template", text=results),
        "join": node("assemble", pieces=pieces, into="word", **settings),
    }
    return project(team(nodes, "ask > split > work > join > answer"))


def test_tracked_changes_and_embedded_documents_are_mentioned(runtime, home):
    document = docx.Document()
    fill(document.add_paragraph(), run("Close"), f'<w:ins w:id="3">{run(" the lid.")}</w:ins>')
    fill(document.add_paragraph(), "<w:altChunk/>")
    summary = outcome(runtime, rewriting(), record(home, document))
    assert output(summary)["text"].strip() == "Close the lid."
    assert summary["warnings"] == [
        "split left out the text in embedded documents.",
        "join accepted the tracked changes in the paragraphs that it wrote.",
    ]


def test_lost_formatting_gets_a_comment_beside_those_that_the_file_has(runtime, home):
    document = docx.Document()
    fill(paragraph := document.add_paragraph(), run("Buy "), run("K2", "<w:b/>"), run(" today."))
    document.add_comment(paragraph.runs[0], "Mine.")
    data = rewriting("{{ [input[0] | replace('K2</g1>', 'K3')] }}")
    copy = docx.Document(output(outcome(runtime, data, record(home, document)))["path"])
    assert copy.paragraphs[0].text == "Buy K3 today."
    assert [re.split("[.:]", one.text)[0] for one in copy.comments] == ["Mine", "Check the formatting"]


def test_a_copy_needs_its_original_and_all_of_its_pieces(runtime, home):
    document = docx.Document()
    for title in ("One", "Two"):
        document.add_heading(title)
        document.add_paragraph(f"{title} more.")
    file, first = record(home, document), "{{ results.split[:1] }}"
    assert failure(outcome(runtime, rewriting(first, first), file))[0] == "pieces_mismatch"
    assert failure(outcome(runtime, rewriting(document="{{ [] }}"), file))[0] == "no_document"
