"""`studio runs`."""

from datetime import UTC, datetime

from studio.cli.arguments import Options
from studio.cli.output import EXIT_OK, emit, harmless, print_json, say
from studio.runtime.history import list_runs
from studio.runtime.home import Home


def print_runs(options: Options) -> int:
    runs = [(run, datetime.fromtimestamp(run.started / 1000, UTC)) for run in list_runs(Home.find())]
    if options.json:
        fields = ("run_id", "status", "name", "file", "rehearsal")
        print_json(
            [
                {name: getattr(run, name) for name in fields}
                | {"started": started.isoformat(timespec="milliseconds")}
                for run, started in runs
            ]
        )
        return EXIT_OK
    for run, started in runs:
        about = " ".join(f"{run.name}{' (rehearsal)' if run.rehearsal else ''}: {run.question}".split())
        emit(f"{run.run_id}  {run.status:<11}  {started.astimezone():%Y-%m-%d %H:%M}  {harmless(about[:60])}")
    if not runs:
        say("No runs yet. Start one with: studio run FILE --input TEXT")
    return EXIT_OK
