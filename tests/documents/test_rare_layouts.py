"""What Word, PowerPoint, Excel and web pages can hold beside plain paragraphs and tables."""

import zipfile

import pytest

from studio.documents.reader import read_data, read_document, read_download
from tests.documents.reading import refusal, texts

KINDS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def office(path, main, body, **parts):
    """The least that is an Office file. Each part is linked from the main one, by its name as id and kind."""
    folder, file = main.split("/")

    def links(targets):
        each = (f'<R Id="{name}" Type="{KINDS}/{name}" Target="{to}"/>' for name, to in targets.items())
        return "".join(each)

    content = {
        "_rels/.rels": links({"officeDocument": main}),
        f"{folder}/_rels/{file}.rels": links({name: f"{name}.xml" for name in parts}),
        main: body,
    } | {f"{folder}/{name}.xml": xml for name, xml in parts.items()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, xml in content.items():
            archive.writestr(name, f'<root xmlns="urn:main" xmlns:w="urn:main">{xml}</root>')
    return path


@pytest.fixture
def word(tmp_path):
    return lambda body, **parts: office(tmp_path / "a.docx", "word/document.xml", body, **parts)


def t(text):
    return f"<r><t>{text}</t></r>"


def p(*runs):
    return f"<p>{''.join(run if run.startswith('<') else t(run) for run in runs)}</p>"


def tbl(*rows):
    cells = ("".join(f"<tc>{cell if cell.startswith('<') else p(cell)}</tc>" for cell in row) for row in rows)
    return "<tbl>" + "".join(f"<tr>{row}</tr>" for row in cells) + "</tbl>"


def mark(kind, data=""):
    return f'<r><fldChar w:fldCharType="{kind}"><ffData>{data}</ffData></fldChar></r>'


CHOICE = '<ddList><result w:val="1"/><listEntry w:val="Tea"/><listEntry w:val="Milk"/></ddList>'


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (p("a", "<r><tab/></r>", "b", "<r><noBreakHyphen/></r>", "c"), ["a\tb-c"]),
        (p(f"<f><num>{t('x')}<sup>{t('2')}</sup></num><den>{t('3')}</den></f>"), ["x^2/3"]),
        (p(mark("begin", "<checkBox><checked/></checkBox>"), mark("end"), " Paid"), ["☒ Paid"]),
        (p(mark("begin", '<checkBox><default w:val="0"/></checkBox>'), mark("end"), " Paid"), ["☐ Paid"]),
        (p(mark("begin", CHOICE), mark("end")), ["Milk"]),
        (p(mark("begin"), "code", mark("separate"), "shown", mark("end"), mark("end")), ["shown"]),
        (p("a", '<r><footnoteReference w:id="7"/></r>', '<chart w:id="lost"/>'), ["a"]),
        (p("a", '<relIds w:dm="diagram"/>'), ["a", "Plan\nDo"]),
        (tbl([p("One") + p("Two")], ["Three"]), ["One", "Two", "Three"]),
        (p("a") + tbl(["", ""], ["", ""]), ["a"]),
        (
            tbl(["Team", "Name", "Room"], ["Sales", "Ann", "A"], ["<tcPr><vMerge/></tcPr>", "Bo", "B"]),
            ["Team: Sales; Name: Ann; Room: A", "Team: Sales; Name: Bo; Room: B"],
        ),
        (
            tbl(["Name:", "Ann", "Lee"], ["Team:", "Sales", "East"]),
            ["Name: | Ann | Lee", "Team: | Sales | East"],
        ),
        (tbl(["Tea", "12", "kg"], ["Milk", "3", "l"]), ["Tea | 12 | kg", "Milk | 3 | l"]),
        (tbl(["Item", "", "Unit", "Shelf"], ["Tea", "", "kg", "A"]), ["Item: Tea; Unit: kg; Shelf: A"]),
    ],
)
def test_word_s_forms_formulas_and_odd_tables(word, body, expected):
    assert texts(word(body, diagram=p("Plan") + p("Do"))) == expected


def test_word_tells_of_what_it_cannot_read(word):
    assert read_document(word(p("a") + "<altChunk/>")).warnings == (
        "a.docx: Text embedded in another format was not read. Save the file again in Word.",
    )
    assert refusal(word(p("<blip/>"))) == ("no_text", "it holds only pictures")


