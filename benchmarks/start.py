"""How long the installed app takes to draw its window, against the app run from source.

xvfb-run -a python benchmarks/start.py INSTALLED_COMMAND...
"""

import ctypes
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 9

x11 = ctypes.CDLL("libX11.so.6")
x11.XOpenDisplay.restype = x11.XGetImage.restype = ctypes.c_void_p
x11.XDefaultRootWindow.restype = ctypes.c_ulong
display = ctypes.c_void_p(x11.XOpenDisplay(None))
screen = ctypes.c_ulong(x11.XDefaultRootWindow(display))


def is_drawn() -> bool:
    """An empty display is black, and so is a window until it has painted itself."""
    image = ctypes.c_void_p(x11.XGetImage(display, screen, 300, 300, 1, 1, ctypes.c_ulong(0xFFFFFF), 2))
    colour = x11.XGetPixel(image, 0, 0)
    x11.XDestroyImage(image)
    return bool(colour)


def seconds_to_start(command: str, home: str) -> float:
    while is_drawn():
        time.sleep(0.05)
    start = time.perf_counter()
    with subprocess.Popen([command], env=os.environ | {"STUDIO_HOME": home}) as app:
        while not is_drawn():
            assert app.poll() is None, f"{command} ended"
            time.sleep(0.004)
        taken = time.perf_counter() - start
        app.terminate()
    return taken


def main() -> None:
    times: dict[str, list[float]] = {
        one: [] for one in (str(Path(sys.executable).with_name("studio")), *sys.argv[1:])
    }
    with tempfile.TemporaryDirectory() as home:
        for _ in range(1 + ROUNDS):
            for command, taken in times.items():
                taken.append(seconds_to_start(command, home))
    medians = [statistics.median(taken[1:]) for taken in times.values()]
    for (command, taken), median in zip(times.items(), medians, strict=True):
        print(
            f"{median:.2f} s, {median / medians[0]:.2f} times the source's; first {taken[0]:.2f} s: {command}"
        )


if __name__ == "__main__":
    main()
