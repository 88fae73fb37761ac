"""Make memories searchable: passages, their terms and their vectors."""

import logging
from collections.abc import Callable, Iterator, Sequence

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


def prepare(backend: Backend, memories: Sequence[Memory], *, embed: bool = True) -> list[list[Passage]]:
    """Each memory's passages. If the embedder fails they go without vectors, and a job makes up for it."""
    parts = [(memory, split(memory.text)) for memory in memories]
    texts = [searchable(memory.title, part) for memory, its_parts in parts for part in its_parts]
    vectors: Iterator[Encoded] = iter([])
    if embed and backend.encoder:
        try:
            vectors = iter(backend.encode(texts))
        except Unavailable as error:
            log.warning("%s The text is kept, and will be embedded later.", error)
    return [
        [
            Passage(
                memory=memory.id,
                number=number,
                text=part if len(its_parts) > 1 else None,
                terms=" ".join(terms(searchable(memory.title, part))),
                cues="" if number else " ".join(cues_of(memory)),
                timely=speaks_of_time(part),
                encoded=next(vectors, None),
            )
            for number, part in enumerate(its_parts)
        ]
        for memory, its_parts in parts
    ]


def index(change: Change, prepared: Sequence[Sequence[Passage]]) -> None:
    """Store the passages, with the jobs that follow from them."""
    passages.create(change, [passage for its_passages in prepared for passage in its_passages])
    change.enqueue("link", [first.memory for first, *_ in prepared])
    if change.embedder and (unembedded := [first.memory for first, *_ in prepared if first.encoded is None]):
        change.enqueue("embed", unembedded, needs=change.embedder)


def embed_job(backend: Backend, ids: list[str]) -> Callable[[Change], None]:
    waiting = passages.unembedded(backend.db, ids)
    vectors = backend.encode([searchable(passage.title, passage.text) for passage in waiting])

    def apply(change: Change) -> None:
        passages.set_vectors(change, waiting, vectors)
        change.enqueue("link", ids)

    return apply
