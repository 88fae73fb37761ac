"""From the best rows, step along thread order, stated relations and shared names. The query steers every step."""

import math
from collections import defaultdict

import numpy as np

from graphmem.language.terms import terms
from graphmem.model.records import Step
from graphmem.model.relations import LINEAGE
from graphmem.recall.candidates import Candidates
from graphmem.recall.ranking import BRIDGE_SIGNALS, TEMPERATURE, Bridge, Lift, Ranking
from graphmem.recall.reading import Reading
from graphmem.store.cards import Card

_RELATION_SEEDS = 10
_BEAM = 2
_FOCUS = 1.5
_DOUBT_PER_LINK = 0.2
_MOST_NAMES = 16
_LINEAGE = {relation.name.upper() for relation in LINEAGE}


def along_threads(found: Candidates, depth: int) -> list[Card]:
    """The turns around the first candidates."""
    seeds = found.reading.cards(found.leading)
    return found.reading.cards(id for card in seeds for id in (*card.before[:depth], *card.after[:depth]))


class Walk:
    def __init__(self, ranking: Ranking, reading: Reading, depth: int) -> None:
        self._ranking = ranking
        self._pool = ranking.pool
        self._reading = reading
        self._depth = depth
        self._left_by_relation: set[tuple[int, float]] = set()
        self._left_by_name: set[int] = set()
        self._asked = {*self._pool.query.terms, *self._pool.query.speaker_terms}

    def step(self) -> bool:
        """Go one step further from each of the best rows. False if there was nowhere to go."""
        ranking, cards = self._ranking, self._pool.cards
        best = [row for row in ranking.best(4 * _RELATION_SEEDS) if row not in ranking.outdated and cards[row].spoken]
        # A weak relation may rank low, and the caller's depth still asks for what lies beyond it.
        related = [
            row for row in (*best[:_RELATION_SEEDS], *ranking.lifts) if cards[row].links and self._may_leave(row)
        ]
        related = [row for row in related if (row, ranking.points[row]) not in self._left_by_relation]
        beam = [row for row in best[: 2 * _BEAM] if row not in self._left_by_name and self._may_leave(row)][:_BEAM]
        names = {row: self._open_names(row) for row in beam}
        mentions = self._reading.mentions(name for open_names in names.values() for name in open_names)
        reached = [link.other for row in related for link in cards[row].links if link.type not in _LINEAGE]
        reached += [id for open_names in names.values() for name in open_names for id in mentions[name][1]]
        ranking.add(self._reading.cards(id for id in reached if id not in self._pool.rows))
        bridges = [found for row in beam for found in self._bridges(row, names[row], self._trust(row, beam))]
        lifts = [found for row in related for found in self._lifts(row)]
        self._left_by_name.update(beam)
        self._left_by_relation.update((row, ranking.points[row]) for row in related)
        for row, bridge in bridges:
            ranking.bridge(row, bridge)
        for row, lift in lifts:
            ranking.lift(row, lift)
        return bool(bridges or lifts)

    def _trust(self, row: int, beam: list[int]) -> float:
        """A later link of a chain never matches the query as the first does, so it is judged among its own rivals."""
        share, leader = self._ranking.share(row), self._ranking.share(beam[0])
        return (
            float((share / leader) ** _FOCUS * leader**_DOUBT_PER_LINK) if self._ranking.trail(row) else share**_FOCUS
        )

    def _may_leave(self, row: int) -> bool:
        steps = [
            step
            for _, step in self._ranking.trail(row)
            if step and step.relation not in ("superseded_by", "merged_into")
        ]
        return len(steps) < self._depth

    def _lifts(self, row: int) -> list[tuple[int, Lift]]:
        card, lifts = self._pool.cards[row], []
        # Of a hub's many relations, none says much.
        dilution = min(1, (8 / len(card.links)) ** 0.5)
        for link in card.links:
            carried = link.relation.weight * link.strength * dilution
            if carried and link.other in self._pool.rows:
                step = Step(source=card.id, relation=link.name, strength=link.strength)
                points = self._ranking.points[row] + TEMPERATURE * math.log(carried)
                lifts.append((self._pool.rows[link.other], Lift(row, step, "relation", points)))
        return lifts

    def _open_names(self, row: int) -> list[str]:
        """Names that lead somewhere new: not those of the query, nor the one that led here."""
        names = self._pool.cards[row].names
        if not names:
            return []
        used = {step.name for _, step in self._ranking.trail(row) if step}
        speakers = {speaker.lower() for speaker in self._reading.snapshot.speakers}
        return [n for n in names if n not in used and n not in speakers and not self._asked.issuperset(terms(n))][
            :_MOST_NAMES
        ]

    def _bridges(self, row: int, names: list[str], trust: float) -> list[tuple[int, Bridge]]:
        if not names:
            return []
        ranking, pool = self._ranking, self._pool
        path = [*(earlier for earlier, _ in ranking.trail(row)), row]
        mentions, wanted = self._reading.snapshot.mentions, set(names)
        # Only downhill, or two rows that share a name would raise each other.
        barred = {*path, *np.flatnonzero(ranking.points > ranking.points[row]).tolist()}
        shared: dict[int, list[str]] = defaultdict(list)
        for other, card in enumerate(pool.cards):
            if (
                card.names
                and not wanted.isdisjoint(card.names)
                and card.id != pool.cards[row].id
                and other not in barred
            ):
                shared[other] = [name for name in card.names if name in wanted]
        if not shared:
            return []
        targets = list(shared)
        is_subject = [[pool.cards[other].is_about(name) for name in shared[other]] for other in targets]
        via = [
            min(zip(shared[other], about, strict=True), key=lambda choice: (not choice[1], mentions[choice[0]][0]))
            for other, about in zip(targets, is_subject, strict=True)
        ]
        rarity = np.array([math.log2(max(mentions[name][0], 2)) ** -0.5 for name, _ in via])
        words, meaning, left = self._still_asked(path, targets)
        subject = np.array([about for _, about in via])
        novelty = 1 - np.abs(pool.vectors[targets] @ pool.vectors[row])
        columns = [rarity * words, subject * left, subject * meaning, rarity * novelty * left]
        signals = (np.column_stack(columns) * trust).astype(np.float32)
        points = signals @ np.array([ranking.weights[name] for name in BRIDGE_SIGNALS])
        source = pool.cards[row].id
        return [
            (other, Bridge(row, Step(source=source, relation="mentions", name=name), its_signals, its_points))
            for other, (name, _), its_signals, its_points in zip(targets, via, signals, points.tolist(), strict=True)
        ]

    def _still_asked(self, path: list[int], targets: list[int]) -> tuple[np.ndarray, np.ndarray, float]:
        """How well the targets match the part of the query that the path has not covered, and how large that is."""
        pool = self._pool
        open_weights = pool.term_weights * (1 - np.minimum(pool.coverage[path].max(axis=0), 1) > 0.5)
        left = float(open_weights.sum())
        # Not @, which on so few columns can warn of an invalid value where there is none.
        words = np.einsum("ij,j->i", pool.coverage[targets], open_weights) / max(left, 0.25)
        if pool.encoded is None:
            return words, words / 2, left**0.5
        rest = pool.encoded.vector
        for row in path:
            rest = rest - (rest @ pool.vectors[row]) * pool.vectors[row]
        return words, np.maximum(pool.vectors[targets] @ rest, 0), left**0.5
