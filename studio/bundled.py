"""Finds the resources and the examples: inside the package once installed, beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE.parent if (_PACKAGE.parent / "core_rs").is_dir() else _PACKAGE / "shipped"

RESOURCES = _ROOT / "resources"
EXAMPLES = _ROOT / "projects"
