"""The most that a run can do and cost, worked out once for all the panels that show it."""

import threading

from studio.project import estimate
from studio.project.format import Project
from studio.runtime.kinds import CATALOGUE

_lock = threading.Lock()
_last: tuple[Project, estimate.WorstCase] | None = None


def worst_case(project: Project) -> estimate.WorstCase:
    """Not for the window's thread."""
    global _last
    with _lock:
        if _last is None or _last[0] is not project:
            _last = project, estimate.worst_case(project, CATALOGUE)
        return _last[1]
