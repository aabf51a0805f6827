"""Rewrites a step's condition, which is Python or JavaScript, in the language of edges."""

import ast
import json
import re
import warnings
from collections.abc import Mapping

_LONGEST = 2000
_QUOTED = r"""("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
_SPELLINGS = {"===": "==", "!==": "!=", "!=": "!=", "&&": " and ", "||": " or ", "!": " not ", "?.": "."}
_WORDS = {"true": "true", "false": "false", "null": "none", "none": "none"}
_REQUEST = ("request", "input", "input_data")
_SIGNS = {
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Is: "==",
    ast.IsNot: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.In: "in",
    ast.NotIn: "not in",
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
}


class NotRewritableError(Exception):
    """Its text completes "…, since"."""


def rewritten(condition: str, ids: Mapping[str, str]) -> tuple[str, list[str]]:
    """The new condition, and the steps that it names. `ids` has the node of each step."""
    if len(condition) > _LONGEST:
        raise NotRewritableError(f"it is longer than {_LONGEST:,} characters")
    writer = _Writer(ids)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(_as_python(condition, ids), mode="eval")
        return writer.write(tree.body), writer.named
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise NotRewritableError("it is not an expression") from None


def _as_python(condition: str, ids: Mapping[str, str]) -> str:
    # A name such as check-stock would be read as a subtraction.
    names = "|".join(map(re.escape, sorted(ids, key=len, reverse=True)))
    parts = re.split(_QUOTED, condition)
    for at in range(0, len(parts), 2):
        code = re.sub(r"[=!]==|!=|&&|\|\||!|\?\.", lambda found: _SPELLINGS[found[0]], parts[at])
        parts[at] = re.sub(rf"\bresults\.({names})(?![\w-])", lambda found: f"results[{found[1]!r}]", code)
    return f"({''.join(parts)})"


class _Writer:
    def __init__(self, ids: Mapping[str, str]) -> None:
        self._ids = ids
        self.named: list[str] = []

    def write(self, node: ast.expr) -> str:
        match node:
            case ast.BoolOp(op, values):
                return (" and " if isinstance(op, ast.And) else " or ").join(map(self._operand, values))
            case ast.UnaryOp(ast.Not() | ast.USub() as op, operand):
                return ("not " if isinstance(op, ast.Not) else "-") + self._operand(operand)
            case ast.BinOp(left, op, right) if type(op) in _SIGNS:
                return f"{self._operand(left)} {_SIGNS[type(op)]} {self._operand(right)}"
            case ast.Compare(left, ops, rights):
                return self._compared(left, [_SIGNS[type(op)] for op in ops], rights)
            case ast.Constant(None):
                return "none"
            case ast.Constant(str() | int() | float() as value):
                return json.dumps(value, ensure_ascii=False, allow_nan=False)
            case ast.Name(word) if word.lower() in _WORDS:
                return _WORDS[word.lower()]
            case ast.List(items) | ast.Tuple(items):
                return f"[{', '.join(map(self.write, items))}]"
            case ast.Call(ast.Name("len"), [inner], []) | ast.Attribute(inner, "length"):
                return f"{self._operand(inner)}|default([])|length"
            case ast.Call(ast.Attribute(inner, "lower" | "upper" as change), [], []):
                return f"{self._operand(inner)}|{change}"
            case ast.Call(ast.Attribute(_, "get"), [_, otherwise], []):
                found = self._looked_up(node)
                return found if found.endswith(" is defined") else f"{found}|default({self.write(otherwise)})"
        return self._looked_up(node)

    def _operand(self, node: ast.expr) -> str:
        text = self.write(node)
        is_compound = isinstance(node, ast.BoolOp | ast.UnaryOp | ast.BinOp | ast.Compare)
        return f"({text})" if is_compound or text.endswith(" is defined") else text

    def _compared(self, left: ast.expr, signs: list[str], rights: list[ast.expr]) -> str:
        if signs in (["=="], ["!="]):
            first, second = self.write(left), self.write(rights[0])
            if first.endswith(" is defined") and _is_look_up(left) and second in ("true", "false"):
                holds = (second == "true") == (signs == ["=="])
                return first if holds else f"{first.removesuffix('defined')}not defined"
            # Here every comparison with what is missing is false, and there only == is.
            if _is_look_up(left) and (signs == ["!="] or second == "none"):
                return f"{self._operand(left)}|default(none) {signs[0]} {self._operand(rights[0])}"
        rest = (f"{sign} {self._operand(right)}" for sign, right in zip(signs, rights, strict=True))
        return " ".join([self._operand(left), *rest])

    def _looked_up(self, node: ast.expr) -> str:
        match _path(node):
            case [root, *keys] if root in _REQUEST:
                return "request" + _spelt(keys)
            case ["results", str(step), *_] if step not in self._ids:
                raise NotRewritableError(f"there is no step '{step}'")
            case ["results", str(step), "success"]:
                self.named.append(step)
                return f"results.{self._ids[step]} is defined"
            case ["results", str(step), "data", *keys]:
                self.named.append(step)
                return f"results.{self._ids[step]}{_spelt(keys)}"
        raise NotRewritableError(f"{ast.unparse(node)[:80]} is not a step's success or data, or the request")


def _is_look_up(node: ast.expr) -> bool:
    return len(_path(node)) > 1


def _path(node: ast.expr) -> list[str | int]:
    """Empty for anything but a name with fields."""
    match node:
        case ast.Name(name):
            return [name]
        case (
            ast.Attribute(inner, key)
            | ast.Subscript(inner, ast.Constant(str() | int() as key))
            | ast.Call(ast.Attribute(inner, "get"), [ast.Constant(str() as key), *_], [])
        ) if start := _path(inner):
            return [*start, key]
    return []


def _spelt(keys: list[str | int]) -> str:
    return "".join(
        f".{key}"
        if re.fullmatch(r"[A-Za-z_]\w*", str(key), re.ASCII)
        else f"[{json.dumps(key, ensure_ascii=False)}]"
        for key in keys
    )
