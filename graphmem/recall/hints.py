"""A hint says what a query is about. It favours the memories on that subject, and the query ranks among those."""

from collections.abc import Mapping, Sequence

import numpy as np

from graphmem.model.vectors import Encoded, Floats, unit_vectors
from graphmem.store.cards import Card

# Closeness is a cosine on the default embedder's scale. Being on the subject counts; being more so, only a little.
_OFF_SUBJECT, _ON_SUBJECT = 0.1, 0.4
_ON_SUBJECT_POINTS = 10.0
_CLOSENESS_POINTS = 7.0
_ALL_WORDS = 0.5  # the closeness of a text that has every word of the hint
_VAGUE, _ANSWERED = 0.5, 0.75  # the closeness of the query's own best match
_LEAST_WEIGHT = 0.4


def weight(best_match: float) -> float:
    """A query with a close match is not vague: its hint chooses among answers, and doesn't overrule them."""
    return float(np.interp(best_match, [_VAGUE, _ANSWERED], [1, _LEAST_WEIGHT]))


class Hint:
    def __init__(self, terms: Sequence[str], encoded: Encoded | None, baseline: float) -> None:
        self.terms, self.encoded, self._baseline = terms, encoded, baseline
        self.collections: Mapping[tuple[str, str], float] = {}  # the closeness of each space's paths

    def closeness(self, cards: Sequence[Card]) -> Floats:
        held = [sum(term in card.terms for term in self.terms) / max(len(self.terms), 1) for card in cards]
        close = _ALL_WORDS * np.array(held, np.float32) ** 2
        if self.encoded:
            vectors = unit_vectors([card.sketch for card in cards], len(self.encoded.vector))
            close = np.maximum(close, (vectors @ self.encoded.vector - self._baseline) / (1 - self._baseline))
        return close

    def points(self, cards: Sequence[Card]) -> Floats:
        """A memory is also on the subject if its collection is."""
        own = self.closeness(cards)
        filed = [
            max(
                (self.collections.get((card.row["space"], path), 0) for path in card.row.get("collections") or []),
                default=0,
            )
            for card in cards
        ]
        on_subject = np.clip((np.maximum(own, filed) - _OFF_SUBJECT) / (_ON_SUBJECT - _OFF_SUBJECT), 0, 1)
        points: Floats = (_ON_SUBJECT_POINTS * on_subject + _CLOSENESS_POINTS * own.clip(0)).astype(np.float32)
        return points

    def bears_on(self, card: Card) -> bool:
        return bool(self.points([card])[0] > _ON_SUBJECT_POINTS / 2)

    def prefers(self, card: Card, other: Card) -> bool:
        ours, theirs = self.points([card, other])
        return bool(ours - theirs > _ON_SUBJECT_POINTS / 4)
