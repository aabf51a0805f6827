"""How often the right passage is among the first five, on a model-labelled set."""

import csv
from pathlib import Path

import numpy as np

from benchmarks.knowledge.desk import desk_for
from studio.extensions.knowledge.search import find

KINDS = ("paraphrase", "code", "ordinary")


def _rows(name):
    with (Path(__file__).parent / name).open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


async def measure(folder, store, encoder):
    passages, questions = _rows("passages.tsv"), _rows("questions.tsv")
    folder.mkdir()
    # A file's name is searched too, so it must give nothing away.
    labels = {f"p{number}.txt": label for number, (label, _) in enumerate(passages)}
    for name, (_, text) in zip(labels, passages, strict=True):
        (folder / name).write_text(text, encoding="utf-8")

    found = {}
    for title, match in (("hybrid", "hybrid"), ("words only", "words")):
        async with desk_for(folder, store, match=match, top_k=5) as desk:
            found[title] = [[labels[one["name"]] for one in await find(desk, [row[1]])] for row in questions]
            assert not desk.warnings, desk.warnings
    vectors = np.array(encoder.embed([text for _, text in passages]))
    found["vectors only"] = [
        [passages[at][0] for at in np.argsort(-vectors @ query)[:5]]
        for query in encoder.embed([row[1] for row in questions])
    ]

    print(f"\n{len(questions)} questions on {len(passages)} passages, model-labelled\n")
    print(f"| search | recall@5 | {' | '.join(KINDS)} | right one first |\n{'|---' * 6}|")
    for title, lists in found.items():
        hits = [(kind, label in five) for (kind, _, label), five in zip(questions, lists, strict=True)]
        parts = [[hit for kind, hit in hits if kind == wanted] for wanted in KINDS]
        first = np.mean([five[:1] == [row[2]] for row, five in zip(questions, lists, strict=True)])
        counts = " | ".join(f"{sum(part)} of {len(part)}" for part in parts)
        print(f"| {title} | {np.mean([hit for _, hit in hits]):.3f} | {counts} | {first:.3f} |")
