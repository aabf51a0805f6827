"""Runs one target's cases, and writes a line for each. Whatever kills it is told by the campaign."""

import faulthandler
import importlib
import json
import os
import random
import signal
import sys
import time
import traceback
from functools import partial
from pathlib import Path

from studio.errors import StepError, StudioError
from studio.extensions.kind import ToolError
from tests.campaigns.fuzz.bench import Bench
from tests.campaigns.fuzz.campaign import OWN_FAULT, TARGETS

_MOST_BYTES = 2 << 30
_FEED_STEPS = ("journal", "cases")
"""These hand a step results that no handler gives. It may then fail as "unexpected", but nothing else may."""
_FRAMES = 4
_SECONDS_TO_MAKE = 30


def _functions(name, bench):
    module, make, feed, _, *given = TARGETS[name]
    module = importlib.import_module(module if "." in module else f"{__package__}.{module}")
    make, feed = partial(getattr(module, make), *given), partial(getattr(module, feed), *given)
    return (partial(make, bench=bench) if name == "journal" else make), feed


def _told(error):
    frames = traceback.extract_tb(error.__traceback__)
    frames = [one for one in frames if "studio" in Path(one.filename).parts] or frames
    places = (f"{Path(one.filename).name}:{one.lineno}" for one in reversed(frames[-_FRAMES:]))
    return f"{type(error).__name__} at {' < '.join(places)}: {str(error)[:150]!a}"


def _failed_a_step(error):
    return Path(error.__traceback__.tb_frame.f_code.co_filename).name in ("live_step.py", "performer.py")


def _allow(seconds):
    """Of processor time, and more by the clock. Neither needs the GIL, so both end a hang in the core."""
    if sys.platform == "win32":
        faulthandler.dump_traceback_later(seconds * 6, exit=True)
    else:
        signal.setitimer(signal.ITIMER_PROF, seconds)
        signal.setitimer(signal.ITIMER_REAL, seconds * 6)


def _run(name, seed, numbers, bench, seconds):
    make, feed = _functions(name, bench)
    for number in numbers:
        _allow(_SECONDS_TO_MAKE)
        data = make(random.Random(f"{seed} {name} {number}"))
        _allow(seconds)
        bench.file("input", data)
        bench.reached.clear()
        bench.caught.clear()
        said, began = os.fstat(2).st_size, time.process_time()
        try:
            feed(data, bench)
        except (StudioError, StepError, ToolError):
            pass
        except BaseException as error:  # A panic of the core is no `Exception`.
            bench.caught.append(error)
        took = time.process_time() - began
        if (
            name in _FEED_STEPS
            and (others := [one for one in bench.caught if not _failed_a_step(one)]) != bench.caught
        ):
            bench.reached.add("contained")
            bench.caught[:] = others
        fault = _told(bench.caught[0]) if bench.caught else ""
        # A panic that the dispatcher catches, and a thread's exception, show only on stderr.
        if not fault and os.fstat(2).st_size > said:
            fault = (
                "stderr: "
                + " ".join((bench.folder / "stderr").read_text(errors="replace")[said:].split())[:300]
            )
        if fault:
            bench.file(f"faults/{name}-{number}", data)
        yield {
            "target": name,
            "number": number,
            "reached": sorted(bench.reached),
            "seconds": took,
            "fault": fault,
        }
        if number % 50 == 0:
            bench.clear()


def main(folder, seed, seconds, work):
    faulthandler.enable()
    if sys.platform != "win32":
        for timer in (signal.SIGPROF, signal.SIGALRM):
            faulthandler.register(timer, chain=True)
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (_MOST_BYTES, _MOST_BYTES))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    bench = Bench(Path(folder))
    for name, (start, end) in json.loads(work).items():
        for line in _run(name, seed, range(start, end), bench, float(seconds)):
            print(json.dumps(line), file=sys.__stdout__, flush=True)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except Exception:
        traceback.print_exc()
        os._exit(OWN_FAULT)
    os._exit(0)
