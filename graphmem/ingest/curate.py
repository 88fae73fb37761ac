"""What a person decides about stored memories: links, corrections, archiving and merges. No job undoes these."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from graphmem.backend import Backend
from graphmem.errors import InvalidInput
from graphmem.evolve import forgetting, indexing, keys, merge, truth, vocabulary
from graphmem.evolve.learning.upkeep import require_editable
from graphmem.ingest import drafting, reviewing, threads
from graphmem.ingest.delete import erase
from graphmem.ingest.update import leave_restatement, locked
from graphmem.model.drafts import Edit
from graphmem.model.records import Memory, MemoryOrId
from graphmem.model.relations import BY_USER, LinkArgs, linkable
from graphmem.model.scope import Scope
from graphmem.model.values import checked
from graphmem.store import concepts, lineage, memories, relations
from graphmem.store.relations import Edge
from graphmem.store.spaces import Change, new_id


def _together(backend: Backend, scope: Scope, given: Sequence[MemoryOrId]) -> list[Memory]:
    found = [memories.owned(backend.db, scope, memory) for memory in given]
    if len({memory.id for memory in found}) < len(found):
        raise InvalidInput("The same memory was given twice.")
    if len({memory.scope for memory in found}) > 1:
        raise InvalidInput("These memories are in different spaces, and nothing stored may cross a space.")
    return found


def _changing(backend: Backend, memory: Memory, work: Callable[[Change, Memory], object]) -> Memory:
    def transact(change: Change) -> Memory:
        work(change, locked(change, memory.id))
        return locked(change, memory.id)

    return backend.change(memory.scope, transact)


def _edge(backend: Backend, ends: Sequence[Memory], relation: str) -> Edge:
    type, forwards = linkable(relation, vocabulary.of(backend.db, ends[0].scope).relations)
    source, target = ends if forwards else reversed(ends)
    return Edge(source.id, type.name.upper(), target.id, BY_USER, inverse=type.declared_inverse)


def link(backend: Backend, scope: Scope, source: MemoryOrId, target: MemoryOrId, args: LinkArgs) -> None:
    ends = _together(backend, scope, [source, target])
    reason = drafting.guarded(args.reason, backend.settings, [])
    edge = _edge(backend, ends, args.relation)._replace(strength=args.strength, reason=reason)

    def work(change: Change) -> None:
        for end in ends:
            locked(change, end.id)
        relations.connect(change, [edge])
        _pass_on_relations(change, ends)

    backend.change(ends[0].scope, work, repeatable=True)


def unlink(backend: Backend, scope: Scope, source: MemoryOrId, target: MemoryOrId, args: LinkArgs) -> bool:
    ends = _together(backend, scope, [source, target])
    edge = _edge(backend, ends, args.relation)

    def work(change: Change) -> bool:
        existed = relations.disconnect(change, edge.source, edge.type, edge.target)
        _pass_on_relations(change, ends)
        return existed

    return backend.change(ends[0].scope, work)


def _pass_on_relations(change: Change, ends: Sequence[Memory]) -> None:
    for merged in lineage.merges_of(change, [end.id for end in ends]):
        relations.disinherit(change, merged.id)
        relations.inherit(change, merged.id, merged.sources)


def _leave_merge(change: Change, memory: Memory) -> list[str]:
    """A person's merge would go on saying what its retired source says."""
    reopened = leave_restatement(change, memory)
    if merges := lineage.merges_of(change, [memory.id]):
        raise InvalidInput(f"Memory {memory.id} is merged into {merges[0].id}. Change that, or unmerge it first.")
    return reopened


def supersede(backend: Backend, scope: Scope, old: MemoryOrId, new: MemoryOrId, reason: str | None) -> Memory:
    older, newer = _together(backend, scope, [old, new])
    reason = drafting.guarded(
        checked(LinkArgs, {"relation": "supersedes", "reason": reason}).reason, backend.settings, []
    )

    def work(change: Change, older: Memory) -> None:
        reopened = _leave_merge(change, older)
        locked(change, newer.id)
        if newer.id in older.merged_from:
            raise InvalidInput("A merged memory and its source can't supersede each other. Unmerge it first.")
        if newer.order < older.order or newer.id in lineage.ancestors(change, older.id):
            lineage.reinstate(change, newer.id)
        since = min(max(newer.at, older.at), change.now)
        relations.connect(change, [Edge(newer.id, "SUPERSEDES", older.id, BY_USER, reason=reason, since=since)])
        lineage.refresh_status(change, [older.id, newer.id])
        truth.reconsider(backend, change, reopened)

    return _changing(backend, older, work)


