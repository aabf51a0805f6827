"""Carries out one attempt at a call of `module:name`: in this process if the job holds it, else in a host."""

from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakSet

from studio.errors import StepError
from studio.extensions.desk import path_in
from studio.extensions.kind import ToolError
from studio.nodes.imported.calls import CallError, carry_out
from studio.nodes.imported.places import Place
from studio.nodes.imported.target import name_in
from studio.runtime.function_hosts import Hosts
from studio.values import Json, one_line

if TYPE_CHECKING:
    from studio.runtime.extension_work import Setting

_RAISED = ("function_error", "got an error from {name}: {text}. Correct the code, or what it gets.")
_TROUBLES = {
    "raised": _RAISED,
    "refused": _RAISED,
    "misfit": (
        "function_bad_input",
        "cannot call {name}, because its input does not fit the type hint. {text}. "
        "Change the hint, or what the step before it gives.",
    ),
    "not_json": (
        "function_bad_result",
        "cannot pass on what {name} returned: {text}. "
        "Return text, numbers, lists, dictionaries, dataclasses or pydantic models.",
    ),
    "unusable": ("function_unusable", "cannot use {target}: {text}. Correct the code, or name other code."),
    "missing": (
        "function_not_found",
        "cannot find {target}: {text}. Correct the name, or choose the folder of the module (folder).",
    ),
    "import": (
        "function_not_imported",
        "cannot import {target}: {text}. Correct the module. Put what only a script should do under "
        'if __name__ == "__main__":',
    ),
    "nameless": (
        "function_not_found",
        "cannot find {target}, which exists only in the program that built the team. "
        "Go on with the run from that program.",
    ),
}


class FunctionWork:
    """Lives on the performer's thread."""

    def __init__(self) -> None:
        self._hosts = Hosts()
        self._checked: dict[Path, WeakSet[Setting]] = {}
        """By folder, the runs that have been served by its code as it is on disk."""

    async def call(self, setting: "Setting", request: Json) -> Json:
        """Raises `StepError`, or for a tool `ToolError`, which its model is to hear."""
        job, target = setting.job, request["target"]
        try:
            if target in job.objects:
                return await carry_out(job.objects[target], request, Place(job.loop, job.context))
            folder, cwd = (path_in(setting.file, one).resolve() for one in (request["folder"], ""))
            checked = self._checked.setdefault(folder, WeakSet())
            value = await self._hosts.call(folder, cwd, request, first=setting not in checked)
            checked.add(setting)
        except CallError as error:
            raise explained(error, request) from error.raised
        return value

    async def close(self) -> None:
        await self._hosts.close()


def explained(error: CallError, request: Json) -> Exception:
    if error.trouble == "arguments":
        return ToolError(f"It was not run, because its arguments do not fit. {error.text}. Correct them.")
    if error.trouble == "refused" and request["role"] == "tool":
        return ToolError(error.text)
    code, message = _TROUBLES[error.trouble]
    name = ".".join(filter(None, (name_in(request["target"]), request.get("hook"))))
    return StepError(
        code,
        message.format(name=name, target=request["target"], text=one_line(error.text).rstrip(".")),
        retryable=code == _RAISED[0] and request.get("retry", False),
    )
