"""Waits for a new run's first record, so that nobody is told of a run that a crash could still lose."""

import time

from studio.errors import StudioError
from studio.runtime.run import Run

_SECONDS_BETWEEN_LOOKS = 0.001


def on_disk(run: Run) -> Run:
    """The dispatcher writes the first record a moment after it has taken the run."""
    while run.is_owned and not run.trace.version():
        time.sleep(_SECONDS_BETWEEN_LOOKS)
    if not run.trace.version() and not (summary := run.poll())["about"] and summary["error"]:
        raise StudioError("journal", summary["error"]["message"])
    return run
