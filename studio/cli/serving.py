"""`studio serve`: settles all that `run` would ask, then answers callers until it is stopped."""

import contextlib

from studio.cli.arguments import Options
from studio.cli.consent import obtain_grants, obtain_models
from studio.cli.output import EXIT_OK, emit, harmless, print_json, say
from studio.cli.starting import job_from, runtime_for
from studio.cli.terminal import on_signals
from studio.errors import StudioError
from studio.runtime.readiness import require_keys
from studio.serve import access
from studio.serve.access import SAFE_LENGTH, VARIABLE, WEBHOOK_VARIABLE, Access
from studio.serve.hosting import Hosting
from studio.serve.limits import Limits
from studio.serve.tokens import named_tokens

_HIGHEST_LIMIT = 10**9


def serve(options: Options) -> int:
    assert options.file is not None
    given, secret = access.take_token(), access.take_webhook_secret()
    named = named_tokens(options.tokens) if options.tokens else {}
    made = None if given or named else access.new_token()
    if not 0 <= options.port <= 65535:
        raise StudioError("usage", f"There is no port {options.port}. Choose one from 1 to 65535, or 0.")
    names, limits = map(access.host_name, options.allowed_hosts), _limits(options)
    who = Access(given or made, options.host, names, named=named, webhook_secret=secret)
    jobs = [job_from(options.file, team, options) for team in dict.fromkeys([options.team, *options.offered])]
    # The signals are given back last, so that a second Ctrl-C cannot cut the clearing up short.
    with contextlib.ExitStack() as signals, runtime_for(options) as runtime:
        for job in jobs:
            obtain_grants(job, options.file, runtime.home, options)
            # A Temporal server's workers have the keys and the models.
            if not runtime.on:
                obtain_models(job, runtime.library, options)
                try:
                    require_keys(job, runtime.secrets)
                except StudioError as error:
                    say(f"warning: {error.message}")
        hosting = Hosting(runtime, jobs, options.file, who, options.host, options.port, say, limits=limits)
        for variable, value in ((VARIABLE, given), (WEBHOOK_VARIABLE, secret)):
            if value and len(value) < SAFE_LENGTH:
                say(f"warning: {variable} is short enough to guess. Use {SAFE_LENGTH} characters or more.")
        if not hosting.is_private:
            say(
                "warning: Other computers can connect, and nothing is encrypted. Put an HTTPS proxy in front."
            )
        signals.enter_context(on_signals(hosting.stop))
        places = [VARIABLE] * bool(given) + [str(options.tokens)] * bool(named)
        _announce(hosting, made, " and ".join(places), options)
        hosting.run()
    return EXIT_OK


def _limits(options: Options) -> Limits:
    flags = {
        "runs": ("--max-runs", options.max_runs),
        "streams": ("--max-streams", options.max_streams),
        "requests_a_minute": ("--max-rate", options.max_rate),
        "megabytes": ("--max-body", options.max_body),
    }
    for flag, most in flags.values():
        if most is not None and not 1 <= most <= _HIGHEST_LIMIT:
            raise StudioError("usage", f"{flag} is {most}. Give a number from 1 to {_HIGHEST_LIMIT:,}.")
    return Limits(**{name: most for name, (_, most) in flags.items() if most is not None})


def _announce(hosting: Hosting, made_token: str | None, places: str, options: Options) -> None:
    if options.json:
        print_json({"url": hosting.url, "token": made_token})
    else:
        name = hosting.site.service.name
        emit(harmless(f"Serving {name} at {hosting.url}\nToken: {made_token or f'as in {places}'}"))
        say("Press Ctrl-C to stop.")
