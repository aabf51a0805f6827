"""The two processes under the soak: how each is started, taken through a cycle, counted and ended."""

import contextlib
import itertools
import json
import math
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil

from studio import bundled
from studio.runtime.deleting import delete_runs
from studio.runtime.faults import CRASHES
from studio.runtime.history import stored_ids
from studio.runtime.home import Home
from tests.campaigns.soak.callers import Callers
from tests.campaigns.soak.desk import Model, desk
from tests.campaigns.soak.verdict import EXACT
from tests.support.model_server import ModelServer
from tests.support.serving import TOKEN
from tests.support.teams import written

_ROOT = Path(__file__).parents[3]
_SECONDS_OF_PATIENCE, _SECONDS_TO_SETTLE = 240, 30


class Subject:
    name: str
    share: float
    """Of the processor time that the campaign may use."""

    def __init__(self, folder, chance, *, is_short=False):
        """If it `is_short`, all cycles do the same, so that one of them is a whole warm-up."""
        self.folder, self.chance, self.is_short = folder / self.name, chance, is_short
        self.home = Home(self.folder / "home")
        self.acts = self.runs_made = 0
        self.samples = []
        self._numbers = itertools.count(1000)
        self._model = Model()

    @contextlib.contextmanager
    def started(self):
        self.folder.mkdir(parents=True)
        with contextlib.ExitStack() as self._stack:
            self._server = self._stack.enter_context(ModelServer(self._model))
            self._start()
            yield
            left = psutil.Process(self.process.pid).children(recursive=True)
            self.process.stdin.close()
            assert self.process.wait(_SECONDS_OF_PATIENCE) == 0, self._complaints()
            assert _soon(lambda: not any(map(_is_alive, left)), _SECONDS_TO_SETTLE), "A child outlived it."
            assert "Traceback" not in self._complaints(), self._complaints()
            assert "error:" not in self._complaints(), self._complaints()

    def _launch(self, module, *arguments, **variables):
        own = {
            "STUDIO_HOME": str(self.home.folder),
            "STUDIO_TOKEN": TOKEN,
            "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
            # Nothing is downloaded, and nobody's desktop is notified.
            "HF_ENDPOINT": f"http://{self._server.address}",
            "STUDIO_OCR_MODELS": str(self.folder),
            "DBUS_SESSION_BUS_ADDRESS": f"unix:path={self.folder}/no-bus",
            # Each thread's cache of freed memory fills slowly, and would count as in use.
            "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0",
            "XDG_CONFIG_HOME": str(self.folder / "config"),
        }
        process = subprocess.Popen(
            [sys.executable, "-m", f"{__package__}.{module}", *map(str, arguments)],
            cwd=_ROOT,
            env=os.environ | own | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stack.enter_context((self.folder / "stderr").open("w")),
            encoding="utf-8",
        )
        self.process = self._stack.enter_context(process)
        self._stack.callback(process.kill)

    def _complaints(self):
        files = (self.home.folder / CRASHES, self.folder / "stderr")
        return "".join(file.read_text() for file in files if file.exists())

    def order(self, *words):
        print(json.dumps(words), file=self.process.stdin, flush=True)
        reply = json.loads(self.process.stdout.readline() or '{"failure": "The process has ended."}')
        assert "failure" not in reply, f"{words}: {reply['failure']}\n{self._complaints()[-5000:]}"
        return reply

    def cycle(self, number, rest):
        """`rest` is called after each act."""
        for act in self._acts(number):
            with self._in_time():
                self._do(*act)
            self.acts += 1
            rest()
        self.runs_made += len(stored_ids(self.home))
        # What stays in memory after this belongs to no run that anybody could still ask for.
        assert _soon(self._delete_runs, _SECONDS_TO_SETTLE), "A run is still held."
        with self._in_time():
            self._do("rest")
        self._server.requests.clear()
        self._server.headers.clear()

    def sample(self):
        """Whatever has risen gets time to go away, such as a program that has just been told to end."""
        before, latest = self.samples[-1] if self.samples else {}, {}

        def is_settled():
            earlier = dict(latest)
            with self._in_time():
                latest.update(self.order("count"))
            names = [name for name in EXACT if name in latest]
            return earlier and all(
                earlier[name] == latest[name] <= before.get(name, math.inf) for name in names
            )

        _soon(is_settled, _SECONDS_TO_SETTLE if self.is_short else 5, pause=0.5)
        self.samples.append(latest)
        return latest

    def _delete_runs(self):
        delete_runs(self.home, stored_ids(self.home), with_files=True)
        return not stored_ids(self.home)

    @contextlib.contextmanager
    def _in_time(self):
        """A process that hangs is killed, which fails whatever waits for it."""
        watchdog = threading.Timer(_SECONDS_OF_PATIENCE, self.process.kill)
        watchdog.daemon = True
        watchdog.start()
        try:
            yield
        finally:
            watchdog.cancel()

    def _question(self, word):
        """No two are alike, so a cache that knows no bounds grows."""
        return f"{word} {next(self._numbers)}x{self.chance.randrange(1000, 10000)}"

    def _shuffled(self, acts):
        return self.chance.sample(acts, len(acts))

    def processor_seconds(self):
        """With the children that have ended, and with what the campaign spends on it."""
        return sum(psutil.Process(self.process.pid).cpu_times()[:4]) + self._seconds_beside()


