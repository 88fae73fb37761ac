"""The job that ties new memories into the graph: neighbours, names, and what they repeat or change."""

from collections.abc import Callable, Sequence

from graphmem.backend import Backend
from graphmem.evolve import truth
from graphmem.evolve.collections import filing
from graphmem.evolve.indexing import searchable
from graphmem.language.names import lower_case_phrases, name_key, names
from graphmem.model.records import Memory
from graphmem.model.relations import BY_SIMILARITY
from graphmem.model.scope import Space
from graphmem.store import entities, fresh, indexes, memories, relations
from graphmem.store.relations import Edge
from graphmem.store.spaces import Change

NEIGHBOURS = 8
_LEAST_SIMILARITY = 0.4
_LONGEST_TITLE_NAME = 8


def link_job(backend: Backend, space: Space, ids: list[str]) -> Callable[[Change], None]:
    if fresh.any_in(backend.db, space.key):
        backend.change(space, fresh.index, repeatable=True)
    baseline = backend.encoder.baseline if backend.encoder else 0.0
    near = [
        Edge(id, "SIMILAR_TO", other, BY_SIMILARITY, round(min(cosine, 1.0), 3))
        for id, other, cosine in indexes.neighbours(
            backend.db, space.key, ids, NEIGHBOURS, backend.info.filters_vectors
        )
        if cosine >= baseline + _LEAST_SIMILARITY * (1 - baseline)
    ]

    def apply(change: Change) -> None:
        fresh.index(change)
        present = sorted(memories.load(change, ids).values(), key=lambda memory: memory.order)
        relations.connect(change, near)
        _link_names(change, present)
        truth.settle(backend, change, present, [(edge.source, edge.target) for edge in near])
        filing.follow(backend, change, present)

    return apply


def _link_names(change: Change, present: Sequence[Memory]) -> None:
    found = {memory.id: _names(memory) for memory in present}
    guesses = {memory.id: lower_case_phrases(memory.text) for memory in present}
    if wanted := set().union(*guesses.values()):
        known = entities.known(change, wanted).union(*found.values())
        for id, phrases in guesses.items():
            found[id] = {key: key for key in sorted(phrases & known)} | found[id]
    entities.mention(change, found)


def _names(memory: Memory) -> dict[str, str]:
    found = names(searchable(memory.title, memory.text))
    if memory.title and len(memory.title.split()) <= _LONGEST_TITLE_NAME and (key := name_key(memory.title)):
        found[key] = memory.title
    return found
