"""The signals of the ranking that need no step along a name or a relation. Each is a number for each row."""

import re

import numpy as np

from graphmem.model.vectors import Floats
from graphmem.recall.pool import Pool
from graphmem.recall.query import TOLD_WITHIN
from graphmem.store.cards import Card

Signals = dict[str, Floats]

_USUAL_MESSAGE_TERMS = 25
_NOTABLE_RANK = 30
# A memory outside any thread is taken to have neighbours like those of a typical message that matches as well.
_TYPICAL_NEIGHBOUR = 0.25


def _column(values: object) -> Floats:
    return np.array(values, np.float32)


def own_signals(pool: Pool) -> Signals:
    cards, query = pool.cards, pool.query
    in_chat = _column([card.thread is not None for card in cards])
    lengths = np.minimum(_column([card.length for card in cards]), 2 * _USUAL_MESSAGE_TERMS)
    signals = {
        "meaning": pool.meaning,
        "nuance": pool.nuance,
        "words": pool.words,
        "best_words": pool.words / max(pool.words.max(), 0.2),
        "verbatim": _column([card.text == query.text for card in cards]),
        "length": in_chat * np.log(lengths / _USUAL_MESSAGE_TERMS),
        "is_question": _column([card.asks for card in cards]),
        "personal": in_chat * (_column([card.personal for card in cards]) - 0.5),
    }
    if codes := [term for term in query.terms if not term.isalnum() and not term.replace("-", "").isalpha()]:
        signals["identifier"] = _column([not card.terms.keys().isdisjoint(codes) for card in cards]) * pool.uses_words
    if query.speakers:
        signals["speaker"] = _column([card.speaker in query.speakers or _is_about(card, pool) for card in cards])
    if query.asks_when:
        signals["time_words"] = _column([card.timely for card in cards])
    signals["dated_event"] = in_chat * _column([bool(card.happened) for card in cards])
    times = np.array([card.at for card in cards])
    if query.period:
        start, end = query.period.start.timestamp(), query.period.end.timestamp()
        fading = np.clip(1 - (times - end) / TOLD_WITHIN.total_seconds(), 0, 1)
        signals["said_then"] = _column((times >= start) * fading)
        signals["happened_then"] = _column(
            [bool(c.happened) and c.happened[0] < end and c.happened[1] > start for c in cards]
        )
    if query.recency:
        # By rank, since "recent" is minutes in one store and months in another.
        ranks = np.searchsorted(np.sort(times), times, side="right") / len(times)
        signals["recency"] = _column(query.recency * ranks**2)
    return signals


def _is_about(card: Card, pool: Pool) -> bool:
    """Whether it speaks of a named speaker, rather than to them."""
    if card.terms.keys().isdisjoint(pool.query.speaker_terms):
        return False
    names = "|".join(re.escape(speaker.split()[0]) for speaker in pool.query.speakers)
    return card.speaker is None or bool(re.search(rf"(?<!, )\b(?i:{names})(?:['’]s| (?!you)[a-z])", card.text))


def thread_signals(pool: Pool, depth: int) -> Signals:
    """An answer often shares no word with the query, while the turns around it do."""
    cards, rows = pool.cards, pool.rows
    ordinary = np.sort(pool.match)[-min(_NOTABLE_RANK, len(cards))] if len(cards) > _NOTABLE_RANK else 0.2
    notable = np.append(np.maximum(pool.match - ordinary + 0.05, 0), np.float32(0))  # the last is for "no such row"
    asks = _column([*(card.has_question for card in cards), False])
    alone = _column([card.thread is None for card in cards]) * notable[:-1]
    signals: Signals = {}
    for distance in range(min(depth, 2)):
        before = np.array([rows.get(c.before[distance], -1) if len(c.before) > distance else -1 for c in cards])
        after = np.array([rows.get(c.after[distance], -1) if len(c.after) > distance else -1 for c in cards])
        suffix = "_but_one" * distance
        signals[f"turn_before{suffix}"] = notable[before] + _TYPICAL_NEIGHBOUR * alone
        signals[f"turn_after{suffix}"] = notable[after] + _TYPICAL_NEIGHBOUR * alone
        if not distance:
            signals["question_before"] = (notable * asks)[before]
            signals["opens_thread"] = _column([card.thread is not None and len(card.before) < 2 for card in cards])
            near = np.vstack([pool.coverage, np.zeros(pool.coverage.shape[1], np.float32)])[before]
    threads: dict[str, int] = {}
    members = np.array([threads.setdefault(card.thread or card.id, len(threads)) for card in cards])
    best = np.zeros(len(threads), np.float32)
    np.maximum.at(best, members, notable[:-1])
    covered = np.zeros((len(threads), pool.coverage.shape[1]), np.float32)
    np.maximum.at(covered, members, pool.coverage)
    signals["thread"] = best[members]
    signals["thread_words"] = covered[members] @ pool.term_weights
    signals["exchange_words"] = np.maximum(pool.coverage, near) @ pool.term_weights
    return signals
