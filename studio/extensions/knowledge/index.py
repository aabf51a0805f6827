"""The SQLite file that holds the passages of one set of files and folders, their words and their vectors."""

import contextlib
import hashlib
import os
import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from studio import databases
from studio.extensions.knowledge.passages import Passage
from studio.extensions.knowledge.words import TOKENIZER, folded
from studio.files import remove_file
from studio.values import Json, decode, encode, well_formed

FORMAT = 1
"""An index in any other format is made anew from its documents."""
_SCHEMA = f"""
    PRAGMA journal_mode = WAL;
    BEGIN;
    CREATE TABLE state (identity TEXT NOT NULL, changes INTEGER NOT NULL);
    INSERT INTO state VALUES (hex(randomblob(16)), 0);
    CREATE TABLE files (
        id INTEGER PRIMARY KEY, path BLOB NOT NULL UNIQUE, name TEXT NOT NULL, stamp TEXT NOT NULL,
        content TEXT NOT NULL, reading TEXT NOT NULL, passages INTEGER NOT NULL, problems BLOB
    );
    CREATE TABLE passages (
        id INTEGER PRIMARY KEY AUTOINCREMENT, file INTEGER NOT NULL, digest BLOB NOT NULL,
        page INTEGER, place TEXT NOT NULL, text TEXT NOT NULL
    );
    CREATE INDEX passages_by_file ON passages (file);
    CREATE INDEX passages_by_digest ON passages (digest);
    CREATE VIRTUAL TABLE words USING fts5 (text, tokenize = "{TOKENIZER}");
    CREATE TABLE vectors (digest BLOB NOT NULL, embedder TEXT NOT NULL, vector BLOB NOT NULL);
    CREATE UNIQUE INDEX vectors_by_digest ON vectors (digest, embedder);
    PRAGMA user_version = {FORMAT};
    COMMIT;
"""
_SURROUNDINGS = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_NOMEM,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_PROTOCOL,
    sqlite3.SQLITE_READONLY,
)


class Stored(NamedTuple):
    stamp: str
    content: str
    """Its hash."""
    reading: str
    """The versions of the reader and of the cutting."""
    passages: int
    problems: Sequence[str]


class Revision(NamedTuple):
    identity: str
    """Under one identity no passage's id is used twice, and a later passage has a higher one."""
    changes: int


