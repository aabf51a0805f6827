"""Draws the race for the manual."""

import matplotlib.pyplot as plt

from benchmarks.engine.peers import FRAMEWORK, LANGGRAPH, OURS, SQLITE, SYNCING

_TITLES = {
    "chain": "Chain of 1,000",
    "loop": "Loop of 1,000 rounds",
    "fan-out": "Fan-out of 1,000",
    "concurrent": "1,000 runs at once",
}
_COLOURS = {
    OURS: "#3b5bdb",
    SYNCING: "#91a7ff",
    FRAMEWORK: "#adb5bd",
    LANGGRAPH: "#adb5bd",
    SQLITE: "#868e96",
}


def draw(medians, file):
    shown = [graph for graph in _TITLES if graph in medians]
    figure, panels = plt.subplots(
        1, len(shown), figsize=(11, 2.4), sharey=True, layout="constrained", squeeze=False
    )
    for panel, graph in zip(panels[0], shown, strict=True):
        times = [1000 * medians[graph][side] for side in _COLOURS]
        panel.bar_label(
            panel.barh(list(_COLOURS), times, color=list(_COLOURS.values())), fmt="{:,.0f}", padding=3
        )
        panel.set(xlim=(0, 1.3 * max(times)), xticks=[])
        panel.set_title(_TITLES[graph], loc="left", fontsize=11)
        panel.spines[["top", "right", "bottom"]].set_visible(False)
        panel.tick_params(left=False)
    panels[0][0].invert_yaxis()
    figure.supxlabel("Milliseconds. Shorter is better, and each panel has its own scale.", fontsize=9)
    figure.savefig(file, dpi=110, metadata={"Software": None})
