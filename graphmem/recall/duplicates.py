"""Memories that say nearly the same as a given one."""

from graphmem.backend import Backend
from graphmem.evolve.indexing import searchable
from graphmem.language.support import substance
from graphmem.model.filters import Search
from graphmem.model.records import Memory
from graphmem.model.scope import Scope
from graphmem.model.vectors import unit_vectors
from graphmem.recall.cache import Snapshots
from graphmem.recall.candidates import Candidates
from graphmem.recall.search import with_candidates
from graphmem.store import memories
from graphmem.store.cards import Card

_MOST = 5
_COMPARED_CHARACTERS = 600
_ALIKE = 0.75  # a cosine on the default embedder's scale or, with no vectors, the share of terms in common


def of(backend: Backend, snapshots: Snapshots, scope: Scope, memory: Memory) -> list[Memory]:
    text = searchable(memory.title, memory.text)[:_COMPARED_CHARACTERS]
    baseline, terms = backend.encoder.baseline if backend.encoder else 0.0, substance(text)

    def alike(found: Candidates) -> list[str]:
        def likeness(card: Card) -> float:
            if found.encoded and card.sketch:
                cosine = float(unit_vectors([card.sketch], len(card.sketch))[0] @ found.encoded.vector)
                return (cosine - baseline) / (1 - baseline)
            theirs = substance(searchable(card.row.get("title"), card.text))
            return len(terms & theirs) / max(len(terms | theirs), 1)

        shown = (
            card for card, is_shown in zip(found.cards, found.reading.selected(found.cards), strict=True) if is_shown
        )
        scored = sorted(((likeness(card), card.id) for card in shown if card.id != memory.id), reverse=True)
        return list(dict.fromkeys(id for score, id in scored if score >= _ALIKE))[:_MOST]

    # Without its quotation marks, which would ask for those very phrases.
    asked = Search(query=text.translate(dict.fromkeys(map(ord, '"“”'), "'")), limit=_MOST, recency=0.0)
    return list(memories.load(backend.db, with_candidates(backend, snapshots, scope, asked, alike)).values())
