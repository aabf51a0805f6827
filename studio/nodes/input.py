"""Input: where a team starts."""

from studio.nodes.kind import NodeKind

KIND = NodeKind(
    name="input",
    title="Input",
    summary="Where the question enters the team.",
    tagline="Start",
    rank=0,
    role="entry",
)