def test_a_list_takes_its_levels_from_the_style_that_it_links_to(word):
    def item(text, depth):
        return p(f'<pPr><numPr><ilvl w:val="{depth}"/><numId w:val="1"/></numPr></pPr>', text)

    numbering = (
        '<abstractNum w:abstractNumId="0"><numStyleLink w:val="Shared"/></abstractNum>'
        '<abstractNum w:abstractNumId="1"><lvl w:ilvl="0"><start w:val="3"/><lvlText w:val="%1)"/></lvl>'
        '</abstractNum><num w:numId="2"><abstractNumId w:val="1"/></num><num w:numId="1">'
        '<abstractNumId w:val="0"/><lvlOverride w:ilvl="4"><startOverride w:val="9"/></lvlOverride></num>'
    )
    styles = '<style w:styleId="Shared"><pPr><numPr><numId w:val="2"/></numPr></pPr></style>'
    path = word(item("a", 0) + item("no such level", 5) + item("b", 0), numbering=numbering, styles=styles)
    assert texts(path) == ["3) a", "no such level", "4) b"]


def deck(tmp_path, slide, named="slide"):
    main = f'<sldIdLst><sldId w:id="{named}"/></sldIdLst>'
    return office(tmp_path / "a.pptx", "ppt/presentation.xml", main, slide=slide)


def test_a_slide_s_lists_keep_their_numbers_and_its_own_number_is_left_out(tmp_path):
    numbered = '<pPr><buAutoNum startAt="4"/></pPr>'
    lines = [p("a", "<br/>", "b"), p(" "), p(numbered, "c"), p('<pPr lvl="1"/>', "d"), p(numbered, "e")]
    number = f'<sp><nvSpPr><nvPr><ph type="sldNum"/></nvPr></nvSpPr><txBody>{p("1")}</txBody></sp>'
    slide = f"<sp><txBody>{''.join(lines)}</txBody></sp>{number}"
    assert texts(deck(tmp_path, slide)) == ["a\nb\n4. c\n  - d\n5. e"]


def test_slides_without_text_or_without_their_part_are_refused(tmp_path):
    assert refusal(deck(tmp_path, "<pic/>")) == ("no_text", "it holds only pictures")
    assert refusal(deck(tmp_path, "", named="lost"))[0] == "file_damaged"


def book(tmp_path, cells):
    sheets = '<sheets><sheet name="Chart" w:id="chartsheet"/><sheet name="Data" w:id="worksheet"/></sheets>'
    return office(
        tmp_path / "a.xlsx",
        "xl/workbook.xml",
        sheets,
        chartsheet="",
        worksheet=f'<row>{cells}</row><mergeCell ref="A1"/>',
        sharedStrings=f"<si>{t('To')}{t('kyo')}<rPh><t>guide</t></rPh></si><si><t> </t></si>",
        styles='<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs>',
    )


def test_cells_of_rich_text_of_no_text_and_of_an_impossible_date(tmp_path):
    cells = '<c t="s"><v>0</v></c><c s="1"><v>-5</v></c><c t="s"><v>1</v></c><c t="str"><f>""</f><v/></c>'
    document = read_document(book(tmp_path, cells))
    assert ([block.text for block in document.blocks][-1], document.warnings) == ("Tokyo -5", ())
    assert refusal(book(tmp_path, '<c r="a1"><v>1</v></c>'))[0] == "file_damaged"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('a<img alt="A cat"><img src="x">b', ["a (Picture: A cat) b"]),
        ('Name<input value="Ann"><input type="password" value="secret">', ["Name Ann"]),
        ('<h1>Leave<a href="#leave">¶</a></h1>', ["Leave"]),
        ("<pre>a<br> b</pre><pre> </pre>", ["```\na\n b\n```"]),
        ("<table role=presentation><tr><td>a<td>b<tr><td>c<td>d</table>", ["a", "b", "c", "d"]),
        ("<table><tr><td>a<tr><td>b</table>", ["a", "b"]),
        ("<table><tr><th>Name<tr><td>Ann</table>", ["Name: Ann"]),
        (
            "<table><caption>Stock</caption><tr><th>Item<th>Sorts<tr><td>Tea<td><ul><li>green<li>black</ul>"
            "<tr><td>Milk<td><table><tr><td>a<td>b<tr><td>c<td>d</table></table>",
            ["Stock", "Item: Tea; Sorts: green\nblack", "Item: Milk; Sorts: a | b; c | d"],
        ),
    ],
)
def test_a_page_s_pictures_fields_and_odd_tables(body, expected):
    assert [block.text for block in read_data(f"<html>{body}".encode(), "a.html").blocks] == expected


def test_a_page_s_links_follow_its_base():
    page = b'<html><head><base href="/other/"></head><body><a href="next">Next</a>'
    document = read_download(page, "https://a.example/docs/page", "text/html")
    assert document.text == "[Next](https://a.example/other/next)"
