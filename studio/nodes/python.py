"""Python: runs the user's own function in a process of its own."""

from collections.abc import Iterator

from studio.nodes.child.source import Function, memory_setting, outline_of, timeout_setting, want_for
from studio.nodes.effects import perform
from studio.nodes.kind import Facilities, NodeKind, Receipt, Result, Step
from studio.project.catalogue import Settings, setting
from studio.project.format import Node
from studio.project.wants import Want
from studio.values import Json


class PythonSettings(Settings):
    code: str = setting(
        "def run(input):\n    return input\n",
        "Code",
        "It defines run(input), and what that returns is passed on. It can do whatever you can do.",
        editor="code",
        max_length=100_000,
    )
    input: str = setting(
        "{{ input }}", "What it gets", "The value of input in the code.", editor="template", short=True
    )
    changes_world: bool = setting(
        True,
        "It may change something",
        "Such as a file. If so, you are asked before it is repeated after a crash.",
    )
    timeout: float = timeout_setting()
    max_megabytes: int = memory_setting()

    def flaws(self, node: Node) -> Iterator[str]:
        if flaw := _flaw_in(self.code):
            yield flaw

    def wants(self) -> Iterator[Want]:
        yield want_for(self.code)

    def holds_key(self) -> bool:
        from studio.nodes.guards.secrets import has_key_shape

        return has_key_shape(self.code)


def _flaw_in(code: str) -> str | None:
    flaw, names, functions = outline_of(code)
    if flaw:
        return flaw
    if "run" not in names:
        return "has code without a function called run. Begin it with: def run(input):"
    for found in functions:
        if found.name == "run" and not _takes_one(found):
            return (
                f"has a function run at line {found.lineno} that does not take one value. Write: run(input)"
            )
    return None


def _takes_one(function: Function) -> bool:
    taken = function.args
    count = len(taken.posonlyargs) + len(taken.args)
    return bool(function.decorator_list or (count - len(taken.defaults) <= 1 and (count or taken.vararg)))


async def run(step: Step, settings: PythonSettings) -> Result:
    request = {
        "code": settings.code,
        "input": step.render(settings.input),
        "seconds": settings.timeout,
        "megabytes": settings.max_megabytes,
    }
    effect = perform("python", request, label="runs its code", changes_world=settings.changes_world)
    [outcome] = await step.do(effect)
    return Result(outcome["value"], details={"printed": outcome["printed"]})


async def _handle(request: Json, facilities: Facilities) -> tuple[Json, Receipt]:
    from studio.nodes.child.launch import attempt

    return await attempt(request)


KIND = NodeKind(
    name="python",
    title="Python",
    summary="Runs a function that you write in Python.",
    tagline="Runs your code",
    shelf="Steps without a model",
    rank=73,
    settings=PythonSettings,
    details=("printed",),
    run=run,
    handlers={"python": _handle},
)
