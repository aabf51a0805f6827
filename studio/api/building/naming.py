"""Finds the `module:name` by which another process can import a function, a class or an instance."""

import ast
import functools
import inspect
import re
import symtable
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from studio.errors import StudioError
from studio.nodes.imported.importing import Wrapper, bare


class Found(NamedTuple):
    target: str
    folder: Path | None
    """Where its module lies, unless that is installed."""


def name_of(code: Any) -> str:
    """What a step or a tool is called after."""
    while isinstance(code, functools.partial):
        code = code.func
    name = getattr(code, "__name__", None)
    return re.sub(r"\W+", "_", name.strip("<>") if isinstance(name, str) else type(code).__name__)


def _is_method(code: object) -> bool:
    is_bound = inspect.isbuiltin(code) and not isinstance(code.__self__, ModuleType | None)
    return is_bound or inspect.ismethod(code)


def found_for_running(code: object) -> Found | None:
    """It looks only nearby, since a run needs no name."""
    place = next(_places(code, everywhere=False), None)
    return place and _located(*place)


def found_for_saving(code: Any, user: str) -> Found:
    places = list(_places(code, everywhere=True))
    if not (places or inspect.isroutine(code) or isinstance(code, type) or _has_state(code)):
        places = list(_places(type(code), everywhere=True))
    why = _why_nameless(code)
    for module, name in places:
        if not (found := _located(module, name)):
            why = "was defined in a notebook or at a prompt. Move it into a .py file, and import it"
        elif module.__name__ == "__main__" and name.partition(".")[0] not in _defined_on_import(module):
            why = 'is defined only under if __name__ == "__main__". Move it above that line'
        else:
            return found
    raise StudioError("cannot_save", f"The team cannot be saved, because the code of '{user}' {why}.")


def _why_nameless(code: Any) -> str:
    if name_of(code) == "lambda":
        return "is a lambda. Write it with def, at the top level of a module"
    if inspect.isfunction(code) or isinstance(code, type):
        return (
            f"({code.__qualname__}) has no name at the top level of a module. "
            "Define it there, or assign it to a variable there"
        )
    cls = type(code.__self__ if _is_method(code) else code).__name__
    return (
        f"is {'a method of ' * _is_method(code)}an instance of {cls} that has no name. Assign the "
        f"instance to a variable at the top level of a module, as in: my_{cls.lower()} = {cls}(...)"
    )


def _has_state(instance: object) -> bool:
    """Without any, its class can stand for it."""
    own = (vars(one).keys() for one in type(instance).__mro__[:-1])
    may_have = any(names & {"__new__", "__init__", "__slots__"} for names in own)
    return may_have or bool(getattr(instance, "__dict__", True))


def _places(code: Any, everywhere: bool) -> Iterator[tuple[ModuleType, str]]:
    if _is_method(code) and getattr(code.__self__, code.__name__, None) == code:
        owners = _places(code.__self__, everywhere)
        yield from ((module, f"{name}.{code.__name__}") for module, name in owners)
        return
    own = sys.modules.get(getattr(getattr(code, "__objclass__", code), "__module__", None) or "")
    if own and isinstance(name := getattr(code, "__qualname__", None), str):
        reached = functools.reduce(lambda owner, part: bare(getattr(owner, part, None)), name.split("."), own)
        if reached is code:
            yield own, name
            if own.__name__ != "__main__":
                return
    others = list(sys.modules.values()) if everywhere else []
    # The script comes last, since what it imported has a name that costs less to import.
    for module in filter(None, (own, *(one for one in others if one is not _main()), _main())):
        for name, value in list(getattr(module, "__dict__", {}).items()):
            is_it = value is code or (issubclass(type(value), Wrapper) and bare(value) is code)
            if is_it and name.strip("_") and isinstance(module, ModuleType):
                yield module, name


def _main() -> ModuleType | None:
    return sys.modules.get("__main__")


def _located(module: ModuleType, name: str) -> Found | None:
    file, spec = getattr(module, "__file__", None), getattr(module, "__spec__", None)
    dotted = spec.name if spec else module.__name__
    if not (file and Path(file).is_file()):
        return None if dotted == "__main__" else Found(f"{dotted}:{name}", None)
    path = Path(file).absolute()
    parts = (*path.parent.parts, path.name.partition(".")[0])
    parts = parts[:-1] if parts[-1] == "__init__" else parts
    depth = dotted.count(".") + 1
    if ".".join(parts[-depth:]) != dotted or dotted == "__main__":
        # A script, or a module that was loaded by its path.
        if path.suffix != ".py" or "." in path.stem or path.stem == "__main__":
            return None
        dotted, depth = parts[-1], 1
    folder = Path(*parts[:-depth])
    is_installed = folder.name.endswith("-packages") or folder.is_relative_to(sysconfig.get_path("stdlib"))
    return Found(f"{dotted}:{name}", None if is_installed else folder)


def _defined_on_import(script: ModuleType) -> set[str]:
    def is_guard(statement: ast.stmt) -> bool:
        return isinstance(statement, ast.If) and "'__main__'" in ast.unparse(statement.test)

    tree = ast.parse(Path(str(script.__file__)).read_bytes())
    tree.body = [statement for statement in tree.body if not is_guard(statement)]
    symbols = symtable.symtable(ast.unparse(tree), "script", "exec").get_symbols()
    return {one.get_name() for one in symbols if one.is_assigned() or one.is_imported()}
