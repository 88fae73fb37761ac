"""Concepts: a name with its definition, in a tree."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from graphmem.model import limits
from graphmem.model.records import Memory
from graphmem.model.values import Input, Line


class Concept(Memory):
    """A memory of the kind "concept". `path` holds the names from the root down to its own."""

    parent: str | None = None
    path: list[str]
    children: list["Concept"] = Field(default_factory=list)

    @property
    def name(self) -> str:
        return self.title or ""

    @property
    def definition(self) -> str:
        return self.text

    def __repr_args__(self) -> Iterable[tuple[str, Any]]:
        return [(name, getattr(self, name)) for name in ("id", "name", "definition", "path")]


def _short(name: str) -> str:
    if len(name := " ".join(name.split())) > limits.CONCEPT_CHARACTERS:
        raise ValueError(f"has {len(name):,} characters, and the limit is {limits.CONCEPT_CHARACTERS}")
    return name


ConceptName = Annotated[Line, AfterValidator(_short)]


class Naming(Input):
    name: ConceptName


def top_down(roots: Iterable[str], parents: Mapping[str, str | None]) -> list[str]:
    """The roots and all below them, each after its parent."""
    children: dict[str | None, list[str]] = defaultdict(list)
    for id, parent in parents.items():
        children[parent].append(id)
    found = list(roots)
    seen = set(found)
    for id in found:
        found.extend(child for child in children[id] if child not in seen)
    return found
