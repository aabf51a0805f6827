"""The two logs of the app itself. They are made to be shared, so they hold nothing of the user's."""

import contextlib
import os
import re
import threading
import time
from pathlib import Path

from studio.files import make_private_folder
from studio.redaction import Redactor
from studio.runtime.home import Home

FAULTS = "faults.log"
MESSAGES = "messages.log"
MOST_BYTES = 2**17
_LONGEST_ENTRY = 12_000
_SECRET_NAME = re.compile(r"(?i)(KEY|TOKEN|SECRET|PASS|PASSWORD|PASSWD|CREDENTIALS?)(_|$)")
_SHORTEST_HIDDEN = 8
_ADDRESS = re.compile(r"""(?<=://)\S*[^\s"']""")
_PARTICULARS = (
    # To the last quote of the line, or else to its end, since what is quoted may hold quotes.
    (re.compile(r"""(?<!\w)['\u2018].*['’](?!\w)|["“].*["”]|(?<!\w)['\u2018].*|["“].*"""), "'…'"),
    (re.compile(r"(?<![\w/:])(?:~?/|[A-Za-z]:[\\/]|\\\\)\S.*?(?=: |$)", re.MULTILINE), "[path]"),
)
WRITING = threading.RLock()


def append(home: Home, name: str, entry: str, when: float | None = None) -> None:
    """A log that is full loses its older half, and one that cannot be written goes without."""
    path = home.folder / name
    stamp = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(when))
    data = f"{stamp} {without_secrets(entry[:_LONGEST_ENTRY]).rstrip()}\n".encode(errors="replace")
    with contextlib.suppress(OSError), WRITING:
        make_private_folder(home.folder)
        if path.exists() and path.stat().st_size + len(data) > MOST_BYTES:
            path.write_bytes(_end_of(path, MOST_BYTES // 2))
        with path.open("ab") as log:
            log.write(data)


def recent(home: Home, name: str, most_bytes: int = 16_000) -> str:
    """Raises OSError if the log is there and cannot be read."""
    path = home.folder / name
    return _end_of(path, most_bytes).decode(errors="replace").rstrip() if path.is_file() else ""


def _end_of(path: Path, most_bytes: int) -> bytes:
    """From the start of an entry, so that no half of a key remains which is no longer known for one."""
    with path.open("rb") as log:
        start = log.seek(max(0, log.seek(0, os.SEEK_END) - most_bytes))
        data = log.read(most_bytes)
    if not start:
        return data
    entry = re.search(rb"\n(?=\d{4}-\d\d-\d\d )", data)
    return data[entry.end() :] if entry else data.partition(b"\n")[2]


def without_particulars(text: str) -> str:
    """For what a library has said: its quotations, addresses and paths may come from a project."""
    text = without_secrets(_ADDRESS.sub("…", text))
    for pattern, instead in _PARTICULARS:
        text = pattern.sub(instead, text)
    return text


def without_secrets(text: str) -> str:
    """Hides the environment's keys, whatever has the shape of one, and the user's own folder."""
    from studio.nodes.guards import detector, secrets

    known = [value.strip() for name, value in os.environ.items() if _SECRET_NAME.search(name)]
    for name, value in os.environ.items():
        if name.lower().endswith("_proxy"):
            known.append(value.split("://")[-1].rpartition("@")[0].partition(":")[2])
    # Of a value with spaces the last word is hidden too, which must not be a common one.
    text = Redactor(one for one in known if len(one.rpartition(" ")[2]) >= _SHORTEST_HIDDEN).hidden_in(text)
    text = detector.Redactor(secrets.DETECTORS).text(text)
    with contextlib.suppress(RuntimeError):
        own = Path.home()
        for folder in (os.path.realpath(own), own) if own.name else ():
            spelt = r"[\\/]+".join(map(re.escape, re.split(r"[\\/]", str(folder))))
            text = re.sub(rf"(?i)(?<![\w~]){spelt}(?![\w-])", "~", text)
    return text
