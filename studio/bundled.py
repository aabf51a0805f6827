"""Finds the resources and the examples: inside the package once installed, beside it in a checkout."""

import sys
from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE.parent if (_PACKAGE.parent / "core_rs").is_dir() else _PACKAGE / "shipped"

RESOURCES = _ROOT / "resources"
EXAMPLES = _ROOT / "projects"

APP_ID = "org.supervisorstudio.Studio"
"""By which a desktop knows the app."""
LICENCES = "THIRD-PARTY-LICENCES.txt"
"""The name of a file that every installer puts into the app's folder."""
# In a bundle on macOS, Python's prefix is the folder Contents.
_AROUND_PYTHON = (Path(sys.prefix).parent, Path(sys.prefix, "Resources"))
APP = next((folder for folder in _AROUND_PYTHON if (folder / LICENCES).is_file()), None)
"""The folder of the app as an installer brings it, with a Python of its own. None from source or a wheel."""
PORTABLE = (APP / "origin").readlink() if APP and (APP / "origin").is_symlink() else None
"""The portable file from which that folder was unpacked, if it was."""
