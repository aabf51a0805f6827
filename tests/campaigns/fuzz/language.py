"""Conditions and templates: the examples' own, damaged, and new ones from a grammar."""

# ruff: noqa: SIM905

import contextlib
import json
from functools import cache

from studio import _core
from studio.project import braces
from studio.project.conditions import COMPARISONS, Condition, Row, read_condition
from studio.project.expressions import paths_in
from studio.project.file import load
from studio.project.format import Team
from studio.project.in_words import condition_in_words, template_in_words
from studio.values import encode, texts_in, well_formed
from tests.campaigns.fuzz.mutating import NUMBERS, TEXTS, as_bytes, as_str, damaged_text
from tests.campaigns.fuzz.projects import FILES

_FILTERS = """abs attr batch bool capitalize chain count default dictsort escape first float format groupby
indent int items join last length lines list lower map max min pprint reject rejectattr replace reverse round
safe select selectattr slice sort split string sum title tojson trim unique upper zip""".split()
_TESTS = """defined undefined none odd even number integer string sequence iterable mapping startingwith
endingwith divisibleby eq ne lt in sameas lower filter test""".split()
_SIGNS = "+ - * / // % ** ~ == != < <= > >= in and or".split()
_NAMES = ("input", "input.a", "input.list", "input.rows", "request", "results.a", "results", "details.a.b")
_KEYWORDS = ("attribute", "default", "reverse", "indent", "width", "start", "precision", "case_sensitive")
_FORMATS = ("%s", "%5d", "%.999999999f", "%999999999999s", "%(a)s", "%c", "%*d", "%#x", "%.70000e", "%é", "%")
_WORDS = (
    *_SIGNS,
    *_NAMES,
    *(f"|{name}" for name in _FILTERS),
    "not ",
    " if ",
    " else ",
    " is ",
    "(",
    "[",
    "-",
)
_WORDS += ("{% if input %}", "{% endif %}", "{% raw %}", "{% endraw %}", "{% for a in input %}", "{{-", "-}}")
_INPUT = {"a": "é b\nc", "list": [3, "x", None, 1.5, [1]], "rows": [{"a": 1}, {"a": "2"}, {}], "n": 2**63}
_CONTEXTS = [
    encode({"input": value, "request": "İ ß", "results": {"a": [1, 2]}, "details": {"a": {"b": 0}}})
    for value in (_INPUT, "7")
]
_BLOCKS = (
    "{{{{ {0} }}}} and {{{{ {1} }}}}",
    "{{% if {0} %}}a{{% elif {1} %}}b{{% else %}}c{{% endif %}}",
    "{{% for a in {0} if {1} %}}{{{{ loop.index }}}}{{{{ loop.cycle() }}}}{{{{ loop }}}}{{% endfor %}}",
    "{{% for a, b in {0} recursive %}}{{{{ loop({1}) }}}}{{% endfor %}}",
    "{{% set a, b = {0} %}}{{% with c = {1} %}}{{{{ a ~ c }}}}{{% endwith %}}",
    "{{% macro m(a, b={0}) %}}{{{{ m(a) if {1} }}}}{{% endmacro %}}{{{{ m(1) }}}}",
    "{{% filter upper %}}{{{{ {0} }}}}{{% endfilter %}}{{% include {1} %}}",
    "{{% block a %}}{{{{ self.a() if {0} }}}}{{{{ super() if {1} }}}}{{% endblock %}}",
)
_GROWING = ("[n.a]", "{'a': n.a}", "n.a + [1]", "n.a|chain([1])", "n.a[1:]", "n.a|reverse", "n", "[n.a, n.a]")
_GROWING += ("namespace(a=n.a)", "n.a|zip([1])", "n.a * 1", "(n.a,)", "loop", "n.a|batch(1)", "dict(a=n.a)")


@cache
def _examples():
    teams = [team for file in FILES for team in load(file).teams.values()]
    texts = {text for team in teams for node in team.nodes.values() for text in texts_in(node.settings)}
    conditions = {edge.when for team in teams for edge in team.edges if edge.when}
    return sorted(conditions), sorted(text for text in texts if "{{" in text or "{%" in text)


