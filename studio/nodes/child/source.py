"""What can be told of the user's code without running it."""

import ast
import hashlib
import warnings
from functools import lru_cache
from typing import Any, NamedTuple

from studio.project.catalogue import setting
from studio.project.wants import Want
from studio.values import well_formed

Function = ast.FunctionDef | ast.AsyncFunctionDef


class Outline(NamedTuple):
    flaw: str | None
    names: tuple[str, ...] = ()
    """All that its top level mentions."""
    functions: tuple[Function, ...] = ()
    """Those that its top level defines."""


@lru_cache(maxsize=256)
def outline_of(code: str) -> Outline:
    """Compiling runs nothing, and finds what parsing alone does not, such as a stray `return`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            names = compile(well_formed(code), "<code>", "exec", dont_inherit=True).co_names
            statements = ast.parse(well_formed(code)).body
    except SyntaxError as error:
        place = f"at line {error.lineno} of its code" if error.lineno else "in its code"
        return Outline(f"has a mistake {place}: {error.msg}. Correct it.")
    except (ValueError, RecursionError, MemoryError):
        return Outline(
            "has code that is nested too deeply, or holds an invisible null character. Simplify it."
        )
    return Outline(None, names, tuple(found for found in statements if isinstance(found, Function)))


def want_for(code: str) -> Want:
    return Want("code", hashlib.sha256(well_formed(code).encode()).hexdigest())


def timeout_setting() -> Any:
    return setting(30.0, "Seconds it may run", gt=0, le=86_400, advanced=True)


def memory_setting() -> Any:
    return setting(1024, "Memory it may use, in MB", ge=64, le=1_000_000, advanced=True)
