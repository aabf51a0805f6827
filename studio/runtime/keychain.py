"""The system's keyring. Each backend has errors of its own, and they all pass through."""

import contextlib
import os
import re
import sys

_SERVICE = "supervisor-studio"
_MOST_BYTES = 2560
"""Of UTF-16, in an entry on Windows. A private key or a service account is longer."""
_PIECE = 600
"""In characters, of up to four bytes each."""
_PIECES = re.compile(rf"{_SERVICE}:pieces:([0-9a-f]{{8}}):(\d{{1,4}})")


def read(name: str) -> str | None:
    head = _get(name)
    if not (names := _pieces_of(name, head)):
        return head
    pieces = [piece for one in names if (piece := _get(one))]
    return "".join(pieces) if len(pieces) == len(names) else None


def write(name: str, secret: str) -> None:
    """Pieces have new names each time and are written first, so nobody reads half of each of two secrets."""
    if sys.platform != "win32":
        _set(name, secret)
        return
    before, head = _pieces_of(name, _get(name)), secret
    if len(secret.encode("utf-16-le")) > _MOST_BYTES or _PIECES.fullmatch(secret):
        head = f"{_SERVICE}:pieces:{os.urandom(4).hex()}:{-(-len(secret) // _PIECE)}"
    names = _pieces_of(name, head)
    try:
        for at, one in enumerate(names):
            _set(one, secret[at * _PIECE : (at + 1) * _PIECE])
        # The backend would keep the old secret under a second name.
        _delete(name)
        _set(name, head)
    except Exception:
        _delete(*names)
        raise
    _delete(*before)


def remove(name: str) -> None:
    _delete(name, *_pieces_of(name, _get(name)) if sys.platform == "win32" else ())


def _pieces_of(name: str, head: str | None) -> list[str]:
    found = _PIECES.fullmatch(head or "")
    return [f"{name}/{found[1]}/{at}" for at in range(int(found[2]))] if found else []


def _place_of(name: str) -> tuple[str, str]:
    """Windows has one entry for a service. The backend shuffles the others aside, with no lock."""
    return (f"{_SERVICE}/{name}" if sys.platform == "win32" else _SERVICE), name


def _get(name: str) -> str | None:
    import keyring

    return keyring.get_password(*_place_of(name))


def _set(name: str, secret: str) -> None:
    import keyring

    keyring.set_password(*_place_of(name), secret)


def _delete(*names: str) -> None:
    import keyring.errors

    for name in names:
        with contextlib.suppress(keyring.errors.PasswordDeleteError):
            keyring.delete_password(*_place_of(name))
