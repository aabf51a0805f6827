"""Judges a process's samples. The first third is the warm-up, and the last is compared with the second."""

from collections import Counter
from statistics import median
from typing import NamedTuple

EXACT = ("threads", "files", "sockets", "children", "runs", "tasks", "widgets", "qt_objects", "canvas_items")
"""What is merely on its way out raises single samples. A leak raises the lowest, and none may rise."""
MOST_GROWTH = {"resident_kb": 0.02, "heap_kb": 0.02, "blocks": 0.005, "objects": 0.005}
"""Of the median. Allocators and bounded caches never stand quite still."""


class Finding(NamedTuple):
    measure: str
    before: float
    after: float
    holds: bool


def findings(samples):
    second, last = _thirds(samples)
    found = []
    for measure in (measure for measure in (*MOST_GROWTH, *EXACT) if measure in samples[0]):
        typical = min if measure in EXACT else median
        before, after = (typical(sample[measure] for sample in third) for third in (second, last))
        found.append(Finding(measure, before, after, after <= before * (1 + MOST_GROWTH.get(measure, 0))))
    return found


def risen_kinds(samples):
    """Where to begin looking: the classes with the most new objects."""
    second, last = _thirds(samples)
    return (Counter(last[-1]["kinds"]) - Counter(second[0]["kinds"])).most_common(5)


def _thirds(samples):
    third = len(samples) // 3
    return samples[-2 * third : -third], samples[-third:]
