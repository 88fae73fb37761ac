"""All the cards of a small scope. Picking candidates from these is exact, and quicker than asking an index."""

import math
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from graphmem.model.vectors import Floats, unit_vectors
from graphmem.store.cards import Card


class Shelf:
    def __init__(self, cards: Sequence[Card]) -> None:
        self.cards = cards
        embedded = [card for card in cards if card.sketch]
        self._embedded = [card.passage for card in embedded]
        self._vectors = unit_vectors(
            [card.sketch for card in embedded], len(embedded[0].sketch or b"") if embedded else 0
        )
        self._times = np.array([card.at for card in embedded])
        self._terms = np.frombuffer(b"".join([card.term_hashes for card in cards]), np.int64)
        self._holder = np.repeat(np.arange(len(cards)), [len(card.terms) for card in cards])

    def holders(self, term: str) -> NDArray[np.intp]:
        """The places of the cards that hold a term."""
        return self._holder[np.flatnonzero(self._terms == hash(term))]

    @cached_property
    def newest_first(self) -> list[Card]:
        return sorted((card for card in self.cards if card.passage == card.id), key=lambda card: card.order)[::-1]

    @cached_property
    def _lengths(self) -> NDArray[np.int64]:
        return np.array([card.length for card in self.cards], np.int64)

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
        scores = np.zeros(len(self.cards))
        for term in terms:
            holders = self.holders(term)
            scores[holders] += math.log(1 + len(self.cards) / (len(holders) + 0.5)) - self._lengths[holders] * 1e-6
        rows = np.flatnonzero(scores)
        return [self.cards[row].passage for row in rows[np.argsort(-scores[rows], kind="stable")[:wanted]].tolist()]

    @cached_property
    def mentions(self) -> dict[str, list[str]]:
        """The memories that mention each name."""
        found: dict[str, dict[str, None]] = defaultdict(dict)
        for card in self.cards:
            for name in card.names:
                found[name][card.id] = None
        return {name: list(ids) for name, ids in found.items()}
