"""Put what is true now first. Nothing here writes, so it also works across spaces and before any job has run."""

from collections import defaultdict

from graphmem.language.statements import SPEAKER, Verdict, compare
from graphmem.model.records import Step
from graphmem.recall import paraphrases
from graphmem.recall.ranking import Ranking
from graphmem.recall.reading import Reading
from graphmem.store import cards, indexes
from graphmem.store.cards import Card
from graphmem.store.rows import status_at

_CHECKED = 10
_RIVALS = 8
_LONGEST_STATEMENT = 32  # in terms: a longer text says too many things to be outdone by another
# A newer memory that may merely be a second fact goes first only if the query has no clear reason to prefer the older.
_RIVAL_MARGIN = 0.22
_OWN_RIVAL_MARGIN = 0.1  # what people say of themselves in like words is mostly a list: likes, plans, belongings


class Reconciler:
    def __init__(self, ranking: Ranking, reading: Reading) -> None:
        self._ranking = ranking
        self._pool = ranking.pool
        self._reading = reading
        self._moment = (reading.selection.as_of or reading.selection.now).timestamp()
        self._successors: dict[str, str | None] = {}
        self._newer: dict[tuple[int, int], bool] = {}
        self._rivals: dict[int, tuple[int, list[int]]] = {}
        self._prefers_newer = bool(ranking.weights["newer_first"]) and self._pool.query.period is None
        self._keys: set[str] = set()
        self.hidden: set[str] = set()  # superseded by a memory of another space
        self.facts: dict[str, list[str]] = {}  # the drawn facts that each source stands for
        self.folded: set[str] = set()
        self.replaces: dict[str, list[str]] = defaultdict(list)
        self.conflicts: dict[str, list[str]] = defaultdict(list)

    def fold(self, facts: dict[str, list[str]]) -> None:
        self.facts, self.folded = facts, {id for ids in facts.values() for id in ids}

    def run(self, limit: int) -> None:
        self._forward_retired(limit)
        if len(self._reading.snapshot.spaces) > 1:
            self._settle_keys(limit)
        if self._prefers_newer:
            for row in self._ranking.best(_CHECKED):
                self._put_newer_first(row)

    def _forward_retired(self, limit: int) -> None:
        """A retired memory that matches leads to the one that stands in its place."""
        ranking, pool = self._ranking, self._pool
        retired = [row for row in ranking.best(limit + _CHECKED) if not pool.cards[row].settled]
        if unknown := [pool.cards[row].id for row in retired if pool.cards[row].id not in self._successors]:
            found = cards.successors(self._reading.db, unknown, self._reading.selection)
            self._successors |= dict.fromkeys(unknown) | found
            ranking.add(self._reading.cards(found.values()))
        for row in retired:
            card = pool.cards[row]
            self._hold_back_future_change(row)
            status = status_at(card.row, self._reading.selection.now)
            if status in ("superseded", "merged") and (successor := self._successors[card.id]) in pool.rows:
                step = Step(source=card.id, relation="merged_into" if status == "merged" else "superseded_by")
                self._ranking.outdate(row, pool.rows[successor or ""], step)

    def _hold_back_future_change(self, row: int) -> None:
        """What is true now goes before what will supersede it."""
        pool = self._pool
        for link in pool.cards[row].links:
            coming = pool.rows.get(link.other) if link.type == "SUPERSEDES" and not link.outgoing else None
            if coming is not None and pool.cards[coming].at > self._moment and self._stands(pool.cards[row]):
                self._ranking.outdate(coming, row, None)

    def _settle_keys(self, limit: int) -> None:
        ranking, pool, reading = self._ranking, self._pool, self._reading
        keys = {key for row in ranking.best(limit + _CHECKED) if (key := pool.cards[row].row.get("key"))}
        if unseen := keys - self._keys:
            self._keys |= unseen
            holding = indexes.by_keys(reading.db, reading.snapshot.spaces, sorted(unseen), reading.selection)
            ranking.add(reading.cards(holding))
        for key in keys:
            holders = [row for row in pool.rows.values() if pool.cards[row].row.get("key") == key]
            holders = [row for row in holders if self._stands(pool.cards[row])]
            newest = max(holders, key=lambda row: pool.cards[row].order, default=0)
            for row in holders:
                if pool.cards[row].row["space"] != pool.cards[newest].row["space"]:
                    self._across_spaces(row, newest)

    def _across_spaces(self, row: int, newer: int) -> None:
        old, new = self._pool.cards[row], self._pool.cards[newer]
        if old.row.get("author") == new.row.get("author") and old.voice.person == new.voice.person:
            self.hidden.add(old.id)
            self.replaces[new.id].append(old.id)
            self._ranking.outdate(row, newer, Step(source=old.id, relation="superseded_by"))
        elif old.text != new.text:
            self.conflicts[new.id].append(old.id)
            self.conflicts[old.id].append(new.id)

    def _stands(self, card: Card) -> bool:
        return card.at <= self._moment and self._reading.selected([card])[0]

    def _put_newer_first(self, row: int) -> None:
        pool, card = self._pool, self._pool.cards[row]
        if card.voice.person is None:
            self._put_person_first(row)
        elif card.cues and card.length <= _LONGEST_STATEMENT:
            later = self._later_rivals(row)
            later = sorted(later, key=lambda other: -pool.match[other])[:_RIVALS]
            for other in sorted(later, key=lambda other: pool.cards[other].order):
                if (row, other) not in self._newer:
                    self._newer[row, other] = self._goes_before(row, other)
                if self._newer[row, other]:
                    self._ranking.outdate(row, other, None)
                    row = other

    def _later_rivals(self, row: int) -> list[int]:
        """Only the rows that have come since the last call are looked through."""
        cards, card = self._pool.cards, self._pool.cards[row]
        (seen, rivals), cues = self._rivals.get(row, (0, [])), set(card.cues)
        rivals += [
            other
            for other, rival in enumerate(cards[seen:], seen)
            if rival.length <= _LONGEST_STATEMENT and rival.order > card.order and not cues.isdisjoint(rival.cues)
        ]
        self._rivals[row] = len(cards), rivals
        return rivals

    def _goes_before(self, row: int, other: int) -> bool:
        old, new = self._pool.cards[row], self._pool.cards[other]
        if new.voice.person is None or old.text == self._pool.query.text or old.row.get("restored_at"):
            return False
        if old.has_other_key_than(new):
            return False
        if new.row.get("made_by") and (not old.row.get("made_by") or old.at == new.at):
            return False
        # Reading a statement is the dear part, so it comes last.
        asked_alike = self._asked_alike(row, other, _RIVAL_MARGIN)
        if not asked_alike and max(old.length, new.length) > _LONGEST_STATEMENT // 2:
            return False
        verdict = compare(old.statement, new.statement)
        if verdict not in (Verdict.REPLACES, Verdict.AMENDS, Verdict.RIVALS) or not self._stands(new):
            return False
        if verdict is Verdict.REPLACES and old.row["space"] != new.row["space"]:
            self._across_spaces(row, other)
        if verdict is Verdict.AMENDS:
            return bool(self._pool.meaning[other] > self._pool.meaning[row] - _RIVAL_MARGIN)
        if verdict is Verdict.RIVALS and old.statement.subject == {SPEAKER}:
            return self._asked_alike(row, other, _OWN_RIVAL_MARGIN)
        return verdict is Verdict.REPLACES or asked_alike

    def _asked_alike(self, row: int, other: int, margin: float) -> bool:
        pool = self._pool
        keeps_terms = not ((pool.coverage[row] > 0) & (pool.coverage[other] == 0)).any()
        return (
            keeps_terms
            and not pool.strays_from_hint(row, other)
            and bool(pool.meaning[other] > pool.meaning[row] - margin)
        )

    def _put_person_first(self, row: int) -> None:
        """An assistant that repeats an outdated fact must not outrank the person who corrected it."""
        pool, card = self._pool, self._pool.cards[row]
        if card.row.get("role") != "assistant":
            return
        for other in self._ranking.best(_CHECKED):
            theirs = pool.cards[other]
            alike = pool.vectors[row] @ pool.vectors[other] > 0.6
            if (
                alike
                and theirs.voice.person is not None
                and (successor := self._successors.get(theirs.id)) in pool.rows
            ):
                self._ranking.outdate(row, pool.rows[successor or ""], None)

    def order_paraphrases(self, rows: list[int]) -> None:
        if self._prefers_newer:
            paraphrases.put_newer_first(self._ranking, rows, self._moment)
