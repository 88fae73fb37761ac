"""All the cards of a small scope. Picking candidates from these is exact, and quicker than asking an index."""

import heapq
import math
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property

import numpy as np

from graphmem.model.vectors import Floats, unit_vectors
from graphmem.store.cards import Card


class Shelf:
    def __init__(self, cards: Sequence[Card]) -> None:
        self._cards = cards
        embedded = [card for card in cards if card.sketch]
        self._embedded = [card.passage for card in embedded]
        self._vectors = unit_vectors(
            [card.sketch for card in embedded], len(embedded[0].sketch or b"") if embedded else 0
        )
        self._times = np.array([card.at for card in embedded])
        self._holders: dict[str, list[Card]] = {}

    def holders(self, term: str) -> list[Card]:
        if term not in self._holders:
            self._holders[term] = [card for card in self._cards if term in card.terms]
        return self._holders[term]

    def by_meaning(self, vector: Floats, wanted: int, period: tuple[datetime, datetime] | None = None) -> list[str]:
        if not self._embedded:
            return []
        # einsum stays on this thread, where a BLAS would wake a pool to fight the embedder for the cores.
        cosines = np.einsum("ij,j->i", self._vectors, vector)
        rows = np.argsort(-cosines)
        if period:
            rows = rows[((period[0].timestamp() <= self._times) & (self._times <= period[1].timestamp()))[rows]]
        return [self._embedded[row] for row in rows[:wanted].tolist()]

    def by_words(self, terms: Sequence[str], wanted: int) -> list[str]:
        scores: dict[str, float] = defaultdict(float)
        for term in terms:
            holders = self.holders(term)
            rarity = math.log(1 + len(self._cards) / (len(holders) + 0.5))
            for card in holders:
                scores[card.passage] += rarity - card.length * 1e-6
        return heapq.nlargest(wanted, scores, key=scores.__getitem__)

    @cached_property
    def mentions(self) -> dict[str, list[str]]:
        """The memories that mention each name."""
        found: dict[str, dict[str, None]] = defaultdict(dict)
        for card in self._cards:
            for name in card.names:
                found[name][card.id] = None
        return {name: list(ids) for name, ids in found.items()}
