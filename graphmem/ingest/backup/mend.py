"""Finish a restored space, which may hold newer memories, or have been exported while it changed."""

from datetime import UTC, datetime
from functools import partial

from graphmem.backend import Backend
from graphmem.evolve import keys
from graphmem.evolve.collections.erasing import erasing
from graphmem.evolve.collections.tree import Tree
from graphmem.evolve.media import originals
from graphmem.model.scope import Space
from graphmem.store import concepts, erasure, lineage, memories, relations
from graphmem.store.backup import mending
from graphmem.store.imports import BY_IMPORT
from graphmem.store.relations import Edge
from graphmem.store.spaces import Change

_THREADS_AT_ONCE = 100


def mend(backend: Backend, space: Space, exported_at: datetime, unsettled_since: datetime | None) -> int:
    """Returns how many of the added memories were dropped again, since their sources no longer bear them out."""
    run = partial(backend.change, space, repeatable=True)
    if backend.change(space, mending.has_older_memories, repeatable=True):
        unsettled_since = datetime.min.replace(tzinfo=UTC)
    dropped = 0
    while unsettled_since and (count := backend.change(space, partial(_drop_unfounded, exported_at=exported_at))):
        dropped += count
    if unsettled_since:
        run(mending.rethread)
        run(mending.drop_unmentioned)
        run(_refile)
        originals.discard_released(backend, space)
    threads = backend.change(space, mending.threads_added_to, repeatable=True)
    for start in range(0, len(threads), _THREADS_AT_ONCE):
        run(partial(mending.rechain, ids=threads[start : start + _THREADS_AT_ONCE]))
    while run(partial(_settle_some, exported_at=exported_at, since=unsettled_since)):
        pass
    return dropped


def _drop_unfounded(change: Change, exported_at: datetime) -> int:
    if ids := mending.unfounded(change, exported_at):
        freed = lineage.retired_by(change, ids)
        with erasing(change, ids):
            erasure.remove(change, ids)
        lineage.refresh_status(change, freed)
        change.jobs = [job for job in change.jobs if not job["job"]["needs"]]  # a restore calls no LLM
    return len(ids)


def _refile(change: Change) -> None:
    mending.refile(change)
    tree = Tree.read(change, change.space)
    tree.prune(all_have_arrived=True)
    tree.save(change)


def _settle_some(change: Change, exported_at: datetime, since: datetime | None) -> bool:
    """Whether there was anything left to settle."""
    ids = mending.take_added(change)
    change.touch_all()
    for space, stale in mending.outdated_originals(change, ids or [], exported_at).items():
        change.across(space).touch(stale)  # so that their copies follow
    if ids and since:
        outnamed = concepts.namesakes(change, ids)
        reason = "its name was defined again"
        relations.connect(
            change, [Edge(new, "SUPERSEDES", old, BY_IMPORT, reason=reason, since=change.now) for old, new in outnamed]
        )
        lineage.refresh_status(change, [*ids, *lineage.retired_by(change, ids)])
        loose = [m for m in memories.load(change, ids).values() if (m.updated_at or m.recorded_at) >= since]
        keys.chain(change, loose)
        if loose:
            change.enqueue("link", [memory.id for memory in loose])
    return ids is not None
