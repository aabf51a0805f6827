"""Opens a web page for the person at this computer."""

import os
import sys
import threading
import webbrowser

from studio.project.check_models import origin_of


def open_page(address: str) -> None:
    """Any other kind of address could start a program."""
    # Without a display, Python would start a text browser in the app's own terminal.
    has_one = sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
    if origin_of(address) and has_one:
        # Some browsers return only when they are closed.
        threading.Thread(target=webbrowser.open, args=(address.strip(),), daemon=True).start()
