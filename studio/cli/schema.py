"""`studio schema`."""

import json

from studio.cli.output import EXIT_OK, emit
from studio.project.schema import project_schema
from studio.runtime.kinds import CATALOGUE


def print_schema() -> int:
    """It is JSON with or without --json."""
    emit(json.dumps(project_schema(CATALOGUE), indent=2))
    return EXIT_OK
