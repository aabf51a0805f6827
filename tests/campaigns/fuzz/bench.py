"""Where cases run: a scratch folder, and a runtime that carries nothing out and keeps its faults."""

import asyncio
import contextlib
import io
import shutil
import sys
from functools import cached_property

from studio.errors import StepError
from studio.extensions.mcp import launchers
from studio.providers import rehearsal
from studio.runtime import faults
from studio.runtime.handlers import Handlers
from studio.runtime.home import Home
from studio.runtime.runs import Runtime
from studio.runtime.trace import ENDED, STANDING_STILL

_FORBIDDEN = {"socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"}
_FORBIDDEN |= {"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.fork"}
_MOST_ENTRIES = 400
"""A sound loop may go on for a million rounds, so a run is cancelled after so many."""


class Bench:
    """There is one in a process, which can then neither connect nor start a command."""

    def __init__(self, folder):
        self.folder = folder
        self.home = Home.find()
        self.caught = []
        """The exceptions that a user would have heard of as "something unexpected"."""
        self.reached = set()
        trail_of = faults.trail_of
        faults.trail_of = lambda error: self.caught.append(error) or trail_of(error)
        sys.unraisablehook = lambda told: self.caught.append(told.exc_value)
        Handlers.perform = _stand_in
        # For a program that is not found, `check` would ask the login shell for its PATH.
        launchers.login_path = str
        sys.addaudithook(self._forbid)

    def _forbid(self, event, arguments):
        # On Windows, an event loop connects to itself.
        if event in _FORBIDDEN and "socketpair" not in sys._getframe(1).f_code.co_name:
            self.caught.append(error := PermissionError(f"a case tried {event}"))
            raise error

    @cached_property
    def runtime(self):
        return Runtime(self.home)

    @cached_property
    def wait_for(self):
        return asyncio.new_event_loop().run_until_complete

    def file(self, name, data):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        # Some file systems write a file out at once if it replaces another's contents.
        path.unlink(missing_ok=True)
        path.write_bytes(data)
        return path

    def clear(self):
        for folder in (self.home.runs, self.home.inbox, self.home.forks):
            for path in folder.glob("*"):
                shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink(missing_ok=True)
        (self.home.folder / "index.sqlite").unlink(missing_ok=True)

    def see_through(self, run):
        """Approves what it asks, until it ends. One that neither ends nor has a reason to wait hangs here."""
        answered, is_cancelled = set(), False
        while (summary := run.poll())["status"] not in (*ENDED, "interrupted"):
            asks = [ask["id"] for ask in summary["asks"] if ask["id"] not in answered]
            is_still = summary["status"] in STANDING_STILL
            if is_cancelled:
                pass
            elif is_still and asks and len(answered) < 4:
                answered.add(asks[0])
                run.decide(asks[0], {"approved": True})
            elif is_still or summary["log_lines"] > _MOST_ENTRIES:
                is_cancelled = True
                run.cancel()
            if not run.stirred.wait(0.05) and not is_cancelled and _awaits_a_time(run):
                is_cancelled = True
                run.cancel()
            run.stirred.clear()
        while run.is_owned:
            run.stirred.wait(0.002)
        return summary


def _awaits_a_time(run):
    details = (run.journaled(step["step"]) for step in run.steps())
    effects = (one for detail in details if detail for one in detail["effects"] if not one["outcome"])
    return any(one["effect"]["type"] == "wait" or one["setbacks"] for one in effects)


async def _stand_in(handlers, command, setting, step, place, on_fragment, progress):
    if command["handler"] != "model":
        raise StepError("not_here", "is not carried out by this campaign. Run it elsewhere.")
    return await rehearsal.chat(command["request"]["chat"], on_fragment), {}


@contextlib.contextmanager
def unheard():
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        yield
