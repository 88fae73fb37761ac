"""Make memories searchable: passages, their terms and their vectors."""

import logging
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from graphmem.backend import Backend
from graphmem.errors import Unavailable
from graphmem.language.dates import speaks_of_time
from graphmem.language.passages import WHOLE_TOKENS, Part, cut, is_longer
from graphmem.language.terms import terms
from graphmem.language.voices import cues_of
from graphmem.model.records import Memory
from graphmem.model.vectors import Encoded
from graphmem.store import passages, reuse
from graphmem.store.passages import Passage
from graphmem.store.spaces import Change

log = logging.getLogger("graphmem")


def searchable(title: str | None, text: str) -> str:
    return f"{title}\n{text}" if title else text


class Embedded(NamedTuple):
    """A memory's text in parts, with a vector for each unless the embedder failed."""

    parts: list[Part]
    vectors: Sequence[Encoded | None]


def embed(backend: Backend, memories: Sequence[Memory], *, attempt: bool = True, again: bool = False) -> list[Embedded]:
    """If the embedder fails the text goes on without vectors, and a job makes up for it.

    Of a memory that may be stored already (`again`, or by its external id), only the changed passages are embedded.
    """
    plans = [_planned(backend, memory, again or bool(memory.external_id)) for memory in memories]
    texts = [
        searchable(memory.title, part.text)
        for memory, plan in zip(memories, plans, strict=True)
        for part, known in zip(*plan, strict=True)
        if known is None
    ]
    vectors: Iterator[Encoded] = iter([])
    if attempt and backend.encoder:
        try:
            vectors = iter(backend.encode(texts))
        except Unavailable as error:
            log.warning("%s The text is kept, and will be embedded later.", error)
    return [Embedded(plan.parts, [known or next(vectors, None) for known in plan.vectors]) for plan in plans]


def _planned(backend: Backend, memory: Memory, may_be_stored: bool) -> Embedded:
    """Its parts, with the vectors that the store already has."""
    worth_asking = may_be_stored and (memory.openings or is_longer(memory.text, WHOLE_TOKENS))
    stored = reuse.stored(backend.db, memory, backend.info.generation) if worth_asking else None
    parts = cut(memory.text, memory.openings, stored.earlier if stored else None)
    return Embedded(parts, [stored.vectors.get(part.text) if stored else None for part in parts])


def passages_of(memory: Memory, embedded: Embedded) -> list[Passage]:
    return [
        Passage(
            memory=memory.id,
            number=number,
            text=part.text if len(embedded.parts) > 1 else None,
            terms=" ".join(terms(searchable(memory.title, part.text))),
            cues="" if number else " ".join(cues_of(memory)),
            timely=speaks_of_time(part.text),
            encoded=vector,
            start=part.start,
        )
        for number, (part, vector) in enumerate(zip(*embedded, strict=True))
    ]


def prepare(backend: Backend, memory: Memory) -> list[Passage]:
    return passages_of(memory, embed(backend, [memory], again=True)[0])


def index(change: Change, prepared: Sequence[Sequence[Passage]], *, may_wait: bool = False) -> None:
    """Store the passages, with the jobs that follow from them."""
    passages.create(change, [passage for its_passages in prepared for passage in its_passages], may_wait=may_wait)
    change.enqueue("link", [first.memory for first, *_ in prepared])
    if change.embedder and (unembedded := [own[0].memory for own in prepared if not all(p.encoded for p in own)]):
        change.enqueue("embed", unembedded, needs=embedder_need(change.embedder))


def embedder_need(name: str) -> str:
    return f"the embedder {name}"


def embed_job(backend: Backend, ids: list[str]) -> Callable[[Change], None]:
    waiting = passages.unembedded(backend.db, ids)
    vectors = backend.encode([searchable(passage.title, passage.text) for passage in waiting])

    def apply(change: Change) -> None:
        passages.set_vectors(change, waiting, vectors)
        change.enqueue("link", ids)

    return apply
