import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from studio.extensions.knowledge import words
from studio.extensions.knowledge.index import Index, Stored
from studio.extensions.knowledge.passages import Passage

TEXTS = {
    "Employees are reimbursed.": ["reimbursing an employee", 'employee" OR NEAR( * text:'],
    "Le café de la Straße in Łódź": ["CAFE", "cafe\u0301", "strasse", "lodz"],
    "The ofﬁce hand\xadbook": ["office", "handbook"],
    "员工每年有二十天年假。": ["年假有多少天"],
    "猫が好きです。パスワードを変更する": ["パスワードの変更", "猫", "ﾊﾟｽﾜｰﾄﾞ"],
    "연차휴가는 20일입니다": ["휴가를"],
    "พนักงานมีวันลาพักร้อน": ["พักร้อน"],
    "कर्मचारी की छुट्टी": ["छुट्टी"],
    "Ёлка и отпуск": ["ЕЛКА"],
    "Part XK-4471 fits": ["xk4471", "What is XK-4471?", "4471"],
    "4471 or 4417 of XK": ["4417"],
    "What is it that you would do?": ["what is it"],
}


def indexed(path, texts):
    index = Index(path)
    index.create()
    index.put("/f", "_", Stored("", "", "", len(texts), ()), [Passage(text, None, "") for text in texts])
    return contextlib.closing(index)


@pytest.fixture(scope="module")
def best(tmp_path_factory):
    with indexed(tmp_path_factory.mktemp("words") / "index", TEXTS) as index:
        yield lambda query: [
            [*TEXTS][at - 1] for at in words.Words(len(TEXTS)).best(index.database, query, 5)
        ]


@pytest.mark.parametrize(
    ("text", "query"), [(text, one) for text, queries in TEXTS.items() for one in queries]
)
def test_what_is_found_first(best, text, query):
    assert best(query)[0] == text


def test_the_filler_of_a_question_finds_nothing(best):
    assert best("What's the zebra that you would do?") == []


@given(st.text() | st.text('"*^():+-{} \0ANDOR\u0301'))
def test_any_query_is_only_text(best, query):
    assert "Employees are reimbursed." in best(f"{query} employee reimbursed")


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("rare often all", ["all rare often", "all rare pad"]),
        ("often usual all", ["all often usual"]),
        ("often other", ["all often"]),
        ("all", ["all"]),
    ],
)
def test_common_words_still_count_when_there_are_too_many_to_score(tmp_path, monkeypatch, query, first):
    texts = ["all rare pad", "all rare often", "all often usual", "all often", "all"]
    texts += ["all often pad pad", "all usual pad pad", "all other pad pad", "all other pad pad"] * 8
    monkeypatch.setattr(words, "_MOST_SCORED", 4)
    with indexed(tmp_path / "index", texts) as index:
        found = words.Words(len(texts)).best(index.database, query, len(first))
    assert [texts[at - 1] for at in found] == first
