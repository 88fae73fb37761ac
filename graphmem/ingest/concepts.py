"""Define concepts, file them under each other, and delete them."""

from collections.abc import Mapping
from typing import Any

from graphmem.backend import Backend
from graphmem.errors import InvalidInput
from graphmem.ingest import delete, drafting, update
from graphmem.ingest.upsert import upsert
from graphmem.language.names import name_key
from graphmem.model.concepts import top_down
from graphmem.model.drafts import Draft
from graphmem.model.records import Deleted, Memory
from graphmem.model.relations import BY_USER
from graphmem.model.scope import Scope
from graphmem.model.values import NOT_GIVEN, NotGiven, checked
from graphmem.store import concepts, lineage, memories, relations
from graphmem.store.database import Reader
from graphmem.store.relations import Edge
from graphmem.store.spaces import Change


def define(
    backend: Backend, scope: Scope, name: str, parent: Memory | NotGiven | None, fields: Mapping[str, Any]
) -> Memory:
    def find(reader: Reader) -> Memory | None:
        key = name_key(drafting.guarded(name, backend.settings, []))
        return next((own for own in concepts.named(reader, [scope.home.key], key) if not own.shared_from), None)

    def place(change: Change, concept: Memory) -> Memory:
        if concept.status == "archived":
            lineage.set_archived(change, [concept.id], None)
            lineage.refresh_status(change, [concept.id])
            change.enqueue("link", [concept.id])
        if parent is not NOT_GIVEN:
            file_under(change, concept, parent)
        return update.locked(change, concept.id)

    known = find(backend.db)
    # It keeps the spelling that it has; `update` renames.
    draft = checked(Draft, {**fields, "kind": "concept", "title": known.title if known else name})
    return upsert(backend, scope, draft, known, find, place)


def file_under(change: Change, concept: Memory, parent: Memory | None) -> None:
    if parent:
        if update.locked(change, parent.id).scope != concept.scope:
            raise InvalidInput(
                f"{parent.title!r} is a concept of {parent.scope}, and nothing stored may cross a space. "
                f"Define it in {concept.scope} too."
            )
        if concept.id in (parent.id, *concepts.above(change, parent.id)):
            raise InvalidInput(f"{concept.title!r} can't be a part of {parent.title!r}: it would be a part of itself.")
    concepts.unfile(change, concept.id)
    relations.connect(change, [Edge(concept.id, "PART_OF", parent.id, BY_USER)] if parent else [])


def remove(backend: Backend, concept: Memory, *, recursive: bool) -> Deleted:
    """Sub-concepts go too, or else move up to its parent."""

    def work(change: Change) -> tuple[int, list[str]]:
        below = concepts.below(change, concept.id)
        doomed = top_down([concept.id], below) if recursive else [concept.id]
        for parent in [] if recursive else list(concepts.above(change, concept.id))[:1]:
            orphans = [id for id, above in below.items() if above == concept.id and id != parent]
            relations.connect(change, [Edge(id, "PART_OF", parent, BY_USER) for id in orphans])
        return len(doomed), delete.erase(backend, change, doomed)

    count, reopened = backend.change(concept.scope, work)
    restored = [memory for memory in memories.load(backend.db, reopened).values() if memory.status == "current"]
    return Deleted(count=count, restored=restored)
