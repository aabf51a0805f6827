"""Finds what `module:name` names, in the host. A script is run only up to where it would start a team."""

import ast
import contextlib
import importlib
import importlib.util
import io
import os
import sys
import traceback
import types
from typing import Any

from studio.nodes.imported.calls import CallError, in_words
from studio.nodes.imported.script import IMPORTING

_DEFINITIONS = (
    *(ast.Import, ast.ImportFrom, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef),
    *(ast.Assign, ast.AnnAssign),
)


class Wrapper:
    """A builder around the user's code. Used as a decorator, it takes that code's name in its module."""

    _code: Any


def found(target: str) -> Any:
    module, _, path = target.partition(":")
    if "<" in target:
        raise CallError("nameless", "")
    code = sys.modules.get(module) or _imported(module)
    try:
        for name in path.split("."):
            code = bare(getattr(code, name))
    except AttributeError:
        file = getattr(sys.modules[module], "__file__", module)
        raise CallError("missing", f"{file} has no {path}") from None
    return code


def bare(code: Any) -> Any:
    return code._code if isinstance(code, Wrapper) else code


def _imported(name: str) -> types.ModuleType:
    os.environ[IMPORTING] = name
    try:
        # What a script prints as it goes was meant for whoever runs that script.
        with contextlib.redirect_stdout(_Muted(sys.stdout)) as muted, contextlib.closing(muted):
            return _executed(name)
    except CallError:
        raise
    except BaseException as error:
        sys.modules.pop(name, None)
        if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
            raise CallError("missing", f"there is no module {name} in {sys.path[0]}") from None
        raise CallError("import", in_words(error), error) from None
    finally:
        del os.environ[IMPORTING]


class _Muted(io.TextIOBase):
    """Once closed it writes through, for a logger that has kept it."""

    def __init__(self, real: Any) -> None:
        self._real, self._muted = real, True

    def write(self, text: str) -> int:
        return len(text) if self._muted else int(self._real.write(text))

    def close(self) -> None:
        self._muted = False


def _executed(name: str) -> types.ModuleType:
    spec = importlib.util.find_spec(name)
    if name in sys.modules or not (spec and isinstance(spec.loader, importlib.machinery.SourceFileLoader)):
        return importlib.import_module(name)
    # Not the cached bytecode, which misses an edit of the same length within the same second.
    tree = ast.parse(spec.loader.get_data(file := spec.loader.path), file)
    whole = compile(tree, file, "exec", dont_inherit=True)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        exec(whole, vars(module))
    except SystemExit as stop:
        reached = next(line for frame, line in traceback.walk_tb(stop.__traceback__) if frame.f_code is whole)
        for statement in tree.body:
            if statement.lineno > reached and isinstance(statement, _DEFINITIONS):
                # One that needs the result of a run fails, and is of no use to a function.
                with contextlib.suppress(Exception, SystemExit):
                    rest = ast.Module([statement], [])
                    exec(compile(rest, file, "exec", whole.co_flags, dont_inherit=True), vars(module))
    return module
