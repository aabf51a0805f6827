"""Prints the tables of docs/knowledge.md."""

import argparse
import asyncio
import os
import platform
import sqlite3
import tempfile
from pathlib import Path

from benchmarks.knowledge import recall, speed
from benchmarks.knowledge.corpus import Corpus
from studio.extensions.knowledge.local_model import Encoder
from tests.support.real_embedder import install_embedder


async def main(options):
    print(f"{os.cpu_count()} cores, Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        store = scratch / "home" / "knowledge"
        model = install_embedder(store)
        await recall.measure(scratch / "labelled", store, Encoder(model))
        if options.sizes:
            corpus = Corpus(model / "tokenizer.json")
            await speed.measure(scratch, store, model, corpus, options.sizes, options.cpu_time)


parser = argparse.ArgumentParser(prog="python -m benchmarks.knowledge", description=__doc__)
parser.add_argument(
    "--sizes", type=int, nargs="*", default=[10_000, 100_000], help="none measures only recall"
)
parser.add_argument("--cpu-time", action="store_true", help="of all threads together, for a busy machine")
asyncio.run(main(parser.parse_args()))
