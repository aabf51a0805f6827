"""Tries what could hang or crash the app, in a process of its own. It prints one line of JSON.

It runs as a script and imports nothing from the app.
"""

import json
import os
import sys
from importlib import import_module


def _keyring() -> dict[str, str]:
    """No key is read or written, since either may make the system ask for a password."""
    import keyring
    from keyring.backends.chainer import ChainerBackend

    backend = keyring.get_keyring()
    if isinstance(backend, ChainerBackend) and backend.backends:
        backend = backend.backends[0]
    name = type(backend).__module__.rpartition(".")[2]
    state = "absent" if backend.priority <= 0 else "usable"
    if name == "SecretService":
        storage = import_module("secretstorage")
        try:
            state = "locked" if storage.Collection(storage.dbus_init()).is_locked() else "usable"
        except storage.ItemNotFoundException:
            state = "empty"
    return {"state": state, "name": name}


def _model() -> dict[str, str]:
    import xllamacpp

    # The import succeeds on a processor that is too old, and this is the first thing that dies there.
    xllamacpp.get_system_info()
    return {}


def _search() -> dict[str, str]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime  # noqa: F401
    import tokenizers  # noqa: F401

    return {}


def _qt() -> dict[str, str]:
    import_module("PySide6.QtWidgets")
    return {}


def main() -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        found = {"keyring": _keyring, "model": _model, "search": _search, "qt": _qt}[sys.argv[1]]()
    except Exception as error:
        found = {"error": type(error).__name__}
        if isinstance(error, ImportError):
            # This names a library, and nothing of the user's.
            found["error"] = str(error).strip().partition("\n")[0][:200]
    print(f"\n{json.dumps(found)}", flush=True)


if __name__ == "__main__":
    main()
