"""`studio worker`: settles what it allows, then works for a Temporal server until it is stopped."""

from pathlib import Path
from typing import TYPE_CHECKING

from studio.cli.arguments import Options
from studio.cli.output import EXIT_FAILED, EXIT_OK, emit, print_json, say
from studio.cli.terminal import on_signals
from studio.errors import StudioError
from studio.runtime.home import Home
from studio.runtime.temporal import pulse
from studio.runtime.temporal.address import Address, require_temporal

if TYPE_CHECKING:
    from studio.runtime.temporal.admission import Known

_AT_ONCE, _MOST_AT_ONCE = 100, 10_000


def work(options: Options) -> int:
    home = Home.find()
    if options.health:
        return _check(home, options)
    require_temporal()
    if not options.where:
        message = "Say which Temporal server to work for: studio worker --on temporal://localhost:7233"
        raise StudioError("usage", message)
    address = Address.of(options.where)
    at_once = _AT_ONCE if options.at_once is None else options.at_once
    if not 1 <= at_once <= _MOST_AT_ONCE:
        raise StudioError("usage", f"--at-once takes a number from 1 to {_MOST_AT_ONCE:,}.")
    home.require_writable()

    from studio.runtime.observing.json_log import JsonLog
    from studio.runtime.temporal.admission import Admission
    from studio.runtime.temporal.worker import Service

    known = [_known(file, home, options) for file in options.project_files]
    admission = Admission(known, trusts_all=options.trust and not known)
    if admission.trusts_all:
        say(
            "warning: Anyone who can reach this queue can run code on this computer. "
            "To allow only your own projects, name their files."
        )

    def announce() -> None:
        if options.json:
            print_json(address._asdict())
        else:
            emit(f"Working for {address.server}: namespace {address.namespace}, queue {address.queue}")
            say("Press Ctrl-C to stop.")

    to = options.json_log
    log = JsonLog(Path(to).absolute() if isinstance(to, str) else to) if to else None
    service = Service(options.where, home, admission, at_once, say, log)
    with on_signals(service.stop):
        service.run(announce)
    return EXIT_OK


def _known(file: Path, home: Home, options: Options) -> "Known":
    """Any of its teams may be sent, so each one that can run is asked about."""
    from studio.cli.consent import obtain_grants, obtain_models
    from studio.project.file import load
    from studio.providers.builtin.library import Library
    from studio.runtime.job import InvalidProjectError, Job
    from studio.runtime.temporal.admission import Known

    project, jobs, refusals = load(file), [], []
    for team in project.teams:
        try:
            jobs.append(Job.checked(project, team))
        except InvalidProjectError as error:
            refusals.append(error)
    if refusals and not jobs:
        raise refusals[0]
    # The one that wants most usually calls the others, and then nothing is left to ask about them.
    jobs.sort(key=lambda job: -len(job.wants))
    grants = {want for job in jobs for want in obtain_grants(job, file, home, options)}
    if jobs and (options.download_model or options.model_from):
        obtain_models(max(jobs, key=lambda job: len(job.built_in_models)), Library(home.models), options)
    return Known(file.resolve(), project, grants)


def _check(home: Home, options: Options) -> int:
    is_alive = pulse.is_alive(home)
    if options.json:
        print_json({"healthy": is_alive})
    else:
        emit("A worker is at work." if is_alive else "No worker here has reached its server for 30 s.")
    return EXIT_OK if is_alive else EXIT_FAILED
