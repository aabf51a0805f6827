"""`studio check`."""

from studio.cli.arguments import Options
from studio.cli.models import overridden
from studio.cli.output import EXIT_OK, EXIT_USAGE, emit, harmless, print_json
from studio.cli.settings import mention_unread_env
from studio.errors import StudioError
from studio.project.check import check
from studio.project.estimate import worst_case
from studio.project.file import load
from studio.project.format import MAIN
from studio.project.problem import Problem
from studio.runtime.home import Home
from studio.runtime.kinds import BROKEN, CATALOGUE
from studio.runtime.readiness import missing_here


def describe(problem: Problem) -> str:
    place = [name for name in (problem.team if problem.team != MAIN else None, problem.node) if name]
    return f"{problem.severity}: {problem.message}" + (f" [{'/'.join(place)}]" if place else "")


def check_file(options: Options) -> int:
    assert options.file is not None
    try:
        project = overridden(load(options.file), options)
        problems = [*check(project, CATALOGUE), *(Problem("warning", "broken_add_on", why) for why in BROKEN)]
    except StudioError as error:
        problems = [Problem("error", error.code, error.message)]
    errors = any(problem.severity == "error" for problem in problems)
    worst = None
    if not errors:
        problems += missing_here(project, Home.find(), options.file)
        worst = worst_case(project, CATALOGUE)
    if options.json:
        fields = ("severity", "code", "team", "node", "edges", "message")
        listed = [{name: getattr(problem, name) for name in fields} for problem in problems]
        figures = worst and {"calls": worst.calls, "requests": worst.requests, "cost": worst.cost}
        print_json({"problems": listed, "worst_case": figures})
    else:
        for problem in problems:
            emit(harmless(describe(problem)))
        if worst:
            emit(harmless(f"{'The project has no errors.' if problems else 'No problems found.'} {worst}"))
    if any(problem.code == "key_missing" for problem in problems):
        mention_unread_env(options)
    return EXIT_USAGE if errors else EXIT_OK
