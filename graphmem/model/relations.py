"""The types of relation between memories."""

from typing import NamedTuple

from pydantic import Field

from graphmem.errors import InvalidInput
from graphmem.model import limits
from graphmem.model.values import Fraction, Input, Line, Name, Names


class RelationType(NamedTuple):
    name: str
    inverse: str
    weight: float  # the share of a hit's score that a walk carries across a relation of full strength


LINKABLE = (
    RelationType("extends", "extended_by", 0.9),
    RelationType("defines", "defined_by", 0.9),
    RelationType("supports", "supported_by", 0.8),
    RelationType("contradicts", "contradicts", 0.8),
    RelationType("causes", "caused_by", 0.85),
    RelationType("depends_on", "depended_on_by", 0.85),
    RelationType("exemplifies", "exemplified_by", 0.75),
    RelationType("part_of", "has_part", 0.8),
    RelationType("similar_to", "similar_to", 0.6),
)
# These say where a memory comes from and what it retired, so `link` does not draw them.
LINEAGE = (
    RelationType("supersedes", "superseded_by", 0),
    RelationType("merged_from", "merged_into", 0),
    RelationType("derived_from", "source_of", 0),
)
TYPES = {relation.name.upper(): relation for relation in (*LINKABLE, *LINEAGE)}

BY_MODEL = "model"
BY_USER = "user"
BY_KEY = "key"
BY_WORDING = "wording"
BY_SIMILARITY = "similarity"


class Link(NamedTuple):
    """A stored relation, seen from one of its ends."""

    type: str
    outgoing: bool
    other: str
    strength: float
    by: str

    @property
    def name(self) -> str:
        relation = TYPES[self.type]
        return relation.name if self.outgoing else relation.inverse


class LinkArgs(Input):
    relation: Name
    strength: Fraction = 1.0
    reason: Line | None = None


class RelatedArgs(Input):
    depth: int = Field(ge=1, le=limits.DEPTH, strict=True)
    limit: int = Field(ge=1, le=limits.PAGE, strict=True)
    relations: Names | None


def linkable(name: str) -> tuple[RelationType, bool]:
    """The relation with this name, and whether the name reads it forwards."""
    for relation in LINKABLE:
        if name.lower() in (relation.name, relation.inverse):
            return relation, name.lower() == relation.name
    known = ", ".join(relation.name for relation in LINKABLE)
    raise InvalidInput(f"{name!r} is not a relation that can be linked. Use {known}, or call supersede or merge.")
