"""`studio run`, `resume`, `approve` and `reject`: get a run going, follow it, and report how it stands."""

import sys

from studio.cli.arguments import Options
from studio.cli.check import describe
from studio.cli.consent import obtain_grants, obtain_models
from studio.cli.output import (
    EXIT_FAILED,
    EXIT_OK,
    EXIT_WAITING,
    emit,
    harmless,
    has_terminal,
    print_result,
    prompt,
    say,
)
from studio.errors import StudioError
from studio.files import read_text
from studio.project.edits import rehearsed
from studio.project.file import load
from studio.runtime.home import Home
from studio.runtime.job import InvalidProjectError, Job
from studio.runtime.runs import Run, Runtime
from studio.runtime.trace import ENDED, Ask, Summary, approval, is_editable, rejection, shown
from studio.values import Json, as_text

MAX_INPUT_MEGABYTES = 16


def drive(options: Options) -> int:
    with Runtime(Home.find()) as runtime:
        if options.command == "run":
            follower = _Follower(_start(runtime, options), 0)
        else:
            run = runtime.open(options.run)
            follower = _Follower(run, run.poll()["log_lines"])
            _continue(follower, runtime, options)
        summary = follower.follow()
        while summary["status"] == "waiting" and has_terminal():
            if (answer := _ask_inline(summary["asks"][0])) is None:
                break
            summary = follower.decide(summary["asks"][0], answer)
        return _report(follower.run, summary, options)


def _start(runtime: Runtime, options: Options) -> Run:
    assert options.file is not None
    project = load(options.file)
    try:
        job = Job.checked(rehearsed(project) if options.rehearse else project, options.team)
    except InvalidProjectError as error:
        for problem in error.problems[1:]:
            say(describe(problem))
        raise
    for problem in job.warnings:
        if problem.code != "unwired_port":
            say(describe(problem))
    if options.input_file:
        value = read_text(options.input_file, max_megabytes=MAX_INPUT_MEGABYTES)
    else:
        value = options.input or ""
        if options.input is None:
            say("warning: No --input was given, so the team gets empty text.")
    grants = obtain_grants(job, options.file, runtime.home, options)
    obtain_models(job, runtime.library, options)
    run = runtime.start(job, value, file=options.file, grants=grants)
    say(f"Run {run.id}")
    return run


def _continue(follower: "_Follower", runtime: Runtime, options: Options) -> None:
    run = follower.run
    summary = run.poll()
    if options.command == "resume":
        if summary["status"] not in ENDED:
            _make_ready(run, runtime, options)
        if not run.resume() and summary["status"] != "waiting":
            raise StudioError(
                "run_busy", f"Run {run.id} is still running in another process. Wait for that one."
            )
        return
    asks = [ask for ask in summary["asks"] if options.id in (None, ask["id"])]
    if not asks:
        what = f"no waiting request '{options.id}'" if options.id else "no waiting request"
        open_ids = ", ".join(ask["id"] for ask in summary["asks"])
        state = f"Waiting: {open_ids}." if open_ids else f"It is {summary['status']}."
        raise StudioError("nothing_waiting", f"Run {run.id} has {what}. {state}")
    _make_ready(run, runtime, options)
    # If another process takes the oldest request in the same instant, the next one is now the oldest.
    for ask in asks:
        follower.decide(
            ask, approval(ask, options.edit) if options.command == "approve" else rejection(options.reason)
        )
        if not run.was_overtaken(ask["id"]) or options.edit is not None:
            break


def _make_ready(run: Run, runtime: Runtime, options: Options) -> None:
    """A run that has an owner goes on there, with that process's keys."""
    if not run.has_owner:
        runtime.secrets.require_keys(run.job.models)
        obtain_models(run.job, runtime.library, options)


