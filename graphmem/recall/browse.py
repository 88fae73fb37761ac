"""Reads that need no query: pages, counts, history and neighbours."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from graphmem.backend import Backend
from graphmem.errors import InvalidInput
from graphmem.evolve import vocabulary
from graphmem.model.filters import Filters, Page, Selection
from graphmem.model.records import Memory, MemoryOrId, Related
from graphmem.model.relations import TYPES, RelatedArgs
from graphmem.model.scope import Scope, Space
from graphmem.recall import selecting
from graphmem.store import annotations, indexes, lineage, memories, relations, spaces
from graphmem.store.database import Reader


def page(backend: Backend, scope: Scope, asked: Page, after: MemoryOrId | None) -> list[Memory]:
    # A Memory marks its place even if it has been deleted since.
    start = after if after is None or isinstance(after, Memory) else memories.readable(backend.db, scope, after)
    selection = selecting.for_listing(asked, datetime.now(backend.settings.zone))
    found = [
        memory
        for space in spaces.owned(backend.db, scope)
        for memory in memories.page(backend.db, space, selection, start, asked.limit, backwards=asked.newest_first)
    ]
    return sorted(found, key=lambda memory: (memory.recorded_at, memory.id), reverse=asked.newest_first)[: asked.limit]


def pages(backend: Backend, scope: Scope, asked: Page) -> Iterator[list[Memory]]:
    found = page(backend, scope, asked, None)
    while found:
        yield found
        found = page(backend, scope, asked, found[-1]) if len(found) == asked.limit else []


def count(backend: Backend, scope: Scope, filters: Filters) -> int:
    selection = selecting.for_listing(filters, datetime.now(backend.settings.zone))
    return sum(memories.count(backend.db, space, selection) for space in spaces.owned(backend.db, scope))


def to_clear(backend: Backend, scope: Scope, filters: Filters) -> dict[Space, list[str]]:
    if blank := [name for name in filters.model_fields_set if getattr(filters, name) in (None, [], {})]:
        raise InvalidInput(f"{blank[0]} is empty, so this would clear everything. Leave it out if you mean that.")
    selection = selecting.for_listing(filters, datetime.now(backend.settings.zone), clearing=True)
    return {space: _to_clear_in(backend.db, space, selection) for space in spaces.owned(backend.db, scope)}


def _to_clear_in(db: Reader, space: Space, selection: Selection) -> list[str]:
    """A job's merge has the tags and dates of all its sources. Those that match go, and it goes only with the last."""
    chosen = dict.fromkeys(memories.selected_ids(db, space, selection))
    merges = lineage.restatements_in(db, list(chosen))
    sources = [id for ids in merges.values() for id in ids]
    chosen |= dict.fromkeys(indexes.admitted(db, sources, replace(selection, statuses=selecting.EVERY_STATUS)))
    return [id for id in chosen if all(source in chosen for source in merges.get(id, []))]


def history(backend: Backend, scope: Scope, memory: MemoryOrId) -> list[Memory]:
    family = lineage.family(backend.db, memories.readable(backend.db, scope, memory).id)
    versions = memories.versions(backend.db, [member.id for member in family if member.updated_at])
    if annotated := [member for member in family if member.summary or member.keywords or member.inferred_tags]:
        versions += annotations.earlier_states(backend.db, annotated)
    return [
        step
        for member in sorted(family, key=lambda member: member.order)
        for step in (*(version for version in versions if version.id == member.id), member)
    ]


def related(backend: Backend, scope: Scope, memory: MemoryOrId, asked: RelatedArgs) -> list[Related]:
    start = memories.readable(backend.db, scope, memory)
    types = [*TYPES.values(), *(vocabulary.of(backend.db, start.scope).relations if asked.relations else ())]
    known = {name for relation in types for name in (relation.name, relation.inverse)}
    if unknown := set(asked.relations or ()) - known:
        raise InvalidInput(f"{min(unknown)!r} is not a relation. Use {', '.join(sorted(known))}.")
    found: list[Related] = []
    seen, frontier = [start.id], [start.id]
    for depth in range(1, asked.depth + 1):
        steps = relations.around(backend.db, start.scope.key, frontier, seen, asked.relations, asked.limit - len(found))
        reached = memories.load(backend.db, (link.other for _, link, _ in steps))
        stated = {link.other for _, link, _ in steps if link.by != "similarity"}
        found += [
            Related(
                memory=reached[link.other],
                relation=link.name,
                strength=link.strength,
                reason=reason,
                by=link.by,
                source=source,
                depth=depth,
            )
            for source, link, reason in steps
            if link.other in reached and (link.by != "similarity" or link.other not in stated)
        ]
        frontier = list(reached)
        seen += frontier
    return found
