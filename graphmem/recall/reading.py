"""One search's view of the graph: what it may return, read through the cache."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from graphmem.backend import Backend
from graphmem.model.filters import Filters, Selection
from graphmem.model.vectors import Floats
from graphmem.recall.cache import Snapshot
from graphmem.store import cards, entities, indexes, lucene, summaries
from graphmem.store.cards import Card
from graphmem.store.passages import former
from graphmem.store.rows import status_at

# A name with more mentions than this is a hub: the walk follows it only among the candidates at hand.
HUB = 24
_WORTH_HALVING = 32


class Reading:
    def __init__(self, backend: Backend, snapshot: Snapshot, selection: Selection, plain: bool, versions: bool) -> None:
        self.db = backend.db
        self._aside = backend.aside
        self._filters_vectors = backend.info.filters_vectors
        self.snapshot = snapshot
        self.selection = selection
        self.plain = plain  # whether cards tell what is selected, so that the database need not
        self.spaces = snapshot.spaces + [former(space) for space in snapshot.spaces if versions]
        if "summary" in (selection.filters.kinds or ()):
            self.spaces += map(summaries.aside, snapshot.spaces)
        self.without: Collection[str] = ()
        self._admitted: dict[str, bool] = {}

    def cards(self, passages: Iterable[str]) -> list[Card]:
        """Neo4j runs a query on one core, so a long list is read in two halves."""
        held, wanted = self.snapshot.cards, list(dict.fromkeys(passages))
        missing = [passage for passage in wanted if passage not in held]
        half = len(missing) // 2 if len(missing) >= _WORTH_HALVING else 0
        other = self._aside.submit(self._read, held, missing[:half]) if half else None
        self._read(held, missing[half:])
        if other:
            other.result()
        return [held[passage] for passage in wanted if passage in held and held[passage].id not in self.without]

    def prefetch(self, passages: Iterable[str]) -> None:
        """On this thread alone."""
        held = self.snapshot.cards
        self._read(held, [passage for passage in dict.fromkeys(passages) if passage not in held])

    def _read(self, held: dict[str, Card], passages: list[str]) -> None:
        if passages:
            held.update((card.passage, card) for card in cards.load(self.db, self.spaces, passages))

    def mentions(self, names: Iterable[str]) -> dict[str, tuple[int, list[str]]]:
        held = self.snapshot.mentions
        missing = [name for name in set(names) if name not in held]
        if shelf := self.snapshot.shelf:
            everywhere = {name: shelf.mentions.get(name, []) for name in missing}
            held.update((name, (len(ids), ids if len(ids) <= HUB else [])) for name, ids in everywhere.items())
        elif missing:
            held.update(entities.mentioning(self.db, self.snapshot.spaces, missing, HUB))
        return held

    def rarities(self, terms: Sequence[str]) -> list[float]:
        """BM25's weights, from the spaces that are read and no others."""
        held = self.snapshot.frequencies
        missing = [term for term in terms if term not in held]
        if shelf := self.snapshot.shelf:
            held.update((term, len(shelf.holders(term))) for term in missing)
        elif missing:
            held.update(zip(missing, indexes.frequencies(self.db, self.snapshot.spaces, missing), strict=True))
        # As if there were some more memories, since in a handful every word looks common.
        size = self.snapshot.size + 20
        counts = (max(size // 8, held[term]) if held[term] >= indexes.MOST_COUNTED else held[term] for term in terms)
        return [math.log(1 + max(size - count + 0.5, 0.5) / (count + 0.5)) for count in counts]

    def matching(
        self, vector: Floats | None, terms: Sequence[str], sizes: tuple[int, int], selection: Selection
    ) -> list[list[str]]:
        """The best selected passages by meaning, and by words: from the indexes where they will do."""
        db, spaces = self.db, self.spaces
        if not indexes.selects_few(db, spaces, selection):
            near = []
            if vector is not None:
                near = indexes.by_meaning(db, spaces, vector, selection, sizes[0], self._filters_vectors)
            if near or vector is None:
                words = lucene.query(spaces, "terms", terms)
                return [near, indexes.by_words(db, words, selection, sizes[1]) if terms else []]
        rarities = dict(zip(terms, self.rarities(terms), strict=True))
        return indexes.exactly(db, spaces, vector, rarities, selection, max(sizes))

    def narrow(self, collections: Sequence[str]) -> None:
        """From now on, select only what lies in these."""
        self.selection, self.plain, self._admitted = replace(self.selection, within=collections), False, {}

    def admit(self, ids: Iterable[str]) -> None:
        """Note memories that the database has already checked against the selection."""
        self._admitted.update(dict.fromkeys(ids, True))

    def selected(self, given: Sequence[Card]) -> list[bool]:
        if self.plain:
            now = self.selection.now.astimezone(UTC)
            shown = [card.spoken and (card.settled or status_at(card.row, now) == "current") for card in given]
            filters = self.selection.filters
            if filters.kinds is not None or filters.except_kinds or filters.speaker or filters.thread:
                return [is_shown and _has_labels(card, filters) for is_shown, card in zip(shown, given, strict=True)]
            return shown
        if unknown := list({card.id for card in given} - self._admitted.keys()):
            self._admitted.update(dict.fromkeys(unknown, False))
            self.admit(indexes.admitted(self.db, unknown, self.selection))
        return [self._admitted[card.id] and _was_held(card, self.selection.known_at) for card in given]


def _has_labels(card: Card, filters: Filters) -> bool:
    kind = card.row["kind"]
    return (
        (filters.kinds is None or kind in filters.kinds)
        and kind not in (filters.except_kinds or ())
        and filters.speaker in (None, card.speaker)
        and filters.thread in (None, card.row.get("thread"))
    )


def _was_held(card: Card, known_at: datetime | None) -> bool:
    """Whether the passage is of the wording that the store held then."""
    if known_at is None:
        return True
    return card.written_at <= known_at and (card.replaced_at is None or known_at < card.replaced_at)
