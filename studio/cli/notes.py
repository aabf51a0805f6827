"""`studio notes`."""

from studio.cli.arguments import Options
from studio.cli.output import EXIT_OK, emit, harmless, print_json, say
from studio.errors import StudioError
from studio.extensions.memory import KIND
from studio.extensions.memory.notes import Notes
from studio.runtime.home import Home


def print_notes(options: Options) -> int:
    notes = Notes(Home.find().extensions / KIND.name)
    if options.delete is not None:
        if options.delete not in (note.id for note in notes.of(None)):
            raise StudioError(
                "unknown_note", f"There is no note {options.delete}. 'studio notes' lists them."
            )
        notes.forget(None, options.delete)
        say(f"Note {options.delete} is deleted.")
    kept = notes.of(None)
    if options.json:
        print_json([note._asdict() for note in kept])
    elif options.delete is None:
        for note in kept:
            emit(harmless(f"{note.id:>4}  {note.notebook}: {note.text}"))
        if not kept:
            say("No agent has kept a note.")
    return EXIT_OK
