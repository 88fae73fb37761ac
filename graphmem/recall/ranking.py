"""One linear ranking over the pool, and the scores that callers see."""

import math
from collections.abc import Iterable, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from graphmem.model.records import Step, Why
from graphmem.model.vectors import Floats
from graphmem.recall import hints
from graphmem.recall.pool import Pool
from graphmem.recall.signals import Signals, card_signals, pool_signals, thread_signals
from graphmem.store.cards import Card

# A score falls by a factor of e for each so many points below the best.
TEMPERATURE = 2.5
BRIDGE_SIGNALS = ("name_and_words", "name_is_subject", "subject_and_meaning", "says_something_new")
_SAME_AS = {
    "best_words": "words",
    "nuance": "meaning",
    "turn_before_but_one": "turn_before",
    "question_words": "question_before",
}
_WORTH_TELLING = 0.25
_OUTDATED = 1.0
_LARGEST_FITTED = 2000
_JUST_ABOVE = 0.01


@cache
def _told_as(signals: tuple[str, ...], has_meaning: bool, has_words: bool) -> list[str]:
    """The names under which `why` sums the signals. An estimated one goes by the one that it was estimated from."""

    def told(name: str) -> str:
        name = _SAME_AS.get(name, name)
        if name == "meaning" and not has_meaning:
            return "words"
        return "meaning" if name == "words" and not has_words else name

    return list(map(told, signals))


class Bridge(NamedTuple):
    """A step over a shared name. It adds to the points of the row that it reaches."""

    source: int
    step: Step
    signals: Floats  # in the order of BRIDGE_SIGNALS
    points: float


class Lift(NamedTuple):
    """Points that a row takes over from another, if they are more than its own."""

    source: int
    step: Step | None
    signal: str
    points: float


