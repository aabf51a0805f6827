"""Values and templates that grow by multiplying, joining or doubling."""

from tests.campaigns.limits.projects import MB, chain, in_a_row
from tests.campaigns.limits.trial import Trial, studio
from tests.support.teams import node, project, team, template

_TOO_LARGE = "larger than 32 MB or half a million items"
_TOO_MUCH = "it does too much work or makes too much text (over 4 million operations)"
_TOO_DEEP = "its blocks, brackets or macro calls are nested too deeply"


def _run(make):
    return lambda folder, size: studio(folder, "run", make(size), "--input", "q")


def _filled(write):
    """Its result is not printed, which would only measure the pipe."""
    return _run(lambda size: project(in_a_row({"make": template(write(size)), "end": template("done")})))


def _looped(text):
    def make(rounds):
        back = ("grow > grow", {"max_rounds": rounds})
        nodes = {"grow": template(text), "end": template("done")}
        return project(team(nodes, "ask > grow", back, "grow.exhausted > end > answer"))

    return _run(make)


def _joined(count):
    nodes = {"make": template(f"{{{{ 'x' * {MB - 100} }}}}"), "end": template("done")}
    return project(team(nodes, "ask > make", *["make > end"] * count, "end > answer"))


def _mapped(inner):
    def make(count):
        each = node("map", team="one", items=f"{{{{ range({count}) | list }}}}", max_items=100_000)
        return project(in_a_row({"each": each, "end": template("done")}), one=inner)

    return _run(make)


def _written(name, text, *sizes, refusal=_TOO_LARGE, **more):
    """The size stands in for the N in `text`."""
    return Trial(
        f"template: {name}", _filled(lambda size: text.replace("N", str(size))), *sizes, refusal, **more
    )


def _nested(name, start, middle, end, *sizes, refusal=_TOO_DEEP, around="%s"):
    attempt = _filled(lambda count: around % (start * count + middle + end * count))
    return Trial(f"template: {name}", attempt, *sizes, refusal)


def _doubling(start, step):
    loop = f"{{% for _ in range(N) %}}{{% set all.x = {step} %}}{{% endfor %}}"
    return f"{{% set all = namespace(x={start}) %}}{loop}{{{{ all.x }}}}"


_MEGABYTE = "{% set x = 'x' * 2 ** 20 %}"
_RUNS_OUT = {"far_refusal": _TOO_MUCH}
TRIALS = [
    _written("multiplied", "{{ 'x' * N }}", 32 * MB - 64, 32 * MB, 10**12, **_RUNS_OUT),
    _written("multiplied list", "{{ [0] * N }}", 2**19 - 1, 2**19, 10**12),
    _written("joined", _MEGABYTE + "{{ range(N + 1) | join(x) }}", 31, 32, 90_000, **_RUNS_OUT),
    _written("replaced", _MEGABYTE + "{{ ('y' * N) | replace('y', x) }}", 31, 32, 10**6, **_RUNS_OUT),
    _written(
        "repeated", _MEGABYTE + "{% for _ in range(N) %}{{ x }}{% endfor %}", 31, 32, 90_000, **_RUNS_OUT
    ),
    _written("doubled text", _doubling("'x'", "all.x ~ all.x"), 24, 25, 1000, in_ci="far", **_RUNS_OUT),
    _written("doubled list", _doubling("[0]", "all.x + all.x"), 18, 19, 1000, in_ci="far"),
    _written("shared list", _doubling("0", "[all.x, all.x]"), 17, 19, 60),
    _written("split", "{{ ('x ' * N) | split }}", 500_000, 2**19 + 1, 40_000_000),
    _written("as JSON", "{{ ([[0] * 1000] * N) | tojson }}", 500, 524, 100_000),
    _written(
        "work",
        "{% for _ in range(N) %}{% for _ in range(1000) %}{% endfor %}{% endfor %}",
        700,
        2000,
        90_000,
        refusal=_TOO_MUCH,
    ),
    _written(
        "searches",
        "{% set all = range(10000) | list %}{% for _ in range(N) %}{{ -1 in all }}{% endfor %}",
        2500,
        3300,
        90_000,
        refusal=_TOO_MUCH,
    ),
    _written(
        "macros",
        "{% macro m(n) %}{{ m(n - 1) if n }}{% endmacro %}{{ m(N) }}",
        10,
        100,
        10**9,
        refusal=_TOO_DEEP,
    ),
    _nested("brackets", "(", "1", ")", 50, 200, 900, around="{{ %s }}"),
    _nested("blocks", "{% if 1 %}", "x", "{% endif %}", 50, 200, 20_000),
    _nested("one tag", "", "1", " + 1", 990, 1000, 10**6, refusal="more than 2000 parts", around="{{ %s }}"),
    _nested("tags", "", "", "{{1}}", 66_666, 66_667, 3_000_000, refusal="it has more than 200000 parts"),
    Trial(
        "loop: doubled text",
        _looped("{{ results.grow ~ results.grow ~ 'x' }}"),
        24,
        25,
        10**6,
        _TOO_LARGE,
    ),
    Trial("loop: doubled list", _looped("{{ [results.grow, results.grow] }}"), 17, 19, 10**6, _TOO_LARGE),
    Trial(
        "loop: wrapped",
        _looped("{{ [results.grow] }}"),
        63,
        65,
        10**6,
        "nested more than 64 levels deep",
        in_ci="far",
    ),
    Trial(
        "loop: rounds", _looped("x"), 10_000, 10**6 + 1, 10**18, "less than or equal to 1000000", grows=True
    ),
    Trial("join: size", _run(_joined), 32, 33, 10_000, _TOO_LARGE),
    Trial("map: items", _mapped(chain(3)), 10_000, grows=True),
    Trial(
        "map: results",
        _mapped(in_a_row({"make": template(_MEGABYTE + "{{ input }}{{ x }}")})),
        31,
        32,
        10_000,
        _TOO_LARGE,
        in_ci="far",
    ),
]
