import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from studio.extensions.calculator import calculate
from studio.extensions.kind import ToolError


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("17 x 32", "544"),
        ("17×32 =", "544"),
        ("1250 ÷ 8", "156.25"),
        ("0.1 + 0.2", "0.3"),
        ("2^3^2 - -1", "513"),
        ("-2**2", "-4"),
        ("1/3", "0.333333333333333"),
        ("2**64 + 0.5", "18446744073709551616.5"),
        ("1,250,000 * 2", "2500000"),
        ("15% of 240", "36"),
        ("7 % 4 + 7 // 2", "6"),
        ("sqrt(2)^2", "2"),
        ("max(1, 200) + exp(0)", "201"),
        ("round(2.5) + round(-1.005, 2)", "1.99"),
        ("round(1000 * (1 + 0.05/365)^(365*30), 2)", "4481.23"),
        ("factorial(20)", "2432902008176640000"),
        ("1^(10^900)", "1"),
    ],
)
def test_results(expression, result):
    assert calculate(expression) == result


@pytest.mark.parametrize(
    ("expression", "said"),
    [
        ("9**9**9", "too large"),
        ("(10**999)**999", "too large"),
        ("2**-(10**9)", "too large"),
        ("1e999999999", "too large"),
        ("10^999 * 10^999", "too large"),
        ("factorial(10**9)", "too large"),
        ("round(1, 10**9)", "too large"),
        ("1/0", "divides by zero"),
        ("(-8)^0.5", "real numbers"),
        ("max(1,234)", "ambiguous"),
        ("1,5 + 1", "not an expression"),
        ("__import__('os').getcwd()", "not an expression"),
        ("'a' * 3", "not an expression"),
        ("(1).real", "not an expression"),
        ("1 << 99999999999", "not an expression"),
        ("(" * 400 + "1" + ")" * 400, "not an expression"),
        ("1+" * 600 + "1", "longer than 1000"),
    ],
    ids=lambda value: value[:30],
)
def test_refusals(expression, said):
    with pytest.raises(ToolError, match=said):
        calculate(expression)


@given(
    st.lists(st.sampled_from([*"0129+-*/%^(),. ", "e", "pi", "sqrt(", "round(", "log(", "99"]), max_size=14)
)
def test_any_text_gives_a_number_or_a_refusal(pieces):
    with contextlib.suppress(ToolError):
        assert (
            float(calculate("".join(pieces))) == float(calculate(f"0 + ({''.join(pieces)})")) or "," in pieces
        )
