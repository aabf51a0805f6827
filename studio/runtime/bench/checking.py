"""Holds a run against one check."""

import contextlib
import re
import unicodedata
from collections.abc import Callable, Iterator

from studio.errors import StudioError
from studio.project.cases import place_of, title_at
from studio.project.format import Check, Project
from studio.project.forms import YES_NO, number_in
from studio.runtime import amounts
from studio.runtime.bench.check_kinds import CHECKS, flaw_of, in_words, quoted, wanted_text
from studio.runtime.bench.observed import Observed
from studio.runtime.bench.recording import Ruling
from studio.runtime.bench.results import Verdict
from studio.runtime.trace import without_retry
from studio.values import Json, as_text, decode, texts_in

Judge = Callable[[Check, Json], Ruling]
"""Rules on a value, or raises a `StudioError`."""
_NUMBER = re.compile(r"(?:(?<![\w)])[-−])?(?<![\d.])\d+(?:[.,'’\u00a0\u202f]\d+)*")
_MISSING = object()


def verdict_on(check: Check, seen: Observed, written_for: Project, judge: Judge) -> Verdict:
    """`written_for` has the case. Another version may lack a node that the check names."""
    verdict = _verdict(check, seen, written_for, judge)
    is_a_route = check.kind in ("through", "not_through")
    if not (verdict.passed and (is_a_route or "field" in CHECKS[check.kind].parts)):
        return verdict
    if title := seen.unproven_by(place_of(check.node) if check.node.strip() else None, as_a_route=is_a_route):
        why = (
            f"A check rests on {title}, which was held back and has no recorded result for this request. "
            "Switch off its 'It may change something', check a node before it, or allow changes."
        )
        return Verdict(check, verdict.text, None, why)
    return verdict


def _verdict(check: Check, seen: Observed, written_for: Project, judge: Judge) -> Verdict:
    text = in_words(check, written_for)
    if flaw := flaw_of(check, written_for):
        return Verdict(check, text, None, flaw)
    if found := _of_the_run(check, seen):
        return Verdict(check, text, found[0], "" if found[0] else found[1])
    place = place_of(check.node)
    wholes = seen.results_of(place) if check.node.strip() else [seen.output]
    if not wholes or (not check.node.strip() and seen.summary["status"] != "completed"):
        whose = title_at(written_for, place) if check.node.strip() else "The run"
        return Verdict(check, text, False, f"{whose} gave no result.")
    values = [one for whole in wholes if (one := _field_of(whole, check.field.strip())) is not _MISSING]
    if not values:
        return Verdict(check, text, False, f"There is no such field in {quoted(wholes[-1])}.")
    if check.kind == "judged":
        try:
            ruling = judge(check, values[-1])
        except StudioError as error:
            return Verdict(check, text, None, error.message)
        return Verdict(check, text, ruling.passed, ruling.reason, ruling.by)
    # A node in a loop or a map has several results.
    fitting = [value for value in values if _fits(check, value)]
    passed = not fitting if check.kind == "lacks" else bool(fitting)
    shown = (fitting or values)[-1]
    return Verdict(check, text, passed, "" if passed else f"It is {quoted(shown)}.")


def _of_the_run(check: Check, seen: Observed) -> tuple[bool | None, str] | None:
    """Whether it holds, and what to say if not. None for a check of a value."""
    place, wanted = place_of(check.node), wanted_text(check).strip()
    match check.kind:
        case "through":
            return place in seen.nodes, "It did not."
        case "not_through":
            return place not in seen.nodes, "It did."
        case "tool" | "no_tool":
            uses = [(name, tool) for at, name, tool in seen.tools if not check.node.strip() or at == place]
            names = {one.casefold() for name, tool in uses for one in (name, tool, f"{name}.{tool}")}
            told = ", ".join(dict.fromkeys(tool for _, tool in uses)) or "no tool"
            return (wanted.casefold() in names) == (check.kind == "tool"), f"It used {told}."
        case "cost":
            if (cost := seen.summary["cost"]) is None:
                return None, "Its cost is unknown. Enter the model's prices."
            return cost <= number_in(wanted), f"It cost {amounts.cost(cost)}."
        case "time":
            return seen.seconds <= number_in(wanted), f"It took {amounts.duration(seen.seconds * 1000)}."
        case "fails" if error := seen.summary["error"]:
            is_said = _plain(without_retry(wanted)) in _plain(error["message"])
            return is_said, f"It says {quoted(error['message'])}."
        case "fails":
            return False, "It did not."
    return None


def _field_of(value: Json, path: str) -> Json:
    """`path` is such as `total` or `lines.1.price`, in any case. A list's items count from 1."""
    if not path:
        return value
    if isinstance(value, str):
        with contextlib.suppress(ValueError, RecursionError):
            value = decode(value)
    if isinstance(value, dict):
        named = {_plain(key): inner for key, inner in value.items()}
        if (whole := value.get(path, named.get(_plain(path), _MISSING))) is not _MISSING:
            return whole
    else:
        named = {str(at): inner for at, inner in enumerate(value, 1)} if isinstance(value, list) else {}
    first, _, rest = path.partition(".")
    return _field_of(named[_plain(first)], rest) if _plain(first) in named else _MISSING


def _fits(check: Check, value: Json) -> bool:
    wanted, text = wanted_text(check), "" if value is None else as_text(value)
    match check.kind:
        case "contains" | "lacks":
            return any(_plain(wanted) in _plain(one) for one in (text, *texts_in(value)))
        case "pattern":
            from studio.nodes.guards.patterns import expression

            return bool(expression(wanted)(text))
        case "number":
            target = number_in(wanted.strip())
            # The margin keeps 0.1 + 0.2 from missing 0.3.
            margin = abs(check.tolerance) + 1e-9 * min(max(1, abs(target)), 1e3)
            return any(abs(one - target) <= margin for one in _numbers_in(value))
    return _is_same(check.value, value)


def _is_same(wanted: Json, value: Json) -> bool:
    """What a person typed as text may stand for a number, a yes or no, or a record."""
    if isinstance(wanted, str) and not isinstance(value, str):
        with contextlib.suppress(ValueError, RecursionError):
            if value is None or isinstance(value, bool):
                return (YES_NO | {"": None, "null": None}).get(_plain(wanted), _MISSING) is value
            wanted = number_in(wanted.strip()) if isinstance(value, int | float) else decode(wanted)
    if isinstance(wanted, dict) and isinstance(value, dict):
        return wanted.keys() == value.keys() and all(_is_same(wanted[key], value[key]) for key in wanted)
    if isinstance(wanted, list) and isinstance(value, list):
        return len(wanted) == len(value) and all(map(_is_same, wanted, value))
    if isinstance(value, str):
        return _plain("" if wanted is None else as_text(wanted)) == _plain(value)
    return bool(wanted == value) and isinstance(wanted, bool) == isinstance(value, bool)


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).replace("’", "'").casefold().split())


def _numbers_in(value: Json) -> Iterator[float]:
    """In a text, 1,234 is read with a thousands mark, and 1,5 with a decimal one."""
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _numbers_in(inner)
    elif isinstance(value, str):
        for found in _NUMBER.findall(value):
            digits = found.replace(",", "") if re.fullmatch(r"\W?[1-9]\d{0,2},\d{3}", found) else found
            with contextlib.suppress(ValueError):
                yield number_in(digits)
    elif isinstance(value, int | float) and not isinstance(value, bool):
        yield value
