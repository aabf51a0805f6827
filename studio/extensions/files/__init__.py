"""Files: lets an agent list, find, read and write the files of one folder."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from studio.errors import StepError
from studio.extensions.desk import Desk
from studio.extensions.files.reading import find_files, list_files, read_file
from studio.extensions.files.writing import append_to_file, write_file
from studio.extensions.kind import Answer, Arguments, ExtensionKind, ExtensionSettings, Tool
from studio.extensions.parts import PAGE, PART, part_length_setting
from studio.project.catalogue import Settings, setting
from studio.project.format import Node
from studio.project.wants import Want


class _Folder(Settings):
    folder: str = setting(
        "", "Folder", "The agent reaches what is in it, except hidden files, and no more.", editor="folder"
    )
    writable: bool = setting(
        False, "It may write files there", "A copy of each file that it replaces is kept with the run."
    )


class FilesSettings(ExtensionSettings, _Folder):
    part_length: int = part_length_setting()

    def flaws(self, node: Node) -> Iterator[str]:
        if not self.folder.strip():
            yield "has no folder. Choose the one whose files the agent may use."
        elif "\0" in self.folder:
            yield "has a folder whose name holds an invisible null character. Choose the folder again."

    def wants(self) -> Iterator[Want]:
        yield Want("write" if self.writable else "read", self.folder.strip())

    def caption(self) -> str:
        return re.split(r"[/\\]", self.folder.strip().rstrip("/\\"))[-1]


def _granted(desk: Desk[FilesSettings]) -> Path:
    folder = desk.path(desk.settings.folder)
    if not os.path.isdir(folder):  # noqa: PTH112
        message = f"cannot find the folder {folder}. Choose another in the settings of '{desk.name}'."
        raise StepError("folder_missing", message)
    return folder


def _tool(
    work: Callable[[Desk[Any], Path, Arguments], str | Answer],
    description: str,
    required: list[str],
    *,
    changes_world: bool = False,
    **parameters: dict[str, Any],
) -> Tool:
    return Tool(
        name=work.__name__,
        description=description,
        parameters={"type": "object", "properties": parameters, "required": required},
        run=lambda desk, arguments: work(desk, _granted(desk), arguments),
        changes_world=changes_world,
    )


_PATH = {"type": "string", "description": "Within the folder, such as notes/plan.txt"}
_SUBFOLDER = {"type": "string", "description": "A subfolder. Leave it out for the folder itself."}
_TEXT = {"type": "string"}
_READING = [
    _tool(list_files, "Lists the files and subfolders of the folder.", [], folder=_SUBFOLDER, part=PART),
    _tool(
        find_files,
        "Finds files by name, in the folder and all its subfolders.",
        ["name"],
        name={"type": "string", "description": "Words in the name, or a pattern such as *.pdf"},
        folder=_SUBFOLDER,
        part=PART,
    ),
    _tool(
        read_file,
        "Reads a file of the folder: text, PDF, Word, Excel, PowerPoint, HTML or a picture.",
        ["path"],
        path=_PATH,
        part=PART,
        page=PAGE,
    ),
]
_WRITING = [
    _tool(
        write_file,
        "Creates a text file in the folder, or replaces all of its text.",
        ["path", "text"],
        changes_world=True,
        path=_PATH,
        text=_TEXT,
    ),
    _tool(
        append_to_file,
        "Adds lines to the end of a text file in the folder, and creates it if needed.",
        ["path", "text"],
        changes_world=True,
        path=_PATH,
        text=_TEXT,
    ),
]

KIND = ExtensionKind(
    name="files",
    title="Files",
    summary="Lets an agent read, and perhaps write, the files in one folder.",
    rank=20,
    settings=FilesSettings,
    tools=lambda settings: _READING + _WRITING * settings.writable,
)
