"""A large space in little time: mixtures of real texts and their vectors, stored with no jobs."""

from datetime import UTC, datetime
from functools import partial

import numpy as np

from graphmem import GraphMem, Memory
from graphmem.evolve import indexing
from graphmem.language.passages import cut
from graphmem.model.vectors import Encoded
from graphmem.store import memories, passages
from graphmem.store.spaces import Change, new_id

_BATCH = 1000
_SECOND_WEIGHT = 0.6


def load(mem: GraphMem, texts: list[str], size: int) -> None:
    """Each memory is mostly one text, and partly another."""
    if (done := mem.count()) >= size:
        return
    backend = mem._runtime.running.backend
    vectors = np.array([encoded.vector for encoded in backend.encode(texts)])
    pairs = np.random.default_rng(0).integers(len(texts), size=(size, 2))
    for start in range(done, size, _BATCH):
        batch = [
            (f"{texts[a]}; {texts[b]}", Encoded.of(vectors[a] + _SECOND_WEIGHT * vectors[b]))
            for a, b in pairs[start : start + _BATCH]
        ]
        backend.change(mem.space, partial(_store, batch=batch))


def _store(change: Change, batch: list[tuple[str, Encoded]]) -> None:
    now = datetime.now(UTC)
    new = {
        Memory(id=new_id(), kind="note", text=text, scope=change.space, at=now, recorded_at=change.tick()): encoded
        for text, encoded in batch
    }
    memories.create(change, list(new))
    prepared = (indexing.passages_of(memory, indexing.Embedded(cut(memory.text), [new[memory]])) for memory in new)
    passages.create(change, [passage for own in prepared for passage in own])


def unfile(mem: GraphMem) -> None:
    """Back to how it was loaded, so that it can be timed again."""
    backend = mem._runtime.running.backend
    strip = """MATCH (c:Collection {space: $space}) WITH c LIMIT 50
    FOREACH (m IN [(c)<-[:IN_COLLECTION]-(m) | m] | REMOVE m.collections) DETACH DELETE c RETURN 1"""
    while backend.change(mem.space, lambda change: change.run(strip)):
        pass
