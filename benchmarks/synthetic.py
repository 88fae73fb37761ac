"""A large space in little time: each memory is mostly one real text and partly another, and so is its vector."""

import pickle
import random
import re
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks.loading import SETS
from graphmem import GraphMem, Memory
from graphmem.evolve import indexing
from graphmem.evolve.link import NEIGHBOURS
from graphmem.language.names import names
from graphmem.language.passages import Part
from graphmem.model.vectors import Encoded, Floats
from graphmem.store import entities, memories, passages
from graphmem.store.passages import Passage
from graphmem.store.spaces import Change, new_id

_BATCH = 2000
_SENTENCES, _SENTENCE_LENGTHS = 20_000, range(25, 140)
_SECOND_WEIGHT = 0.6
# As many as the link job draws, but to any others of the batch: a search only has to pass them over.
_NEIGHBOURS = """UNWIND $ids AS id MATCH (m:Memory {id: id}) WITH collect(m) AS batch
UNWIND range(0, size(batch) - 1) AS place UNWIND range(1, $count) AS step
WITH batch[place] AS m, batch[(place + step * step) % size(batch)] AS other WHERE m <> other
CREATE (m)-[:SIMILAR_TO {by: 'similarity', strength: 0.5, recorded_at: $now}]->(other)"""


class Stock(NamedTuple):
    """The real texts, each read and embedded once."""

    passages: list[Passage]
    names: list[dict[str, str]]
    vectors: Floats

    @classmethod
    def of(cls, mem: GraphMem, texts: list[str]) -> "Stock":
        encoded = mem._runtime.running.backend.encode(texts)
        read = [
            indexing.passages_of(_note(mem, text), indexing.Embedded([Part(0, text)], [own]))[0]._replace(text=text)
            for text, own in zip(texts, encoded, strict=True)
        ]
        return cls(read, list(map(names, texts)), np.array([own.vector for own in encoded]))

    def pairs(self, size: int, seed: int = 0) -> NDArray[np.int64]:
        """The two texts of each memory. A larger size begins with the same ones."""
        return np.random.default_rng(seed).integers(len(self.passages), size=(size, 2))

    def text(self, pair: NDArray[np.int64]) -> str:
        return " ".join(self.passages[place].text for place in pair)

    def mixed(self, pairs: NDArray[np.int64]) -> Floats:
        vectors = self.vectors[pairs[:, 0]] + _SECOND_WEIGHT * self.vectors[pairs[:, 1]]
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def public(data: Path, work: Path) -> tuple[Stock, list[str]]:
    """Sentences of the public chats and articles, kept in `work` once read, and the sets' own questions, shuffled."""
    sets = (SETS[name] for name in ("locomo", "longmemeval", "musique"))
    corpora = [corpus for read, pattern in sets for corpus in read(next(data.glob(pattern)))]
    questions = list({question.text: None for corpus in corpora for question in corpus.questions})
    random.Random(0).shuffle(questions)
    kept = work / "stock.pickle"
    if not kept.exists():
        sentences = {s for corpus in corpora for item in corpus.items for s in re.split(r"(?<=[.!?])\s+", item.text)}
        texts = random.Random(0).sample(sorted(s for s in sentences if len(s) in _SENTENCE_LENGTHS), _SENTENCES)
        with GraphMem(home=work / "alone", worker=False) as mem:
            kept.write_bytes(pickle.dumps(Stock.of(mem, texts)))
    return pickle.loads(kept.read_bytes()), questions


def load(mem: GraphMem, stock: Stock, size: int, *, seed: int = 0, linked: bool = False) -> None:
    """Store what the space lacks, with no jobs. `linked` adds the names and neighbours that they would."""
    pairs = stock.pairs(size, seed)
    for start in range(mem.count(), size, _BATCH):
        store = partial(_store, mem=mem, stock=stock, pairs=pairs[start : start + _BATCH], linked=linked)
        mem._runtime.running.backend.change(mem.space, store)


def _note(mem: GraphMem, text: str, recorded_at: datetime | None = None) -> Memory:
    at = recorded_at or datetime.now(UTC)
    return Memory(id=new_id(), kind="note", text=text, scope=mem.space, at=at, recorded_at=at)


def _store(change: Change, mem: GraphMem, stock: Stock, pairs: NDArray[np.int64], linked: bool) -> None:
    notes = [_note(mem, stock.text(pair), change.tick()) for pair in pairs]
    memories.create(change, notes)
    parts = zip(notes, stock.mixed(pairs), pairs, strict=True)
    passages.create(change, [_joined(m, vector, stock.passages[a], stock.passages[b]) for m, vector, (a, b) in parts])
    if linked:
        entities.mention(
            change, {m.id: stock.names[a] | stock.names[b] for m, (a, b) in zip(notes, pairs, strict=True)}
        )
        change.run(_NEIGHBOURS, ids=[note.id for note in notes], count=NEIGHBOURS, now=change.now)


def _joined(note: Memory, vector: Floats, first: Passage, second: Passage) -> Passage:
    encoded = Encoded(vector, (first.encoded.words or b"") + (second.encoded.words or b"") or None)
    terms, cues = f"{first.terms} {second.terms}", f"{first.cues} {second.cues}".strip()
    return Passage(note.id, 0, None, terms, cues, first.timely or second.timely, encoded)


def unfile(mem: GraphMem) -> None:
    """Back to how it was loaded, so that it can be timed again."""
    backend = mem._runtime.running.backend
    strip = """MATCH (c:Collection {space: $space}) WITH c LIMIT 50
    FOREACH (m IN [(c)<-[:IN_COLLECTION]-(m) | m] | REMOVE m.collections) DETACH DELETE c RETURN 1"""
    while backend.change(mem.space, lambda change: change.run(strip)):
        pass
