"""The types of relation between memories."""

from collections.abc import Sequence
from typing import NamedTuple

from pydantic import Field

from graphmem.errors import InvalidInput
from graphmem.model import limits
from graphmem.model.values import Fraction, Input, Line, Name, Names


class RelationType(NamedTuple):
    name: str
    inverse: str
    weight: float  # the share of a hit's score that a walk carries across a relation of full strength

    @property
    def declared_inverse(self) -> str | None:
        """Stored on each relation of a user's own type, so that it can be read with no look-up."""
        return None if self.name.upper() in TYPES else self.inverse


LINKABLE = (
    RelationType("extends", "extended_by", 0.9),
    RelationType("defines", "defined_by", 0.9),
    RelationType("supports", "supported_by", 0.8),
    RelationType("contradicts", "contradicts", 0.8),
    RelationType("causes", "caused_by", 0.85),
    RelationType("depends_on", "depended_on_by", 0.85),
    RelationType("exemplifies", "exemplified_by", 0.75),
    RelationType("part_of", "has_part", 0.8),
    RelationType("references", "referenced_by", 0.8),
    RelationType("similar_to", "similar_to", 0.6),
)
# These say where a memory comes from and what it retired, so `link` does not draw them.
LINEAGE = (
    RelationType("supersedes", "superseded_by", 0),
    RelationType("merged_from", "merged_into", 0),
    RelationType("derived_from", "source_of", 0),
)
TYPES = {relation.name.upper(): relation for relation in (*LINKABLE, *LINEAGE)}
DECLARED_WEIGHT = 0.8
RESERVED = frozenset(
    "next previous mentions alias_of has_passage version_of in_thread in_collection child_of for about".split()
).union(*((relation.name, relation.inverse) for relation in TYPES.values()))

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
    inverse: str | None

    @property
    def relation(self) -> RelationType:
        return TYPES.get(self.type) or RelationType(self.type.lower(), self.inverse or "", DECLARED_WEIGHT)

    @property
    def name(self) -> str:
        return self.relation.name if self.outgoing else self.relation.inverse


class LinkArgs(Input):
    relation: Name
    strength: Fraction = 1.0
    reason: Line | None = None


class RelatedArgs(Input):
    depth: int = Field(ge=1, le=limits.DEPTH, strict=True)
    limit: int = Field(ge=1, le=limits.PAGE, strict=True)
    relations: Names | None


def linkable(name: str, types: Sequence[RelationType]) -> tuple[RelationType, bool]:
    """The relation with this name, and whether the name reads it forwards."""
    for relation in types:
        if name.lower() in (relation.name, relation.inverse):
            return relation, name.lower() == relation.name
    known = ", ".join(relation.name for relation in types)
    raise InvalidInput(f"{name!r} is not a relation that can be linked. Use {known}, or call supersede or merge.")
