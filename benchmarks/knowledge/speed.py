"""Times indexing and searching, each beside the peer."""

import contextlib
import os
import time

import numpy as np

from benchmarks.knowledge import peer
from benchmarks.knowledge.desk import desk_for
from studio.extensions.knowledge import search
from studio.extensions.knowledge.index import Index
from studio.extensions.knowledge.local_model import Encoder
from studio.extensions.knowledge.shelf import Shelf
from studio.extensions.knowledge.vectors import packed

_EMBEDDED = 300
_QUESTIONS = 101


class Watch:
    def __init__(self, clock):
        self._clock = clock
        self.times = {}

    @contextlib.contextmanager
    def __call__(self, name):
        start = self._clock()
        yield
        self.times.setdefault(name, []).append(1000 * (self._clock() - start))

    def row(self, title, name, percentile=50, passages=None):
        ours, theirs = (
            np.percentile(self.times[key], percentile) if key in self.times else None
            for key in (name, f"peer's {name}")
        )
        shown = [
            "" if ms is None else f"{1000 * passages / ms:,.0f} a second" if passages else f"{ms:,.1f} ms"
            for ms in (ours, theirs)
        ]
        print(f"| {title} | {' | '.join(shown)} | {f'{ours / theirs:.2f}' if theirs else ''} |", flush=True)


async def measure(scratch, store, model, corpus, sizes, cpu_time):
    clock = time.process_time if cpu_time else time.perf_counter
    print(f"\n| {'CPU time' if cpu_time else 'measure'} | Knowledge | {peer.NAME} | time ÷ peer's |")
    print("|---|---|---|---|")
    await _embedding(scratch / "embedded", store, model, corpus, Watch(clock))
    for count in sizes:
        await _searching(scratch / str(count), store, model, corpus, count, Watch(clock))


async def _embedding(folder, store, model, corpus, watch):
    passages = corpus.write(folder, _EMBEDDED)
    async with desk_for(folder, store) as desk:
        with watch("indexing"):
            assert (await search.index(desk))["by_meaning"]
    with watch("peer's indexing"), contextlib.closing(peer.Peer(folder.with_suffix(".peer"))) as other:
        other.add_words(passages)
        other.add_vectors(Encoder(model).embed(passages))
    watch.row("passages indexed with the local model", "indexing", passages=_EMBEDDED)


async def _searching(folder, store, model, corpus, count, watch):
    passages, questions = corpus.write(folder, count), corpus.questions(_QUESTIONS)
    vectors = np.random.default_rng(2).standard_normal((count, 384), np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)

    async with desk_for(folder, store, match="words") as desk:
        with watch("words"):
            assert (await search.index(desk))["passages"] == count
    shelf, name = Shelf(store, [folder.resolve()]), Encoder(model).embedder.name
    with contextlib.closing(Index(shelf.path)) as index:
        index.add_vectors(name, zip(index.lacking(name, 0), map(packed, vectors), strict=True))
    with contextlib.closing(peer.Peer(folder.with_suffix(".peer"))) as other:
        with watch("peer's words"):
            other.add_words(passages)
        other.add_vectors(vectors)

    async with desk_for(folder, store) as desk:
        with watch("first"):
            await search.find(desk, questions[:1])
        for question in questions[1:]:
            with watch("query"):
                assert len(await search.find(desk, [question])) == 5
        (folder / "new.txt").write_text("One more passage.")
        # For its first two seconds a file is hashed by every check, which is not the usual case.
        os.utime(folder / "new.txt", (10**9, 10**9))
        with watch("changed"):
            await search.find(desk, questions[:1])
        assert not desk.warnings, desk.warnings
    for _ in range(20):
        with watch("freshness"):
            shelf.refresh(shelf.scans)

    with watch("peer's first"):
        encoder, other = Encoder(model), peer.Peer(folder.with_suffix(".peer"))
        other.search(questions[0], encoder.embed(questions[:1])[0])
    with contextlib.closing(other):
        for question in questions[1:]:
            with watch("peer's query"):
                assert len(other.search(question, encoder.embed([question])[0])) == 5

    watch.row(f"{count:,}: passages indexed by words", "words", passages=count)
    watch.row(f"{count:,}: query, p50", "query")
    watch.row(f"{count:,}: query, p95", "query", 95)
    watch.row(f"{count:,}: first query after a start", "first")
    watch.row(f"{count:,}: query after a file was added", "changed")
    watch.row(f"{count:,}: freshness check alone", "freshness")
    print(f"| {count:,}: size on disk | {_size(shelf.path)} | {_size(folder.with_suffix('.peer'))} | |")


def _size(path):
    return f"{path.stat().st_size / 1e6:,.0f} MB"
