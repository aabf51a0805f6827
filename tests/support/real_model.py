"""The real model that tests run, fetched once and kept in the user's cache."""

from pathlib import Path

import platformdirs

from studio.providers.builtin.catalogue import SMALL
from studio.providers.builtin.library import Library

# Found on import, before a test can move the home folder.
_CACHE = platformdirs.user_cache_path("supervisor-studio-tests", appauthor=False) / "models"


def small_model() -> Path:
    return Library(_CACHE).fetch(SMALL, progress=lambda *_: None, cancelled=lambda: False)
