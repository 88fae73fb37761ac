"""Memories that are made from others, and say from which."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

from graphmem.evolve import indexing
from graphmem.language.dates import happened
from graphmem.model.records import Memory, common_llm
from graphmem.store import derivations, entities, memories, passages
from graphmem.store.passages import Passage
from graphmem.store.spaces import Change, new_id


def draft(sources: Sequence[Memory], made_by: str, *, text: str, kind: str, **fields: Any) -> Memory:
    """Dated as the last of its sources, and open to an LLM only if they all are."""
    last = max(sources, key=lambda source: source.order)
    usual = {
        "id": new_id(),
        "scope": last.scope,
        "at": last.at,
        "recorded_at": datetime.now(UTC),
        "happened": happened(text, fields.get("at", last.at)),
        "sources": list(dict.fromkeys(source.id for source in sources)),
        "llm": common_llm(sources),
    }
    return Memory(text=text, kind=kind, made_by=made_by, **usual | fields)


def unchanged(change: Change, as_read: Iterable[Memory]) -> bool:
    """Whether none of these has been updated or deleted since it was read."""
    before = list(as_read)
    now = memories.load(change, (memory.id for memory in before))
    return all(memory.id in now and memories.is_as_read(now[memory.id], memory) for memory in before)


def store(change: Change, memory: Memory, prepared: Sequence[Passage]) -> Memory:
    memory = memory.model_copy(update={"recorded_at": change.tick()})
    memories.create(change, [memory])
    indexing.index(change, [prepared])
    derivations.draw(change, memory)
    return memory


def revise(change: Change, old: Memory, new: Memory, prepared: Sequence[Passage]) -> Memory:
    """Put `new` under the id of `old`, which becomes a version. The sources of that stay tied to it, for erasure."""
    new = new.model_copy(update={"id": old.id, "recorded_at": old.recorded_at, "updated_at": change.tick()})
    memories.save_version(change, old.id, change.now)
    passages.retire(change, old.id)
    memories.rewrite(change, old, new)
    entities.unmention(change, [old.id])
    indexing.index(change, [[passage._replace(memory=old.id) for passage in prepared]])
    derivations.draw(change, new)
    return new
