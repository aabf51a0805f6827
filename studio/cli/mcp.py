"""`studio mcp`: offers teams as tools to the MCP client that started it, until that client leaves."""

import asyncio
import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from studio.cli.arguments import Options
from studio.cli.consent import obtain_grants, obtain_models
from studio.cli.output import EXIT_OK, say
from studio.cli.starting import job_from, runtime_for
from studio.cli.terminal import on_signals
from studio.errors import StudioError
from studio.runtime.job import Job
from studio.serve.audit import Audit
from studio.serve.limits import Load
from studio.serve.mcp.stdio import Wire
from studio.serve.service import Service


def offer_tools(options: Options) -> int:
    # First, so that nothing can ask on the client's stream or print on it.
    wire = Wire()
    jobs = list(_jobs(options))
    with contextlib.ExitStack() as signals, runtime_for(options) as runtime:
        for file, job in jobs:
            with _naming(file, options):
                obtain_grants(job, file, runtime.home, options)
                # A Temporal server's workers have the models. A missing key is told in the tool's error.
                if not runtime.on:
                    obtain_models(job, runtime.library, options)
        runtime.home.make(runtime.home.runs)
        load, audit = Load(), Audit(runtime.home)
        services = [Service(runtime, job, file, say, load=load, audit=audit) for file, job in jobs]
        signals.enter_context(on_signals(wire.stop))
        asyncio.run(_serve(wire, services))
    return EXIT_OK


def _jobs(options: Options) -> Iterator[tuple[Path, Job]]:
    """`--team` is of every project, and `--offer` of those that have such a team."""
    unfound = set(options.offered)
    for file in {file.resolve(): file for file in options.sources}.values():
        with _naming(file, options):
            yield file, (first := job_from(file, options.team, options))
            for team in dict.fromkeys(options.offered):
                if team in first.project.teams and team != options.team:
                    yield file, job_from(file, team, options)
        unfound -= first.project.teams.keys()
    if unfound:
        raise StudioError("unknown_team", f"No project has a team '{min(unfound)}'. Correct --offer.")


@contextlib.contextmanager
def _naming(file: Path, options: Options) -> Iterator[None]:
    try:
        yield
    except StudioError as error:
        if len(options.sources) == 1 or file.name in error.message:
            raise
        raise StudioError(error.code, f"{file}: {error.message}") from None


async def _serve(wire: Wire, services: Sequence[Service]) -> None:
    from studio.serve.mcp.server import Teams

    try:
        teams = Teams(services, "in the Inbox of Supervisor Studio")
        say(f"Offering as MCP tools on stdin and stdout: {', '.join(teams.names)}")
        await wire.serve(teams)
    finally:
        await asyncio.gather(*(service.stop() for service in services))
