"""Search by meaning: every passage's vector is held in memory and compared with the query's."""

import sqlite3
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from studio.extensions.knowledge.index import Index, Revision

Vector: TypeAlias = NDArray[np.float32]
_STORED = np.dtype("<f2")
"""Half the space, and it moves a similarity by less than a thousandth."""


class Embedder(NamedTuple):
    name: str
    """Vectors can be compared only if they were made under the same name."""
    length: int
    batch: int
    """How many texts to embed between looking up and saving."""
    embed: Callable[[Sequence[str]], Sequence[Vector]]
    """It blocks."""


def unit(vector: ArrayLike) -> Vector:
    exact = np.asarray(vector, np.float64)
    return (exact / (float(np.linalg.norm(exact)) or 1)).astype(np.float32)


def packed(vector: Vector) -> bytes:
    return vector.astype(_STORED).tobytes()


class Vectors:
    """Those of one embedder, for one revision of an index."""

    def __init__(self, embedder: Embedder, identity: str) -> None:
        self.embedder = embedder.name
        self.revision = Revision(identity, -1)
        self._ids = np.empty(0, np.int64)
        self._rows = np.empty((0, embedder.length), np.float32)

    @property
    def last_id(self) -> int:
        return int(self._ids[-1]) if len(self._ids) else 0

    def catch_up(self, index: Index) -> None:
        """Loads only what is new. Every passage must have its vector, and nobody may write meanwhile."""
        present, length = index.ids(), self._rows.shape[1]
        kept = np.flatnonzero(np.isin(self._ids, present))
        ids, rows = np.empty(len(present), np.int64), np.empty((len(present), length), np.float32)
        done = len(kept)
        ids[:done] = self._ids[kept]
        np.take(self._rows, kept, axis=0, out=rows[:done], mode="clip")
        new = index.vectors(self.embedder, self.last_id)
        try:
            while batch := new.fetchmany(1024):
                block = np.frombuffer(b"".join(row[1] for row in batch), _STORED).reshape(len(batch), length)
                ids[done : done + len(batch)] = [row[0] for row in batch]
                rows[done : done + len(batch)] = block
                done += len(batch)
        except (ValueError, TypeError):
            raise sqlite3.DatabaseError("a vector has the wrong length") from None
        if done != len(present):
            raise sqlite3.DatabaseError("a vector is missing")
        self._ids, self._rows, self.revision = ids, rows, index.revision()

    def best(self, query: Vector, most: int) -> dict[int, float]:
        """Passages by their ids, best first, with scores from 0 to 1."""
        if not len(self._ids):
            return {}
        # Memory sets the pace. `@` would wake BLAS's threads, which then spin on every core for a while.
        similarity = np.vecdot(self._rows, query)
        top = np.argpartition(-similarity, min(most, len(similarity)) - 1)[:most]
        top = top[np.lexsort((top, -similarity[top]))]
        # Models differ in what they call similar, so only the spread among the best counts.
        scores = similarity[top] - similarity[top[-1]]
        return dict(zip(self._ids[top].tolist(), (scores / (scores[0] or 1)).tolist(), strict=True))
