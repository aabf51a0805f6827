"""Search by words: FTS5 and BM25, over text that is folded so that any script and spelling can be found."""

import itertools
import re
import sqlite3
import unicodedata

TOKENIZER = "porter unicode61 remove_diacritics 0 categories 'L* N* Co M*'"
_HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
UNSPACED = re.compile(
    f"[{_HAN}\u3041-\u30fa\u30fc-\u30ff\uac00-\ud7a3\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3]"
)
"""Scripts whose words spaces do not tell. Each character is indexed alone, and sought with its neighbour."""
# Accents, the vowel marks of Hebrew and Arabic, and what is invisible.
_MARKS = re.compile(
    "[\u0300-\u036f\u05b0-\u05bd\u05c1\u05c2\u064b-\u0652\xad\u200c\u200d\u2060\ufe00-\ufeff]"
)
_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "æ": "ae", "œ": "oe"})
_FILLER = frozenset(
    re.findall(
        r"\w+",
        """a about am an and any are as at be been but by can could d did do does for from had has have how i
        if in is it its ll m me my of on or our please re s should so t tell that the their them there these
        they this to us ve was we were what when where which who why will with would you your""",
    )
)
"""Questions are full of these, and documents may have so few that BM25 would take them for telling."""
_MOST_TERMS = 32
_MOST_SCORED = 5_000
"""BM25 costs more than a microsecond for each passage that it scores."""
_MOST_REMEMBERED = 50_000


def folded(text: str) -> str:
    # People write both XK-4471 and xk4471.
    text = re.sub(r"[0-9]+", r" \g<0> ", text)
    if text.isascii():
        return text.lower()
    plain = _MARKS.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_LETTERS)
    return UNSPACED.sub(r" \g<0> ", unicodedata.normalize("NFC", plain))


def terms_of(query: str) -> list[str]:
    """Words and phrases of letters and digits alone, so that none can be taken for FTS5's syntax."""
    terms: list[str] = []
    for written in query.split():
        spaced = (one if unicodedata.category(one)[0] in "LNM" else " " for one in folded(written))
        for unspaced, group in itertools.groupby("".join(spaced).split(), lambda w: bool(UNSPACED.match(w))):
            words = list(group)
            if unspaced:
                terms += map(" ".join, itertools.pairwise(words))
                terms += [word for word in words if len(words) == 1 or re.match(f"[{_HAN}]", word)]
            else:
                terms += words
                # A code such as XK-4471 counts for more where its parts stand together.
                terms += [" ".join(words)] * (1 < len(words) <= 32 and not _is_contraction(words))
    return list(dict.fromkeys([term for term in terms if term not in _FILLER] or terms))


def _is_contraction(words: list[str]) -> bool:
    return words[0].isalpha() and len(words[0]) > 1 and _FILLER.issuperset(words[1:])


class Words:
    """For one revision of an index, of which it remembers how common each term is."""

    def __init__(self, passages: int) -> None:
        self._passages = passages
        self._counts: dict[str, int] = {}

    def best(self, database: sqlite3.Connection, query: str, most: int) -> dict[int, float]:
        """Passages by their ids, best first, with scores from 0 to 1."""
        if len(self._counts) > _MOST_REMEMBERED:
            self._counts.clear()
        counts = {term: count for term in terms_of(query) if (count := self._count(database, term))}
        terms = sorted(counts, key=counts.__getitem__)[:_MOST_TERMS]
        if not terms:
            return {}
        if sum(counts[term] for term in terms) <= _MOST_SCORED:
            rows = _ranked(database, _any(terms), None, most)
        else:
            rows = self._among_many(database, terms, most)
        return {passage: score / rows[0][1] for passage, score in rows}

    def _among_many(
        self, database: sqlite3.Connection, terms: list[str], most: int
    ) -> list[tuple[int, float]]:
        """Only passages with one of the rarest terms are scored. The common terms still add to a score."""
        # FTS5 gives no weight to a term that is in half of all passages.
        terms = [term for term in terms if 2 * self._counts[term] < self._passages] or terms[:1]
        totals = itertools.accumulate(self._counts[term] for term in terms)
        rare = [term for term, total in zip(terms, totals, strict=True) if total <= _MOST_SCORED]
        if not rare:
            together = _ranked(database, " AND ".join(map(_quoted, terms)), None, most)
            return together or _ranked(database, _quoted(terms[0]), None, most)
        return _ranked(database, _any(terms), None if rare == terms else _any(rare), most)

    def _count(self, database: sqlite3.Connection, term: str) -> int:
        if term not in self._counts:
            counted = database.execute("SELECT count(*) FROM words WHERE words MATCH ?", [_quoted(term)])
            self._counts[term] = counted.fetchone()[0]
        return self._counts[term]


def _quoted(term: str) -> str:
    return f'"{term}"'


def _any(terms: list[str]) -> str:
    return " OR ".join(map(_quoted, terms))


def _ranked(
    database: sqlite3.Connection, match: str, among: str | None, most: int
) -> list[tuple[int, float]]:
    # Without the plus, SQLite would start the whole search anew for each row.
    only = "AND +rowid IN (SELECT rowid FROM words WHERE words MATCH :among)" if among else ""
    return database.execute(
        f"SELECT rowid, bm25(words) FROM words WHERE words MATCH :match {only} ORDER BY 2, 1 LIMIT :most",
        {"match": match, "among": among, "most": most},
    ).fetchall()
