"""The shape of a project file. A project is immutable: an edit makes a new one that shares the rest."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, FiniteFloat

FORMAT = 1
MAIN = "main"
DEFAULT_MODEL = "default"
DEFAULT_RETRIES = 3
MAX_SECONDS = 366 * 86_400
ID_PATTERN = r"[a-z][a-z0-9_]*"


class Part(BaseModel):
    # Keys that this version does not know are kept and saved back; `check` mentions them.
    model_config = ConfigDict(frozen=True, extra="allow", validate_by_name=False, serialize_by_alias=True)


def _optional(title: str, description: str, placeholder: str, **bounds: Any) -> Any:
    hints: dict[str, Any] = {"placeholder": placeholder}
    return Field(None, title=title, description=description, json_schema_extra=hints, **bounds)


def _limit(title: str, description: str, **bounds: Any) -> Any:
    return _optional(title, description, "No limit", **bounds)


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
    max_concurrent: int | None = _limit(
        "Calls at once", "Further calls to this server wait their turn.", ge=1, le=100_000
    )
    max_per_minute: int | None = _limit(
        "Calls a minute", "Further calls to this server wait their turn.", ge=1, le=1_000_000
    )
    breaker_failures: int = Field(
        5,
        ge=1,
        le=1_000_000,
        title="Failures before giving it a rest",
        description="After this many failed calls in a row, further calls fail at once.",
    )
    breaker_seconds: FiniteFloat = Field(
        30, gt=0, le=86_400, title="Rest, in seconds", description="After it, one call tries the model again."
    )
    input_price: FiniteFloat | None = _optional(
        "Price of a million tokens in", "In US dollars.", "As listed, if known", ge=0, le=1e6
    )
    output_price: FiniteFloat | None = _optional(
        "Price of a million tokens out", "In US dollars.", "As listed, if known", ge=0, le=1e6
    )
    context_tokens: int = Field(
        128_000,
        ge=1,
        le=100_000_000,
        title="Context, in tokens",
        description="The most that the model reads at once. If you change it, older text gives way to fit.",
    )
    reads_pictures: bool = True
    """The built-in model never does."""
    reasoning: Literal["", "low", "medium", "high"] = ""
    """How hard it thinks before it answers. Empty leaves that to the provider."""


class Defaults(Part):
    """What a team's policy sets for all its nodes, and a node's for itself."""

    retries: int | None = _optional(
        "Retries",
        "Further tries when a server is busy or cannot be reached.",
        f"The team's, or else {DEFAULT_RETRIES}",
        ge=0,
        le=20,
    )
    timeout: FiniteFloat | None = _optional(
        "Time limit, in seconds",
        "A step that works for longer fails. Waiting for a person does not count.",
        "The team's, or else none",
        gt=0,
        le=MAX_SECONDS,
    )
    fallback_model: str = Field(
        "",
        title="Fallback model",
        description="Is asked instead when the node's own model has failed.",
        json_schema_extra={"editor": "model", "placeholder": "The team's, or else none"},
    )


class Policy(Defaults):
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
    undo: str = ""
    """The id of the node that takes this one's work back if the team fails later."""


class Limits(Part):
    """For a whole run, nested teams included."""

    timeout: FiniteFloat | None = _limit(
        "Time limit of a run, in seconds", "Waiting for a person does not count.", gt=0, le=MAX_SECONDS
    )
    max_calls: int | None = _limit("Most model calls", "Retries count too.", ge=0, le=10**12)
    max_tokens: int | None = _limit("Most tokens", "In and out together.", ge=0, le=10**15)
    max_cost: FiniteFloat | None = _limit(
        "Highest cost", "In US dollars. The models' prices must be known.", ge=0, le=1e9
    )


def _spell_out(policy: Any) -> Any:
    return {"join": policy} if isinstance(policy, str) else policy


