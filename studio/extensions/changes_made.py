"""Notes what a step is about to change, for a change that is simply made again after a crash.

The second attempt finds nothing left to do. Later steps must still be told what the first one did.
"""

import contextlib
from pathlib import Path

from studio.extensions.desk import Workplace
from studio.files import make_private_folder
from studio.values import Json, decode, encode


def note_change(place: Workplace, told: Json) -> None:
    """Just before the change. It goes ahead even if this cannot be noted."""
    if place.step:
        with contextlib.suppress(OSError):
            make_private_folder(_file(place).parent)
            with _file(place).open("ab") as notes:
                notes.write(_head(place) + encode(told))


def change_noted(place: Workplace) -> Json:
    """None unless an earlier attempt of this very step has got as far as its change."""
    with contextlib.suppress(OSError, ValueError):
        _, found, rest = _file(place).read_bytes().rpartition(_head(place))
        return decode(rest.partition(b"\n")[0].decode()) if found else None
    return None


def _file(place: Workplace) -> Path:
    return place.made.with_name("changes")


def _head(place: Workplace) -> bytes:
    """A note begins its own line, so that a torn one spoils no other."""
    return b"\n" + encode(place.step) + b" "
