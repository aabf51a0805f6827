"""Prints the time and memory of each trial. Exits with 1 if one went wrong."""

import argparse
import random
import sys
import tempfile
from pathlib import Path

from tests.campaigns.limits import documents, projects, served, values

TRIALS = [*projects.TRIALS, *values.TRIALS, *documents.TRIALS, *served.TRIALS]
MOST_GROWTH = 6
"""Of the processor time, for four times the size. Quadratic growth would be 16."""


def _outcomes(count, trial, size):
    outcomes = []
    for _ in range(count):
        with tempfile.TemporaryDirectory() as folder:
            outcomes.append(trial.attempt(Path(folder), size))
    return outcomes


def _tried(trial, count):
    """Yields a line and whether it tells of a fault, for each size."""
    quarter = None
    for where, size in trial.sizes().items():
        outcomes = _outcomes(count, trial, size)
        fault = next(filter(None, (trial.fault(where, one) for one in outcomes)), "")
        processor, wall = min(one.processor for one in outcomes), min(one.wall for one in outcomes)
        if where == "below" and quarter and processor > MOST_GROWTH * quarter:
            fault = fault or f"{processor / quarter:.1f} times the time of a quarter"
        late = "over a second" * (where in ("past", "far") and processor > 1)
        quarter = processor if where == "quarter" else None
        figures = f"{processor:7.2f} {wall:7.2f} {max(one.megabytes for one in outcomes):6.0f}"
        yield (
            f"{trial.name:28} {where:7} {size:>17,} {figures}  {' '.join(fault.split()) or late}",
            bool(fault),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="decides the order of the trials")
    parser.add_argument("--count", type=int, default=1, help="how often each is made; the least time counts")
    parser.add_argument("only", nargs="*", help="beginnings of the trials' names")
    asked = parser.parse_args()
    trials = [trial for trial in TRIALS if trial.name.startswith(tuple(asked.only or [""]))]
    random.Random(asked.seed).shuffle(trials)
    print(f"{'trial':36} {'size':>17} {'cpu s':>7} {'wall s':>7} {'MB':>6}")
    faults = 0
    for trial in trials:
        for line, is_fault in _tried(trial, asked.count):
            print(line, flush=True)
            faults += is_fault
    print(f"{len(trials)} trials, {faults} faults")
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
