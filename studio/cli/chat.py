"""`studio chat`: each message is a run, which follows the one before it."""

import contextlib
import copy
import sys
from collections.abc import Iterator
from pathlib import Path

from studio.cli.arguments import Options
from studio.cli.consent import obtain_grants, obtain_models
from studio.cli.following import Follower
from studio.cli.inputs import input_for
from studio.cli.output import EXIT_OK, EXIT_WAITING, has_terminal, prompt, say
from studio.cli.report import report
from studio.cli.running import attend, make_ready
from studio.cli.screen import cut, one_line
from studio.cli.speaking import Speaking
from studio.cli.starting import job_from, run_named, runtime_for, warn_without_memory
from studio.cli.terminal import is_terminal
from studio.errors import StudioError
from studio.files import tidy_text
from studio.runtime.conversation import conversation_of, keep_together, turns_up_to
from studio.runtime.job import Job
from studio.runtime.run import Run
from studio.runtime.runs import Runtime
from studio.runtime.trace import ENDED, STANDING_STILL
from studio.runtime.turn import asked
from studio.values import as_text, well_formed

_PROMPT, _GOING_ON = "> ", ". "
_TURNS_RECALLED = 3
_RECALLED_WIDTH = 200
_HELP = """\
  /attach PATH  add a document or a picture to the next message
  /new          begin a new conversation
  /exit         leave, as Ctrl-D does
End a line with \\ to go on in the next. Ctrl-C stops a reply."""


def converse(options: Options) -> int:
    assert options.file is not None
    job = job_from(options.file, options.team, options)
    with runtime_for(options) as runtime:
        chat = _Chat(runtime, job, options, options.file)
        try:
            return chat.hold()
        finally:
            if chat.last:
                say(f"To go on with this conversation: studio chat {options.file} --after {chat.last.id}")


class _Chat:
    def __init__(self, runtime: Runtime, job: Job, options: Options, file: Path) -> None:
        self._runtime, self._job, self._options, self._file = runtime, job, options, file
        self.last = run_named(runtime, options.after) if options.after else None
        self._turns = conversation_of(runtime.home, self.last.id) if self.last else []
        self._attachments: list[Path] = []
        self._grants = obtain_grants(job, file, runtime.home, options)
        if not runtime.on:
            obtain_models(job, runtime.library, options)

    def hold(self) -> int:
        """A person may go on after a failure. A pipe's next line would build on a missing answer."""
        if has_terminal():
            say(f"{self._job.project.name or self._file.stem}. Type a message, or /help.")
        if self._job.rehearsal:
            say("This is a rehearsal: stand-in answers take the place of a model's.")
        warn_without_memory(self._job)
        if self.last and (code := self._take_up(self.last)) == EXIT_WAITING:
            return code
        for message in self._typed() if has_terminal() else _piped():
            try:
                code = self._turn(message)
            except StudioError as error:
                if not has_terminal():
                    raise
                say(f"error: {error.message}")
                continue
            if code == EXIT_WAITING or (code != EXIT_OK and not has_terminal()):
                return code
        return EXIT_OK

    def _take_up(self, run: Run) -> int:
        for question, answer in (
            turns_up_to(self._runtime.home, run.id, _TURNS_RECALLED) if has_terminal() else ()
        ):
            say(
                "\n"
                + "\n".join(
                    cut(one_line(text), _RECALLED_WIDTH)
                    for text in (_PROMPT + asked(question).text, as_text(answer))
                )
            )
        summary = run.poll()
        if summary["status"] in ENDED:
            return EXIT_OK
        if summary["status"] in STANDING_STILL or summary["status"] == "interrupted":
            make_ready(run, self._runtime, self._options)
        if summary["status"] == "interrupted":
            run.resume()
        return self._see_through(run, summary["log_lines"])

    def _turn(self, message: str) -> int:
        turn = copy.copy(self._options)
        turn.input, turn.attachments, self._attachments = well_formed(message), self._attachments, []
        value = input_for(self._job, turn)
        self.last = self._runtime.start(
            self._job, value, file=self._file, grants=self._grants, after=self.last
        )
        self._turns.append(self.last.id)
        keep_together(self._runtime.home, self._turns)
        return self._see_through(self.last, 0)

    def _see_through(self, run: Run, lines_seen: int) -> int:
        view = Speaking(run, self._options)
        follower = Follower(run, lines_seen, view)
        try:
            summary = attend(follower, follower.follow(), afresh=True)
        except KeyboardInterrupt:
            # It runs elsewhere, but this person started it and wants it no more.
            summary = follower.steer(Run.cancel)
        if summary["status"] == "cancelled" and has_terminal():
            say("Stopped.")
        return report(run, summary, self._options, is_said=view.has_spoken)

    def _typed(self) -> Iterator[str]:
        _edit_lines()
        while True:
            say("")
            try:
                message = _read(_PROMPT)
                while message.endswith("\\"):
                    message = f"{message[:-1]}\n{_read(_GOING_ON)}"
            except KeyboardInterrupt:
                say("\nTo leave: /exit")
                continue
            except EOFError:
                say("")
                return
            command, _, rest = message.strip().partition(" ")
            if command in ("/exit", "/quit"):
                return
            if command[:1] == "/" and command[1:].isalpha():
                self._obey(command, rest.strip())
            elif command:
                yield message

    def _obey(self, command: str, rest: str) -> None:
        if command == "/new":
            self.last, self._turns, self._attachments = None, [], []
            say("This is a new conversation.")
        elif command != "/attach" or not rest:
            say(_HELP)
        elif path := _existing(rest):
            self._attachments.append(path)
            say(f"{path.name} goes with your next message.")
        else:
            say(f"There is no file {rest}. Check its name and folder.")


def _existing(typed: str) -> Path | None:
    """A terminal quotes the name of a file that is dropped on it, in one way or another."""
    for name in (typed, typed.strip("'\""), typed.replace("\\ ", " ")):
        with contextlib.suppress(OSError, RuntimeError):
            if (path := Path(name).expanduser()).is_file():
                return path
    return None


def _edit_lines() -> None:
    """Windows' console edits lines by itself. What was typed is kept only in memory."""
    if sys.platform != "win32":
        with contextlib.suppress(ImportError):
            import readline

            if "libedit" not in (readline.__doc__ or ""):
                # Several pasted lines are then one message.
                readline.parse_and_bind("set enable-bracketed-paste on")


def _read(mark: str) -> str:
    # `input` writes its prompt to stdout, which may be somebody's file of answers.
    if is_terminal(sys.stdout):
        return input(mark)
    if (line := prompt(mark.strip())) is None:
        raise EOFError
    return line


def _piped() -> Iterator[str]:
    """Each line is a message, and never a command or a decision."""
    for line in sys.stdin.buffer if sys.stdin else ():
        try:
            text = line.decode()
        except UnicodeDecodeError:
            text = "\0"
        if "\0" in text:
            raise StudioError(
                "not_text", "The messages are not UTF-8 text. Convert them, and pipe them in again."
            )
        if message := tidy_text(text).strip():
            yield message
