"""How a step names Python code and asks for a call of it. Nothing here imports that code."""

import re
from collections.abc import Iterator
from typing import Any

from studio.nodes.effects import perform
from studio.project.catalogue import setting
from studio.project.wants import Want
from studio.values import Json

HANDLER = "function"
HOOKS = {"start": 0, "before_message": 1, "after_message": 1, "on_error": 2, "stop": 0}
"""With how many values each is called."""
_TARGET = re.compile(r"[^\s:/\\.][^:/\\]*:[^\s:]+")


def target_setting(title: str, description: str, **hints: Any) -> Any:
    return setting(
        "", title, description, **{"placeholder": "module:name"} | hints, imports=True, max_length=500
    )


def folder_setting(title: str = "Folder of the module") -> Any:
    return setting(
        "",
        title,
        "Installed packages are found too.",
        editor="folder",
        placeholder="The project's",
        advanced=True,
    )


def target_flaws(target: str) -> Iterator[str]:
    if not (target := target.strip()):
        yield "names no Python code. Write its module and its name, as in my_tools:count_words."
    elif not _TARGET.fullmatch(target) or target.partition(":")[0].endswith(".py"):
        yield (
            f"names '{target[:80]}', which is no module and name. For count_words in my_tools.py, "
            "write my_tools:count_words."
        )


def want_of(target: str, folder: str) -> Want:
    return Want(
        "command", f"the Python code {target.strip()}" + f" in {folder.strip()}" * bool(folder.strip())
    )


def name_in(target: str) -> str:
    """Code that cannot be imported is written as `program:<whose>.name`."""
    return target.strip().rpartition(":")[2].rpartition(">.")[2]


def request_for(target: str, folder: str, role: str, *given: Json, **more: Json) -> Json:
    """`role` is one of those in `calls.py`."""
    return {"target": target.strip(), "folder": folder.strip(), "role": role, "given": given, **more}


def calling(request: Json, *, changes_world: bool = False) -> Json:
    return perform(HANDLER, request, label=f"calls {name_in(request['target'])}", changes_world=changes_world)
