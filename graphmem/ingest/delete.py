"""Delete memories, and leave the store as if they had never been added."""

from collections.abc import Mapping, Sequence
from functools import partial

from graphmem.backend import Backend
from graphmem.evolve import makers, merge, truth
from graphmem.evolve.collections.erasing import erasing
from graphmem.evolve.media import originals
from graphmem.model.records import Deleted, Memory, MemoryOrId
from graphmem.model.scope import Scope, Space
from graphmem.store import derivations, erasure, lineage, memories, summaries
from graphmem.store.spaces import Change

_BATCH = 1000


def delete(backend: Backend, scope: Scope, memory: MemoryOrId, history: bool) -> Deleted:
    target = memories.owned(backend.db, scope, memory)
    if history:
        ids = [member.id for member in lineage.family(backend.db, target.id)]
    else:
        # A job's merge holds the very words of its sources, so they go with it.
        ids = [target.id, *lineage.restatements_in(backend.db, [target.id]).get(target.id, [])]
    deleted = delete_all(backend, {target.scope: ids}, dry_run=False)
    return deleted.model_copy(update={"sources": target.sources if target.made_by else []})


def delete_all(backend: Backend, ids: Mapping[Space, Sequence[str]], dry_run: bool) -> Deleted:
    count = sum(map(len, ids.values()))
    if dry_run:
        return Deleted(count=count)
    reopened: list[str] = []
    for space, doomed in ids.items():
        for start in range(0, len(doomed), _BATCH):
            batch = doomed[start : start + _BATCH]
            reopened += backend.change(space, partial(_delete, backend, ids=batch), repeatable=True)
        originals.discard_released(backend, space)
    restored = [memory for memory in memories.load(backend.db, reopened).values() if memory.status == "current"]
    return Deleted(count=count, restored=restored)


def _delete(backend: Backend, change: Change, ids: Sequence[str]) -> list[str]:
    derivations.close_to_facts(change, ids)
    return erase(backend, change, ids)


def erase(backend: Backend, change: Change, ids: Sequence[str]) -> list[str]:
    """Returns the memories that these had retired."""
    asked = set(ids)
    made = summaries.covering(change, ids)
    made += derivations.descendants(change, [*ids, *(summary.id for summary in made)])
    made = [memory for memory in made if memory.id not in asked]
    ids = [*ids, *(memory.id for memory in made)]
    gone = set(ids)
    merges: list[Memory] = [merged for merged in lineage.merges_of(change, ids) if merged.id not in gone]
    retired = [id for id in lineage.retired_by(change, ids) if id not in gone]
    with erasing(change, ids):
        erasure.remove(change, ids)
        truth.reconsider(backend, change, retired + merge.rebuild(backend, change, merges, erasing=True))
        makers.after_erasure(backend, change, made)
    return retired
