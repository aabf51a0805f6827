"""Writing results back into a copy of a Word file, also when the model strays from the markers."""

import io
import re
from pathlib import Path

import docx
import pytest
from lxml import etree

from studio.documents.refusal import Refusal
from studio.nodes.pieces.markers import marked, numbers_for, place
from studio.nodes.pieces.word_file import WordFile
from studio.originals import file_record
from tests.support.manuals import SAMPLE, field, fill, link, parts_of, run, shouted, words_of
from tests.support.one_step import failure, output
from tests.support.samples import word
from tests.support.teams import agent, events, node, outcome, project, settled, start, team, until, user

SOURCES = ["Safety first", "Keep the kettle dry.", "Close the lid.", "Fill it with water.", "Switch it on."]
NEW = ["Sicherheit", "Trocken halten.", "Deckel zu.", "Wasser einfüllen.", "Einschalten."]
MARKS = {name: f"[{number}]" for name, number in zip("abcde", numbers_for(SOURCES), strict=True)}
BOLD = "<w:b/>"


@pytest.mark.parametrize(
    ("reply", "placed", "remarks"),
    [
        ("{a} {0}\n{b} {1}\n{c} {2}\n{d} {3}\n{e} {4}", "01234", 0),
        ("```text\n**{e}** {4}\n\n{a}\n{0} {b}{1}\r\n{d} {3}\n{c} {2}\n```", "01234", 0),
        ("{a} Safety first\n{a} {0}\n{b} {1}\n{b} {1}\n{c} {2}\n{d} {3}\n{e} {4}", "01234", 0),
        ("Here it is:\n{a} {0}\n{b} {1}\n{c} {2}\n{d} {3}\n{e} {4}\n\nAnything else?", "01234", 2),
        ("{a} {0}\n{b} {1}\n{2}\n{d} {3}\n{e} {4}", "01234", 1),
        ("{a} {0}\n{b} {1}\n[1111] {2}\n{d} {3}\n{e} {4}", "01234", 1),
        ("{0}\n{1}\n{2}\n{3}\n{4}", "01234", 1),
        ("{a} {0}\n{b} {1} {2}\n{d} {3}\n{e} {4}", "0---4", 1),
        ("{a} {0}\n{b} {1}\n{c}\n{d} {2} {3}\n{e} {4}", "0---4", 1),
        ("{a} {0}\n{b} {1}\n{b} {2}\n{d} {3}\n{e} {4}", "----4", 1),
        ("{b} {0} {1}\n{c} {2}\n{d} {3}\n{e} {4}", "--234", 1),
        ("{a} {0}\n{b} {1}\n{c} {2}", "01---", 1),
        ("{0} {1}\n{2}\n{3}\n{4}", "-----", 1),
    ],
)
def test_text_goes_only_where_it_surely_belongs_and_the_rest_is_quoted(reply, placed, remarks):
    result = reply.format(*NEW, **MARKS)
    placing = place(marked(SOURCES), result)
    assert placing.texts == [None if at == "-" else NEW[int(at)] for at in placed]
    assert (len(placing.remarks), placing.is_sound) == (remarks, "-" not in placed)
    everything = " ".join([*filter(None, placing.texts), *(remark.text for remark in placing.remarks)])
    assert all(text in everything for text in (*NEW, "Here it is", "Anything else?") if text in result)


def test_a_paragraph_of_quite_another_length_is_pointed_out():
    placing = place(marked(SOURCES[:1]), f"{MARKS['a']} {'Sicherheit ' * 9}")
    assert (placing.is_sound, placing.remarks[0].text[:10]) == (False, "Check this")


def file_with(*parts):
    document = docx.Document()
    fill(document.add_paragraph(), *(part(document) if callable(part) else part for part in parts))
    document.save(data := io.BytesIO())
    return WordFile(data.getvalue())


def written(file, text):
    is_whole = file.paragraphs[0].line.write(text)
    return is_whole, words_of(io.BytesIO(file.saved()))[0]


def a_link(document):
    return link(document, "the shop", "https://example.com")


LINKED = ("hyperlink", "color", "u")


