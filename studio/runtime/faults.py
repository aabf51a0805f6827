"""Keeps the trail of an unexpected error in a file, so that no traceback reaches a user."""

import time
import traceback

from studio.files import make_private_folder
from studio.runtime.home import Home


def record_fault(home: Home, error: BaseException) -> str:
    """Returns what to tell the user. The error's own text is left out, because it might quote a key."""
    what = f"Something unexpected went wrong ({type(error).__name__})."
    path = home.folder / "faults.log"
    trail = "".join(traceback.format_tb(error.__traceback__))
    try:
        make_private_folder(home.folder)
        with path.open("a", encoding="utf-8") as log:
            log.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {type(error).__name__}\n{trail}\n")
    except OSError:
        return f"{what} Please report it."
    return f"{what} Please report it, with the file {path}."
