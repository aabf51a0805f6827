"""Prints each figure beside its target."""

import argparse
import json
import os
import platform
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

from benchmarks.window.display import own_display
from benchmarks.window.rows import ROWS, example

_VERDICTS = {True: "met", False: "MISSED", None: ""}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.window", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"only these of: {', '.join(ROWS)}")
    parser.add_argument("--json", type=Path, metavar="PATH", help="write the figures there too")
    options = parser.parse_args()
    if unknown := set(options.rows) - ROWS.keys():
        parser.error(f"there is no row {min(unknown)}; choose from {', '.join(ROWS)}")
    about = {
        "python": platform.python_version(),
        "pyside6": version("PySide6-Essentials"),
        "cores": os.cpu_count(),
        "load": round(os.getloadavg()[0], 1),
    }
    print(", ".join(f"{name} {value}" for name, value in about.items()))
    print(f"{'':<46}{'ours':>8}{'bare':>8}{'':<11}target")
    rows = {}
    with own_display() as display:
        # These compile the bytecode, and fill the system's caches.
        display.play("bare.start")
        display.play("starting.start", example(display))
        for name in options.rows or ROWS:
            rows[name] = list(ROWS[name](display))
            for one in rows[name]:
                bare = "" if one.bare is None else f"{one.bare:,.0f}"
                line = f"{one.what:<46}{one.value:>8,.0f}{bare:>8} {one.unit:<10}{one.target:<26}"
                print((line + _VERDICTS[one.met]).rstrip(), flush=True)
    if options.json:
        figures = {name: list(map(asdict, found)) for name, found in rows.items()}
        options.json.write_text(json.dumps(about | {"rows": figures}, indent=2) + "\n", encoding="utf-8")


main()
