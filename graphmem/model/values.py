"""The types of the values that callers give, with their cleaning and limits."""

import io
import json
import re
from collections.abc import Callable, Mapping
from datetime import date, datetime
from enum import Enum
from typing import Annotated, Any, Final, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from graphmem.errors import InvalidInput, describe
from graphmem.model import limits


class NotGiven(Enum):
    """Marks an argument that was left out, where None has a meaning of its own."""

    NOT_GIVEN = "not given"


NOT_GIVEN: Final = NotGiven.NOT_GIVEN

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    """The text with each NUL and lone surrogate, which Neo4j can't carry, replaced by U+FFFD."""
    return _UNSTORABLE.sub("\ufffd", text)


def _text(longest: int, *, one_line: bool = False, exact: bool = False) -> BeforeValidator:
    def check(value: object) -> str:
        if not isinstance(value, str):
            raise ValueError(f"must be text, not {type(value).__name__}")
        if len(value) > longest:
            raise ValueError(f"has {len(value):,} characters, and the limit is {longest:,}")
        if not value.strip():
            raise ValueError("must not be empty")
        if one_line and value.splitlines() != [value]:
            raise ValueError("must be one line")
        # Cleaning could turn two names into one.
        if exact and _UNSTORABLE.search(value):
            raise ValueError("must not hold a NUL or a lone surrogate")
        return storable(value)

    return BeforeValidator(check)


def map_strings(value: Any, change: Callable[[str], str], depth: int = 0) -> Any:
    """A JSON value with `change` applied to each of its strings, keys included."""
    if depth > limits.JSON_DEPTH:
        raise ValueError(f"is nested more than {limits.JSON_DEPTH} deep")
    if isinstance(value, str):
        return change(value)
    if isinstance(value, Mapping):
        if not all(isinstance(key, str) for key in value):
            raise ValueError("must have text for its keys")
        return {change(key): map_strings(item, change, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [map_strings(item, change, depth + 1) for item in value]
    if value is None or isinstance(value, int | float):
        return value
    raise ValueError(f"must hold only JSON values, not {type(value).__name__}")


def _json(value: Any) -> Any:
    value = map_strings(value, storable)
    if len(json.dumps(value, allow_nan=False, ensure_ascii=False)) > limits.JSON_CHARACTERS:
        raise ValueError(f"is longer than {limits.JSON_CHARACTERS:,} characters as JSON")
    return value


def flatten(metadata: Mapping[str, Any], prefix: str = "") -> dict[str, str | int | float]:
    """The scalars of nested metadata under dotted paths: what `where` can filter by."""
    flat: dict[str, str | int | float] = {}
    for key, value in metadata.items():
        if isinstance(value, Mapping):
            flat |= flatten(value, f"{prefix}{key}.")
        elif isinstance(value, str | float) or (isinstance(value, int) and abs(value) < 2**63):
            flat[prefix + key] = value
    return flat


def _filterable(metadata: dict[str, Any]) -> dict[str, Any]:
    paths = flatten(metadata)
    if len(paths) > limits.METADATA_VALUES:
        raise ValueError(f"has more than {limits.METADATA_VALUES:,} values; put bulky JSON in `data`")
    if any(len(path) > limits.NAME_CHARACTERS for path in paths):
        raise ValueError(f"has a key longer than {limits.NAME_CHARACTERS} characters")
    return metadata


def _time(value: object) -> object:
    if not isinstance(value, date | str):
        raise ValueError(f"must be a datetime, a date or text such as '2026-03-04', not {type(value).__name__}")
    return value


def _text_encoding(name: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except LookupError:
        raise ValueError(f"{name!r} is not a text encoding; use a name such as utf-16 or cp1252") from None
    return name


def one_or_many(value: object) -> object:
    return [value] if isinstance(value, str) else value


When = datetime | date | str
Time = Annotated[Any, BeforeValidator(_time)]
Text = Annotated[str, _text(limits.TEXT_CHARACTERS)]
QueryText = Annotated[str, _text(limits.QUERY_CHARACTERS)]
Line = Annotated[str, _text(limits.LINE_CHARACTERS, one_line=True)]
Name = Annotated[str, _text(limits.NAME_CHARACTERS, exact=True)]
Names = Annotated[
    list[Name],
    Field(max_length=limits.TAGS),
    BeforeValidator(one_or_many),
    AfterValidator(lambda names: list(dict.fromkeys(names))),
]
Encoding = Annotated[Name, AfterValidator(_text_encoding)]
Fraction = Annotated[float, Field(ge=0, le=1, strict=True)]
Json = Annotated[Any, BeforeValidator(_json)]
Metadata = Annotated[dict[str, Any], BeforeValidator(_json), AfterValidator(_filterable)]


def flag(name: str, value: object) -> bool:
    """For a switch on which an erasure hangs, where "false" or None must not pass for a choice."""
    if not isinstance(value, bool):
        raise InvalidInput(f"{name} must be True or False, not {value!r}.")
    return value


class Input(BaseModel):
    """Arguments, checked."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


InputT = TypeVar("InputT", bound=Input)


def checked(model: type[InputT], given: Mapping[str, Any], place: str = "") -> InputT:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        known = [field.alias or name for name, field in model.model_fields.items() if field.repr]
        raise InvalidInput(f"{place}{describe(error, known).removesuffix('.')}.") from None