def archive(backend: Backend, scope: Scope, memory: MemoryOrId) -> Memory:
    def work(change: Change, memory: Memory) -> None:
        reopened = _leave_merge(change, memory)
        lineage.set_archived(change, [memory.id], change.now)
        lineage.refresh_status(change, [memory.id])
        if memory.thread and not memory.made_by:
            threads.summarise_afresh(backend, change, memory.id)
        truth.reconsider(backend, change, reopened)

    return _changing(backend, memories.owned(backend.db, scope, memory), work)


def restore(backend: Backend, scope: Scope, memory: MemoryOrId) -> Memory:
    def work(change: Change, memory: Memory) -> None:
        require_editable(memory, ())
        if memory.status == "merged":
            raise InvalidInput(
                f"Memory {memory.id} was merged. Unmerge {lineage.merges_of(change, [memory.id])[0].id}."
            )
        if memory.status == "archived":
            lineage.set_archived(change, [memory.id], None)
            forgetting.mark_used(change, memory.id)
        else:
            lineage.reinstate(change, memory.id)
        lineage.refresh_status(change, [memory.id])
        if memory.kind == "concept" and (taken := concepts.namesakes(change, [memory.id])):
            raise InvalidInput(f"Memory {taken[0][1]} is now the concept {memory.title!r}. Delete that one first.")

    return _changing(backend, memories.owned(backend.db, scope, memory), work)


def merge_memories(backend: Backend, scope: Scope, given: Sequence[MemoryOrId], text: str | None) -> Memory:
    if not isinstance(given, list | tuple) or len(given) < 2:
        raise InvalidInput("Give a list of two or more memories to merge.")
    sources = _together(backend, scope, given)
    now = datetime.now(UTC)
    fields = drafting.given_fields(checked(Edit, {"text": text}), backend.settings, now)
    draft = merge.combined(sources, fields["text"], new_id(), now)
    checked(Edit, {"text": draft.text})
    prepared = indexing.prepare(backend, draft)

    def work(change: Change) -> Memory:
        for source in sources:
            _require_mergeable(source, locked(change, source.id))
        masked = list(dict.fromkeys([*draft.masked, *fields.get("masked", [])]))
        merge.store(change, draft.model_copy(update={"recorded_at": change.tick(), "masked": masked}), prepared)
        keys.chain(change, [draft])
        return locked(change, draft.id)

    return backend.change(draft.scope, work)


def _require_mergeable(as_read: Memory, source: Memory) -> None:
    if source.kind == "message":
        raise InvalidInput("Messages are never merged: a transcript stays as it was said.")
    if source.made_by:
        raise InvalidInput(f"Memory {source.id} is derived from others, and follows them. Merge those instead.")
    if source.status != "current":
        raise InvalidInput(f"Memory {source.id} is {source.status}. Only current memories can be merged.")
    if not memories.is_as_read(source, as_read):
        raise InvalidInput(f"Memory {source.id} was changed meanwhile. Merge again.")


def unmerge(backend: Backend, scope: Scope, memory: MemoryOrId) -> list[Memory]:
    target = memories.owned(backend.db, scope, memory)

    def work(change: Change) -> list[Memory]:
        merged = locked(change, target.id)
        if not merged.merged_from:
            raise InvalidInput(f"Memory {merged.id} is not a merge.")
        if outer := lineage.merges_of(change, [merged.id]):
            raise InvalidInput(f"Memory {merged.id} was merged again. Unmerge {outer[0].id} first.")
        lineage.keep_apart(change, merged.sources)
        erase(backend, change, [merged.id])
        return list(memories.load(change, merged.sources).values())

    return backend.change(target.scope, work)


def feedback(backend: Backend, scope: Scope, memory: MemoryOrId, liked: bool | None) -> None:
    target = memories.owned(backend.db, scope, memory)
    run_rules = reviewing.on_feedback(backend, scope, target, liked)

    def work(change: Change, memory: Memory) -> None:
        forgetting.record_feedback(change, memory.id, liked)
        run_rules(change)

    _changing(backend, target, work)
