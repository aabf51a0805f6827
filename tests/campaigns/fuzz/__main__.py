"""The long form, which prints its figures and each kind of fault."""

import argparse
import re
import shutil
import sys
import tempfile
from pathlib import Path

from tests.campaigns.fuzz.campaign import TARGETS, campaign

_SECONDS = 4
"""Of processor time, past which a case of a few kilobytes counts as a hang."""


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.campaigns.fuzz")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=2000, help="each target runs a multiple of it")
    parser.add_argument("--only", nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument("--case", type=int, help="run only the case with this number")
    options = parser.parse_args()
    folder, total, faulty = Path(tempfile.mkdtemp(prefix="fuzz-")), 0, 0
    print(f"{'target':<14}{'cases':>8}{'read':>6}{'used':>6}{'seconds':>9}{'slowest':>9}{'faults':>8}")
    for name in options.only:
        span = (
            (0, options.count * TARGETS[name][3])
            if options.case is None
            else (options.case, options.case + 1)
        )
        cases, kinds = campaign({name: span}, options.seed, folder, _SECONDS), {}
        for case in cases:
            if fault := case["fault"]:
                kinds.setdefault(re.split(r": ['\"]", fault)[0], []).append((case["number"], fault))
        read, used = (
            sum(stage in case["reached"] for case in cases) / len(cases) for stage in ("read", "used")
        )
        seconds, faults = [case["seconds"] for case in cases], sum(map(len, kinds.values()))
        shares = f"{read:>6.0%}{f'{used:.0%}' if used else '':>6}"
        print(
            f"{name:<14}{len(cases):>8}{shares}{sum(seconds):>9.1f}{max(seconds):>9.2f}{faults:>8}",
            flush=True,
        )
        if contained := sum("contained" in case["reached"] for case in cases):
            print(f"  In {contained}, a step failed as unexpected on a stored result of the wrong shape.")
        for (number, fault), *others in kinds.values():
            print(f"  --seed {options.seed} --only {name} --case {number} and {len(others)} more: {fault}")
        total, faulty = total + len(cases), faulty + faults
    print(f"{total} cases, {faulty} faults." + f" Their inputs are in {folder / 'faults'}." * bool(faulty))
    if not faulty:
        shutil.rmtree(folder, ignore_errors=True)
    return int(faulty > 0)


if __name__ == "__main__":
    sys.exit(main())
