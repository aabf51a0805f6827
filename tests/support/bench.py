"""Makes cases of runs and runs them, briefly."""

from studio.project.cases import with_cases
from studio.project.format import Case
from studio.runtime.bench.making import case_from
from studio.runtime.bench.results import Side
from studio.runtime.bench.sitting import Sitting
from tests.support.teams import parsed


def case(value="q", *checks, **more):
    """Each check is a record, or a pair of its kind and its value."""
    written = [one if isinstance(one, dict) else {"kind": one[0], "value": one[1]} for one in checks]
    return Case.model_validate({"input": value, "checks": written, **more})


def sat(runtime, cases, *versions, file=None, **terms):
    """Each version is a project or its JSON."""
    projects = [parsed(one) if isinstance(one, dict) else one for one in versions]
    sides = [Side(f"side {at}", one, file) for at, one in enumerate(projects)]
    sitting = Sitting(runtime, cases, sides, **terms)
    sitting.start([want for _, job in sitting.jobs for want in job.wants])
    sitting.wait()
    return sitting


def tried(runtime, one, version, **terms):
    [outcome] = sat(runtime, {"case": one}, version, **terms).outcomes
    return outcome


def kept(runtime, run, file=None):
    """The case of a run, as it is after the project has been saved and opened."""
    from studio.project.file import dumps, loads

    made = case_from(run, runtime.home, run.job.project, file)
    return loads(dumps(with_cases(run.job.project, {made.name: made.case}))).tests[made.name]
