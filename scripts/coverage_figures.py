"""Prints the figures of what `scripts/coverage` measured, and fails if too few branches were taken."""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

LEAST_PERCENT = 95


class Share(NamedTuple):
    taken: int
    of: int

    def __str__(self) -> str:
        # Rounded down, so that a figure which fails never reads as 95.0.
        return f"{self.taken * 1000 // max(self.of, 1) / 10:.1f}% ({self.taken:,} of {self.of:,})"

    @property
    def is_enough(self) -> bool:
        return self.of > 0 and self.taken * 100 >= self.of * LEAST_PERCENT


def outcomes(export: dict[str, Any]) -> Iterator[tuple[str, bool]]:
    """Both outcomes of each condition in the source. LLVM repeats those of a generic function."""
    for file in export["files"]:
        counts = Counter[tuple[int, int, int, int, str]]()
        for line, column, last_line, last_column, if_true, if_false, *_ in file["branches"]:
            counts[line, column, last_line, last_column, "true"] += if_true
            counts[line, column, last_line, last_column, "false"] += if_false
        for (line, column, *_, outcome), count in sorted(counts.items()):
            yield f"{file['filename']}:{line}:{column} {outcome}", count > 0


def engine_branches(export: dict[str, Any]) -> Share:
    taken = [was_taken for _, was_taken in outcomes(export)]
    return Share(sum(taken), len(taken))


def main(folder: Path) -> int:
    python = json.loads((folder / "studio.json").read_text())["totals"]
    engine, alone = (
        json.loads((folder / name).read_text())["data"][0] for name in ("engine.json", "engine-alone.json")
    )
    missed = (f"{outcome}\n" for outcome, was_taken in outcomes(engine) if not was_taken)
    (folder / "engine.txt").write_text("".join(missed))

    in_studio, in_engine = Share(python["covered_branches"], python["num_branches"]), engine_branches(engine)
    lines = Share(python["covered_lines"], python["num_statements"])
    regions = engine["totals"]["regions"]
    figures = {
        "studio/ outside ui/: branches": in_studio,
        "    lines": lines,
        "    lines and branches together": Share(lines.taken + in_studio.taken, lines.of + in_studio.of),
        "engine, by its own tests and Python's: branches": in_engine,
        # To LLVM, the arms of a `match` and the early return of a `?` are regions and no branches.
        "    regions": Share(regions["covered"], regions["count"]),
        "    branches by its own tests alone": engine_branches(alone),
    }
    for name, share in figures.items():
        print(f"{name:<50}{share}")
    if in_studio.is_enough and in_engine.is_enough:
        return 0
    print(f"Under {LEAST_PERCENT}% of the branches were taken. See studio.txt and engine.txt in {folder}.")
    return 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