class Node(Part):
    kind: str
    title: str = ""
    description: str = Field(
        "",
        title="What it is good for",
        description="A supervisor or group reads this to decide what to ask of it. "
        "The card shows it in place of a template with code.",
    )
    settings: dict[str, Any] = {}
    """Judged by the kind's own model only in `check`, so that an unfinished node loads and saves."""
    policy: Annotated[Policy, BeforeValidator(_spell_out)] = Policy()
    members: tuple[str, ...] = ()
    extensions: tuple[str, ...] = ()

    @property
    def attached(self) -> tuple[str, ...]:
        """The nodes that run only at this one's call."""
        return (*self.members, self.policy.undo) if self.policy.undo else self.members


class Edge(Part):
    origin: str = Field(alias="from")
    to: str
    when: str = Field(
        "",
        title="Condition",
        description="The edge is taken only if this holds. Leave it empty to always take it.",
        json_schema_extra={"editor": "condition", "placeholder": "input != 'skip'"},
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
    policy: Defaults = Defaults()
    nodes: dict[str, Node] = {}
    edges: tuple[Edge, ...] = ()

    def title_of(self, node: str) -> str:
        return (self.nodes[node].title if node in self.nodes else "") or node

    def retries_of(self, node: Node) -> int:
        chosen = (node.policy.retries, self.policy.retries)
        return next((retries for retries in chosen if retries is not None), DEFAULT_RETRIES)

    def fallback_of(self, node: Node) -> str:
        return node.policy.fallback_model or self.policy.fallback_model


class Extension(Part):
    kind: str
    settings: dict[str, Any] = {}


class Trigger(Part):
    """What may start a run by itself. Whether it is on is never in the project."""

    kind: str
    settings: dict[str, Any] = {}


Coordinate = Annotated[int | FiniteFloat, Field(ge=-1e7, le=1e7)]
Position = tuple[Coordinate, Coordinate]


class StickyNote(Part):
    text: str = ""
    at: Position = (0, 0)
    size: Position = (200, 120)
    colour: str = ""


class Check(Part):
    """What a test case expects. `docs/testing.md` lists the kinds."""

    kind: str
    node: str = ""
    """NODE or TEAM/NODE. A check of a value looks at this node's result, and without one at the answer."""
    field: str = ""
    value: Any = None
    tolerance: FiniteFloat = 0
    like: str = ""
    """A good answer, which a judge is shown."""
    model: str = DEFAULT_MODEL
    """The judge."""


class Answer(Part):
    """What a test case answers where a node asks a person."""

    node: str
    approved: bool = True
    value: Any = None
    reason: str = ""
    timed_out: bool = False
    step: str = ""
    """Tells a map's items and a loop's rounds apart."""
    edit_of: str = ""
    """The hash of what was shown, if `value` is an edit that is meant for that alone."""


class Fault(Part):
    node: str
    how: str = "fail"


class Case(Part):
    team: str = MAIN
    input: Any = ""
    """A file or folder field holds a path beneath the project, or what was once read from one."""
    checks: tuple[Check, ...] = ()
    answers: tuple[Answer, ...] = ()
    faults: tuple[Fault, ...] = ()
    recording: dict[str, Any] | None = None
    """Judged only when it is replayed, so that a damaged one cannot keep the project from opening."""


class Project(Part):
    format: int
    name: str = Field("", title="Project name", json_schema_extra={"placeholder": "Untitled"})
    description: str = ""
    sample_input: str | dict[str, Any] = ""
    """What the window offers as a first question, or as the entries of the Input's form."""
    rehearsal: bool = False
    """Set by Rehearse in its copy of the project: steps that would change something are passed over."""
    chosen_models: tuple[str, ...] = ()
    """Set by --model in its copy of the project: the models that it replaced, which a retry keeps."""
    limits: Limits = Limits()
    models: dict[str, Model] = {}
    extensions: dict[str, Extension] = {}
    teams: dict[str, Team] = {}
    triggers: dict[str, Trigger] = {}
    layout: dict[str, dict[str, Position]] = {}
    """For each team, the top left corner of each node."""
    sticky_notes: dict[str, dict[str, StickyNote]] = {}
    """For each team, by an id of their own. Like the layout, they mean nothing to a run."""
    tests: dict[str, Case] = {}
    """By name."""
