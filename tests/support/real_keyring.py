"""A Secret Service of the test's own, on a bus of its own."""

import contextlib
import os
import shutil
import subprocess

_SESSION = """
    echo -n password | gnome-keyring-daemon --foreground --unlock --components=secrets >/dev/null 2>&1 &
    trap "kill $!" EXIT
    until dbus-send --session --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.ListNames \
        | grep -q org.freedesktop.secrets; do sleep 0.05; done
    echo "$DBUS_SESSION_BUS_ADDRESS"
    read -r _
"""


@contextlib.contextmanager
def real_keyring(folder):
    """Yields the environment for processes that are to use it."""
    assert shutil.which("gnome-keyring-daemon"), "Install gnome-keyring."
    folder.mkdir()
    private = {"PATH": os.environ["PATH"], "HOME": str(folder), "XDG_RUNTIME_DIR": str(folder)}
    command = ["dbus-run-session", "--", "sh", "-c", _SESSION]
    with subprocess.Popen(
        command, env=private, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as bus:
        address = bus.stdout.readline().strip()
        yield private | {"DBUS_SESSION_BUS_ADDRESS": address, "STUDIO_HOME": os.environ["STUDIO_HOME"]}
