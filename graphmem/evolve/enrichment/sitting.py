"""What one call shows the model: the new memories, the turns before them, and their nearest neighbours."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from itertools import zip_longest
from typing import Any

from graphmem.backend import Backend
from graphmem.evolve.asking import clipped, may_read
from graphmem.evolve.enrichment.queue import MOST_CHARACTERS
from graphmem.evolve.indexing import searchable
from graphmem.language.support import substance, without_recalled
from graphmem.model.filters import Filters, Selection
from graphmem.model.records import Memory
from graphmem.model.vectors import unit_vectors
from graphmem.store import cards, indexes, lucene, memories

_NEIGHBOURS_EACH = 8
_MOST_KNOWN = 24
_KNOWN_CHARACTERS = 400
_NAME_CHARACTERS = 60
_LEAST_LIKENESS = 0.15


class Sitting:
    def __init__(self, backend: Backend, new: Sequence[Memory]) -> None:
        self.new, self.space = list(new), new[0].scope
        self._baseline = backend.encoder.baseline if backend.encoder else 0.0
        own = cards.load(backend.db, [self.space.key], [memory.id for memory in new])
        self._before = {card.id: card.before[:2] for card in own}
        near = self._nearest(backend, {card.id for card in own if card.sketch})
        wanted = [*(id for ids in self._before.values() for id in ids), *near]
        found = memories.load(backend.db, wanted).values()
        self.known = [memory for memory in found if self._may_show(backend, memory)][:_MOST_KNOWN]
        self.numbered = dict(enumerate([*self.new, *self.known], 1))
        self.texts = {memory.id: _shown(memory, MOST_CHARACTERS) for memory in self.new}
        self.texts |= {memory.id: _shown(memory, _KNOWN_CHARACTERS) for memory in self.known}
        self._terms = {id: substance(text) for id, text in self.texts.items()}
        own += cards.load(backend.db, [self.space.key], [memory.id for memory in self.known])
        self._vectors = {card.id: unit_vectors([card.sketch], len(card.sketch))[0] for card in own if card.sketch}
        self.tally: Counter[str] = Counter()

    def _nearest(self, backend: Backend, embedded: set[str]) -> list[str]:
        """Each memory's nearest first, then each one's second, and so on."""
        db, key, ids = backend.db, self.space.key, [memory.id for memory in self.new]
        near: dict[str, list[str]] = defaultdict(list)
        for id, other, cosine in indexes.neighbours(db, key, ids, 2 * _NEIGHBOURS_EACH, backend.info.filters_vectors):
            if self._rescaled(cosine) >= _LEAST_LIKENESS:
                near[id].append(other)
        current = Selection(Filters(), datetime.now(UTC), ["current"])
        for memory in self.new:
            if memory.id not in embedded and (words := substance(memory.text[:MOST_CHARACTERS])):
                near[memory.id] = indexes.by_words(db, lucene.query([key], "terms", words), current, _NEIGHBOURS_EACH)
        standing = set(indexes.admitted(db, list({id for ids in near.values() for id in ids}), current))
        kept = ([id for id in ids if id in standing][:_NEIGHBOURS_EACH] for ids in near.values())
        return [id for rank in zip_longest(*kept) for id in rank if id]

    def _may_show(self, backend: Backend, memory: Memory) -> bool:
        is_own = memory.id in self._before or (memory.is_drawn and memory.sources[0] in self._before)
        is_said = memory.role in (None, "user", "assistant") and (memory.made_by is None or memory.is_drawn)
        return may_read(backend, memory) and is_said and not is_own

    def material(self) -> dict[str, Any]:
        entries = [self._entry(n, memory) for n, memory in self.numbered.items()]
        return {"new": entries[: len(self.new)], "known": entries[len(self.new) :]}

    def _entry(self, n: int, memory: Memory) -> dict[str, Any]:
        before = self._before.get(memory.id, ())[:1]
        entry = {
            "n": n,
            "date": f"{memory.at:%Y-%m-%d}",
            "role": memory.role,
            "speaker": (memory.speaker or (memory.scope.group and memory.author) or "")[:_NAME_CHARACTERS],
            "follows": next((m for m, other in self.numbered.items() if other.id in before), None),
            "text": self.texts[memory.id],
        }
        return {name: item for name, item in entry.items() if item}

    def other(self, n: int, memory: Memory) -> Memory | None:
        """The memory that a proposal refers to. One that was never shown makes the proposal a broken one."""
        if n not in self.numbered:
            self.tally["broken"] += 1
        other = self.numbered.get(n)
        return None if other is None or other.id == memory.id else other

    def judged(self, passes: object) -> bool:
        self.tally["kept" if passes else "rejected"] += 1
        return bool(passes)

    def turns_before(self, memory: Memory) -> list[str]:
        return [id for id in self._before.get(memory.id, []) if id in self.texts]

    def lenders(self, text: str, own: Iterable[str]) -> set[str]:
        """The other memories that the model may have taken some of these words from."""
        borrowed = substance(text).difference(*(self._terms[id] for id in own))
        return {id for id, terms in self._terms.items() if terms & borrowed}

    def likeness(self, a: Memory, b: Memory) -> float:
        """The cosine on the default model's scale or, with no vectors, the share of terms in common."""
        if a.id in self._vectors and b.id in self._vectors:
            return self._rescaled(float(self._vectors[a.id] @ self._vectors[b.id]))
        ours, theirs = self._terms[a.id], self._terms[b.id]
        return len(ours & theirs) / max(min(len(ours), len(theirs)), 1)

    def share_a_term(self, a: Memory, b: Memory) -> bool:
        return not self._terms[a.id].isdisjoint(self._terms[b.id])

    def _rescaled(self, cosine: float) -> float:
        return (cosine - self._baseline) / (1 - self._baseline)


def _shown(memory: Memory, characters: int) -> str:
    return clipped(searchable(memory.title, without_recalled(memory.text)), characters)
