"""`studio test --against`: another file, a named version or another model."""

import copy
import os
from pathlib import Path

from studio.cli.options import Chosen, Options
from studio.cli.settable import models_in
from studio.cli.settings import FLAG
from studio.errors import StudioError
from studio.project.check_models import PROVIDERS
from studio.project.file import load
from studio.project.overrides import EVERY, with_models
from studio.project.problem import suggest
from studio.runtime.bench.results import Side
from studio.runtime.home import Home
from studio.runtime.versions import Versions


def other_side(words: str, own: Side, home: Home, options: Options) -> tuple[Side, Options]:
    """With the flags that hold for it."""
    assert own.file is not None
    if os.path.isfile(words):  # noqa: PTH113
        label = words if words != own.label else f"./{words}"
        return Side(label, load(Path(words)), Path(words)), options
    versions = Versions(home, own.file.resolve())
    named = [one for one in versions.all() if one.name]
    found = [one for one in named if one.name == words]
    if version := next(
        iter(found or (one for one in named if one.name.casefold() == words.casefold())), None
    ):
        return Side(f"“{version.name}”", versions.read(version), version.saved_in or own.file), options
    choices = {name: str(one) for name, one in models_in([words]).items()}
    if not choices or not all(one.partition(":")[0].strip().lower() in PROVIDERS for one in choices.values()):
        names = [one.name for one in named]
        known = f" Its versions are: {', '.join(names[:10])}." * bool(names)
        remedy = suggest(words, names, f"Give a project's file, a named version or PROVIDER:MODEL.{known}")
        raise StudioError(
            "usage", f"'{words[:80]}' is no file, no version of {own.label} and no model. {remedy}"
        )
    if options.rehearse:
        raise StudioError(
            "usage", "A rehearsal asks no model, so it cannot compare two. Leave out --rehearse."
        )
    try:
        with_models(own.project, choices)
    except StudioError as error:
        raise StudioError(error.code, f"--against: {error.message}") from None
    flags = copy.copy(options)
    flags.chosen = {
        **({} if EVERY in choices else options.chosen),
        **{name: Chosen(one, FLAG) for name, one in choices.items()},
    }
    return own._replace(label=words.partition("@")[0] or words), flags
