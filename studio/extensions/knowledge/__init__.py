"""Knowledge: finds passages in the user's documents for an agent, and lists those that it cites."""

from studio.extensions.desk import Desk
from studio.extensions.kind import Answer, Arguments, ExtensionKind, Tool
from studio.extensions.knowledge.citations import shown
from studio.extensions.knowledge.hooks import KnowledgeHooks
from studio.extensions.knowledge.settings import KnowledgeSettings
from studio.values import Json

UNASKED = "unasked"
"""The request for an indexing that nobody has asked for, which so downloads nothing."""

# The search brings numpy and sqlite3 with it, so each of these imports it only when it is used.


async def _search(desk: Desk[KnowledgeSettings], arguments: Arguments) -> Answer:
    from studio.extensions.knowledge.search import find

    found = await find(desk, [arguments["query"]])
    passages = [{"number": number} | passage for number, passage in enumerate(found, 1)]
    return Answer(shown(passages), passages)


async def _retrieve(desk: Desk[KnowledgeSettings], question: Json) -> Json:
    from studio.extensions.knowledge.search import retrieve

    return await retrieve(desk, question)


async def _index(desk: Desk[KnowledgeSettings], request: Json) -> Json:
    from studio.extensions.knowledge.search import index

    return await index(desk, asked=request != UNASKED)


def _tools(settings: KnowledgeSettings) -> list[Tool]:
    about = " ".join(settings.about.split()) or ", ".join(settings.sources)
    search = Tool(
        name="search_documents",
        description=f"Finds numbered passages in the user's documents: {about}",
        parameters={
            "type": "object",
            "properties": {"query": {"type": "string", "description": "A question, or words to look for."}},
            "required": ["query"],
        },
        run=_search,
        changes_world=False,
        for_model=settings.retrieval == "tool",
    )
    return [search]


KIND = ExtensionKind(
    name="knowledge",
    title="Knowledge",
    summary="Lets an agent answer from your documents, and say where it read it.",
    rank=10,
    settings=KnowledgeSettings,
    tools=_tools,
    actions={"index": _index, "retrieve": _retrieve},
    hooks=KnowledgeHooks,
)
