"""Calculator: exact arithmetic for an agent. The text is parsed and walked, never executed."""

import ast
import decimal
import math
import operator
import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from studio.extensions.kind import ExtensionKind, Tool, ToolError

MAX_LENGTH = 1000
MAX_DIGITS = 1000
_LIMIT = 10**MAX_DIGITS
_TOO_LARGE = f"The number is too large: results have at most {MAX_DIGITS} digits."

Number = Fraction | float
"""Fractions keep 0.1 + 0.2 exact. Roots and the like are floats."""


def _power(base: Number, exponent: Number) -> Number:
    if isinstance(base, Fraction) and isinstance(exponent, Fraction) and exponent.denominator == 1:
        size = math.log10(max(abs(base.numerator), base.denominator))
        if size == 0 or abs(exponent) <= MAX_DIGITS / size:
            return base**exponent.numerator
    # Too long to work out exactly. Floats take no time, and overflow if the result itself is huge.
    result = math.pow(base, exponent)
    if result == 0 and base != 0:
        raise OverflowError
    return result


def _whole(number: Number) -> int:
    if number != int(number):
        raise ValueError
    return int(number)


def _round(number: Number, places: Number = 0) -> Number:
    """Halves go away from zero, as at school and in spreadsheets."""
    scale = _power(Fraction(10), Fraction(_whole(places)))
    return math.floor(abs(Fraction(number)) * scale + Fraction(1, 2)) / scale * (-1 if number < 0 else 1)


def _factorial(number: Number) -> int:
    if number > 500:
        raise OverflowError
    return math.factorial(_whole(number))


_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_FROM_MATH = (
    "sqrt",
    "exp",
    "log",
    "log10",
    "log2",
    "sin",
    "cos",
    "tan",
    "asin",
    "acos",
    "atan",
    "floor",
    "ceil",
)
_FUNCTIONS: dict[str, Callable[..., Any]] = {name: getattr(math, name) for name in _FROM_MATH} | {
    "abs": abs,
    "min": min,
    "max": max,
    "ln": math.log,
    "pow": _power,
    "round": _round,
    "factorial": _factorial,
}
_CONSTANTS = {"pi": math.pi, "e": math.e}
_USAGE = f"Use numbers, + - * / % ^, brackets, pi, e and: {', '.join(sorted(_FUNCTIONS))}."


def calculate(expression: str) -> str:
    if len(expression) > MAX_LENGTH:
        raise ToolError(f"The expression is longer than {MAX_LENGTH} characters. Work it out in parts.")
    text = _as_python(expression)
    try:
        # Python's parser would print a warning about these, and neither is arithmetic.
        if re.search(r"[\d.](and|else|for|i[fns]|not|or)|\\", text):
            raise SyntaxError
        return _show(_evaluate(ast.parse(text, mode="eval").body, text))
    except ZeroDivisionError:
        raise ToolError("That divides by zero.") from None
    except (OverflowError, decimal.InvalidOperation):
        raise ToolError(_TOO_LARGE) from None
    except (SyntaxError, TypeError, RecursionError, MemoryError):
        raise ToolError(f"That is not an expression. {_USAGE}") from None
    except ValueError:
        raise ToolError("That has no result among the real numbers.") from None


def _as_python(expression: str) -> str:
    text = " ".join(expression.lower().split()).removesuffix("=")
    text = text.translate({ord("×"): "*", ord("·"): "*", ord("÷"): "/", ord("−"): "-", ord("^"): "**"})
    text = re.sub(r"(?<=[\d)]) ?x ?(?=[\d(.-])", "*", text)
    text = re.sub(r"([\d.]+) ?% ?of\b", r"(\1/100)*", text)
    # Between brackets, max(1,234) could mean two things, so commas group digits only without functions.
    if not re.search(r"[a-z]\d* ?\(", text):
        text = re.sub(
            r"(?<![\d.,])[1-9]\d{0,2}(,\d{3})+(?![\d,])", lambda found: found[0].replace(",", ""), text
        )
    elif re.search(r"\d,\d{3}(?!\d)", text):
        raise ToolError(
            "That comma is ambiguous. Leave it out of numbers, and put a space after it in a list."
        )
    return text.strip()


def _evaluate(node: ast.expr, text: str) -> Number:
    match node:
        case ast.Constant(value=int() | float() as written) if not isinstance(written, bool):
            exact = decimal.Decimal(
                written if isinstance(written, int) else ast.get_source_segment(text, node) or ""
            )
            if abs(exact.adjusted()) > MAX_DIGITS:
                raise OverflowError
            value: Any = Fraction(exact)
        case ast.Name(id=name) if name in _CONSTANTS:
            value = _CONSTANTS[name]
        case ast.UnaryOp(op=op) if type(op) in _OPERATORS:
            value = _OPERATORS[type(op)](_evaluate(node.operand, text))
        case ast.BinOp(op=op) if type(op) in _OPERATORS:
            value = _OPERATORS[type(op)](_evaluate(node.left, text), _evaluate(node.right, text))
        case ast.Call(func=ast.Name(id=name), keywords=[]) if name in _FUNCTIONS:
            value = _FUNCTIONS[name](*(_evaluate(argument, text) for argument in node.args))
        case _:
            raise SyntaxError
    if abs(value) >= _LIMIT or value != value:
        raise OverflowError
    if isinstance(value, float) or value.denominator >= _LIMIT:
        return float(value)
    return Fraction(value)


def _show(number: Number) -> str:
    if isinstance(number, float):
        return f"{number + 0:.15g}"
    if number.denominator == 1:
        return str(number.numerator)
    digits = max(15, len(str(abs(int(number)))) + 6)
    context = decimal.Context(prec=digits)
    return f"{context.divide(number.numerator, number.denominator).normalize(context):f}"


_TOOL = Tool(
    name="calculator",
    description="Works out an arithmetic expression exactly.",
    parameters={
        "type": "object",
        "properties": {"expression": {"type": "string", "description": "For example: 12 * (3 + 4)"}},
        "required": ["expression"],
    },
    run=lambda desk, arguments: calculate(arguments["expression"]),
    changes_world=False,
)

KIND = ExtensionKind(
    name="calculator",
    title="Calculator",
    summary="Lets an agent do exact arithmetic.",
    rank=30,
    tools=lambda settings: [_TOOL],
)
