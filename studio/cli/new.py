"""`studio new`: the templates of the window's gallery, and a project of one's own from any of them."""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from studio.cli.arguments import Options
from studio.cli.output import EXIT_OK, emit, harmless, print_json, say
from studio.cli.screen import table
from studio.errors import StudioError
from studio.files import reason, remedy
from studio.nodes.input import input_fields
from studio.project.file import dumps
from studio.project.format import MAIN, Project
from studio.project.problem import suggest
from studio.ui.paths import copy_samples
from studio.ui.welcome.templates import Template, templates
from studio.values import as_text


def start_project(options: Options) -> int:
    offered = {one.path.stem: one for one in templates()}
    if options.template is None:
        _print_list(offered, options)
        return EXIT_OK
    if (template := offered.get(options.template.lower().removesuffix(".json"))) is None:
        meant = suggest(options.template, offered, "'studio new' lists them.")
        raise StudioError("unknown_template", f"There is no template '{options.template}'. {meant}")
    file = options.file or Path()
    file = file / template.path.name if file.is_dir() else file
    samples = _write(template, file)
    if options.json:
        print_json({"file": str(file), "samples": [str(file.parent / one) for one in samples]})
    else:
        emit(harmless(str(file)))
        for sample in samples:
            say(f"With the sample {file.parent / sample}")
        say(f"To try it with no model: {_first_command(template.project, file)}")
    return EXIT_OK


def _print_list(offered: dict[str, Template], options: Options) -> None:
    if options.json:
        print_json(
            [
                {"template": key, "name": one.name, "description": one.project.description}
                for key, one in offered.items()
            ]
        )
    else:
        emit(
            "\n".join(
                table([("TEMPLATE", "WHAT IT DOES"), *((key, one.sentence) for key, one in offered.items())])
            )
        )
        say("\nTo start from one: studio new TEMPLATE [FILE]")


def _write(template: Template, file: Path) -> list[Path]:
    """Nothing that exists is touched, neither a project nor a sample."""
    if os.path.lexists(file):
        raise StudioError(
            "file_exists", f"{file} exists, and stays as it is. Give the new project another name."
        )
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        # The samples as they were shipped, not as earlier runs of the example have left them.
        with tempfile.TemporaryDirectory() as fresh:
            samples = copy_samples(template.project, template.path.resolve(), file.absolute(), Path(fresh))
        with file.open("xb") as written:
            written.write(dumps(template.project).encode())
    except OSError as error:
        raise StudioError(
            "save_failed", f"{file} could not be written: {reason(error)}. {remedy(error)}."
        ) from None
    return samples


def _first_command(project: Project, file: Path) -> str:
    words, sample = ["studio", "run", str(file), "--rehearse"], project.sample_input
    if isinstance(sample, str):
        words += ["--input", sample.partition("\n")[0]]
    else:
        paths = {one.name for one in input_fields(project.teams[MAIN]) if one.type in ("file", "folder")}
        for name, value in sample.items():
            words += ["--field", f"{name}={file.parent / value if name in paths else as_text(value)}"]
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)
