from hypothesis import given
from hypothesis import strategies as st

from studio.documents.document import Block, Document
from studio.documents.reader import read_document
from studio.extensions.knowledge.passages import LONGEST_RECORD, ROOM, passages_of, size
from tests.support import samples


def cut(path, text=None):
    if text is not None:
        path.write_text(text, encoding="utf-8")
    return [(passage.place, passage.text) for passage in passages_of(read_document(path))]


def test_a_passage_never_crosses_a_page(tmp_path):
    assert cut(samples.pdf(tmp_path / "a.pdf", "One.", "Two.")) == [("page 1", "One."), ("page 2", "Two.")]


def test_headings_give_context_and_one_over_nothing_is_kept(tmp_path):
    text = "# X200\n## Warranty\nTwo years.\n\nNo frost.\n## Colours\n# X300\n## Warranty\nFive years.\n# End"
    assert [text for _, text in cut(tmp_path / "a.md", text)] == [
        "X200 › Warranty\nTwo years.\n\nNo frost.",
        "X200 › Colours",
        "X300 › Warranty\nFive years.",
        "End",
    ]


def test_a_slide_does_not_inherit_a_title(tmp_path):
    deck = samples.powerpoint(tmp_path / "a.pptx", ("Plan", "Grow"), ("", "Untitled"), ("Thanks", ""))
    assert cut(deck) == [("slide 1", "Plan\nGrow"), ("slide 2", "Untitled"), ("slide 3", "Thanks")]


def test_a_record_is_one_passage_though_it_is_long_and_spans_lines(tmp_path):
    long = "Much to say. " * 200 + "\nEnd."
    assert cut(tmp_path / "a.csv", f'id,note\n1,"{long}"\n2,short\n') == [
        ("line 2", f"id: 1; note: {long}"),
        ("line 4", "id: 2; note: short"),
    ]


def test_a_record_past_the_limit_is_spread_over_passages():
    found = list(passages_of(Document("", (Block("row", "word " * LONGEST_RECORD, None, "row 2"),))))
    assert [(one.place, one.text.count("word")) for one in found] == [("row 2", LONGEST_RECORD // 5)] * 5


def test_plain_text_is_cited_by_the_line_that_each_passage_starts_on(tmp_path):
    lines = [f"Entry {number} " + "x" * 80 if number % 30 else "" for number in range(1, 100)]
    found = cut(tmp_path / "a.txt", "\n".join(lines))
    assert len(found) > 9
    assert [place for place, _ in found] == [f"line {text.split()[1]}" for _, text in found]


def test_long_text_is_cut_between_sentences(tmp_path):
    found = cut(tmp_path / "a.txt", "This sentence is wrapped\nover two lines. " * 100)
    assert {(text[:4], text[-6:]) for _, text in found} == {("This", "lines.")}


@given(
    st.lists(
        st.lists(st.sampled_from(["word ", "End. ", "\n", "\n\n", "x" * 1000, "字" * 100, "。"]), max_size=30)
    )
)
def test_nothing_is_lost_and_everything_fits(paragraphs):
    blocks = tuple(Block("text", "".join(parts), 1, "page 1") for parts in paragraphs)
    texts = [passage.text for passage in passages_of(Document("", blocks))]
    assert "".join("".join(texts).split()) == "".join("".join(block.text for block in blocks).split())
    assert all(0 < size(text) <= ROOM for text in texts)