class Ranking:
    def __init__(self, pool: Pool, weights: Mapping[str, float], depth: int) -> None:
        self.pool = pool
        self.weights = {**weights, "hint": hints.weight(pool.meaning.max(initial=0))}
        self.bridges: dict[int, Bridge] = {}
        self.lifts: dict[int, Lift] = {}
        self.outdated: set[int] = set()
        self._reranked: dict[int, float] = {}
        self._head_starts: dict[int, float] = {}
        self._depth = depth
        self._of_cards: Signals = {}
        self.points = np.zeros(0)
        self._rescore()

    def add(self, cards: Iterable[Card]) -> None:
        self.pool.add(cards)
        if len(self.pool.cards) > len(self.points):
            self._rescore()

    def _rescore(self) -> None:
        pool = self.pool
        added = card_signals(pool.cards[len(self.points) :], pool.query, pool.uses_words)
        if pool.hint:
            added["hint"] = pool.hint.points(pool.cards[len(self.points) :])
        self._of_cards = {name: np.concatenate([old, added[name]]) for name, old in self._of_cards.items()} or added
        self.signals = pool_signals(pool) | self._of_cards | (thread_signals(pool, self._depth) if self._depth else {})
        self._names = tuple(self.signals)
        factors = np.array([self.weights[name] for name in self.signals], np.float32)
        self._parts = np.array(list(self.signals.values())) * factors[:, None]
        self._own = self._parts.sum(axis=0, dtype=np.float64)
        self.points = self._own.copy()
        for row in (
            self.bridges.keys() | self.lifts.keys() | self._reranked.keys() | self._head_starts.keys() | self.outdated
        ):
            self._total(row)

    def _total(self, row: int) -> None:
        bridged = self._own[row] + (self.bridges[row].points if row in self.bridges else 0)
        self.points[row] = max(bridged, self.lifts[row].points) if row in self.lifts else bridged
        self.points[row] += (
            self._reranked.get(row, 0) + self._head_starts.get(row, 0) - _OUTDATED * (row in self.outdated)
        )

    def outdate(self, row: int, newer: int, step: Step | None) -> None:
        """The newer row takes the place of the older, which falls back and is not walked from."""
        if row not in self.outdated:
            self.outdated.add(row)
            self._total(row)
        self.lift(newer, Lift(row, step, "newer", self.points[row] + _OUTDATED + _JUST_ABOVE))

    def adjust(self, row: int, points: float) -> None:
        """Add a reranker's opinion."""
        self._reranked[row] = points
        self._total(row)

    def bridge(self, row: int, bridge: Bridge) -> None:
        if row in (earlier for earlier, _ in self.trail(bridge.source)):
            return
        if row not in self.bridges or bridge.points > self.bridges[row].points:
            self.bridges[row] = bridge
            self._total(row)

    def lift(self, row: int, lift: Lift) -> None:
        if lift.points > self.points[row] + _OUTDATED * (row in self.outdated):
            self.lifts[row] = lift
            self._total(row)

    def keep_first(self, row: int) -> None:
        """What only shares a name with a weaker match doesn't pass the best match."""
        top = self.best(1)[0]
        trail = [earlier for earlier, _ in self.trail(top)]
        if row not in (top, *trail, *self.outdated) and top in self.bridges and top not in self.lifts:
            self._head_starts[row] = self.points[top] - self.points[row] + _JUST_ABOVE
            self._total(row)

    def best(self, count: int | None = None) -> list[int]:
        rows: list[int] = np.argsort(-self.points, kind="stable")[:count].tolist()
        return rows

    def share(self, row: int) -> float:
        """Of the best row's score."""
        return math.exp((self.points[row] - self.points.max()) / TEMPERATURE)

    def topicality(self, size: int) -> float:
        """How likely it is that anything here bears on the query, judged by the best match and not by its rivals.

        The more passages there are, the better the best of them matches by chance.
        """
        by_chance = self.weights["topic_midpoint"] + self.weights["topic_growth"] * math.log10(
            min(max(size, 1), _LARGEST_FITTED)
        )
        lead = self.pool.evidence - by_chance
        return 1 / (1 + math.exp(-self.weights["topic_slope"] * lead))

    def trail(self, row: int) -> list[tuple[int, Step | None]]:
        """The rows that led to this one, the first first, each with the step taken from it."""
        trail: list[tuple[int, Step | None]] = []
        seen = {row}
        while (came := self.lifts.get(row) or self.bridges.get(row)) and came.source not in seen:
            row = came.source
            seen.add(row)
            trail.insert(0, (row, came.step))
        return trail

    def why(self, row: int) -> Why:
        card, pool = self.pool.cards[row], self.pool
        names = _told_as(self._names, bool(pool.encoded and card.sketch), pool.uses_words)
        told = dict.fromkeys(names, 0.0)
        for name, points in zip(names, self._parts[:, row].tolist(), strict=True):
            told[name] += points
        if row in self.bridges:
            told["shared_name"] = max(self.bridges[row].points, _WORTH_TELLING)
        if row in self.lifts:
            told[self.lifts[row].signal] = max(self.lifts[row].points - sum(told.values()), _WORTH_TELLING)
        if row in self._reranked:
            told["reranker"] = self._reranked[row]
        least = min(max(told.values()), _WORTH_TELLING)
        ranked = sorted([(points, name) for name, points in told.items() if points >= least], reverse=True)
        return Why(signals={name: round(points, 2) for points, name in ranked}, path=self._path(row))

    def _path(self, row: int) -> list[Step]:
        # A row that merely goes before an older one was not reached through it.
        came = next((came for came in (self.lifts.get(row), self.bridges.get(row)) if came and came.step), None)
        if came is None or came.step is None:
            return self._thread_path(row)
        return [*(step for _, step in self.trail(came.source) if step), came.step]

    def follows_a_match(self, row: int) -> bool:
        return bool(self._thread_path(row))

    def _thread_path(self, row: int) -> list[Step]:
        """The steps from a nearby turn that matches clearly better."""
        card, pool = self.pool.cards[row], self.pool
        for distance in range(min(self._depth, 2)):
            for relation, ids in (("next", card.before), ("previous", card.after)):
                near = pool.rows.get(ids[distance]) if distance < len(ids) else None
                if near is not None and pool.match[near] > max(pool.match[row], 0.1) + 0.1:
                    return [Step(source=source, relation=relation) for source in ids[distance::-1]]
        return []
