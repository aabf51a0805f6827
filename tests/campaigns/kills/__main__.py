"""python -m tests.campaigns.kills [--seed N] [--count N] [EXAMPLE ...]

On Linux. The seed fixes the choices and the aims, but not how the product's threads interleave.
"""

import argparse
import contextlib
import logging
import os
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.campaigns.kills import lives
from tests.campaigns.kills.runs import Trial
from tests.campaigns.kills.saves import Sitting
from tests.campaigns.kills.world import SlowMailServers, World, install_npx, subjects
from tests.support.model_server import ModelServer

_SHARE_OF_SAVES = 0.15
_KILLS_IN_A_SITTING = 10


def campaign(folder, seed, count, names):
    chosen = [one for one in subjects() if not names or one.name in names]
    random.Random(seed).shuffle(chosen)
    if any(one.name == "file-assistant" for one in chosen):
        install_npx(folder)
    figures, unkilled, failures = Counter(), {}, []
    in_runs = count - round(count * _SHARE_OF_SAVES)
    with contextlib.ExitStack() as stack:
        server = stack.enter_context(ModelServer(None))
        mail = stack.enter_context(SlowMailServers()) if any(one.by_smtp for one in chosen) else None
        for number in range(10 * count):
            if (kills := figures["kills"]) >= count:
                break
            chance, subject = random.Random(f"{seed} {number}"), chosen[at := number % len(chosen)]
            if kills < in_runs:
                if at not in unkilled:
                    world = World(folder / "trial", subject, server, mail)
                    unkilled[at] = Trial(world, subject.case.answers, Counter()).play()
                world = World(folder / "trial", subject, server, mail)
                most = min(chance.randint(3, 12), in_runs - kills)
                trial, given = Trial(world, subject.case.answers, figures, chance, unkilled[at], most), []
                figures["runs"] += 1
            else:
                trial = Sitting(folder / "trial", subject.name, figures, chance)
                given = [min(_KILLS_IN_A_SITTING, count - kills)]
            try:
                trial.play(*given)
            except AssertionError as error:
                failures.append(f"Trial {number}, {subject.name}, '{subject.title}': {error}")
                print(failures[-1], *trial.story, sep="\n", file=sys.stderr, flush=True)
    return figures, failures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="EXAMPLE")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=1000, help="of kills that hit a living process")
    given = parser.parse_args()
    logging.getLogger("mail.log").disabled = True
    with tempfile.TemporaryDirectory(prefix="kills-") as folder:
        os.environ.update(
            STUDIO_HOME=f"{folder}/trial/home",
            PYTHON_KEYRING_BACKEND="keyring.backends.fail.Keyring",
            QT_QPA_PLATFORM=f"offscreen:configfile={Path(__file__).parents[2]}/support/screen.json",
            OPENBLAS_NUM_THREADS="1",
        )
        figures, failures = campaign(Path(folder), given.seed, given.count, given.names)
    for what, number in sorted(figures.items()):
        print(f"{number:>6,} {what}")
    print(f"{len(failures):>6,} failures, in {lives.processor_seconds():.0f} s of processor time")
    return int(bool(failures) or figures["kills"] != given.count)


if __name__ == "__main__":
    sys.exit(main())
