"""Reads what signing needs from the environment."""

import base64
import binascii
import os
from pathlib import Path

from installers.steps import BuildError, put


def given(*names: str) -> bool:
    """All or none: half of a set must not end in a release that is silently unsigned."""
    missing = [name for name in names if not os.environ.get(name)]
    if missing and len(missing) < len(names):
        raise BuildError(f"Signing also needs {' and '.join(missing)}. See docs/releasing.md.")
    return not missing


def decoded(name: str, file: Path) -> Path:
    try:
        return put(file, base64.b64decode("".join(os.environ[name].split()), validate=True))
    except (binascii.Error, ValueError):
        raise BuildError(f"{name} must hold its file in base64. See docs/releasing.md.") from None
