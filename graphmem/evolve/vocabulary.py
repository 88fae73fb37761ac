"""The types of relation and of entity that hold in a space: the built-in ones, and those that users declare."""

from typing import NamedTuple

from graphmem.model.llm import DeclaredType
from graphmem.model.relations import DECLARED_WEIGHT, LINKABLE, RelationType
from graphmem.model.scope import Space
from graphmem.store import config
from graphmem.store.database import Reader

TOPIC = "type"
_ENTITY_TYPES = ("person", "place", "organisation", "product", "event", "other")


class Vocabulary(NamedTuple):
    declared: list[DeclaredType]

    @property
    def relations(self) -> list[RelationType]:
        own = [type for type in self.declared if type.of == "relation"]
        return [*LINKABLE, *(RelationType(type.name, type.inverse or type.name, DECLARED_WEIGHT) for type in own)]

    @property
    def offered_relations(self) -> dict[str, RelationType]:
        """Those among which a model chooses. Similarity is measured."""
        return {type.name: type for type in self.relations if type.name != "similar_to"}

    @property
    def entities(self) -> list[str]:
        return [*(type.name for type in self.declared if type.of == "entity"), *_ENTITY_TYPES]

    def described(self, of: str) -> list[str]:
        told = {type.name: f"{type.name}: {type.description}" for type in self.declared if type.of == of}
        names = self.offered_relations if of == "relation" else dict.fromkeys(self.entities)
        return [told.get(name, name) for name in names]


def of(reader: Reader, space: Space) -> Vocabulary:
    return Vocabulary([DeclaredType(**stored) for stored in config.applying(reader, space, TOPIC).values()])
