"""Draws a soak's samples for the manual: python -m tests.campaigns.soak.chart SAMPLES.csv PICTURE.png"""

import csv
import sys
from pathlib import Path

import matplotlib.pyplot as plt

PANELS = {
    "Memory, in MB": {"resident_kb": "resident", "heap_kb": "C heap in use"},
    "Held open": {
        "files": "files",
        "threads": "threads",
        "children": "child processes",
        "sockets": "sockets",
    },
}


def draw(samples, picture):
    rows = list(csv.DictReader(samples.read_text().splitlines()))
    processes = dict.fromkeys(row["process"] for row in rows)
    figure, panels = plt.subplots(
        len(PANELS), len(processes), figsize=(10, 4.6), sharex="col", layout="constrained"
    )
    for (title, measures), pair in zip(PANELS.items(), panels, strict=True):
        for process, panel in zip(processes, pair, strict=True):
            own = [row for row in rows if row["process"] == process]
            for measure, label in measures.items():
                values = [int(row[measure]) / (1024 if measure.endswith("_kb") else 1) for row in own]
                panel.plot([int(row["seconds"]) / 60 for row in own], values, label=label)
            panel.set_title(f"{title}: {process}", loc="left", fontsize=11)
            panel.set_ylim(0, 1.1 * panel.get_ylim()[1])
            panel.spines[["top", "right"]].set_visible(False)
        pair[-1].legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    figure.supxlabel("Minutes", fontsize=10)
    figure.savefig(picture, dpi=110, metadata={"Software": None})


if __name__ == "__main__":
    draw(*map(Path, sys.argv[1:]))
