"""An X server of its own, and the processes that play scenes on it."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

_STAGE = "import sys; from benchmarks.window.stage import main; sys.exit(main(*sys.argv[1:]))"


class Display:
    def __init__(self, folder, number):
        self.folder = folder
        outside = ("PYTHONDONTWRITEBYTECODE", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS")
        self._variables = {name: value for name, value in os.environ.items() if name not in outside} | {
            "DISPLAY": f":{number}",
            "QT_QPA_PLATFORM": "xcb",
            # Both windows get bytecode for all they import, as an installed app has it.
            "PYTHONPYCACHEPREFIX": os.environ.get("PYTHONPYCACHEPREFIX", str(folder / "bytecode")),
        }

    def new_home(self):
        return Path(tempfile.mkdtemp(dir=self.folder))

    def play(self, scene, file=None, home=None, **variables):
        """In a new process, which starts as `studio FILE` does."""
        variables |= {"STUDIO_HOME": home or self.new_home()}
        command = [sys.executable, "-c", _STAGE, scene, *[str(file)] * bool(file)]
        began = time.monotonic()
        done = subprocess.run(command, env=self._variables | variables, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{done.stderr}\nThe scene {scene} failed.")
        figures = json.loads(done.stdout)
        if "painted at" in figures:
            figures["start"] = 1000 * (figures.pop("painted at") - began)
        return figures


@contextlib.contextmanager
def own_display():
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1920x1080x24", "-nolisten", "tcp", "-noreset"]
    try:
        server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    except FileNotFoundError:
        sys.exit("This needs Xvfb. On Debian or Ubuntu: sudo apt-get install xvfb")
    with server, tempfile.TemporaryDirectory() as folder:
        try:
            yield Display(Path(folder), int(server.stdout.readline()))
        finally:
            server.terminate()
