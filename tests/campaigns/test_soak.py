"""The soak's short form: after a cycle of warm-up, no exact count may rise."""

import random
import sys

import pytest

from tests.campaigns.soak.subjects import Server, Window
from tests.campaigns.soak.verdict import EXACT, findings

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="It counts by /proc.")


@pytest.mark.timeout(600)
@pytest.mark.parametrize(("kind", "cycles"), [(Window, 2), (Server, 3)])
def test_nothing_piles_up(kind, cycles, tmp_path):
    subject = kind(tmp_path, random.Random(1), is_short=True)
    with subject.started():
        for cycle in range(cycles):
            subject.cycle(cycle, lambda: None)
            subject.sample()
    first, *_, last = subject.samples
    assert {name: (first[name], last[name]) for name in EXACT if last.get(name, 0) > first.get(name, 0)} == {}


@pytest.mark.parametrize(
    ("measure", "values", "holds"),
    [
        ("sockets", [1, 2, 5, 5, 9, 5], True),
        ("sockets", [5, 5, 5, 6, 6, 6], False),
        ("resident_kb", [10, 50, 100, 100, 101, 103], True),
        ("resident_kb", [100, 100, 100, 100, 102, 103], False),
    ],
)
def test_the_rule_forgives_the_warm_up_and_a_spike_but_no_rise(measure, values, holds):
    [finding] = findings([{measure: value} for value in values])
    assert finding.holds is holds
