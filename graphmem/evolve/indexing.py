"""Make memories searchable: passages, their terms and their vectors."""

import logging
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from graphmem.backend import Backend
from graphmem.errors import Unavailable
from graphmem.language.dates import speaks_of_time
from graphmem.language.passages import passages as split
from graphmem.language.terms import terms
from graphmem.language.voices import cues_of
from graphmem.model.records import Memory
from graphmem.model.vectors import Encoded
from graphmem.store import passages
from graphmem.store.passages import Passage
from graphmem.store.spaces import Change

log = logging.getLogger("graphmem")


def searchable(title: str | None, text: str) -> str:
    return f"{title}\n{text}" if title else text


class Embedded(NamedTuple):
    """A memory's text in parts, with a vector for each unless the embedder failed."""

    parts: list[str]
    vectors: Sequence[Encoded | None]


def embed(backend: Backend, memories: Sequence[Memory], *, attempt: bool = True) -> list[Embedded]:
    """If the embedder fails the text goes on without vectors, and a job makes up for it."""
    parts = [split(memory.text) for memory in memories]
    texts = [searchable(memory.title, part) for memory, own in zip(memories, parts, strict=True) for part in own]
    vectors: Iterator[Encoded] = iter([])
    if attempt and backend.encoder:
        try:
            vectors = iter(backend.encode(texts))
        except Unavailable as error:
            log.warning("%s The text is kept, and will be embedded later.", error)
    return [Embedded(own, [next(vectors, None) for _ in own]) for own in parts]


def passages_of(memory: Memory, embedded: Embedded) -> list[Passage]:
    return [
        Passage(
            memory=memory.id,
            number=number,
            text=part if len(embedded.parts) > 1 else None,
            terms=" ".join(terms(searchable(memory.title, part))),
            cues="" if number else " ".join(cues_of(memory)),
            timely=speaks_of_time(part),
            encoded=vector,
        )
        for number, (part, vector) in enumerate(zip(*embedded, strict=True))
    ]


def prepare(backend: Backend, memory: Memory) -> list[Passage]:
    return passages_of(memory, embed(backend, [memory])[0])


def index(change: Change, prepared: Sequence[Sequence[Passage]], *, may_wait: bool = False) -> None:
    """Store the passages, with the jobs that follow from them."""
    passages.create(change, [passage for its_passages in prepared for passage in its_passages], may_wait=may_wait)
    change.enqueue("link", [first.memory for first, *_ in prepared])
    if change.embedder and (unembedded := [first.memory for first, *_ in prepared if first.encoded is None]):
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