class _Follower:
    def __init__(self, run: Run, lines_seen: int) -> None:
        self.run = run
        self._lines_seen = lines_seen

    def decide(self, ask: Ask, answer: Json) -> Summary:
        self.run.decide(ask["id"], answer)
        summary = self.follow()
        if self.run.was_overtaken(ask["id"]):
            say(
                f"warning: Somebody else decided the request of {ask['title']} first, so their answer counts."
            )
        return summary

    def follow(self) -> Summary:
        """Prints the log until the run has ended, or waits and has been let go. Ctrl-C cancels our own."""
        try:
            return self._follow()
        except KeyboardInterrupt:
            if not self.run.is_owned:
                raise
            self.run.cancel()
            return self._follow()

    def _follow(self) -> Summary:
        while True:
            self.run.stirred.clear()
            was_owned = self.run.is_owned
            summary = self.run.poll()
            if lines := self.run.log(self._lines_seen):
                self._lines_seen += len(lines)
                say(
                    "\n".join(
                        f"  {line['title']} {line['text']}" if line["title"] else line["text"]
                        for line in lines
                    )
                )
            if summary["status"] == "waiting" and self.run.is_owned:
                self.run.release()
            elif summary["status"] != "running" and not was_owned and not self.run.is_owned:
                return summary
            self.run.stirred.wait(0.05)


def _show(ask: Ask) -> None:
    say(f"\n{ask['title']}: {ask['question']['prompt']}\n\n{shown(ask)}\n")


def _ask_inline(ask: Ask) -> Json:
    """None leaves the request waiting."""
    _show(ask)
    choices = (
        "[a]pprove, [e]dit, [r]eject or [l]ater?" if is_editable(ask) else "[a]pprove, [r]eject or [l]ater?"
    )
    try:
        while (choice := prompt(choices)) is not None:
            match choice.strip().lower():
                case "a" | "approve" | "y" | "yes":
                    return approval(ask)
                case "r" | "reject" | "n" | "no":
                    return rejection(prompt("Reason (may be empty):") or "")
                case "e" | "edit" if (edited := prompt("Approve this instead:")) is not None:
                    try:
                        return approval(ask, edited)
                    except StudioError as error:
                        say(error.message)
                case "l" | "later":
                    break
    except KeyboardInterrupt:
        say("")
    return None


def _report(run: Run, summary: Summary, options: Options) -> int:
    status = summary["status"]
    asks = summary["asks"] if status == "waiting" else []
    rehearsal = bool(summary["about"] and summary["about"]["rehearsal"])
    if status == "interrupted":
        # The journal could not be written, or the process that owned the run has died.
        cause = summary["error"]["message"] if summary["error"] else "The run was interrupted."
        message = f"{cause} To go on: studio resume {run.id}"
        status, summary["error"] = "failed", {"code": "interrupted", "node": None, "message": message}
        say(f"error: {message}")
    elif summary["error"] and options.command == "resume":
        say(f"error: {summary['error']['message']}")
    if rehearsal:
        say("This is a rehearsal: stand-in answers took the place of a model's.")
    for ask in asks:
        if not has_terminal():
            _show(ask)
        which = f"{run.id} --id {ask['id']}" if len(asks) > 1 else run.id
        say(f"To decide: studio approve {which}\n       or: studio reject {which}")

    if options.json:
        waiting = [
            {"id": ask["id"], "team": ask["team"], "node": ask["node"], "title": ask["title"]}
            | {key: value for key, value in ask["question"].items() if key != "schema"}
            for ask in asks
        ]
        details = {
            key: value
            for key, value in summary.items()
            if key in ("output", "error", "note", "warnings", "usage")
        }
        print_result(run_id=run.id, status=status, waiting=waiting, rehearsal=rehearsal, **details)
    elif status == "completed" and summary["note"] is None:
        text = as_text(summary["output"], indent=2)
        emit(harmless(text) if sys.stdout.isatty() else text)
    return {"completed": EXIT_OK, "waiting": EXIT_WAITING}.get(status, EXIT_FAILED)
