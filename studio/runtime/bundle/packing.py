"""Writes a bundle: the project without its keys and this computer's paths, and the chosen files."""

import os
import re
import sys
import threading
import zipfile
from collections.abc import Collection, Sequence
from pathlib import Path, PureWindowsPath

from studio.errors import StudioError
from studio.files import patiently, put_in_place, reason
from studio.project import edits
from studio.project.file import dumps
from studio.project.format import Project
from studio.project.presets import BUILT_IN
from studio.runtime.bundle import limits
from studio.runtime.bundle.contents import Contents, path_of, split_option
from studio.runtime.bundle.screening import Item
from studio.runtime.key_moves import into_keyring
from studio.runtime.loose_keys import REMOVED, LooseKey, out_of_recordings, with_texts
from studio.runtime.project_paths import Mention, mentions, with_paths
from studio.values import well_formed


def excess(items: Collection[Item]) -> str:
    """Empty if they fit."""
    distinct = {item.name: item.size for item in items}
    if len(distinct) < limits.MOST_FILES and sum(distinct.values()) <= limits.MOST_BYTES:
        return ""
    return f"A bundle holds at most {limits.IN_WORDS}. Leave something out."


def remarks(contents: Contents) -> list[str]:
    """What the project will lack elsewhere, apart from keys and the files that are left out."""
    project, file = contents.project, contents.file
    programs = (one for one in mentions(project) if one.editor == "program" and not path_of(one, file))
    names = dict.fromkeys(PureWindowsPath(one.text.strip()).name for one in programs)
    found = [f"The program {name} does not go in. It must be installed there." for name in names]
    for name in _model_files(project):
        found.append(f"The model file {Path(project.models[name].model).name} does not go in.")
    return found


def _model_files(project: Project) -> list[str]:
    models = project.models.items()
    return [name for name, one in models if one.provider == BUILT_IN and Path(one.model).is_absolute()]


def shared_project(contents: Contents, items: Collection[Item], keys: Sequence[LooseKey]) -> Project:
    project = into_keyring(contents.project, keys, remove_stuck=True).project
    project = out_of_recordings(project, {key.text: REMOVED for key in keys})
    present = {item.name for item in items}
    sources = contents.sources
    with_files = {
        one.owner
        for one in mentions(project)
        if (source := sources.get(path_of(one, contents.file) or Path()))
        and (source.is_folder or source.place in present)
    }

    def relative(mention: Mention) -> str | None:
        if (source := sources.get(path_of(mention, contents.file) or Path())) is None:
            return PureWindowsPath(mention.text.strip()).name if mention.editor == "program" else mention.text
        # One missing file would keep an extension from reading its others.
        is_missing = not source.is_folder and source.place not in present
        if is_missing and mention.editor == "paths" and mention.owner in with_files:
            return None
        needs_dot = mention.editor == "program" or source.place.startswith(("~", "-"))
        return split_option(mention)[0] + "./" * needs_dot + source.place

    project = with_paths(project, relative)
    usual = {name: edits.changed(project.models[name], model="") for name in _model_files(project)}
    return _without_local_paths(edits.changed(project, models=project.models | usual), contents)


def _without_local_paths(project: Project, contents: Contents) -> Project:
    """Wherever else they are written, as in a prompt, in code or amid an argument."""
    places = {Path.home(): "~"} | ({contents.file.parent: "."} if contents.file else {})
    places |= {source.path: f"./{source.place}".removesuffix("/.") for source in contents.sources.values()}
    paths = [path for path in places if len(path.parts) > 2 or (path == Path.home() and path.name)]
    if not paths:
        return project
    paths.sort(key=lambda path: len(str(path)), reverse=True)
    longest_first = "|".join(f"({_spellings_of(path)})" for path in paths)
    local = re.compile(rf"(?<![\w.~-])(?:{longest_first})(?![\w-]|\.\w)")

    def instead(found: re.Match[str]) -> str:
        return places[paths[(found.lastindex or 1) - 1]]

    return with_texts(project, lambda text: local.sub(instead, text))


def _spellings_of(path: Path) -> str:
    """A pattern. Windows takes either slash, which code doubles, and like macOS it ignores case."""
    slash = r"(?:/|\\{1,2})" if sys.platform == "win32" else "/"
    pattern = slash.join(map(re.escape, path.as_posix().split("/")))
    return pattern if sys.platform == "linux" else f"(?i:{pattern})"


def pack(
    contents: Contents,
    items: Collection[Item],
    keys: Sequence[LooseKey],
    target: Path,
    stop: threading.Event | None = None,
) -> None:
    """`keys` are taken out. The target appears whole or not at all, and not once `stop` is set."""
    if too_much := excess(items):
        raise StudioError("bundle_too_large", too_much)
    text = well_formed(dumps(shared_project(contents, items, keys)))
    sources = contents.sources.values()
    folders = {one.place if one.is_folder else one.place.rpartition("/")[0] for one in sources} - {".", ""}
    partial = target.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        with zipfile.ZipFile(partial, "x", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            archive.writestr(limits.PROJECT, text)
            for folder in sorted(folders):
                archive.mkdir(folder, 0o755)
            for item in _distinct(items, target):
                if stop and stop.is_set():
                    return
                archive.write(item.path, item.name)
        put_in_place(partial, target)
    except OSError as error:
        is_source = error.filename and Path(error.filename) not in (partial, target)
        message = (
            f"{error.filename} cannot be read: {reason(error)}. Leave it out."
            if is_source
            else f"{target} could not be written: {reason(error)}. Choose another place."
        )
        raise StudioError("save_failed", well_formed(message)) from None
    finally:
        if os.path.lexists(partial):
            patiently(partial.unlink)


def _distinct(items: Collection[Item], target: Path) -> list[Item]:
    """A file may lie in two sources. The bundle's own earlier edition has no place in it."""
    named: dict[str, Item] = {}
    for item in items:
        if (first := named.setdefault(item.name.casefold(), item)).path != item.path:
            message = f"{first.path} and {item.path} would have one name on Windows. Leave one out."
            raise StudioError("bad_bundle", well_formed(message))
    earlier = target.resolve()
    return [item for item in named.values() if item.path != earlier]
