"""The names of the keys that are known to be in the keyring, which itself cannot be asked for a list."""

from studio.runtime.connections import Connections
from studio.runtime.home import Home
from studio.runtime.secrets import Secrets

_TABLE = "key-names"


def known_names(home: Home) -> list[str]:
    """Those set from the terminal, and those of connections."""
    return sorted({*_noted(home), *(one.key for one in Connections(home, Secrets()).made() if one.key)})


def note_name(home: Home, name: str, *, is_stored: bool) -> None:
    names = {*_noted(home), name} if is_stored else set(_noted(home)) - {name}
    home.update_table(_TABLE, {"version": 1, "names": sorted(names)})


def _noted(home: Home) -> list[str]:
    names = home.read_table(_TABLE).get("names")
    return [name for name in names if isinstance(name, str)] if isinstance(names, list) else []
