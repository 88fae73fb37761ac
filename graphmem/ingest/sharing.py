"""Give a copy of a memory to another space, and keep it in step with the original.

A copy changes in the very transaction that changes its original, so no crash can leave one behind.
"""

from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import groupby
from operator import attrgetter
from typing import Any, TypedDict

from graphmem.backend import Backend
from graphmem.errors import InvalidInput, NotFound, ReadOnly, require_known
from graphmem.evolve import indexing, makers
from graphmem.evolve.collections.erasing import erasing
from graphmem.ingest.delete import erase
from graphmem.model.records import Deleted, Memory, MemoryOrId
from graphmem.model.relations import BY_MODEL, BY_SIMILARITY, BY_WORDING
from graphmem.model.scope import Scope, Space
from graphmem.store import annotations, derivations, entities, filings, lineage, memories, passages, relations, shares
from graphmem.store.shares import Original
from graphmem.store.spaces import Change, new_id

# Not what a model has said of the original, which may be in the words of the owner's other memories.
_COPIED = (
    "kind text title tags uri metadata data landmarks author role speaker at dates happened "
    "confidence importance importance_by masked llm withheld"
).split()
# A copy of one of these would pass for the recipient's own, and their data says more than their text.
_AS_A_NOTE = ("profile", "personality", "summary")


class Recipient(TypedDict, total=False):
    user: str
    agent: str
    group: str


def _space_of(named: Recipient, scope: Scope) -> Space | None:
    require_known(named, Recipient.__annotations__)
    if "group" in named and len(named) > 1:
        raise InvalidInput("Name a group, or else a user, an agent or both.")
    return Scope(namespace=scope.namespace).narrowed(named).home if named else None


def share(backend: Backend, scope: Scope, memory: MemoryOrId, recipient: Recipient) -> Memory:
    to, given = _space_of(recipient, scope), _shareable(backend, scope, memory)
    if to is None or to == given.scope:
        raise InvalidInput("Name the user, agent or group to share it with, other than its own.")

    def work(change: Change) -> Memory:
        known = next((copy for copy in shares.copies_of(change, [given.id]) if copy.scope == to), None)
        id = known.shared_from if known and known.shared_from else _lasting(change, given.id)
        if not (original := shares.original(change, id)):
            raise NotFound(f"Memory {given.id} was deleted meanwhile.")
        blank = {"id": new_id(), "recorded_at": datetime.now(UTC), "made_by": shares.MADE_BY, "scope": to}
        copy = Memory(**blank, shared_from=id, origin=given.scope, **_content(original))
        if known:
            # As the owner gave it, with nothing that the recipient has done to it.
            return copy.model_copy(update={"id": known.id, "recorded_at": known.recorded_at})
        shares.begin_sharing(change)
        return _create(change.across(to), copy, original)

    return backend.change(given.scope, work, repeatable=True)


def unshare(backend: Backend, scope: Scope, memory: MemoryOrId, recipient: Recipient) -> Deleted:
    to, given = _space_of(recipient, scope), _shareable(backend, scope, memory)

    def work(change: Change) -> Deleted:
        copies = [copy for copy in shares.copies_of(change, [given.id]) if to in (None, copy.scope)]
        for copy in copies:
            erase(backend, change.across(copy.scope), [copy.id])
        return Deleted(count=len(copies))

    return backend.change(given.scope, work, repeatable=True)


def recipients(backend: Backend, scope: Scope, memory: MemoryOrId) -> list[Space]:
    copies = shares.copies_of(backend.db, [_shareable(backend, scope, memory).id])
    return sorted({copy.scope for copy in copies}, key=str)


def _shareable(backend: Backend, scope: Scope, memory: MemoryOrId) -> Memory:
    found = memories.owned(backend.db, scope, memory)
    if found.origin:
        raise ReadOnly(f"Memory {found.id} was shared by {found.origin}, which alone decides who has it.")
    return found


def _lasting(change: Change, id: str) -> str:
    """A job may take its own merge apart again, so the latest source, which has the same words, stands for it."""
    marks = lineage.marks(change, [id]).get(id)
    if not (marks and marks.restatement):
        return id
    sources = memories.load(change, lineage.restatements_in(change, [id])[id]).values()
    return max(sources, key=attrgetter("order")).id


def _content(original: Original) -> dict[str, Any]:
    """Archiving shows as an expiry, which leaves the recipient free to archive the copy too."""
    memory = original.content
    content = {name: getattr(memory, name) for name in _COPIED} | {"expires": original.archived_at}
    if memory.made_by and memory.kind in _AS_A_NOTE:
        return content | {"kind": "note", "role": None, "data": None, "metadata": {}}
    if memory.role in (None, "user"):
        content["speaker"] = memory.speaker or memory.author
    return content


def _create(change: Change, copy: Memory, original: Original) -> Memory:
    memories.create(change, [copy.model_copy(update={"recorded_at": change.tick()})])
    _index(change, copy, original)
    lineage.set_outdated(change, copy.id, original.outdated_at)
    lineage.refresh_status(change, [copy.id])
    return memories.load(change, [copy.id])[copy.id]


def _index(change: Change, copy: Memory, original: Original) -> None:
    if not shares.index(change, original.content.id, copy.id) and change.embedder:
        change.enqueue("embed", [copy.id], needs=indexing.embedder_need(change.embedder))
    change.enqueue("link", [copy.id])


def follow(backend: Backend, first: Change) -> None:
    """Bring up to date the copies of all that a transaction changed. What was made from a copy may be shared too."""
    while change := next((each for each in first.everywhere if each.shares and each.unfollowed), None):
        changed, change.unfollowed = change.unfollowed, set()
        for space, copies in groupby(shares.copies_of(change, changed), attrgetter("scope")):
            _follow_in(backend, first.across(space), change, [copy.id for copy in copies])


def _follow_in(backend: Backend, theirs: Change, ours: Change, ids: Sequence[str]) -> None:
    gone = []
    for copy in memories.load(theirs, ids).values():
        if original := shares.original(ours, copy.shared_from or ""):
            _revise(backend, theirs, copy, original)
        else:
            gone.append(copy.id)
    if gone:
        erase(backend, theirs, gone)


def _revise(backend: Backend, change: Change, old: Memory, original: Original) -> None:
    """A copy keeps no versions: what the owner took out is gone for the recipient."""
    new = old.model_copy(update=_content(original))
    if new != old:
        memories.rewrite(change, old, new.model_copy(update={"updated_at": change.tick()}))
        passages.relabel(change, old.id, "")
    # A recording's transcript, for one, is in its passages alone.
    if (new.title, new.text) != (old.title, old.text) or not shares.same_passages(change, original.content.id, old.id):
        _reword(backend, change, new, original)
    if lineage.set_outdated(change, old.id, original.outdated_at) or new.expires != old.expires:
        lineage.refresh_status(change, [old.id])


def _reword(backend: Backend, change: Change, copy: Memory, original: Original) -> None:
    made = derivations.descendants(change, [copy.id])
    with erasing(change, [copy.id]):
        annotations.drop(change, [copy.id])
        passages.remove(change, [copy.id])
        entities.unmention(change, [copy.id])
        relations.drop_made_by(change, copy.id, [BY_MODEL, BY_SIMILARITY, BY_WORDING])
        filings.release(change, copy.id, even_by_hand=False)
        _index(change, copy, original)
        if made:
            erase(backend, change, [memory.id for memory in made])
            makers.after_erasure(backend, change, made)
