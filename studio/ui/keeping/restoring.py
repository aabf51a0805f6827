"""What becomes of the test cases when an earlier version is restored."""

from studio.errors import StudioError
from studio.project.cases import following, with_cases
from studio.project.format import Project
from studio.runtime.amounts import counted
from studio.runtime.telling.counterparts import counterparts


def with_later_cases(version: Project, present: Project) -> tuple[Project, str]:
    """Cases that were made since stay, as they are mostly what showed that the version was better.

    With a sentence about them, to follow another.
    """
    moved = counterparts(present, version)
    moved |= {(team, ""): (new, "") for (team, _), (new, _) in moved.items()}
    cases = following(present, lambda place: moved.get(place, place)).tests
    renamed = [case for name, case in version.tests.items() if name not in cases]
    later = {name: case for name, case in cases.items() if name not in version.tests and case not in renamed}
    kept = {name: case for name, case in later.items() if case.team in version.teams}
    try:
        version = with_cases(version, kept) if kept else version
    except StudioError:
        kept = {}
    counts = ((len(kept), "kept"), (len(later) - len(kept), "left out, for want of a team or of room"))
    said = (
        f" {counted(count, 'newer test case is', 'newer test cases are')} {how}."
        for count, how in counts
        if count
    )
    return version, "".join(said)
