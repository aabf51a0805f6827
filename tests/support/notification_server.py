"""A notification server of the test's own, on a session bus of its own, which can start no other."""

import contextlib
import subprocess
import sys
import threading

if sys.platform == "linux":
    from jeepney import DBusAddress, HeaderFields, MessageType, message_bus, new_method_return, new_signal
    from jeepney.io.blocking import open_dbus_connection

NAME = "org.freedesktop.Notifications"
_CONFIG = """<busconfig>
  <type>session</type>
  <listen>unix:tmpdir=/tmp</listen>
  <policy context="default">
    <allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>
  </policy>
</busconfig>"""


@contextlib.contextmanager
def private_bus(folder):
    """Yields its address."""
    (config := folder / "bus.xml").write_text(_CONFIG)
    command = ["dbus-daemon", "--nofork", "--print-address", f"--config-file={config}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as bus:
        try:
            yield bus.stdout.readline().strip()
        finally:
            bus.terminate()


class NotificationServer:
    """It serves until its bus ends."""

    def __init__(self, address, capabilities=("actions", "body", "body-markup")):
        self.shown, self.closed = [], []
        """The id that each replaces, its title and its body; and the ids that were withdrawn."""
        self._capabilities = list(capabilities)
        self._connection = open_dbus_connection(address)
        self._connection.send_and_get_reply(message_bus.RequestName(NAME))
        threading.Thread(target=self._serve, daemon=True).start()

    def click(self, number):
        here = DBusAddress("/org/freedesktop/Notifications", interface=NAME)
        self._connection.send(new_signal(here, "ActionInvoked", "us", (number, "default")))

    def _serve(self):
        with self._connection, contextlib.suppress(OSError):
            while call := self._connection.receive():
                if call.header.message_type == MessageType.method_call:
                    self._connection.send(new_method_return(call, *self._reply(call)))

    def _reply(self, call):
        match call.header.fields[HeaderFields.member], call.header.fields.get(HeaderFields.signature):
            case "GetCapabilities", None:
                return "as", (self._capabilities,)
            case "Notify", "susssasa{sv}i":
                self.shown.append((call.body[1], *call.body[3:5]))
                return "u", (call.body[1] or 40 + len(self.shown),)
            case "CloseNotification", "u":
                self.closed.append(call.body[0])
        return ()
