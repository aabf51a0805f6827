"""The usual recipe for hybrid search on SQLite: FTS5 and numpy, fused by reciprocal rank."""

import re
import sqlite3
from collections import Counter

import numpy as np

NAME = "FTS5 + numpy"


class Peer:
    """It is handed finished passages, and never looks at the files."""

    def __init__(self, path):
        self._database = sqlite3.connect(path)
        self._matrix = None

    def close(self):
        self._database.close()

    def add_words(self, passages):
        with self._database as database:
            database.execute("CREATE VIRTUAL TABLE words USING fts5 (text, tokenize = 'porter unicode61')")
            database.executemany("INSERT INTO words (rowid, text) VALUES (?, ?)", enumerate(passages))

    def add_vectors(self, vectors):
        with self._database as database:
            database.execute("CREATE TABLE vectors (vector BLOB)")
            rows = enumerate(vector.tobytes() for vector in vectors)
            database.executemany("INSERT INTO vectors (rowid, vector) VALUES (?, ?)", rows)

    def search(self, question, vector):
        match = " OR ".join(f'"{word}"' for word in re.findall(r"[\w-]+", question))
        rows = self._database.execute("SELECT rowid FROM words(?) ORDER BY rank LIMIT 50", [match])
        scores = Counter()
        for ranking in ([row[0] for row in rows], self._nearest(vector)):
            scores.update({passage: 1 / rank for rank, passage in enumerate(ranking, 61)})
        text = "SELECT text FROM words WHERE rowid = ?"
        return [self._database.execute(text, [passage]).fetchone() for passage, _ in scores.most_common(5)]

    def _nearest(self, vector):
        if self._matrix is None:
            stored = b"".join(row[0] for row in self._database.execute("SELECT vector FROM vectors"))
            self._matrix = np.frombuffer(stored, np.float32).reshape(-1, len(vector))
        distance = -(self._matrix @ vector)
        top = np.argpartition(distance, 50)[:50]
        return top[np.argsort(distance[top])].tolist()
