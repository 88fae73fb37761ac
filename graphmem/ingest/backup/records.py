"""The records of an export, one to a line. Their properties are as `values` writes them."""

from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, Base64Bytes, Field, FiniteFloat

from graphmem.model.values import Input, Name

VERSION = 1


class Header(Input):
    type: Literal["graphmem export"] = "graphmem export"
    version: int = VERSION
    store_format: int
    embedder: str | None
    probe: list[FiniteFloat] | None


class SpaceStart(Input):
    type: Literal["space"] = "space"
    namespace: Name
    user: Name | None = None
    agent: Name | None = None
    group: Name | None = None
    properties: dict[str, Any]


class NodeRecord(Input):
    type: Literal["node"] = "node"
    label: str
    properties: dict[str, Any]


class PartRecord(Input):
    type: Literal["part"] = "part"
    label: str
    properties: dict[str, Any]


class Content(Input):
    """A piece of the original file of the MediaFile before it."""

    type: Literal["content"] = "content"
    base64: Base64Bytes


class RelationshipRecord(Input):
    type: Literal["relationship"] = "relationship"
    name: Name
    start: list[str]
    end: list[str]
    properties: dict[str, Any]


class JobRecord(Input):
    type: Literal["job"] = "job"
    properties: dict[str, Any]
    due: AwareDatetime | None
    memories: list[str]


class SpaceEnd(Input):
    type: Literal["end of space"] = "end of space"
    # Null if the records show the whole space at one moment. What was recorded later may lack some of its links.
    unsettled_since: AwareDatetime | None


class End(Input):
    type: Literal["end"] = "end"
    began_at: AwareDatetime


Record = Header | SpaceStart | NodeRecord | PartRecord | Content | RelationshipRecord | JobRecord | SpaceEnd | End
AnyRecord = Annotated[Record, Field(discriminator="type")]
