"""`studio doctor`."""

from studio.cli.arguments import Options
from studio.cli.output import EXIT_OK, emit, print_json
from studio.runtime.doctor.report import examine
from studio.ui.system import require_desktop


def print_report(options: Options) -> int:
    """What it finds is its result, and no failure of its own."""
    report = examine(require_desktop)
    if options.json:
        print_json(report.as_json())
    else:
        emit(report.as_text())
    return EXIT_OK
