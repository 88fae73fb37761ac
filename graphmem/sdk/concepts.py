"""`mem.concepts`. docs/concepts.md is its manual."""

from collections.abc import Mapping, Sequence
from typing import Any

from graphmem.ingest import concepts as writing
from graphmem.model.concepts import Concept, Naming
from graphmem.model.records import Deleted, Memory, MemoryOrId
from graphmem.model.values import NOT_GIVEN, NotGiven, When, checked, flag
from graphmem.recall import concepts as reading
from graphmem.sdk.parts import Part
from graphmem.store import memories
from graphmem.store.database import Reader


class Concepts(Part):
    """A concept is given by its name, in any case, by its id, or as itself."""

    def define(
        self,
        name: str,
        definition: str,
        *,
        parent: MemoryOrId | NotGiven | None = NOT_GIVEN,
        tags: Sequence[str] | None = None,
        metadata: Mapping[str, Any] | None = None,
        at: When | None = None,
        importance: float | None = None,
        enrich: bool = True,
    ) -> Concept:
        """Define a name. Defining it again keeps its id, its history and whatever is not given."""
        name = checked(Naming, {"name": name}).name
        fields = {"tags": tags, "metadata": metadata, "at": at, "importance": importance, "enrich": enrich}
        with self._runtime.call() as backend:
            above = parent if parent is NOT_GIVEN or parent is None else reading.find(backend.db, self._scope, parent)
            concept = writing.define(backend, self._scope, name, above, {"text": definition, **fields})
            return reading.branch(backend.db, concept)

    def get(self, concept: MemoryOrId) -> Concept:
        """With all its sub-concepts."""
        with self._runtime.call() as backend:
            return reading.branch(backend.db, reading.find(backend.db, self._scope, concept))

    def tree(self) -> list[Concept]:
        """The concepts that are part of no other, by name, each with its sub-concepts."""
        with self._runtime.call() as backend:
            return reading.tree(backend.db, self._scope)

    def move(self, concept: MemoryOrId, parent: MemoryOrId | None) -> Concept:
        """File it under another concept, or with None under none."""
        with self._runtime.call() as backend:
            own = self._own(backend.db, concept)
            above = None if parent is None else reading.find(backend.db, self._scope, parent)
            backend.change(own.scope, lambda change: writing.file_under(change, own, above), repeatable=True)
            return reading.branch(backend.db, own)

    def delete(self, concept: MemoryOrId, *, recursive: bool = False) -> Deleted:
        """Erase it with its history. Its sub-concepts move up to its parent, unless `recursive` erases them too."""
        with self._runtime.call() as backend:
            return writing.remove(backend, self._own(backend.db, concept), recursive=flag("recursive", recursive))

    def _own(self, db: Reader, concept: MemoryOrId) -> Memory:
        return memories.owned(db, self._scope, reading.find(db, self._scope, concept))
