"""Output: where a team ends."""

from studio.nodes.kind import NodeKind

KIND = NodeKind(
    name="output",
    title="Output",
    summary="What reaches it is the team's answer.",
    tagline="End",
    rank=100,
    role="exit",
    ports=(),
)
