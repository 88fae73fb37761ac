"""The filters and options of reads, as callers give them and as the store applies them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal, NamedTuple, TypedDict

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool

from graphmem.model import limits
from graphmem.model.collections import CollectionPath
from graphmem.model.drafts import Role
from graphmem.model.records import Status
from graphmem.model.values import (
    Fraction,
    Input,
    Json,
    Line,
    Name,
    Names,
    QueryText,
    Time,
    When,
    flatten,
    one_or_many,
    storable,
)

Mode = Literal["hybrid", "vector", "keyword"]
OPERATORS = ("$eq", "$ne", "$in", "$gt", "$gte", "$lt", "$lte")
DEFAULT_DEPTH = 2


class FilterArgs(TypedDict, total=False):
    kinds: str | Sequence[str] | None
    except_kinds: str | Sequence[str] | None
    roles: Role | Sequence[Role] | None
    speaker: str | None
    tags: str | Sequence[str] | None
    uri: str | None
    thread: str | None
    collection: str | None
    since: When | None
    until: When | None
    status: Status | Literal["any"] | Sequence[Status] | None
    where: Mapping[str, Any] | None


class SearchArgs(FilterArgs, total=False):
    depth: int
    mode: Mode
    hint: str | None
    as_of: When | None
    known_at: When | None
    now: When | None
    recency: float | None
    history: bool
    min_score: float | None
    rerank: bool
    deep: bool
    by_collection: bool | None
    collections_only: bool


class Condition(NamedTuple):
    path: str
    operator: str
    value: Any


def conditions(where: Mapping[str, Any], prefix: str = "") -> list[Condition]:
    found = []
    for key, value in where.items():
        if key in OPERATORS and prefix:
            found.append(_condition(prefix[:-1], key, value))
        elif key.startswith("$") and (prefix or isinstance(value, list)):
            raise ValueError(f"{key} is not an operator; use {', '.join(OPERATORS)}")
        elif isinstance(value, Mapping) and value:
            found += conditions(value, f"{prefix}{key}.")
        else:
            found.append(_condition(prefix + key, "$eq", value))
    return found


def _condition(path: str, operator: str, value: Any) -> Condition:
    if (operator == "$in") != isinstance(value, list):
        raise ValueError(f"{path}: $in takes a list, and everything else takes one value")
    for item in value if operator == "$in" else [value]:
        if not (flatten({"": item}).keys() == {""} or (item is None and operator in ("$eq", "$ne"))):
            raise ValueError(f"{path}: {operator} compares text, numbers and booleans")
    return Condition(path, operator, value)


def _valid_where(where: dict[str, Any]) -> dict[str, Any]:
    if len(conditions(where)) > limits.TAGS:
        raise ValueError(f"has more than {limits.TAGS} conditions")
    if any(storable(path) != path for path in where):
        raise ValueError("has a key with characters that no memory can hold")
    return where


def _statuses(value: object) -> object:
    if value == "any":
        return ["current", "superseded", "merged", "archived"]
    return one_or_many(value)


Kinds = Annotated[Names, AfterValidator(lambda kinds: [kind.lower() for kind in kinds])]


class Filters(Input):
    kinds: Kinds | None = None
    except_kinds: Kinds | None = None
    roles: Annotated[list[Role], BeforeValidator(one_or_many)] | None = None
    speaker: Name | None = None
    tags: Names | None = None
    uri: Line | None = None
    thread: Name | None = None
    collection: CollectionPath | None = None
    since: Time | None = None
    until: Time | None = None
    status: Annotated[list[Status], BeforeValidator(_statuses)] | None = None
    where: Annotated[dict[str, Json], AfterValidator(_valid_where)] | None = None


class Listing(Input):
    limit: int = Field(ge=1, le=limits.PAGE, strict=True)


class Page(Filters, Listing):
    newest_first: StrictBool = False


class Moment(Input):
    now: Time


class Wait(Input):
    timeout: float = Field(ge=0, strict=True)


class Lookup(Input):
    external_id: Name


class Feedback(Input):
    liked: StrictBool | None


class Search(Filters):
    query: QueryText
    limit: int = Field(ge=1, le=limits.RESULTS, strict=True)
    depth: int = Field(default=DEFAULT_DEPTH, ge=0, le=limits.DEPTH, strict=True)
    mode: Mode = "hybrid"
    hint: Annotated[QueryText | None, BeforeValidator(lambda hint: hint or None)] = None
    as_of: Time | None = None
    known_at: Time | None = None
    now: Time | None = None
    recency: Fraction | None = None
    history: StrictBool = False
    min_score: Fraction | None = None
    rerank: StrictBool = False
    deep: StrictBool = False
    by_collection: StrictBool | None = None
    collections_only: StrictBool = False


@dataclass(frozen=True)
class Selection:
    """Filters with their times and defaults worked out. All bounds are inclusive."""

    filters: Filters
    now: datetime
    statuses: Sequence[Status]
    since: datetime | None = None
    until: datetime | None = None
    as_of: datetime | None = None
    known_at: datetime | None = None
    spoken_only: bool = False  # leaves out system and tool messages
    within: Sequence[str] = ()  # the paths of collections, in any of which it must lie
