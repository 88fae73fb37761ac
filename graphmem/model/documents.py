"""Documents, and what became of each in a run over many."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, TypedDict

from pydantic import StrictBool

from graphmem.model.filters import Listing
from graphmem.model.places import Place
from graphmem.model.records import Memory, Record
from graphmem.model.values import Encoding, Fraction, Input, Line, Metadata, Names, Text, Time, When

SourceType = Literal["file", "url", "text"]
State = Literal["added", "updated", "unchanged", "changed", "missing", "failed", "skipped"]


class Provenance(Record):
    """Where a document's text came from. All None for a memory that was merely given the kind."""

    source: str | None = None
    source_type: SourceType | None = None
    format: str | None = None
    encoding: str | None = None
    checksum: str | None = None
    source_title: str | None = None
    needs_update: bool = False
    checked_at: datetime | None = None
    problem: str | None = None


class Document(Memory, Provenance):
    """A memory of the kind "document". docs/documents.md describes each field."""


class Excerpt(Record):
    text: str
    place: Place


class Outcome(Record):
    source: str
    state: State
    id: str | None = None
    reason: str | None = None


class DocumentDetails(TypedDict, total=False):
    tags: Sequence[str] | None
    metadata: Mapping[str, Any] | None
    at: When | None
    importance: float | None
    enrich: bool


class Filing(Input):
    """What a caller says of a document. Whatever is None stays as it is."""

    title: Line | None = None
    tags: Names | None = None
    metadata: Metadata | None = None
    at: Time | None = None
    importance: Fraction | None = None
    enrich: StrictBool = True
    encoding: Encoding | None = None

    @property
    def details(self) -> dict[str, Any]:
        return {name: value for name, value in self if value is not None and name not in ("enrich", "encoding")}


class FolderFiling(Filing):
    title: None = None
    encoding: None = None


class DocumentPage(Listing):
    needs_update: StrictBool | None
    tags: Names | None


class GivenText(Input):
    text: Text
    source: Line | None
    format: Literal["markdown", "text", "html"]
