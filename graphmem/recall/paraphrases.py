"""A change told in other words proves nothing, so it retires nothing. But the newer word should be read first."""

import numpy as np

from graphmem.language.terms import STOP_WORDS
from graphmem.model.vectors import word_agreement
from graphmem.recall.pool import Pool
from graphmem.recall.ranking import Ranking
from graphmem.store.cards import Card

_OLDER, _NEWER = 2, 5  # how many of the first hits may take each part
_ANOTHER_SITTING = 12 * 3600
_LONGEST_OLDER, _LONGEST_NEWER = 160, 260
_SAME_TOPIC = 0.2
# A query often echoes the older wording. The further that puts the newer behind, the more alike the two must be.
_SMALL_LAG, _GREATEST_LAG = 0.15, 0.27
_SAME_MATTER, _MATTER_PER_LAG = 0.13, 0.35


def put_newer_first(ranking: Ranking, rows: list[int], moment: float) -> None:
    cards = ranking.pool.cards
    for row in (row for row in rows[:_OLDER] if row not in ranking.bridges):
        for other in rows[:_NEWER]:
            if cards[row].at + _ANOTHER_SITTING < cards[other].at <= moment and _may_update(ranking.pool, row, other):
                ranking.outdate(row, other, None)
                return


def _may_update(pool: Pool, row: int, other: int) -> bool:
    old, new = pool.cards[row], pool.cards[other]
    if len(old.text) > _LONGEST_OLDER or len(new.text) > _LONGEST_NEWER or old.text == pool.query.text:
        return False
    if old.voice.person is None or old.voice.person != new.voice.person or old.row.get("restored_at"):
        return False
    if old.has_other_key_than(new):
        return False
    lag = pool.meaning[row] - pool.meaning[other]
    return bool(
        lag < _GREATEST_LAG
        and pool.vectors[row] @ pool.vectors[other] > _SAME_TOPIC
        and _shared_matter(pool, row, other) > _SAME_MATTER + _MATTER_PER_LAG * max(lag - _SMALL_LAG, 0)
        and not (_about_another(pool, row, other) or pool.strays_from_hint(row, other))
        and new.statement.asserts
    )


def _shared_matter(pool: Pool, row: int, other: int) -> float:
    """How near the newer comes to the older's words that it doesn't repeat. A common subject counts for nothing."""
    old, new = pool.cards[row], pool.cards[other]
    if not (old.words and new.words):
        return float(pool.vectors[row] @ pool.vectors[other] - pool.baseline) / (1 - pool.baseline) - 0.35
    agreement = np.sort(word_agreement(old.words, [new.words], pool.vectors.shape[1])[0])
    repeated = len((old.terms & new.terms) - STOP_WORDS)
    return float(agreement[: max(len(agreement) - repeated, 1)].mean())


def _about_another(pool: Pool, row: int, other: int) -> bool:
    """Whether the query picks out the older by a word that the newer swaps, as "production" for "staging"."""
    old, new = pool.cards[row], pool.cards[other]
    drops_a_term = ((pool.coverage[row] > 0) & (pool.coverage[other] == 0)).any()
    other_names = bool(old.names and new.names) and set(old.names).isdisjoint(new.names)
    named = other_names and any(f" {name} " in pool.query.as_name for name in old.names)
    return bool(named or (drops_a_term and _overlap(old, new) >= 0.5))


def _overlap(old: Card, new: Card) -> float:
    return len(old.terms & new.terms) / max(len(old.terms), len(new.terms))
