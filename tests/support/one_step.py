"""Projects whose team is a single node called Step."""

from studio.project.check import check
from studio.runtime.kinds import CATALOGUE, NODES
from tests.support.teams import parsed, project, team


def one_step(kind, *, retries=0, extensions=(), **settings):
    node = {
        "kind": kind,
        "title": "Step",
        "settings": settings,
        "policy": {"retries": retries},
        "extensions": list(extensions),
    }
    return project(team({"step": node}, "ask > step > answer"))


def settings_for(kind, **settings):
    return NODES[kind].settings.model_validate(settings)


def errors_in(data):
    return [problem.message for problem in check(parsed(data), CATALOGUE) if problem.severity == "error"]


def output(summary):
    assert (summary["status"], summary["error"]) == ("completed", None)
    return summary["output"]


def failure(summary):
    assert summary["status"] == "failed"
    return summary["error"]["code"], summary["error"]["message"]
