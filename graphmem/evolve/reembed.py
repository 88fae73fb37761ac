"""Give every passage, current or not, a vector from another embedder. It can be stopped and run again."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

from graphmem.backend import Backend
from graphmem.evolve.indexing import searchable
from graphmem.model.scope import Space
from graphmem.model.vectors import Encoded
from graphmem.providers.encoder import Encoder
from graphmem.store import passages, schema
from graphmem.store.passages import Unembedded

_BATCH = 256

Progress = Callable[[int, int], None]


def reembed(backend: Backend, encoder: Encoder | None, progress: Progress | None) -> int:
    """`backend` has no embedder of its own, so that it opens a store in any state."""
    name = encoder.name if encoder else None
    if encoder:
        encoder.encode(["A model that can't embed must not get to change the store."])
    resuming = (
        backend.info.reembedding and backend.info.embedder == name and (not encoder or backend.has_probe(encoder))
    )
    if not resuming:
        schema.begin_reembedding(
            backend.db, name, encoder.probe.tolist() if encoder and encoder.probe is not None else None
        )
    generation = schema.set_up(backend.db).generation
    total, done, after = passages.count(backend.db), 0, ""
    while batch := passages.outdated(backend.db, generation, after, _BATCH):
        _store(backend, batch, encoder)
        done, after = done + len(batch), max(passage.id for passage in batch)
        if progress:
            progress(done, total)
    schema.end_reembedding(backend.db)
    return done


def _store(backend: Backend, batch: list[Unembedded], encoder: Encoder | None) -> None:
    vectors = encoder.encode([searchable(p.title, p.text) for p in batch]) if encoder else [None] * len(batch)
    by_space: dict[Space, dict[Unembedded, Encoded | None]] = defaultdict(dict)
    for passage, vector in zip(batch, vectors, strict=True):
        by_space[passage.space][passage] = vector
    for space, done in by_space.items():
        backend.change(space, partial(passages.set_vectors, passages=list(done), vectors=list(done.values())))
