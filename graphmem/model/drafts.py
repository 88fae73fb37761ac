"""What a caller gives to be stored."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, TypedDict

from pydantic import AfterValidator, Field, StrictBool

from graphmem.model.collections import CollectionPaths
from graphmem.model.places import Landmarks
from graphmem.model.values import Fraction, Input, Json, Line, Metadata, Name, Names, Text, Time, When

Role = Literal["user", "assistant", "system", "developer", "tool"]


class Details(TypedDict, total=False):
    """What `add` and `update` both take beside the text."""

    kind: str
    title: str | None
    uri: str | None
    tags: Sequence[str] | None
    metadata: Mapping[str, Any] | None
    data: Any
    key: str | None
    at: When | None
    expires: When | None
    importance: float | None
    confidence: float | None
    protected: bool
    collection: str | Sequence[str] | None


class NewDetails(Details, total=False):
    """What only `add` takes."""

    thread: str | None
    role: Role | None
    speaker: str | None
    external_id: str | None
    enrich: bool


class Edit(Input):
    text: Text | None = None
    kind: Annotated[Name, AfterValidator(str.lower)] | None = None
    title: Line | None = None
    uri: Line | None = None
    tags: Names | None = None
    metadata: Metadata | None = None
    data: Json = None
    key: Name | None = None
    at: Time | None = None
    expires: Time | None = None
    importance: Fraction | None = None
    confidence: Fraction | None = None
    protected: StrictBool | None = None
    landmarks: Landmarks | None = Field(default=None, repr=False)  # for readers of files, so no error offers it
    collections: CollectionPaths | None = Field(default=None, alias="collection")


class Draft(Edit):
    text: Text
    thread: Name | None = None
    role: Role | None = None
    speaker: Name | None = None
    external_id: Name | None = None
    enrich: StrictBool = True
