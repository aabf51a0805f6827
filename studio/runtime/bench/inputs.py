"""Between a case's input, as a project stores it, and a run's."""

from collections.abc import Mapping
from pathlib import Path

from studio.errors import StudioError
from studio.nodes.input import input_fields
from studio.pictures import MARK
from studio.project.entries import entries_of, sample_entries
from studio.project.format import Case, Team
from studio.project.forms import filled_in
from studio.runtime.intake import Onlooker, take_in
from studio.values import Json, as_text


def input_for(
    case: Case, team: Team, file: Path | None, read: Mapping[str, Json] | None, onlooker: Onlooker
) -> Json:
    """With `read`, which a recording has, no file is opened."""
    if not (fields := input_fields(team)):
        return case.input
    typed = case.input if isinstance(case.input, dict) else {fields[0].name: case.input}
    record = filled_in(fields, typed)
    for field in (one for one in fields if one.type in ("file", "folder") and record[one.name] is not None):
        if not isinstance(given := typed.get(field.name, record[field.name]), str):
            record[field.name] = given
        elif read is not None:
            if given not in read:
                raise StudioError("not_recorded", f"Its recording does not have {given}. Record it again.")
            record[field.name] = read[given]
        elif entries := sample_entries([field], record, file):
            record |= take_in([field], entries, onlooker)[0]
        else:
            message = f"It names {given}, but a case reads only what lies in the saved project's folder."
            raise StudioError("bad_case", f"{message} Move it there, or make the case from a run.")
    return record


def require_pictures(value: Json, store: Path) -> None:
    """A model would be asked without them, and its answer taken for the team's."""
    for mark in (one for one in MARK.finditer(as_text(value)) if not (store / one[2]).is_file()):
        message = f"Its picture “{mark[1]}” is not on this computer, so it can only be replayed."
        raise StudioError("bad_case", f"{message} Run the team with that picture, and make a case of it.")


def stored_input(value: Json, team: Team, file: Path | None) -> Json:
    """A file beneath the project is named by its path, so that the case reads it as it then is."""
    fields = [field for field in input_fields(team) if field.type in ("file", "folder")]
    if not (file and fields and isinstance(value, dict)):
        return value
    folder, paths = file.resolve().parent, {}
    for name, written in entries_of(fields, value).items():
        path = Path(written)
        if not isinstance(value[name], str) and path.is_absolute() and folder in path.resolve().parents:
            paths[name] = path.resolve().relative_to(folder).as_posix()
    return value | {name: paths[name] for name in sample_entries(fields, paths, file)}


def question_of(value: Json) -> str:
    from studio.runtime.turn import asked

    shown = asked(value)
    return shown.text or ", ".join(shown[1]) or ("" if value in (None, "") else as_text(value))
