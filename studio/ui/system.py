"""Finds out before Qt is loaded whether it can start, because it aborts the process if it cannot."""

import ctypes
import importlib.util
import os
import sys
from pathlib import Path

from studio import bundled
from studio.errors import StudioError

# Each comes after those that it needs.
_QT = (
    *("icudata", "icuuc", "icui18n", "Qt6Core", "Qt6DBus", "Qt6Gui"),
    *("Qt6Widgets", "Qt6Svg", "Qt6XcbQpa", "Qt6WaylandClient"),
)
_INSTEAD = "Teams also run without a window: see 'studio --help'."


def require_desktop() -> None:
    if sys.platform != "linux":
        return
    _load_spare_libraries()
    if os.environ.get("LD_LIBRARY_PATH"):
        _load_our_qt()
    platform = os.environ.get("QT_QPA_PLATFORM") or (
        "wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb"
    )
    uses_x11 = platform.startswith("xcb")
    lines = (bundled.RESOURCES / "linux-libraries.txt").read_text(encoding="utf-8").splitlines()
    rows = [line.split() for line in lines if not line.startswith("#")]
    if missing := [
        (file, package) for when, file, package in rows if (uses_x11 or when == "always") and not _loads(file)
    ]:
        files, packages = zip(*missing, strict=True)
        raise StudioError(
            "library_missing",
            f"The window needs system libraries that are missing: {', '.join(files)}.\n"
            f"On Debian or Ubuntu, install them with: sudo apt-get install {' '.join(packages)}",
        )
    if platform == "wayland" and not _has_wayland():
        message = f"QT_QPA_PLATFORM asks for Wayland, which is not running. Unset that variable. {_INSTEAD}"
        raise StudioError("no_display", message)
    if uses_x11 and not os.environ.get("DISPLAY"):
        raise StudioError(
            "no_display", f"There is no display for the window. Start it from a desktop. {_INSTEAD}"
        )
    if uses_x11 and not _display_answers():
        message = (
            f"The display {os.environ['DISPLAY']} does not answer. Check the variable DISPLAY. {_INSTEAD}"
        )
        raise StudioError("no_display", message)


def _load_spare_libraries() -> None:
    """The portable app brings copies for a system that lacks some. Once loaded, Qt finds them by name."""
    if bundled.APP and (order := bundled.APP / "spare" / "order.txt").exists():
        for file in order.read_text(encoding="utf-8").split():
            # The system's own fit its drivers and settings.
            if not _loads(file):
                _loads(str(order.with_name(file)))


def _load_our_qt() -> None:
    """That variable is searched first, and may lead to another Qt. Only what is loaded goes before it."""
    package = importlib.util.find_spec("PySide6")
    for folder in (package and package.submodule_search_locations) or ():
        for name in _QT:
            for file in Path(folder, "Qt", "lib").glob(f"lib{name}.so.*"):
                _loads(str(file))


def _has_wayland() -> bool:
    is_named = os.environ.get("WAYLAND_DISPLAY") or os.environ.get("WAYLAND_SOCKET")
    return bool(is_named) or Path(os.environ.get("XDG_RUNTIME_DIR", "/"), "wayland-0").exists()


def _loads(file: str) -> bool:
    try:
        ctypes.CDLL(file)
    except OSError:
        return False
    return True


def _display_answers() -> bool:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    # Left open: an X server whose last client leaves resets itself, and would turn Qt away meanwhile.
    return not xcb.xcb_connection_has_error(ctypes.c_void_p(xcb.xcb_connect(None, None)))
