"""The short form of the campaign in `faults`."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it uses Linux's namespaces and /proc")

_COUNTS = {
    "full": 5,
    "read-only": 5,
    "window-full": 1,
    "journals": 8,
    "stores": 7,
    "rivals": 4,
    "window-rivals": 0,
    "clocks": 2,
    "models": 0,
    "mcp": 0,
}


@pytest.mark.parametrize("part", _COUNTS)
def test_a_fault_is_told_clearly_and_costs_no_work(part):
    from tests.campaigns.faults.__main__ import OWN_MOUNTS, run_part

    if part.endswith("full") and subprocess.run([*OWN_MOUNTS, "true"], capture_output=True).returncode:
        pytest.skip("this machine lets no process mount a disk of its own")
    done = run_part(part, 1, _COUNTS[part], capture_output=True, text=True, timeout=170)
    assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stderr
