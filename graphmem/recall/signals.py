"""The signals of the ranking that need no step along a name or a relation. Each is a number for each row."""

import re
from collections.abc import Sequence

import numpy as np

from graphmem.model.vectors import Floats
from graphmem.recall.pool import Pool
from graphmem.recall.query import TOLD_WITHIN, Query
from graphmem.store.cards import Card, Traits

Signals = dict[str, Floats]

_BEST = 3


def _column(values: object) -> Floats:
    return np.array(values, np.float32)


def card_signals(cards: Sequence[Card], query: Query, uses_words: bool) -> Signals:
    """Those that don't change as the pool grows."""
    signals = {
        # A question that is asked again wants its answer, and not itself.
        "verbatim": _column([card.text == query.text and not (card.asks and card.thread) for card in cards]),
        "is_question": _column([card.asks for card in cards]),
        "subject_is_named": _column([card.thread is None and _subject_is_named(card, query) for card in cards]),
    }
    if query.identifiers and uses_words:
        signals["identifier"] = _column([not card.terms.isdisjoint(query.identifiers) for card in cards])
    if query.speakers:
        names = "|".join(re.escape(speaker.split()[0]) for speaker in sorted(query.speakers))
        spoken_of = re.compile(rf"(?<!, )\b(?i:{names})(?:['’]s| (?!you)[a-z])")
        signals["speaker"] = _column(
            [card.speaker in query.speakers or _is_about(card, query, spoken_of) for card in cards]
        )
    return signals | _time_signals(cards, query)


def pool_signals(pool: Pool) -> Signals:
    signals = {
        "meaning": pool.meaning,
        "nuance": pool.nuance,
        "words": pool.words,
        "best_words": pool.words / max(pool.words.max(), 0.2),
    }
    if pool.query.recency:
        # By rank, since "recent" is minutes in one store and months in another.
        times = np.array([card.at for card in pool.cards])
        ranks = np.searchsorted(np.sort(times), times, side="right") / len(times)
        signals["recency"] = _column(pool.query.recency * ranks**2)
    return signals | _message_signals(pool)


def _subject_is_named(card: Card, query: Query) -> bool:
    return any(f" {name} " in query.as_name and card.is_about(name) for name in card.names)


def _is_about(card: Card, query: Query, spoken_of: re.Pattern[str]) -> bool:
    """Whether it speaks of a named speaker, rather than to them."""
    if card.terms.isdisjoint(query.speaker_terms):
        return False
    return card.speaker is None or bool(spoken_of.search(card.text))


def _message_signals(pool: Pool) -> Signals:
    """What tells news from small talk. Each averages zero over the messages, so that notes neither gain nor lose."""
    in_thread = _column([card.thread is not None for card in pool.cards])
    if not in_thread.any():
        return {}
    best = pool.vectors[np.argsort(-pool.match)[:_BEST]]
    likeness = np.einsum("ij,kj->ik", pool.vectors, np.array([best.mean(axis=0), -pool.vectors.mean(axis=0)]))
    traits = np.frombuffer(b"".join([card.traits for card in pool.cards]), np.float32).reshape(len(pool.cards), -1)
    columns = np.hstack([traits, likeness])
    columns = (columns - in_thread @ columns / in_thread.sum()) * in_thread[:, None]
    # Among a handful of messages, each is mostly compared with itself.
    columns *= min(1, in_thread.sum() / 30)
    return dict(zip((*Traits._fields, "like_the_best", "distinctive"), columns.T, strict=True))


def _time_signals(cards: Sequence[Card], query: Query) -> Signals:
    signals = {}
    if query.asks_when:
        signals["time_words"] = _column([card.timely for card in cards])
    if query.period:
        start, end = query.period.start.timestamp(), query.period.end.timestamp()
        times = np.array([card.at for card in cards])
        signals["said_then"] = _column(
            (times >= start) * np.clip(1 - (times - end) / TOLD_WITHIN.total_seconds(), 0, 1)
        )
        signals["happened_then"] = _column(
            [bool(card.happened) and card.happened[0] < end and card.happened[1] > start for card in cards]
        )
    return signals


def thread_signals(pool: Pool, depth: int) -> Signals:
    """An answer often shares no word with the query, while the turns around it do. Each is a gain over its own."""
    cards, rows, match = pool.cards, pool.rows, pool.match
    threads: dict[str, int] = {}
    members = np.array([threads.setdefault(card.thread or card.id, len(threads)) for card in cards])
    if len(threads) == len(cards):
        return {}
    best = np.zeros(len(threads), np.float32)
    np.maximum.at(best, members, match)
    # A turn that is missing counts as the row itself, which gains nothing.
    around = [rows.get(id, row) for row, card in enumerate(cards) for id in card.around]
    before, earlier, after = np.array(around).reshape(-1, 3).T
    asked = _column([card.has_question for card in cards])[before]
    signals = {
        "thread": np.maximum(best[members] - match, 0),
        "turn_before": np.maximum(match[before] - match, 0),
        "turn_after": np.maximum(match[after] - match, 0),
        "question_words": asked * (np.maximum(pool.coverage[before] - pool.coverage, 0) @ pool.term_weights),
    }
    signals["question_before"] = asked * signals["turn_before"]
    if depth > 1:
        signals["turn_before_but_one"] = np.maximum(match[earlier] - match, 0)
    return signals