def _expression(rng, depth):
    def inner():
        return _expression(rng, depth - rng.randint(1, 2))

    def arguments():
        named = [f"{rng.choice(_KEYWORDS)}={inner()}"] * (rng.random() < 0.15)
        return ", ".join([*(inner() for _ in range(rng.choice((0, 0, 1, 1, 1, 2)))), *named])

    match rng.randrange(5) if depth <= 0 else rng.randrange(5, 19):
        case 0 | 1:
            return rng.choice(_NAMES)
        case 2:
            return f"({rng.choice((*NUMBERS, 2**127 - 1, -(2**127), 2**128 - 1))})"
        case 3:
            return json.dumps(well_formed(rng.choice(rng.choice((TEXTS, _FORMATS, _FILTERS, _TESTS)))))
        case 4:
            return rng.choice(("none", "true", "[]", "{}", "0", "1", "-1", "'nan'|float", "range(5)", "'a'"))
        case 5 | 6 | 7:
            return f"({inner()} {rng.choice(_SIGNS)} {inner()})"
        case 8:
            return f"({inner()} is {rng.choice(('', 'not '))}{rng.choice(_TESTS)}({arguments()}))"
        case 9:
            return rng.choice((f"[{inner()}, {inner()}]", f"{{ {inner()}: {inner()} }}"))
        case 10:
            return f"{inner()}[{':'.join(inner() for _ in range(rng.randint(1, 3)))}]"
        case 11:
            return f"({rng.choice(('not ', '-', f'{inner()} if ', f'{inner()} not in '))}{inner()})"
        case 12:
            return f"{rng.choice(('range', 'range', 'dict', 'namespace', 'debug'))}({arguments()})"
    return f"{inner()}|{rng.choice(_FILTERS)}({arguments()})"


def a_template(rng):
    one, other = (_expression(rng, rng.randint(1, 4)) for _ in range(2))
    match rng.randrange(200):
        case 0:
            use = rng.choice(("1", "n.a", "n.a == n.a", "n.a ~ ''", f"n.a|{rng.choice(_FILTERS)}"))
            grow = f"{{% set n.a = {rng.choice(_GROWING)} %}}"
            loop = f"{{% for _ in range({rng.choice((3, 70, 3000, 99_999))}) %}}{grow}{{% endfor %}}"
            return as_bytes(f"{{% set n = namespace(a=[1]) %}}{loop}{{{{ {use} }}}}")
        case number if number < 50:
            return damaged_text(rng, rng.choice(_examples()[1]), _WORDS)
        case number if number < 90:
            text = rng.choice(_BLOCKS).format(one, other)
        case _:
            text = f"{{{{ {one} }}}}"
    return damaged_text(rng, text, _WORDS) if rng.random() < 0.2 else as_bytes(text)


def render(data, bench):
    """The core refuses by `ValueError`."""
    text = well_formed(as_str(data))
    template_in_words(text, Team())
    braces.pasted(text)
    with contextlib.suppress(ValueError):
        template = _core.Template(text)
        bench.reached.add("read")
        for context in _CONTEXTS:
            with contextlib.suppress(ValueError):
                template.render(context)
                bench.reached.add("used")


def _row(rng):
    path = ("input", *(rng.choice(rng.choice((TEXTS, ("a", 0, -1)))) for _ in range(rng.randrange(3))))
    return Row(path, rng.choice(sorted(COMPARISONS)), rng.choice(rng.choice((TEXTS, NUMBERS))))


def a_condition(rng):
    built = Condition(tuple(_row(rng) for _ in range(rng.randint(1, 3))), rng.choice(("and", "or")))
    text = rng.choice((built.expression, built.expression, rng.choice(_examples()[0]), _expression(rng, 2)))
    return damaged_text(rng, text, _WORDS) if rng.random() < 0.7 else as_bytes(text)


def judge(data, bench):
    """Through the builder, and on an edge of a run."""
    text = well_formed(as_str(data))
    paths_in(text)
    condition_in_words(text, Team())
    if rows := read_condition(text):
        assert read_condition(rows.expression) == rows, "the builder reads its own rows differently"
        bench.reached.add("used")
    nodes = [{"id": "a", "role": "entry"}, {"id": "z", "role": "exit"}]
    teams = encode([{"name": "main", "nodes": nodes, "edges": [{"target": 1, "port": "out", "when": text}]}])
    if not json.loads(_core.problems(teams)):
        bench.reached.add("read")
        solo = _core.Solo(_core.Plan(teams), 0, b"", b"{}")
        solo.feed(encode({"type": "start", "team": "main", "input": _INPUT}), 0)
        assert solo.ending(), "a run of one edge does not end"
