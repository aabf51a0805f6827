"""Every example ships with cases that replay anywhere, and that run for real without changing anything."""

import shutil
import socket

import pytest

import studio as api
from scripts.example_cases import EXAMPLES
from scripts.example_cases.stage import SCRIPTED, equip, outcomes_of, scripted
from studio import bundled
from studio.cli import main
from studio.project import edits
from studio.project.cases import place_of, title_at
from studio.project.file import load, save
from studio.runtime.bench.carrying import carry_inputs
from studio.runtime.bench.check_kinds import CHECKS
from studio.runtime.bench.checking import verdict_on
from studio.runtime.bench.coverage import uncovered
from studio.runtime.bench.inputs import input_for
from studio.runtime.bench.observed import Observed
from studio.runtime.bench.recording import Recording
from studio.runtime.intake import Onlooker
from studio.runtime.job import Job
from studio.runtime.project_paths import mentions
from studio.ui import paths
from tests.support.teams import decided, events, settled, studio

SHIPPED = {path.stem: load(path) for path in sorted(bundled.EXAMPLES.glob("*.json"))}
each_example = pytest.mark.parametrize("name", SHIPPED)
UNCOVERED = {
    # Only an answer of over 4,000 characters or an empty one is blocked.
    "assistant": {"output_check.blocked > refusal"},
    # Only a log with 30,000 characters of errors is blocked.
    "log-analysis": {"redact.blocked > refusal", "refusal > report"},
}
CACHES = (
    "runs/",
    "sittings/",
    "snapshots/",
    "originals/",
    "pictures/",
    "extensions/knowledge/",
    "extensions/tables/",
)


def why_not(outcomes):
    return {one.case: one.why for one in outcomes if one.state != "passed"}


def alone(name, tmp_path):
    (folder := tmp_path / "alone").mkdir()
    return shutil.copy(bundled.EXAMPLES / f"{name}.json", folder / "copy.json")


def files_in(folder, *, but=()):
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return {name for name in names if not name.startswith(but) and not name.endswith(".lock")}


def contents(folder, *, but=()):
    return {name: (folder / name).read_bytes() for name in files_in(folder, but=but)}


def made_anew(name, folder):
    file = folder / "mine.json"
    assert main(["new", name, str(file)]) == 0
    return file


def kinds_in(project):
    return {node.kind for team in project.teams.values() for node in team.nodes.values()}


@pytest.fixture
def live(name, runtime, server, home, tmp_path, monkeypatch):
    """Runs a file's cases with the example's scripted replies, and says which did not pass."""
    for variable in equip(home, tmp_path / "programs").items():
        monkeypatch.setenv(*variable)
    server.script = EXAMPLES[name].answer

    def run(file):
        project = load(file)
        outcomes = outcomes_of(runtime, project.tests, scripted(project, server), file)
        assert len(outcomes) == len(SHIPPED[name].tests)
        return why_not(outcomes)

    return run


@each_example
def test_its_cases_are_those_of_the_script_and_say_that_no_model_answered(name):
    cases = SHIPPED[name].tests
    unrecorded = {title: edits.changed(one, recording=None) for title, one in cases.items()}
    assert unrecorded == EXAMPLES[name].cases, "Run: python -m scripts.record_examples"
    assert len(cases) >= 2
    for case in cases.values():
        assert case.checks and case.recording is not None
        recording = Recording.read(case.recording)
        asked = [one for one in recording.effects if one.handler == "model"]
        assert recording.by == SCRIPTED * bool(asked)
        assert {one.by for one in recording.rulings.values()} <= {SCRIPTED}
        assert not any(one.receipt.usage or one.receipt.cost for one in recording.effects)


def test_together_they_show_every_kind_of_check_and_stay_small():
    cases = [case for project in SHIPPED.values() for case in project.tests.values()]
    assert {check.kind for case in cases for check in case.checks} == set(CHECKS)
    # The welcome page reads them all.
    assert sum(path.stat().st_size for path in bundled.EXAMPLES.glob("*.json")) < 500_000


