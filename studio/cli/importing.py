"""`studio import`."""

from studio.cli.arguments import Options
from studio.cli.check import describe
from studio.cli.output import EXIT_OK, EXIT_USAGE, emit, harmless, print_json, say
from studio.errors import StudioError
from studio.project.check import check
from studio.project.file import save
from studio.project.importing import imported
from studio.runtime.kinds import CATALOGUE


def import_steps(options: Options) -> int:
    if options.out.exists():
        raise StudioError("file_exists", f"{options.out} exists already. Give --out another name.")
    project, notes = imported(options.sources)
    save(project, options.out)
    errors = [problem for problem in check(project, CATALOGUE) if problem.severity == "error"]
    if options.json:
        print_json({"file": str(options.out), "notes": notes, "errors": [one.message for one in errors]})
    else:
        for line in [*(f"note: {note}" for note in notes), *map(describe, errors)]:
            say(line)
        emit(
            harmless(
                f"Wrote {options.out}." + " It needs the corrections above before it can run." * bool(errors)
            )
        )
    return EXIT_USAGE if errors else EXIT_OK
