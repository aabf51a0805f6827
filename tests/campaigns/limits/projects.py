"""Projects that are large or deep, in each shape that a check, the layout or a run might be slow on."""

from itertools import pairwise

from studio.project import check_attached, check_nesting, file, limits
from tests.campaigns.limits.capped import measured
from tests.campaigns.limits.trial import Trial, python, studio
from tests.support.teams import STUDIO, agent, node, project, team, template, written

MB = 2**20
PLAIN = project(team({}, "ask > answer"))
_LAY_OUT = (
    "from studio.runtime import kinds; from studio.project import file, layout; "
    "layout.laid_out(file.load(pathlib.Path(sys.argv[1])), kinds.CATALOGUE)"
)


def names(count):
    return [f"n{at}" for at in range(count)]


def in_a_row(nodes):
    return team(nodes, " > ".join(["ask", *nodes, "answer"]))


def chain(count):
    return in_a_row(dict.fromkeys(names(count - 2), template("{{ input }}")))


def fan(count):
    arms = names(count - 2)
    return team(dict.fromkeys(arms, template("x")), *(f"ask > {arm} > answer" for arm in arms))


def ladder(count):
    """Each node has an edge past all the others, and reads the first."""
    rungs = names(count - 2)
    data = in_a_row(dict.fromkeys(rungs, template("{{ results.ask }}")))
    data["edges"] += [{"from": rung, "to": "answer", "when": "input == 1"} for rung in rungs]
    return data


def loops(count):
    data = chain(count)
    back = {"max_rounds": 2, "when": "false"}
    data["edges"] += [{"from": b, "to": a} | back for a, b in list(pairwise(names(count - 2)))[::2]]
    return data


def agents(count):
    return in_a_row(dict.fromkeys(names(count - 2), agent("Go on.", extensions=["calc"])))


def gates(count):
    """Each approval has a way round it."""
    steps = names(count - 2)
    routes = (
        route for a, b in pairwise([*steps, "answer"]) for route in (f"{a}.approved > {b}", f"ask > {b}")
    )
    return team(dict.fromkeys(steps, node("approval")), "ask > n0", *routes)


def edges(count):
    return team({"join": template("x")}, *["ask > join"] * (count - 1), "join > answer")


def members(count):
    staff = dict.fromkeys(names(count), agent("Work."))
    return team(staff | {"boss": node("supervisor", members=list(staff))}, "ask > boss > answer")


def nested(depth):
    teams = {f"t{at}": in_a_row({"in": node("team", team=f"t{at + 1}")}) for at in range(depth)}
    return project(teams.pop("t0"), **teams, **{f"t{depth}": chain(3)})


def many_teams(count, each):
    return project(chain(each), **dict.fromkeys(names(count // each - 1), chain(each)))


def _checked(shape):
    return lambda folder, size: studio(folder, "check", project(shape(size)))


def _run(shape):
    return lambda folder, size: studio(folder, "run", project(shape(size)), "--input", "q")


def _laid_out(shape):
    return lambda folder, size: python(folder, _LAY_OUT, written(folder, project(shape(size))))


def _with_extra(write):
    def attempt(folder, size):
        path = written(folder, PLAIN)
        path.write_text(f'{path.read_text()[:-1]}, "_extra": {write(size)}}}')
        return measured(folder, [*STUDIO, "check", path])

    return attempt


def _file_of(folder, size):
    with (path := written(folder, PLAIN)).open("ab") as opened:
        opened.write(b" " * (min(size, 20 * MB) - opened.tell()))
        opened.truncate(size)
    return measured(folder, [*STUDIO, "check", path])


def _around(limit, far):
    return limit, limit + 1, far


_NODES = limits.MAX_NODES
_TEAM = f"A team holds at most {_NODES:,} nodes and {limits.MAX_EDGES:,} edges. Split it into teams."
_IN_ALL = "has more than 30,000 nodes or 100,000 edges. Split it into projects."
TRIALS = [
    Trial(
        "project: bytes",
        _file_of,
        *_around(file.MAX_MEGABYTES * MB, 4000 * MB),
        "is larger than 16 MB. Split it up.",
        in_ci="far",
    ),
    Trial(
        "project: values",
        _with_extra(lambda count: f"[{'0,' * count}0]"),
        limits.MAX_VALUES - 100,
        limits.MAX_VALUES,
        8_000_000,
        "holds more than 1,000,000 values. Keep long lists in files of their own.",
        in_ci="far",
    ),
    Trial(
        "project: depth",
        _with_extra(lambda depth: "[" * (depth - 1) + "0" + "]" * (depth - 1)),
        *_around(file.MAX_DEPTH, 400_000),
        "is nested more than 64 levels deep. Flatten its settings.",
    ),
    Trial(
        "project: nodes",
        lambda folder, size: studio(folder, "check", many_teams(size, 10)),
        limits.MAX_NODES_IN_ALL,
        limits.MAX_NODES_IN_ALL + 10,
        120_000,
        _IN_ALL,
        in_ci="past",
        grows=True,
    ),
    Trial(
        "team: nodes",
        _run(chain),
        *_around(_NODES, 120_000),
        _TEAM,
        in_ci="past",
        far_refusal=_IN_ALL,
        grows=True,
    ),
    Trial("team: edges", _run(edges), *_around(limits.MAX_EDGES, 300_000), _TEAM, far_refusal=_IN_ALL),
    *(Trial(f"run: {shape.__name__}", _run(shape), _NODES, grows=True) for shape in (fan, loops)),
    *(Trial(f"check: {shape.__name__}", _checked(shape), _NODES, grows=True) for shape in (agents, gates)),
    *(Trial(f"layout: {shape.__name__}", _laid_out(shape), _NODES, grows=True) for shape in (fan, ladder)),
    Trial(
        "team: members",
        _checked(members),
        *_around(check_attached.MAX_MEMBERS, 5_000),
        "has more than 200 members. Put some under a supervisor of their own.",
    ),
    Trial(
        "team: nesting",
        lambda folder, depth: studio(folder, "run", nested(depth), "--input", "q"),
        *_around(check_nesting.MAX_NESTING, 2_000),
        "Teams and members are nested more than 100 deep in",
        in_ci="past",
    ),
]
