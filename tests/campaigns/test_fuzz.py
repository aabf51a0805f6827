"""The short form of the parsers' campaign, and that it sees each way in which a case can go wrong."""

from tests.campaigns.fuzz.campaign import TARGETS, campaign

COUNT = 15


def test_no_parser_panics_hangs_or_raises(tmp_path):
    cases = campaign({name: (0, COUNT * target[3]) for name, target in TARGETS.items()}, 1, tmp_path)
    assert [case for case in cases if case["fault"]] == []
    assert len(cases) == COUNT * sum(target[3] for target in TARGETS.values())
    assert {case["target"] for case in cases if "read" in case["reached"]} == set(TARGETS)


_MISHAPS = """
import os, sys, threading
from studio.errors import StudioError
from studio.runtime.faults import record_fault
from tests.campaigns.fuzz import child

def refuse(bench): raise StudioError("no", "No.")
def spin(bench):
    while True: pass
def in_a_thread(bench):
    (thread := threading.Thread(target=lambda: 1 / 0)).start()
    thread.join()

left = [refuse, lambda bench: {}[1], lambda bench: record_fault(bench.home, TypeError()), in_a_thread]
left += [lambda bench: sys.audit("socket.connect"), lambda bench: os._exit(9), spin, refuse]
numbers = iter(range(*child.json.loads(sys.argv[-1])["value"]))
child._functions = lambda *_: (lambda rng: b"%d" % next(numbers), lambda data, bench: left[int(data)](bench))
child.main(*sys.argv[1:])
"""


def test_each_kind_of_fault_is_told_with_its_case_and_its_input(tmp_path):
    cases = campaign({"value": (0, 8)}, 1, tmp_path, seconds=1, child=("-c", _MISHAPS))
    told = [case["fault"].partition(" ")[0] for case in cases]
    assert told == ["", "KeyError", "TypeError", "stderr:", "PermissionError", "crash", "hang", ""]
    assert (tmp_path / "faults" / "value-6").read_bytes() == b"6"
