"""Template: builds text, or picks a value, from earlier results."""

from studio.nodes.kind import NodeKind, Result, Step
from studio.project.catalogue import Settings, setting


class TemplateSettings(Settings):
    text: str = setting(
        "{{ input }}",
        "Text",
        "Each inserted result is filled in when the node runs.",
        editor="template",
    )


async def run(step: Step, settings: TemplateSettings) -> Result:
    return Result(step.render(settings.text))


KIND = NodeKind(
    name="template",
    title="Template",
    summary="Puts earlier results into a text.",
    tagline="Fills in a text",
    rank=20,
    settings=TemplateSettings,
    run=run,
)
