"""Add a memory, or else update the one that already stands for the same thing."""

from collections.abc import Callable
from datetime import datetime
from typing import TypeVar

from graphmem.backend import Backend
from graphmem.errors import NotFound
from graphmem.evolve import indexing
from graphmem.ingest import add, drafting, update
from graphmem.model.drafts import Draft
from graphmem.model.records import Memory
from graphmem.model.scope import Scope
from graphmem.store.database import Reader
from graphmem.store.spaces import Change

T = TypeVar("T")


def upsert(
    backend: Backend,
    scope: Scope,
    draft: Draft,
    known: Memory | None,
    find: Callable[[Reader], Memory | None],
    then: Callable[[Change, Memory], T],
) -> T:
    """`known` is what `find` found before the lock. `then` runs in the same transaction, and may undo it by raising."""
    scope.require_writable()
    now = datetime.now(backend.settings.zone)
    pending = add.Pending(
        *drafting.drafted(draft, scope, backend.settings, now, backend.llm.endpoint if backend.llm else None)
    )
    fields = {name: getattr(pending.memory, name) for name in pending.given}
    fields |= {"importance_by": "user"} if "importance" in fields else {}
    fields |= {} if draft.enrich else {"llm": None, "withheld": True}
    new = drafting.edited(known, fields) if known else pending.memory
    prepared: update.Prepared = {}
    if known is None or update.wording(known) != update.wording(new):
        prepared[update.wording(new)] = indexing.embed(backend, [new], again=known is not None)[0]

    def work(change: Change) -> T:
        if stored := find(change):
            return then(change, update.apply(backend, change, stored.id, fields, prepared))
        if known:
            raise NotFound(f"Memory {known.id} was deleted meanwhile.")
        embedded = prepared[update.wording(new)]
        (added,) = add.store(backend, change, scope, [pending], [embedded], [indexing.passages_of(new, embedded)])
        return then(change, added)

    return backend.change(known.scope if known else scope.home, work, repeatable=True)
