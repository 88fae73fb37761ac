"""Change a memory under its own id, keeping what it held before."""

from datetime import datetime
from typing import Any

from graphmem.backend import Backend
from graphmem.errors import InvalidInput, NotFound, ReadOnly
from graphmem.evolve import asking, document_summary, indexing, makers, merge, truth
from graphmem.evolve.collections import curating
from graphmem.evolve.enrichment import queue
from graphmem.evolve.learning.upkeep import require_editable
from graphmem.ingest import drafting, threads
from graphmem.ingest.delete import erase
from graphmem.language.voices import cues_of
from graphmem.model.drafts import Edit
from graphmem.model.records import Memory, MemoryOrId
from graphmem.model.relations import BY_KEY, BY_MODEL, BY_SIMILARITY, BY_WORDING
from graphmem.model.scope import Scope
from graphmem.store import (
    annotations,
    concepts,
    derivations,
    entities,
    filings,
    jobs,
    lineage,
    memories,
    passages,
    relations,
    reuse,
    summaries,
)
from graphmem.store.spaces import Change

Wording = tuple[str | None, str, tuple[int, ...]]
Prepared = dict[Wording, indexing.Embedded]


def update(backend: Backend, scope: Scope, memory: MemoryOrId, edit: Edit) -> Memory:
    if not edit.model_fields_set:
        raise InvalidInput("Say what to change, such as text= or tags=.")
    old = memories.owned(backend.db, scope, memory)
    require_editable(old, edit.model_fields_set)
    fields = drafting.given_fields(edit, backend.settings, datetime.now(backend.settings.zone))
    new = drafting.edited(old, fields)
    # Embed before taking the lock.
    prepared: Prepared = {}
    if wording(new) != wording(old):
        prepared[wording(new)] = indexing.embed(backend, [new], again=True)[0]
    return backend.change(old.scope, lambda change: apply(backend, change, old.id, fields, prepared), repeatable=True)


def apply(backend: Backend, change: Change, id: str, fields: dict[str, Any], prepared: Prepared) -> Memory:
    if "collections" in fields:
        curating.refile(change, locked(change, id), fields["collections"])
    old = locked(change, id)
    if old.origin or old.made_by == summaries.MADE_BY:
        raise ReadOnly(f"Memory {id} follows {'its original' if old.origin else 'its thread'}, and can't be updated.")
    new = drafting.edited(old, fields)
    if new == old:
        return old
    concepts.require_free_name(change, old, new)
    if wording(new) != wording(old) or new.at != old.at:
        old = _without_enrichment(backend, change, old)
        new = drafting.edited(old, fields)
    new = new.model_copy(update={"updated_at": change.tick()})
    if wording(new) != wording(old) and not asking.may_read(backend, old):
        new = new.model_copy(update={"llm": None})
    reopened = leave_restatement(change, old)
    if old.merged_from:
        lineage.note_edits(change, id, {*lineage.marks(change, [id])[id].edited, *fields})
    memories.save_version(change, id, change.now)
    if reworded := wording(new) != wording(old):
        embedded = prepared.get(wording(new)) or indexing.embed(backend, [new], again=True)[0]
        gained = reuse.carry_over(change, old, new, indexing.passages_of(new, embedded))
    memories.rewrite(change, old, new)
    if reworded:
        entities.unmention(change, [id])
        filings.release(change, id, even_by_hand=False)
        indexing.index(change, [gained])
    else:
        passages.relabel(change, id, " ".join(cues_of(new)))
    unlinked = relations.drop_made_by(change, id, [BY_KEY, BY_WORDING, *[BY_SIMILARITY] * reworded])
    reopened += [link.other for link in unlinked if link.type != "DEFINES"]
    if reworded:
        reopened += merge.rebuild(backend, change, lineage.merges_of(change, [id]), erasing=False)
    truth.reconsider(backend, change, [id, *reopened])
    new = locked(change, id)
    if (new.kind, new.text) != (old.kind, old.text):
        document_summary.request(backend, change, [new])
    threads.after_update(backend, change, old, new)
    makers.after_update(backend, change, new)
    if backend.llm and (reworded or new.at != old.at) and asking.may_read(backend, new):
        queue.enqueue(change, [new], backend.llm.name)
    return new


def _without_enrichment(backend: Backend, change: Change, memory: Memory) -> Memory:
    """Drop what a model made of a memory's wording and date, which are about to change."""
    if not (memory.llm or memory.is_drawn):
        return memory
    if drawn := [fact.id for fact in derivations.made_from(change, [memory.id]) if fact.is_drawn]:
        erase(backend, change, drawn)
    annotations.drop(change, [memory.id])
    annotations.unmark(change, memory.id)
    jobs.drop_for(change, [memory.id], "enrich")
    unlinked = relations.drop_made_by(change, memory.id, [BY_MODEL])
    truth.reconsider(backend, change, [memory.id, *(link.other for link in unlinked)])
    return locked(change, memory.id)


def locked(change: Change, id: str) -> Memory:
    """The memory as it is now that nobody else can change it."""
    if memory := memories.load(change, [id]).get(id):
        return memory
    raise NotFound(f"Memory {id} was deleted meanwhile.")


def leave_restatement(change: Change, memory: Memory) -> list[str]:
    """Take apart a job's merge of this memory, so that a person's change to it is not hidden behind the merge."""
    merges = lineage.merges_of(change, [memory.id])
    marks = lineage.marks(change, (merged.id for merged in merges))
    return [id for merged in merges if marks[merged.id].restatement for id in merge.dissolve(change, merged)]


def wording(memory: Memory) -> Wording:
    """All that its passages depend on."""
    return memory.title, memory.text, memory.openings
