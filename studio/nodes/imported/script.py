"""Keeps a script that is imported for one of its functions from starting its team again."""

import os

IMPORTING = "SUPERVISOR_STUDIO_IMPORTING"
"""Set meanwhile. It is a variable so that a `studio run` which the script starts sees it too."""


def stop_if_importing() -> None:
    """Ends the import of a script that runs or saves a team at its top level, and so would start itself."""
    if name := os.environ.get(IMPORTING):
        raise SystemExit(f"No team is started while {name} is being imported for one of its functions.")
