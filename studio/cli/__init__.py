"""The `studio` command. Each command imports what it needs, so that none pays for another."""

import io
import sys
from collections.abc import Sequence

from studio.cli import arguments
from studio.cli.output import EXIT_FAILED, EXIT_USAGE, report_error
from studio.errors import StudioError


def main(argv: Sequence[str] | None = None) -> int:
    if sys.stderr is None:
        # Otherwise `print` would send progress to stdout.
        sys.stderr = io.StringIO()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    options = arguments.parse(sys.argv[1:] if argv is None else argv)
    try:
        return _dispatch(options)
    except StudioError as error:
        report_error(error, options)
        return EXIT_USAGE
    except KeyboardInterrupt:
        return EXIT_FAILED
    except Exception as error:
        from studio.runtime.faults import record_fault
        from studio.runtime.home import Home

        report_error(StudioError("internal", record_fault(Home.find(), error)), options)
        return EXIT_FAILED


def _dispatch(options: arguments.Options) -> int:
    match options.command:
        case "open":
            from studio.ui.launch import launch

            return launch(options.file)
        case "check":
            from studio.cli.check import check_file

            return check_file(options)
        case "runs":
            from studio.cli.listing import print_runs

            return print_runs(options)
        case "trace":
            from studio.cli.playback import print_trace

            return print_trace(options)
        case "notes":
            from studio.cli.notes import print_notes

            return print_notes(options)
        case _:
            from studio.cli.running import drive

            return drive(options)