def is_damage(error: sqlite3.DatabaseError) -> bool:
    """As opposed to a full disk or the like, which a new index would not mend."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF not in _SURROUNDINGS


def delete(path: Path) -> None:
    for ending in ("-wal", "-shm", ""):
        remove_file(Path(f"{path}{ending}"))


class Index:
    """Any number may read. Whoever writes holds the lock beside the file."""

    def __init__(self, path: Path, *, existing: bool = False) -> None:
        # SQLite takes a Windows share as part of the path, and refuses it as a host.
        address = re.sub("^file://(?!/)", "file:////", path.absolute().as_uri())
        self.database = databases.connect(f"{address}?mode=rw" if existing else path, 30, uri=existing)

    def close(self) -> None:
        self.database.close()

    def format(self) -> int:
        """0 if it is new."""
        return int(self.database.execute("PRAGMA user_version").fetchone()[0])

    def create(self) -> None:
        self.database.executescript(_SCHEMA)

    def revision(self) -> Revision:
        if (row := self.database.execute("SELECT identity, changes FROM state").fetchone()) is None:
            raise sqlite3.DatabaseError("it has no revision")
        return Revision(*row)

    def files(self) -> dict[str, Stored]:
        rows = self.database.execute("SELECT path, stamp, content, reading, passages, problems FROM files")
        try:
            return {
                os.fsdecode(path): Stored(
                    stamp, content, reading, count, decode(said.decode()) if said else ()
                )
                for path, stamp, content, reading, count, said in rows
            }
        except (ValueError, TypeError, AttributeError):
            raise sqlite3.DatabaseError("its list of files cannot be read") from None

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        # A power cut may cost the last few files, but leaves the index whole.
        self.database.execute("PRAGMA synchronous = NORMAL")
        with self.database:
            yield

    def put(self, path: str, name: str, stored: Stored, passages: Iterable[Passage]) -> None:
        """All or nothing, also if `passages` raises."""
        problems = encode(list(stored.problems)) if stored.problems else None
        title = PurePosixPath(name).stem
        with self._writing():
            self._remove(path)
            file = self.database.execute(
                "INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                (os.fsencode(path), name, *stored[:-1], problems),
            ).lastrowid
            for text, page, place in passages:
                digest = hashlib.sha256(text.encode()).digest()[:16]
                passage = self.database.execute(
                    "INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?)", (file, digest, page, place, text)
                ).lastrowid
                # The file's name is among the words only, so that renaming it costs no embedding.
                self.database.execute(
                    "INSERT INTO words (rowid, text) VALUES (?, ?)", (passage, folded(f"{title}\n{text}"))
                )

    def restamp(self, path: str, stamp: str) -> None:
        with self._writing():
            self.database.execute("UPDATE files SET stamp = ? WHERE path = ?", (stamp, os.fsencode(path)))

    def remove(self, paths: Iterable[str]) -> None:
        with self._writing():
            for path in paths:
                self._remove(path)

    def _remove(self, path: str) -> None:
        own, key = "file = (SELECT id FROM files WHERE path = ?)", [os.fsencode(path)]
        self.database.execute(f"DELETE FROM words WHERE rowid IN (SELECT id FROM passages WHERE {own})", key)
        self.database.execute(f"DELETE FROM passages WHERE {own}", key)
        self.database.execute("DELETE FROM files WHERE path = ?", key)
        self.database.execute("UPDATE state SET changes = changes + 1")

    def drop_unused_vectors(self) -> None:
        with self._writing():
            self.database.execute(
                "DELETE FROM vectors WHERE rowid IN "
                "(SELECT rowid FROM vectors WHERE digest NOT IN (SELECT digest FROM passages))"
            )

    def ids(self) -> list[int]:
        return [
            row[0] for row in self.database.execute("SELECT id FROM passages INDEXED BY passages_by_file")
        ]

    def lacking(self, embedder: str, after: int) -> list[bytes]:
        """The digests of the texts that have no vector yet, among the passages after that id."""
        rows = self.database.execute(
            "SELECT digest FROM passages INDEXED BY passages_by_digest WHERE id > ? AND NOT EXISTS "
            "(SELECT 1 FROM vectors WHERE digest = passages.digest AND embedder = ?) ORDER BY id",
            (after, embedder),
        )
        return list(dict.fromkeys(row[0] for row in rows))

    def text(self, digest: bytes) -> str:
        return str(
            self.database.execute("SELECT text FROM passages WHERE digest = ?", [digest]).fetchone()[0]
        )

    def vector(self, embedder: str, digest: bytes) -> bytes | None:
        query = "SELECT vector FROM vectors WHERE digest = ? AND embedder = ?"
        return next((row[0] for row in self.database.execute(query, (digest, embedder))), None)

    def add_vectors(self, embedder: str, vectors: Iterable[tuple[bytes, bytes]]) -> None:
        with self._writing():
            rows = ((digest, embedder, vector) for digest, vector in vectors)
            self.database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", rows)

    def vectors(self, embedder: str, after: int) -> sqlite3.Cursor:
        """The id and the vector of each passage after that id, in order."""
        return self.database.execute(
            "SELECT id, vector FROM passages CROSS JOIN vectors USING (digest) "
            "WHERE id > ? AND embedder = ? ORDER BY id",
            (after, embedder),
        )

    def passage(self, passage: int) -> dict[str, Json] | None:
        """None if another process has just removed it."""
        rows = self.database.execute(
            "SELECT name, path, place, page, text FROM passages JOIN files ON files.id = file "
            "WHERE passages.id = ?",
            [passage],
        )
        for name, path, place, page, text in rows.fetchall():
            return {
                "name": name,
                "path": well_formed(os.fsdecode(path)),
                "place": place,
                "page": page,
                "text": text,
            }
        return None
