"""Python: runs the user's own function in a process of its own."""

import ast
import hashlib
import warnings
from collections.abc import Iterator
from functools import lru_cache

from studio.nodes.effects import perform
from studio.nodes.kind import Facilities, NodeKind, Receipt, Result, Step
from studio.project.catalogue import Settings, setting
from studio.project.format import Node
from studio.project.wants import Want
from studio.values import Json, well_formed

_Function = ast.FunctionDef | ast.AsyncFunctionDef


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
    timeout: float = setting(30.0, "Seconds it may run", gt=0, le=86_400, advanced=True)
    max_megabytes: int = setting(1024, "Memory it may use, in MB", ge=64, le=1_000_000, advanced=True)

    def flaws(self, node: Node) -> Iterator[str]:
        if flaw := _flaw_in(well_formed(self.code)):
            yield flaw

    def wants(self) -> Iterator[Want]:
        yield Want("code", hashlib.sha256(well_formed(self.code).encode()).hexdigest())

    def holds_key(self) -> bool:
        from studio.nodes.guards.secrets import has_key_shape

        return has_key_shape(self.code)


@lru_cache(maxsize=256)
def _flaw_in(code: str) -> str | None:
    """Compiling runs nothing, and finds what parsing alone does not, such as a stray `return`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            names = compile(code, "<code>", "exec", dont_inherit=True).co_names
            statements = ast.parse(code).body
    except SyntaxError as error:
        place = f"at line {error.lineno} of its code" if error.lineno else "in its code"
        return f"has a mistake {place}: {error.msg}. Correct it."
    except (ValueError, RecursionError, MemoryError):
        return "has code that is nested too deeply, or holds an invisible null character. Simplify it."
    if "run" not in names:
        return "has code without a function called run. Begin it with: def run(input):"
    for found in statements:
        if isinstance(found, _Function) and found.name == "run" and not _takes_one(found):
            return (
                f"has a function run at line {found.lineno} that does not take one value. Write: run(input)"
            )
    return None


def _takes_one(function: _Function) -> bool:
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