@pytest.mark.parametrize(
    ("text", "is_whole", "runs"),
    [
        (
            "<g2>Der Laden</g2> hat <G1 >K2</g1>.",
            True,
            [("Der Laden", *LINKED), (" hat ",), ("K2", "b"), (".",)],
        ),
        ("K2 im <g2>Laden</g2><x9/>", True, [("K2", "b"), (" im ",), ("Laden", *LINKED)]),
        ("Kauf <g1>es im Laden.", False, [("Kauf ",), ("es im Laden.",), (" ",), ("the shop", *LINKED)]),
    ],
)
def test_looks_and_links_follow_their_words_and_a_link_is_never_lost(text, is_whole, runs):
    file = file_with(run("Buy "), run("K2", BOLD), run(" at "), a_link, run("."))
    assert file.paragraphs[0].line.text == "Buy <g1>K2</g1> at <g2>the shop</g2>."
    assert written(file, text) == (is_whole, runs)


def test_markers_in_the_documents_own_text_are_kept_from_the_model():
    file = file_with(run("See [20"), run("24] and &lt;g1&gt; or &lt;x2/&gt; here"))
    assert file.paragraphs[0].line.text == "See <x1/> and <x2/> or <x3/> here"
    is_whole, runs = written(file, "<x3/> oder <x2/> und <x1/>\x07")
    assert (is_whole, "".join(text for (text,) in runs)) == (True, "<x2/> oder <g1> und [2024] ")


def test_what_word_notes_while_one_types_changes_no_piece():
    typed = file_with(
        '<w:commentRangeStart w:id="0"/><w:proofErr w:type="spellStart"/>',
        run("Clo", '<w:lang w:val="en-GB"/><w:rFonts w:hint="eastAsia"/>'),
        '<w:bookmarkStart w:id="1" w:name="_GoBack"/><w:bookmarkEnd w:id="1"/><w:commentRangeEnd w:id="0"/>',
        "<w:r><w:lastRenderedPageBreak/><w:t>se</w:t></w:r>",
        '<w:del w:id="2"><w:r><w:delText> a</w:delText></w:r></w:del>',
        f'<w:ins w:id="3">{run(" the lid ")}</w:ins>',
    )
    assert typed.pieces("heading", 4000, 3) == file_with(run("Close the lid")).pieces("heading", 4000, 3)


def test_fields_stay_whole_and_a_bookmark_never_ends_before_it_starts():
    mark = '<w:bookmarkStart w:id="1" w:name="here"/>', run("this"), '<w:bookmarkEnd w:id="1"/>'
    site = field('HYPERLINK "https://example.com"', run("the site"))
    file = file_with(run("See "), *mark, run(" on "), field("PAGEREF here", run("12")), run(" or "), site)
    assert file.paragraphs[0].line.text == "See <x1/>this<x2/> on <x3/> or <g4>the site</g4>"
    assert not written(file, "<g4>Die Seite</g4> <x2/>oder<x1/> <x3/>")[0]
    xml = etree.tostring(file.paragraphs[0].line.paragraph).decode()
    assert re.findall(r"begin|separate|\bend\b|bookmark\w+|HYPERLINK|PAGEREF|Die Seite|>12<", xml) == [
        *(
            "begin",
            "HYPERLINK",
            "separate",
            "Die Seite",
            "end",
            "begin",
            "PAGEREF",
            "separate",
            ">12<",
            "end",
        ),
        *("bookmarkStart", "bookmarkEnd"),
    ]


def test_a_number_at_the_end_of_a_sentence_may_move_but_that_of_a_contents_line_stays():
    number = field("PAGEREF here", run("12"))
    file = file_with(run(" See page "), number, run(" "))
    assert written(file, "<x1/>ページ") == (True, [(" ",), ("12",), ("ページ",), (" ",)])
    assert file_with(run("Safety"), "<w:r><w:tab/></w:r>", number).paragraphs[0].line.text == "Safety"


def test_a_row_is_never_cut_and_pages_are_those_that_the_file_marks():
    file = WordFile(SAMPLE.read_bytes())
    assert any(
        re.search(r"stays off\.\n\[\d+\] Check the plug\.$", one.text) for one in file.pieces("size", 50, 3)
    )
    document = docx.Document()
    for text in ("One", "Two", None, "Three"):
        document.add_paragraph(text) if text else document.add_page_break()
    document.add_paragraph("Four").paragraph_format.page_break_before = True
    document.save(data := io.BytesIO())
    pieces = WordFile(data.getvalue()).pieces("page", 4000, 3)
    assert [(one.page, one.text.count("[")) for one in pieces] == [(1, 2), (2, 1), (3, 1)]


def rewriting(server, **settings):
    nodes = {
        "split": node("split", keep_layout=True),
        "each": node("map", team="work"),
        "join": node("assemble", **{"pieces": "{{ results.split }}", "into": "word"} | settings),
    }
    work = team({"writer": agent()}, "ask > writer > answer")
    return project(team(nodes, "ask > split > each > join > answer"), server, work=work)


