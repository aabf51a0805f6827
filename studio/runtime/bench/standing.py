"""Says what a test run or a drill is, wherever one could be taken for a real run."""

from collections.abc import Iterable

from studio.project.cases import place_of, title_at
from studio.project.format import MAIN, Fault, Project
from studio.project.in_words import team_title
from studio.runtime.bench.drill import WAYS
from studio.runtime.trace import About

HELD_BACK = "Changes to the world are held back."
_MOST_NAMED = 4


def named(project: Project, place: tuple[str, str]) -> str:
    """With its team, since two teams may each have a node of that title."""
    return title_at(project, place) + f" (in {team_title(place[0])})" * (place[0] != MAIN)


def faults_in_words(project: Project, faults: Iterable[Fault]) -> str:
    told = [f"{named(project, place_of(one.node))} {WAYS.get(one.how, one.how)}" for one in faults]
    more = len(told) - _MOST_NAMED
    return ", ".join(told[:_MOST_NAMED]) + f", and {more:,} more" * (more > 0)


def standing(about: About, project: Project) -> str:
    """Whole sentences, for a run in a harness."""
    terms = about["test"]
    faults = faults_in_words(project, map(Fault.model_validate, terms["faults"]))
    what = "a drill"
    if "case" in terms:
        what = f"a {'replay' if terms.get('replay') else 'run'} of the test case “{terms['case']}”"
    changes = "It may change the world for real." if terms["changes"] else HELD_BACK
    if terms.get("replay"):
        changes = "Its results come from a recording, and nothing is carried out."
    return f"This is {what}{f': {faults}' * bool(faults)}. {changes}"