def _soon(condition, seconds, pause=0.05):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(pause)
    return True


def _is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Window(Subject):
    name, share = "window", 0.68
    _ASKING = (
        ("plain", "say"),
        ("plain", "look_up"),
        ("python", "python"),
        ("fail", "refuse"),
        ("fail", "cut"),
        ("approve", "check"),
        ("reject_later", "check"),
        ("cancel", "endless"),
        ("trace", "say"),
        ("history", "say"),
    )

    def _start(self):
        shown = {"QT_QPA_PLATFORM": "xcb", "DISPLAY": self._display()} if not self.is_short else {}
        self._launch("window", **shown)
        self._examples = itertools.cycle(self._shuffled(range(len(list(bundled.EXAMPLES.glob("*.json"))))))

    def _display(self):
        """The display ends with its last client, so not even a killed campaign leaves it behind."""
        command = [
            "Xvfb",
            "-displayfd",
            "1",
            "-screen",
            "0",
            "1600x1000x24",
            "-nolisten",
            "tcp",
            "-terminate",
            "5",
        ]
        display = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        self._stack.enter_context(display)
        self._stack.callback(display.terminate)
        self._xvfb = psutil.Process(display.pid)
        return f":{int(display.stdout.readline())}"

    def _seconds_beside(self):
        return 0 if self.is_short else sum(self._xvfb.cpu_times()[:2])

    def _do(self, *act):
        self.order(*act)

    def _acts(self, number):
        from tests.campaigns.soak.sitter import DIALOGS

        for example in [6] if self.is_short else itertools.islice(self._examples, 3):
            yield "example", example
        yield "open", str(written(self.folder, desk(self._server, 0 if self.is_short else number)).resolve())
        edit = ("edit", "Brief" if self.is_short else self._question("Be brief"))
        asking = [(act, self._question(word)) for act, word in self._ASKING]
        yield from self._shuffled([*asking, *(("visit", *dialog) for dialog in DIALOGS), ("pages",), edit])
        yield from (("theme", ("Dark", "Light")[number % 2]), ("clear",))


class Server(Subject):
    name, share = "serve", 0.32
    _CALLING = (
        *(("plain", "say"), ("plain", "look_up"), ("python", "python"), ("crowd", "say")),
        *(("streamed", "say"), ("twice", "say"), ("webhook", "say"), ("look", "say")),
        *(("approve", "check"), ("reject", "check"), ("cancel", "endless"), ("hang_up", "held")),
        *(("fail", "refuse"), ("fail", "cut"), ("blunder", "say"), ("crash", "crash")),
        *(("mcp", "say"), ("mcp_session", "say"), ("mcp_hang_up", "endless")),
        *(("a2a", "say"), ("a2a_streamed", "say"), ("a2a_hang_up", "endless")),
    )

    def _start(self):
        self._launch("served", written(self.folder, desk(self._server)), "--port", 0, "--json", "--trust")
        self._callers = Callers(self.process, self._model)

    def _seconds_beside(self):
        return time.process_time()

    def _do(self, act, *given):
        getattr(self._callers, act)(*given)

    def _acts(self, number):
        calls = self._CALLING * (1 if self.is_short else 3)
        yield from self._shuffled([(act, self._question(word)) for act, word in calls])
