"""`studio check`."""

from studio.cli.arguments import Options
from studio.cli.output import EXIT_OK, EXIT_USAGE, emit, harmless, print_json
from studio.errors import StudioError
from studio.project.check import check
from studio.project.file import load
from studio.project.format import MAIN
from studio.project.problem import Problem
from studio.runtime.kinds import CATALOGUE


def describe(problem: Problem) -> str:
    place = [name for name in (problem.team if problem.team != MAIN else None, problem.node) if name]
    return f"{problem.severity}: {problem.message}" + (f" [{'/'.join(place)}]" if place else "")


def check_file(options: Options) -> int:
    assert options.file is not None
    try:
        problems = check(load(options.file), CATALOGUE)
    except StudioError as error:
        problems = [Problem("error", error.code, error.message)]
    errors = sum(problem.severity == "error" for problem in problems)
    if options.json:
        fields = ("severity", "code", "team", "node", "edges", "message")
        print_json([{name: getattr(problem, name) for name in fields} for problem in problems])
    else:
        for problem in problems:
            emit(harmless(describe(problem)))
        if not errors:
            emit("The project can run." if problems else "No problems found.")
    return EXIT_USAGE if errors else EXIT_OK
