"""Word files, read back with python-docx."""

import io

import docx
import pytest
from docx.oxml.ns import qn

from studio.errors import StudioError
from studio.writing.outline import outline_of
from studio.writing.word import as_word
from tests.support import samples


def word(markdown, *pictures):
    return docx.Document(io.BytesIO(as_word(outline_of(markdown, *pictures))))


def styled(document):
    return [(paragraph.style.name, paragraph.text) for paragraph in document.paragraphs]


def test_blocks_get_real_styles():
    document = word("# Plan\n\nOne\ntwo\n\n### Deep\n\n> Said\n\n```\nif a < b:\n\tgo()\n```\n\n---")
    assert styled(document) == [
        *(("Heading 1", "Plan"), ("Normal", "One\ntwo"), ("Heading 3", "Deep")),
        *(("Quote", "Said"), ("Code Block", "if a < b:\n\tgo()"), ("Rule", "")),
    ]
    assert document.core_properties.title == "Plan"


def test_lists_nest_and_each_starts_anew():
    document = word("1. a\n   - b\n     1. c\n2. d\n\n   more\n\nText\n\n1. e\n\nText\n\n7. f\n8.")
    numbering = document.part.numbering_part.element
    seen, counts = [], {}
    for paragraph in document.paragraphs:
        if (listed := paragraph._p.pPr.numPr) is not None:
            number, level = listed.numId.val, listed.ilvl.val
            shape = numbering.num_having_numId(number).abstractNumId.val
            start, form, *_ = numbering.xpath(f"*[@w:abstractNumId={shape}]/w:lvl[@w:ilvl={level}]/*/@w:val")
            counts[number, level] = count = counts.get((number, level), int(start) - 1) + 1
            seen.append((paragraph.text, paragraph.style.name, level, count if form == "decimal" else form))
    assert seen == [
        *(("a", "List Number", 0, 1), ("b", "List Bullet 2", 1, "bullet"), ("c", "List Number 3", 2, 1)),
        *(("d", "List Number", 0, 2), ("e", "List Number", 0, 1), ("f", "List Number", 0, 7)),
        ("", "List Number", 0, 8),
    ]
    assert ("List Continue", "more") in styled(document)


def test_looks_and_links():
    [paragraph] = word("**a *b***~~c~~`d` [web](https://example.com/?a&b) [it](run.exe)").paragraphs
    assert [(run.text, run.bold, run.italic, run.font.strike) for run in paragraph.runs[:3]] == [
        *(("a ", True, None, None), ("b", True, True, None), ("c", None, None, True)),
    ]
    assert paragraph.runs[3].style.name == "Code"
    assert [(link.text, link.url) for link in paragraph.hyperlinks] == [("web", "https://example.com/?a&b")]
    assert paragraph.text.endswith("it (run.exe)")


def test_a_table_has_a_style_a_repeated_header_and_numbers_on_the_right():
    first, second = word("| a | b | c |\n|---|---|:-:|\n| x\\|y<br>z | 1,200 | 3 |\n\n| d |\n|---|").tables
    assert [[cell.text for cell in row.cells] for row in first.rows] == [
        ["a", "b", "c"],
        ["x|y\nz", "1,200", "3"],
    ]
    assert [cell.paragraphs[0].alignment.name for cell in first.rows[1].cells] == ["LEFT", "RIGHT", "CENTER"]
    assert (first.style.name, len(first._tbl.xpath("w:tr[1]/w:trPr/w:tblHeader"))) == ("Report Table", 1)
    assert second._tbl.getprevious().tag == qn("w:p")


def test_cells_beyond_the_header_are_not_lost_unnoticed():
    assert outline_of("a | b\n-|-\n1 | 2 \\| 3 |\n\n> |a|\n> |-|\n> |1|").flaws == []
    [flaw] = outline_of("| a |\n|---|\n| 1 | 2 |").flaws
    assert flaw.startswith("'2' was left out, because its row has more cells")


def test_control_characters_and_markup_stay_harmless():
    text = "# A\x00\x07\n\n\x1b[31mb\x1b[0m\x0bc\ud800\uffff &#12;</w:t>{ns} <i>&amp; [x](a%01b)"
    assert styled(word(text)) == [("Heading 1", "A"), ("Normal", "b\nc\ufffd \n</w:t>{ns} <i>& x (ab)")]


def test_a_document_inside_a_fence_is_unwrapped():
    assert styled(word("```markdown\n# A\n\n```\nb\n```\n```")) == [("Heading 1", "A"), ("Code Block", "b")]


def test_a_picture_follows_its_paragraph_and_has_its_title(tmp_path):
    png = samples.picture(tmp_path / "a.png").read_bytes()
    document = word("See ![Sales & more](é.png)\n\nEnd", {"é.png": png}.get)
    assert styled(document) == [("Normal", "See "), ("Figure", ""), ("Normal", "End")]
    assert document.inline_shapes[0]._inline.docPr.get("descr") == "Sales & more"


@pytest.mark.parametrize(
    ("markdown", "message"),
    [
        ("x" * 1_000_001, "more than 1,000,000 characters"),
        ("> " * 70 + "lost", "nested too deeply"),
        ("|a" * 64 + "\n" + "|-" * 64, "more than 63 columns"),
    ],
    ids=["long", "deep", "wide"],
)
def test_what_cannot_be_written_whole_is_refused(markdown, message):
    with pytest.raises(StudioError, match=message):
        word(markdown)
