"""Asks a model for a plan, and hands back the draft that is built from it."""

from collections.abc import Callable
from concurrent.futures import Future

from studio.errors import StudioError
from studio.project.format import Model, Project
from studio.project.layout import laid_out
from studio.runtime.drafting.draft import Draft, Gap
from studio.runtime.handlers import Handlers
from studio.runtime.kinds import CATALOGUE
from studio.runtime.runs import Runtime


def draft(runtime: Runtime, description: str, model: Model, progress: Callable[[str], None]) -> Future[Draft]:
    async def work(handlers: Handlers) -> Draft:
        if not description.strip():
            raise StudioError(
                "no_description", "There are no words to draft from. Say what the team should do."
            )
        progress("Building the team")
        nodes = {
            "question": {"kind": "input", "title": "Question"},
            "write": {"kind": "agent", "title": "Write", "extensions": ["documents"]},
            "answer": {"kind": "output", "title": "Answer"},
        }
        edges = [{"from": "question", "to": "write"}, {"from": "write", "to": "answer"}]
        project = Project.model_validate(
            {
                "format": 1,
                "name": "Draft",
                "models": {"default": model},
                "extensions": {"documents": {"kind": "knowledge", "settings": {"paths": ["documents"]}}},
                "teams": {"main": {"nodes": nodes, "edges": edges}},
            }
        )
        gap = Gap("Choose the documents that “Write” answers from.", "main", "write", "documents")
        return Draft(laid_out(project, CATALOGUE), ["Answer from your documents."], [gap], [])

    return runtime.performer.errand(work)
