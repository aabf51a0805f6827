"""Markdown that grows in its view."""

import pytest

from studio.ui import theme
from studio.ui.chat import prose, typesetting
from studio.ui.chat.prose import Prose
from tests.journeys.test_chat import REPORT

TRICKY = (
    "```\ncode\n\nmore\n```\n\n| a |\n|---|\n| 1 |\n\n| b |\n|---|\n| 2 |\n\n"
    "1. x\n\n2. y\n\n   z\n\nTitle\n===\n\n-\n"
)


@pytest.fixture
def show(qtbot):
    theme.apply("light")

    def shown(*texts):
        qtbot.addWidget(view := Prose())
        for text in texts:
            view.show_markdown(text, {}, is_final=True)
        qtbot.waitUntil(lambda: view.is_complete)
        return view

    return shown


@pytest.mark.parametrize("text", [REPORT, TRICKY, TRICKY[20:] + REPORT])
def test_piece_by_piece_it_ends_as_it_would_in_one_piece(show, text):
    assert (
        show(*(text[:end] for end in range(len(text) % 3, len(text) + 1, 3))).toHtml() == show(text).toHtml()
    )


def test_what_has_settled_is_not_read_again(show, monkeypatch):
    text = "".join(f"Paragraph {number}.\n\n" for number in range(2000))
    view, set_blocks, whole = show(text), [], typesetting.Typesetter.set
    monkeypatch.setattr(
        typesetting.Typesetter, "set", lambda me, tokens: whole(me, set_blocks.extend(tokens) or tokens)
    )
    view.show_markdown(f"{text}End", {}, is_final=True)
    assert [token.content for token in set_blocks if token.content] == [
        "Paragraph 1998.",
        "Paragraph 1999.",
        "End",
    ]
    assert view.document().blockCount() == 2001


def test_a_bullet_that_is_just_arriving_makes_no_heading(show):
    (view := show()).show_markdown("Things:\n- ", {}, is_final=False)
    assert view.toHtml() == show("Things:").toHtml()


def test_one_huge_block_is_shown_whole_or_replaced_while_it_is_read(show, monkeypatch):
    monkeypatch.setattr(prose, "_SLICE", 10)
    text = "- item\n" * 40
    assert show(text).toPlainText() == "\n".join(["•\titem"] * 40)
    assert show(text, text, text, text, text[:41] + "!").toPlainText() == "\n".join(["•\titem"] * 6) + "!"


def test_what_is_too_long_to_show_says_so(show, monkeypatch):
    monkeypatch.setattr(prose, "MOST_SHOWN", 40)
    monkeypatch.setattr(typesetting, "MOST_CELLS", 3)
    assert (
        show("x" * 41).toPlainText() == f"{'x' * 40}\nOnly the start is shown. Copy and Save take all of it."
    )
    words = show("| a |\n|---|\n" + "| 1 |\n" * 4).toPlainText().strip()
    assert words == "a\n1\n1\nOnly the first 2 rows are shown. Copy and Save take all of them."