@pytest.fixture
def manual(home):
    return file_record(home.originals, SAMPLE.name, "", SAMPLE.read_bytes(), "")


def test_merged_paragraphs_keep_their_wording_and_a_comment_holds_the_new_text(runtime, server, manual):
    server.script = lambda body: re.sub(r"\n\[\d+\] (PUT IT|PAGE)", r" \1", shouted(user(body)))
    run = start(runtime, rewriting(server), manual)
    summary = settled(run)
    copy = Path(output(summary)["path"])
    assert (copy, events(run)[-1][0]) == (run.folder / "files" / "kettle-manual (copy).docx", "file")
    [warning] = summary["warnings"]
    assert "5 of its 24 paragraphs kept the original wording" in warning
    document = docx.Document(copy)
    texts = [paragraph.text for paragraph in document.paragraphs]
    assert texts[texts.index("BOILING WATER") + 1] == "Fill the kettle with cold water."
    steps, header = (comment.text for comment in document.comments)
    assert steps.endswith("FILL THE KETTLE WITH COLD WATER. PUT IT ON ITS BASE.\nPRESS THE SWITCH DOWN.")
    assert header.startswith("Headers and footers, at “Brook K2")
    assert b"comment" not in parts_of(copy)["word/header1.xml"]


def test_a_crash_leaves_one_copy_and_no_name_reaches_the_original_or_another_folder(
    runtime, server, manual, tmp_path
):
    server.script = lambda body: shouted(user(body))
    (folder := tmp_path / "out").mkdir()
    (folder / SAMPLE.name).write_bytes(b"the original")
    whole = start(runtime, rewriting(server, folder=str(folder), name="{{ request.name }}"), manual)
    copy = output(settled(whole))
    assert "# BOILING WATER" in copy["text"]
    until(lambda: not whole.is_owned)
    lines = (whole.folder / "journal").read_bytes().splitlines(keepends=True)
    saved = next(at for at, line in enumerate(lines) if b"kettle-manual 2.docx" in line)
    (whole.folder / "journal").write_bytes(b"".join(lines[:saved]))
    again = runtime.open(whole.id)
    assert again.resume()
    assert output(settled(again)) == copy
    output(outcome(runtime, rewriting(server, folder=str(folder), name="../up.exe"), manual))
    assert {one.name for one in folder.iterdir()} == {SAMPLE.name, "kettle-manual 2.docx", "_up.exe.docx"}
    assert (folder / SAMPLE.name).read_bytes() == b"the original"


def test_another_file_or_a_path_without_its_original_is_refused(runtime, server, manual, home):
    server.script = user
    other = file_record(home.originals, "other.docx", "", file_with(run("Other")).saved(), "")
    data = rewriting(server, document="{{ request.other }}")
    data["teams"]["main"]["nodes"]["split"]["settings"]["document"] = "{{ request.manual }}"
    assert failure(outcome(runtime, data, {"manual": manual, "other": other}))[0] == "pieces_mismatch"
    named = {"name": SAMPLE.name, "path": str(SAMPLE), "text": ""}
    assert failure(outcome(runtime, rewriting(server), named))[0] == "file_missing"


def test_paragraphs_that_are_alike_get_markers_of_their_own():
    assert len(set(numbers_for(["Same"] * 3))) == 3


def test_a_lone_paragraph_needs_no_marker():
    assert place(marked(SOURCES[:1]), NEW[0]) == (NEW[:1], [], True)


def test_a_content_control_and_a_fixed_hyphen_are_words_and_the_same_text_changes_nothing():
    control = f"<w:sdt><w:sdtPr/><w:sdtContent>{run('e')}</w:sdtContent></w:sdt>"
    file = file_with(control, "<w:r><w:noBreakHyphen/></w:r>", run("mail"))
    line = file.paragraphs[0].line
    before = etree.tostring(line.paragraph)
    assert re.sub("<[^>]*>", "", line.text) == "e\u2011mail"
    assert (line.write(line.text), etree.tostring(line.paragraph)) == (True, before)


def test_a_heading_stays_with_the_first_heading_below_it(tmp_path):
    path = word(tmp_path / "a.docx", "# One", "## First", "Words", "## Second", "More")
    pieces = WordFile(path.read_bytes()).pieces("heading", 1000, 2)
    assert [len(piece.text.splitlines()) for piece in pieces] == [3, 2]
    with pytest.raises(Refusal):
        WordFile(b"Words")
