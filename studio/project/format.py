"""The shape of a project file. A project is immutable: an edit makes a new one that shares the rest."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, FiniteFloat

FORMAT = 1
MAIN = "main"
DEFAULT_MODEL = "default"
ID_PATTERN = r"[a-z][a-z0-9_]*"


class Part(BaseModel):
    # Keys that this version does not know are kept and saved back; `check` mentions them.
    model_config = ConfigDict(frozen=True, extra="allow", validate_by_name=False, serialize_by_alias=True)


class Model(Part):
    provider: str = ""
    base_url: str = ""
    model: str = ""
    key: str = ""
    """The name of an entry in the keyring, never the key itself."""
    key_env: str = ""
    """The name of an environment variable that holds the key."""
    timeout: Annotated[FiniteFloat, Field(gt=0)] = 120
    """Seconds of silence after which the server counts as down."""


class Policy(Part):
    join: Literal["all", "first"] = Field(
        "all",
        title="Start when",
        description="With several incoming edges: wait for all of them, or run on the first value.",
        json_schema_extra={"labels": {"all": "All inputs have arrived", "first": "The first input arrives"}},
    )
    optional: bool = Field(
        False,
        title="Carry on if it fails",
        description="A failure skips its edges instead of ending the run.",
    )
    retries: int = Field(
        3,
        ge=0,
        le=20,
        title="Retries",
        description="Further tries when a model is busy or cannot be reached.",
    )


def _spell_out(policy: Any) -> Any:
    return {"join": policy} if isinstance(policy, str) else policy


class Node(Part):
    kind: str
    title: str = ""
    settings: dict[str, Any] = {}
    """Judged by the kind's own model only in `check`, so that an unfinished node loads and saves."""
    policy: Annotated[Policy, BeforeValidator(_spell_out)] = Policy()
    members: tuple[str, ...] = ()
    extensions: tuple[str, ...] = ()


class Edge(Part):
    origin: str = Field(alias="from")
    to: str
    when: str = Field(
        "",
        title="Condition",
        description="The edge is taken only if this holds. Leave it empty to always take it.",
        json_schema_extra={"placeholder": "input != 'skip'"},
    )
    required: bool = Field(
        False, title="Required", description="If this edge is skipped, so is the node it leads to."
    )
    max_rounds: int | None = Field(
        None,
        strict=True,
        ge=1,
        le=1_000_000,
        title="Maximum rounds",
        description="For an edge that leads back: how often the loop may run.",
        json_schema_extra={"placeholder": "Not a loop"},
    )

    @property
    def source(self) -> str:
        return self.origin.partition(".")[0]

    @property
    def port(self) -> str:
        """Empty for the source's first port."""
        return self.origin.partition(".")[2]


class Team(Part):
    nodes: dict[str, Node] = {}
    edges: tuple[Edge, ...] = ()

    def title_of(self, node: str) -> str:
        return (self.nodes[node].title if node in self.nodes else "") or node


class Extension(Part):
    kind: str
    settings: dict[str, Any] = {}


Coordinate = Annotated[int | FiniteFloat, Field(ge=-1e7, le=1e7)]
Position = tuple[Coordinate, Coordinate]


class Project(Part):
    format: int
    name: str = Field("", title="Project name", json_schema_extra={"placeholder": "Untitled"})
    description: str = ""
    models: dict[str, Model] = {}
    extensions: dict[str, Extension] = {}
    teams: dict[str, Team] = {}
    layout: dict[str, dict[str, Position]] = {}
    """For each team, the top left corner of each node."""
