"""python -m tests.campaigns.soak --minutes 60 --out samples.csv

It needs Linux and Xvfb. It exits 1 if something grew, or if an act did not come out as it should.
"""

import argparse
import csv
import itertools
import random
import sys
import tempfile
import threading
import time
import traceback
from pathlib import Path

from tests.campaigns.soak.subjects import Server, Window
from tests.campaigns.soak.verdict import EXACT, MOST_GROWTH, findings, risen_kinds

_PROGRESS = ("process", "cycle", "seconds", "processor_seconds", "acts", "runs_made", "all_threads")
_FEWEST_CYCLES = 3


def soak(subject, options, note):
    began = time.monotonic()

    def rest():
        due = began + subject.processor_seconds() / (options.load * subject.share)
        time.sleep(max(0, due - time.monotonic()))

    with subject.started():
        for cycle in itertools.count(1):
            subject.cycle(cycle, rest)
            sample, seconds = subject.sample(), time.monotonic() - began
            progress = (subject.name, cycle, round(seconds), round(subject.processor_seconds(), 1))
            sample |= dict(zip(_PROGRESS, (*progress, subject.acts, subject.runs_made), strict=False))
            note(sample)
            is_over = cycle >= options.count if options.count else seconds >= options.minutes * 60
            if is_over and cycle >= _FEWEST_CYCLES:
                return


def report(subject):
    """True if nothing grew."""
    last, found = subject.samples[-1], findings(subject.samples)
    print(
        f"\n{subject.name}: {last['cycle']} cycles, {last['acts']:,} acts and {last['runs_made']:,} runs in "
        f"{last['seconds'] / 60:.1f} min, on {last['processor_seconds'] / last['seconds']:.0%} of a core"
    )
    print(f"  {'':14}{'second third':>14}{'last third':>14}")
    for measure, before, after, holds in found:
        print(f"  {measure:14}{before:14,.0f}{after:14,.0f}  {'holds' if holds else 'GREW'}")
    print("  most new objects:", ", ".join(f"{count} {kind}" for kind, count in risen_kinds(subject.samples)))
    return all(finding.holds for finding in found)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.campaigns.soak")
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--count", type=int, help="so many cycles, instead of --minutes")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--load", type=float, default=0.25, help="the cores that both together may use")
    parser.add_argument("--out", type=Path, help="a CSV file for the samples")
    options = parser.parse_args()
    finished, writing = [], threading.Lock()
    with tempfile.TemporaryDirectory() as folder, (options.out or Path(folder, "samples")).open("w") as file:
        table = csv.DictWriter(file, (*_PROGRESS, *MOST_GROWTH, *EXACT), extrasaction="ignore")
        table.writeheader()

        def note(sample):
            with writing:
                table.writerow(sample)
                file.flush()

        def attend(subject):
            try:
                soak(subject, options, note)
                finished.append(subject)
            except Exception:
                print(f"{subject.name} failed: {traceback.format_exc()}", flush=True)

        subjects = [kind(Path(folder), random.Random(options.seed)) for kind in (Window, Server)]
        threads = [threading.Thread(target=attend, args=(subject,), daemon=True) for subject in subjects]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    held = [report(subject) for subject in subjects if len(subject.samples) >= _FEWEST_CYCLES]
    has_passed = all(held) and len(finished) == len(subjects)
    print("\nNothing leaked." if has_passed else "\nThe soak failed.")
    return int(not has_passed)


if __name__ == "__main__":
    sys.exit(main())
