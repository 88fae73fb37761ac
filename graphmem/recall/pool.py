"""The passages under consideration, and how well each matches the query by itself."""

from collections.abc import Iterable

import numpy as np

from graphmem.model.vectors import Floats, unit_vectors, word_agreement
from graphmem.recall.candidates import Candidates
from graphmem.store.cards import Card

_SATURATION = 0.6  # BM25's k1
_LENGTH_PENALTY = 0.3  # BM25's b
_MOST_WORDS_ASKED = 32


class Pool:
    """Row by row: `meaning` is the cosine, `words` the share of the query's terms that are there, weighted by rarity,
    and `nuance` how closely each word of the query is met by some word of the text.

    Where one of them can't be had it is estimated from another, so that scores keep their scale in every mode.
    """

    def __init__(self, found: Candidates, baseline: float) -> None:
        self.query = found.query
        self.encoded = found.encoded
        self.hint = found.hint
        self.uses_words = found.uses_words
        self.baseline = baseline
        rarities = np.array(found.reading.rarities(self.query.terms), np.float32)
        self.term_weights: Floats = rarities / max(rarities.sum(), 1e-6)
        self._usual_length = sum(card.length for card in found.cards) / max(len(found.cards), 1)
        self.cards: list[Card] = []
        self.rows: dict[str, int] = {}  # each memory's best passage
        self._passages: set[str] = set()
        self.vectors = np.zeros((0, len(self.encoded.vector) if self.encoded else 0), np.float32)
        self.coverage = np.zeros((0, len(rarities)), np.float32)
        self.meaning = self.words = self.nuance = self.match = np.zeros(0, np.float32)

    def add(self, cards: Iterable[Card]) -> None:
        new = list({card.passage: card for card in cards if card.passage not in self._passages}.values())
        if not new:
            return
        coverage = self._coverage(new)
        words = coverage @ self.term_weights
        vectors = unit_vectors([card.sketch for card in new], self.vectors.shape[1])
        meaning = 0.15 + 0.5 * words
        if self.encoded:
            cosines = (vectors @ self.encoded.vector - self.baseline) / (1 - self.baseline)
            meaning = np.where(vectors.any(axis=1), cosines, meaning)
        if not self.uses_words:
            words = np.clip((meaning - 0.2) * 1.2, 0, 1)
        nuance = self._nuance(new, (0.05 + 0.55 * meaning + 0.15 * words).astype(np.float32))
        self.coverage = np.concatenate([self.coverage, coverage * self.uses_words])
        self.vectors = np.concatenate([self.vectors, vectors])
        self.meaning = np.concatenate([self.meaning, meaning])
        self.words = np.concatenate([self.words, words])
        self.nuance = np.concatenate([self.nuance, nuance])
        self.match = 0.35 * self.meaning + 0.25 * self.words + 0.6 * self.nuance
        for row, card in enumerate(new, len(self.cards)):
            if card.id not in self.rows or self.match[row] > self.match[self.rows[card.id]]:
                self.rows[card.id] = row
        self.cards += new
        self._passages.update(card.passage for card in new)

    @property
    def evidence(self) -> float:
        """The best sign that something here is on the query's topic: its meaning, or else nearly all of its words."""
        by_hint = float(self.hint.closeness(self.cards).max()) if self.hint else 0.0
        return max(float(np.maximum(self.meaning + 0.1 * self.words, 0.6 * self.words).max()), by_hint)

    def strays_from_hint(self, row: int, other: int) -> bool:
        """Whether the other is clearly further from the hint's subject."""
        return self.hint is not None and self.hint.prefers(self.cards[row], self.cards[other])

    def _coverage(self, cards: list[Card]) -> Floats:
        terms = [f" {term} " for term in self.query.terms]
        counts = np.array([[card.spaced_terms.count(term) for card in cards] for term in terms], np.float32)
        counts = counts.reshape(len(terms), len(cards)).T
        lengths = np.array([card.length for card in cards], np.float32)[:, None] / max(self._usual_length, 1)
        damping = _SATURATION * (1 - _LENGTH_PENALTY + _LENGTH_PENALTY * lengths)
        return counts * (_SATURATION + 1) / (counts + damping)

    def _nuance(self, cards: list[Card], estimates: Floats) -> Floats:
        rows = [row for row, card in enumerate(cards) if card.words]
        if self.encoded and self.encoded.words and rows:
            dimensions = len(self.encoded.vector)
            asked = self.encoded.words[: _MOST_WORDS_ASKED * dimensions // 8]
            agreement = word_agreement(asked, [cards[row].words or b"" for row in rows], dimensions).mean(axis=1)
            floor = 2 / np.pi * np.arcsin(self.baseline)
            estimates[rows] = (agreement - floor) / (1 - floor)
        return estimates