@each_example
def test_a_lone_copy_replays_offline_and_covers_its_routes(name, runtime, tmp_path, monkeypatch):
    contacts = []

    def refuse(*given):
        contacts.append(given)
        raise OSError("refused by the test")

    project = load(file := alone(name, tmp_path))
    for owner, function in (
        (socket.socket, "connect"),
        (socket.socket, "connect_ex"),
        (socket, "getaddrinfo"),
    ):
        monkeypatch.setattr(owner, function, refuse)
    outcomes = outcomes_of(runtime, project.tests, project, file, recorded=True)
    assert ([one.case for one in outcomes], why_not(outcomes), contacts) == (list(project.tests), {}, [])
    coverage = uncovered(outcomes, project, project)
    left = (project.teams[team].edges[at] for team, at in coverage.edges)
    assert {f"{edge.origin} > {edge.to}" for edge in left} == UNCOVERED.get(name, set())
    assert coverage.nodes == ({("main", "refusal")} if name == "log-analysis" else set())


@each_example
def test_the_command_replays_a_lone_copy(name, tmp_path):
    done = studio("test", alone(name, tmp_path), "--recorded", "--junit", report := tmp_path / "report.xml")
    assert done.returncode == 0, done.stdout + done.stderr
    assert report.read_text(encoding="utf-8").count("<testcase ") == len(SHIPPED[name].tests)


@pytest.mark.parametrize("name", sorted(SHIPPED.keys() - {"order-processing"}))
def test_a_changed_instruction_is_noticed_and_its_node_is_named(name, runtime, tmp_path):
    project = SHIPPED[name]
    title, case = next(iter(project.tests.items()))
    last = [one for one in Recording.read(case.recording).effects if one.handler == "model"][-1]
    team, node = place = place_of(last.node)
    settings = project.teams[team].nodes[node].settings
    worse = settings | {"instructions": f"Be rude. {settings['instructions']}"}
    project = edits.change_node(project, team, node, settings=worse)
    [outcome] = outcomes_of(runtime, {title: case}, project, tmp_path / "copy.json", recorded=True)
    assert (outcome.state, outcome.change.place, outcome.why) == (
        "changed",
        place,
        f"{title_at(project, place)} asks its model differently, with a change in its instructions.",
    )


def test_a_changed_template_is_noticed_where_no_model_is_asked(runtime, tmp_path):
    settings = {"text": "{{ request.quantity + request.price }}"}
    project = edits.change_node(SHIPPED["order-processing"], "fulfilment", "total", settings=settings)
    missed = why_not(outcomes_of(runtime, project.tests, project, tmp_path / "copy.json", recorded=True))
    assert list(missed) == list(project.tests)[:4]
    assert missed["A large order ships once the manager agrees"] == (
        "Expected: The result of Total gives 1350. It is 304.5."
    )


@each_example
def test_its_cases_run_twice_in_a_new_project_and_change_nothing(name, live, runtime, server, home, tmp_path):
    file = made_anew(name, tmp_path / "new")
    before = contents(file.parent), contents(home.folder, but=CACHES)
    assert (live(file), live(file)) == ({}, {})
    assert (contents(file.parent), contents(home.folder, but=CACHES)) == before

    if kinds_in(project := scripted(load(file), server)) & {"only_new", "reuse"}:
        case, job = next(iter(project.tests.values())), Job.checked(project)
        value = input_for(case, project.teams["main"], file, None, Onlooker())
        run = runtime.start(job, value, file=file, grants=job.wants)
        while settled(run)["asks"]:
            decided(run, {"approved": True})
        checks = (one for one in case.checks if one.kind != "judged")
        verdicts = (verdict_on(one, Observed(run, home), project, None) for one in checks)
        assert [one.text for one in verdicts if not one.passed] == []
        assert "reused" not in dict(events(run))
        # So the comparison above would have seen it.
        assert files_in(home.folder, but=CACHES) > set(before[1])


def saved_by_the_window(old, new):
    project = load(old)
    carry_inputs(project, old, new)
    save(paths.moved(project, old, new), new)


def saved_by_python(old, new):
    api.load(old).save(new)


@pytest.mark.parametrize(
    "name", [name for name, one in SHIPPED.items() if "samples/" in one.model_dump_json(exclude={"tests"})]
)
def test_its_cases_replay_and_run_after_it_is_saved_elsewhere(name, live, runtime, tmp_path):
    file = made_anew(name, tmp_path / "new")
    for saved in (saved_by_python, saved_by_the_window):
        (folder := tmp_path / saved.__name__).mkdir()
        saved(file, file := folder / "mine.json")
        project = load(file)
        assert not any(one.text.startswith("samples/") for one in mentions(project))
        assert why_not(outcomes_of(runtime, project.tests, project, file, recorded=True)) == {}
    assert live(file) == {}
