"""What the model may answer. A broken item is counted and left out, so that it does not cost the good ones."""

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidatorFunctionWrapHandler, WrapValidator
from pydantic import model_validator as on_whole

T = TypeVar("T")


class Broken:
    """Stands where an item could not be read."""


def _or_broken(value: Any, read: ValidatorFunctionWrapHandler) -> Any:
    try:
        return read(value)
    except ValidationError:
        return Broken()


Lenient = Annotated[T, WrapValidator(_or_broken)]
Share = Annotated[float, Field(ge=0, le=1)]


def _all_required(schema: dict[str, Any]) -> None:
    """A model that is held to the schema would otherwise skip what is optional."""
    schema["required"] = list(schema["properties"])
    for field in schema["properties"].values():
        field.pop("default", None)


class Proposal(BaseModel):
    model_config = ConfigDict(json_schema_extra=_all_required, defer_build=True, str_strip_whitespace=True)

    @on_whole(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        return {name: item for name, item in given.items() if item is not None} if isinstance(given, dict) else given


class Name(Proposal):
    name: str
    type: str = ""


class Days(Proposal):
    first: str = Field(description="YYYY-MM-DD")
    last: str


class Fact(Proposal):
    text: str
    confidence: Share


class DatedFact(Fact):
    """Graphiti also says from when and until when a fact held."""

    since: datetime | None = None
    until: datetime | None = None


class Relation(Proposal):
    other: int
    type: str
    reason: str = ""
    strength: Share


class Outdating(Proposal):
    other: int
    old_words: str = Field(description="quoted from it: what no longer holds")
    new_words: str = Field(description="quoted from this text: what holds now")


class Note(Proposal):
    n: int
    summary: str = ""
    keywords: list[Lenient[str]] = Field(default=[], json_schema_extra={"maxItems": 6})
    tags: list[Lenient[str]] = Field(default=[], json_schema_extra={"maxItems": 3})


def _few(most: int) -> Any:
    return Field(default=[], json_schema_extra={"maxItems": most})


class Entry(Note):
    importance: Lenient[Share | None] = None
    entities: list[Lenient[Name]] = _few(10)
    happened: Lenient[Days | None] = None
    category: str = ""
    facts: list[Lenient[Fact]] = _few(8)
    relations: list[Lenient[Relation]] = _few(4)
    outdates: list[Lenient[Outdating]] = _few(3)
    same_as: list[Lenient[int]] = _few(3)
    improves: list[Lenient[Note]] = _few(2)


class Answer(Proposal):
    memories: list[Lenient[Entry]]


def answer_with(relation_types: Iterable[str]) -> type[Answer]:
    """For an endpoint that holds its model to the schema, which then can't make up a type."""
    schema = Answer.model_json_schema()
    schema["$defs"]["Relation"]["properties"]["type"]["enum"] = list(relation_types)
    return type("Answer", (Answer,), {"model_json_schema": staticmethod(lambda: schema), "__module__": __name__})


def take_out_broken(proposal: Proposal) -> int:
    """Returns how many there were."""
    broken = 0
    for name, value in proposal:
        items = value if isinstance(value, list) else [value]
        whole = [item for item in items if not isinstance(item, Broken)]
        broken += len(items) - len(whole) + sum(take_out_broken(item) for item in whole if isinstance(item, Proposal))
        setattr(proposal, name, whole if isinstance(value, list) else next(iter(whole), None))
    return broken
