"""The parameters of each method. As the protocol asks, unknown ones are ignored."""

from typing import Annotated, Literal, Self, TypeVar

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from studio.errors import StudioError
from studio.values import Json

MAX_PARTS = 1000
Id = Annotated[str, Field(max_length=256)]
Count = Annotated[int, Field(ge=0)] | None
State = Literal[
    "TASK_STATE_UNSPECIFIED",
    "TASK_STATE_SUBMITTED",
    "TASK_STATE_WORKING",
    "TASK_STATE_COMPLETED",
    "TASK_STATE_FAILED",
    "TASK_STATE_CANCELED",
    "TASK_STATE_INPUT_REQUIRED",
    "TASK_STATE_REJECTED",
    "TASK_STATE_AUTH_REQUIRED",
]


class _Parameters(BaseModel):
    """Read as Protocol Buffers' JSON is: either spelling of a name counts, and null is as if left out."""

    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, sent: Json) -> Json:
        return {key: one for key, one in sent.items() if one is not None} if isinstance(sent, dict) else sent


class Part(_Parameters):
    text: str | None = None
    raw: str | None = None
    url: str | None = None
    data: Json = None
    filename: str = Field("", max_length=255)
    media_type: str = Field("", max_length=255)

    @model_validator(mode="after")
    def _has_one_content(self) -> Self:
        if sum(one is not None for one in (self.text, self.raw, self.url, self.data)) != 1:
            raise ValueError("a part has exactly one of text, raw, url and data")
        return self


class Message(_Parameters):
    message_id: Id = Field(min_length=1)
    context_id: Id = ""
    task_id: Id = ""
    role: Literal["ROLE_USER", 1]
    parts: list[Part] = Field(min_length=1, max_length=MAX_PARTS)


class Configuration(_Parameters):
    history_length: Count = None
    return_immediately: bool = False
    task_push_notification_config: Json = None


class Sending(_Parameters):
    message: Message
    configuration: Configuration = Field(default_factory=Configuration)


class Naming(_Parameters):
    id: Id = Field(min_length=1)
    history_length: Count = None


class Listing(_Parameters):
    context_id: Id = ""
    status: State = "TASK_STATE_UNSPECIFIED"
    page_size: int = Field(50, ge=1, le=100)
    page_token: Id = ""
    history_length: Count = 0
    status_timestamp_after: AwareDatetime | None = None
    include_artifacts: bool = False


_Shape = TypeVar("_Shape", bound=_Parameters)


def read(shape: type[_Shape], parameters: Json) -> _Shape:
    try:
        return shape.model_validate(parameters)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, ("params", *first["loc"])))
        why = first["msg"].removeprefix("Value error, ")
        raise StudioError("bad_request", f"{place} does not fit: {why}. Correct it.") from None
