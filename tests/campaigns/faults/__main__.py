"""python -m tests.campaigns.faults [--seed N] [--count N] [PART ...]

Each part runs in a process of its own, on Linux. The machine's disks, clock and users stay as they are.
"""

import argparse
import importlib
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PARTS = {
    "full": "disks.full",
    "read-only": "disks.read_only",
    "window-full": "window.full",
    "window-read-only": "window.read_only",
    "journals": "journals.damage",
    "stores": "stores.damage",
    "rivals": "rivals.compete",
    "window-rivals": "window.compete",
    "clocks": "clocks.jump",
    "models": "peers.models",
    "mcp": "peers.mcp",
}
OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"]
_WITHOUT_ROOT = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []


def run_part(part, seed, count, **options):
    with tempfile.TemporaryDirectory(prefix="faults-") as folder:
        env = os.environ | {
            "STUDIO_HOME": f"{folder}/disk/home",
            "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
            "QT_LOGGING_RULES": "*.warning=false",
            "QT_QPA_PLATFORM": f"offscreen:configfile={Path(__file__).parents[2]}/support/screen.json",
        }
        if part == "clocks":
            shim = Path(__file__).with_name("jumping_clock.c")
            subprocess.run(["cc", "-shared", "-fPIC", "-o", f"{folder}/clock.so", shim], check=True)
            Path(folder, "ahead").write_bytes(bytes(8))
            env |= {"LD_PRELOAD": f"{folder}/clock.so", "CLOCK_AHEAD": f"{folder}/ahead"}
        around = OWN_MOUNTS if part.endswith("full") else _WITHOUT_ROOT if part.endswith("read-only") else []
        words = [part, "--seed", str(seed), "--count", str(count), "--inside", folder]
        command = [*around, sys.executable, "-m", "tests.campaigns.faults", *words]
        return subprocess.run(command, env=env, cwd=Path(__file__).parents[3], **options)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=200, help="trials of each part; from 200, every byte")
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if not given.inside:
        return max(run_part(part, given.seed, given.count).returncode for part in given.parts or PARTS)
    module, _, name = PARTS[given.parts[0]].partition(".")
    campaign = getattr(importlib.import_module(f"tests.campaigns.faults.{module}"), name)
    figures = campaign(given.inside, random.Random(given.seed), given.count)
    told = ", ".join(f"{what} {number:,}" for what, number in sorted(figures.items()))
    print(f"{given.parts[0]}: {told} ({time.process_time():.0f} s of processor time)")
    return 0


if __name__ == "__main__":
    sys.exit(main())
