"""Candidates by meaning and by words, with every filter applied before the cut."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain

from graphmem.backend import Backend
from graphmem.errors import InvalidInput, Unavailable
from graphmem.language.terms import terms
from graphmem.model.filters import Search
from graphmem.model.scope import Scope
from graphmem.model.vectors import Encoded
from graphmem.recall import selecting
from graphmem.recall.cache import Snapshot
from graphmem.recall.query import Query, analyse, phrase_pattern
from graphmem.recall.reading import Reading
from graphmem.recall.shelf import Shelf
from graphmem.store import indexes, lucene, passages, spaces
from graphmem.store.cards import Card
from graphmem.store.indexes import FirstLook
from graphmem.store.spaces import Standing

BY_MEANING = 50
BY_WORDS = 60
_RECENT = 30
_LEADING = 12


@dataclass
class Candidates:
    query: Query
    encoded: Encoded | None
    reading: Reading
    uses_words: bool
    cards: list[Card] = field(default_factory=list)
    leading: list[str] = field(default_factory=list)  # the first few passages from each source
    closed: bool = False  # nothing else may be returned, whatever the walk finds
    warnings: list[str] = field(default_factory=list)

    @property
    def searched_terms(self) -> list[str]:
        return self.query.terms if self.uses_words else []


def gather(backend: Backend, snapshot: Snapshot, scope: Scope, search: Search, now: datetime) -> Candidates:
    # A small scope is read whole, once it has shown that it is searched more than once.
    shelved = snapshot.searched and 0 < snapshot.size <= backend.settings.small_scope and selecting.is_plain(search)
    found, look = (_look_on_shelf if shelved else _look_in_indexes)(backend, snapshot, scope, search, now)
    reading, query = found.reading, found.query
    if not reading.spaces or (query.phrases and _by_phrases(found, search)):
        return found
    if query.recency == 1:
        found.cards, found.closed = _latest(reading, backend.settings.short_term), True
        return found
    sources = [look.by_meaning, look.by_words, look.in_period]
    reading.cards(chain(*sources))  # all in one round trip
    sources += _passed_over(found, look, _sizes(search), backend.info.filters_vectors)
    found.cards = reading.cards(chain(*sources))
    found.leading = [passage for source in sources for passage in source[:_LEADING]]
    if query.recency:
        found.cards += _latest(reading, _RECENT)
    return found


def _sizes(search: Search) -> tuple[int, int]:
    return max(BY_MEANING, 2 * search.limit), max(BY_WORDS, 2 * search.limit)


def _passed_over(
    found: Candidates, look: FirstLook, wanted: tuple[int, int], filters_vectors: bool
) -> Iterator[list[str]]:
    """The first look knows only the space. Ask again, with the filters, wherever it may have cut a rightful hit."""
    reading = found.reading
    cut = len(look.by_meaning) >= wanted[0] or not (filters_vectors or reading.snapshot.shelf)
    if found.encoded and (not reading.plain or (cut and _crowded(reading, look.by_meaning, wanted[0]))):
        vector = found.encoded.vector
        yield indexes.by_meaning(reading.db, reading.spaces, vector, reading.selection, wanted[0], filters_vectors)
    cut = len(look.by_words) >= wanted[1]
    if found.searched_terms and (not reading.plain or (cut and _crowded(reading, look.by_words, wanted[1]))):
        words = lucene.query(reading.spaces, "terms", found.searched_terms)
        yield indexes.by_words(reading.db, words, reading.selection, wanted[1])


def _analysed(backend: Backend, snapshot: Snapshot, search: Search, now: datetime) -> Query:
    return analyse(search, snapshot.speakers, now, backend.settings.secrets == "keep")


def _reading(backend: Backend, snapshot: Snapshot, search: Search, now: datetime) -> Reading:
    versions = search.history or search.known_at is not None
    return Reading(backend.db, snapshot, selecting.for_search(search, now), selecting.is_plain(search), versions)


def _begun(query: Query, reading: Reading, search: Search, encoded: Encoded | None, warnings: list[str]) -> Candidates:
    return Candidates(query, encoded, reading, search.mode != "vector" or encoded is None, warnings=warnings)


def _look_in_indexes(
    backend: Backend, snapshot: Snapshot, scope: Scope, search: Search, now: datetime
) -> tuple[Candidates, FirstLook]:
    """Goes by the spaces and speakers as last seen, and looks again in the rare case that they have changed."""
    while True:
        query, reading = _analysed(backend, snapshot, search, now), _reading(backend, snapshot, search, now)
        found = _begun(query, reading, search, *(_encode(backend, query, search) if snapshot.spaces else (None, [])))
        uncounted = [term for term in found.query.terms if term not in snapshot.frequencies and snapshot.spaces]
        look = indexes.first_look(
            backend.db,
            scope,
            snapshot.spaces,
            vector=found.encoded.vector if found.encoded and found.reading.plain else None,
            terms=found.searched_terms if found.reading.plain and snapshot.spaces else [],
            uncounted=uncounted,
            period=found.query.telling_period,
            sizes=_sizes(search),
            filters_vectors=backend.info.filters_vectors,
        )
        before, snapshot = snapshot, _brought_up_to(backend, snapshot, look.standing)
        if snapshot.has_cast_of(before):
            snapshot.frequencies.update(zip(uncounted, look.frequencies, strict=True))
            found.reading.snapshot = snapshot
            return found, look


def _look_on_shelf(
    backend: Backend, snapshot: Snapshot, scope: Scope, search: Search, now: datetime
) -> tuple[Candidates, FirstLook]:
    query = _analysed(backend, snapshot, search, now)
    embedding = backend.aside.submit(_encode, backend, query, search)
    standing = spaces.look(backend.db, scope)
    before, snapshot = snapshot, _brought_up_to(backend, snapshot, standing)
    if not (snapshot.has_cast_of(before) and snapshot.searched and snapshot.size <= backend.settings.small_scope):
        return _look_in_indexes(backend, snapshot, scope, search, now)
    reading = _reading(backend, snapshot, search, now)
    shelf = snapshot.shelf = snapshot.shelf or Shelf(reading.cards(passages.ids_in(backend.db, snapshot.spaces)))
    wanted, period = _sizes(search), query.telling_period
    by_words = shelf.by_words(query.terms, wanted[1])
    found = _begun(query, reading, search, *embedding.result())
    by_meaning = shelf.by_meaning(found.encoded.vector, wanted[0]) if found.encoded else []
    in_period = shelf.by_meaning(found.encoded.vector, wanted[0], period) if found.encoded and period else []
    return found, FirstLook(standing, by_meaning, in_period, by_words if found.uses_words else [], [])


def _brought_up_to(backend: Backend, snapshot: Snapshot, standing: Standing) -> Snapshot:
    backend.require_same_embedder(standing.embedder, standing.generation)
    return snapshot.advanced(backend.db, standing.states)


def _encode(backend: Backend, query: Query, search: Search) -> tuple[Encoded | None, list[str]]:
    if search.mode == "vector" and backend.encoder is None:
        raise InvalidInput("mode='vector' needs an embedder, and embedding_model is 'none'.")
    if search.mode == "keyword" or backend.encoder is None:
        return None, []
    try:
        return backend.encode([query.meaning[:4000]])[0], []
    except Unavailable as error:
        return None, [f"{error} Only keywords were searched."]


def _crowded(reading: Reading, ids: list[str], wanted: int) -> bool:
    cards = reading.cards(ids)
    return len({card.id for card, shown in zip(cards, reading.selected(cards), strict=True) if shown}) < wanted / 2


def _latest(reading: Reading, count: int) -> list[Card]:
    ids = indexes.latest(reading.db, reading.snapshot.spaces, reading.selection, count, reading.selection.now)
    reading.admit(ids)
    return reading.cards(ids)


def _by_phrases(found: Candidates, search: Search) -> bool:
    """Take only memories that hold every quoted phrase. If none does, a query with other words goes on without."""
    reading, query = found.reading, found.query
    required = dict.fromkeys(term for phrase in query.phrases for term in terms(phrase) if term.isalnum())
    search_text = lucene.query(reading.spaces, "terms", query.terms, required)
    patterns = list(map(phrase_pattern, query.phrases))
    found.cards = reading.cards(
        indexes.by_words(reading.db, search_text, reading.selection, _sizes(search)[1], patterns)
    )
    found.leading, found.closed = [card.passage for card in found.cards[:_LEADING]], query.only_phrases
    if not found.cards and not query.only_phrases:
        found.warnings.append("No memory holds the quoted words exactly, so they were searched as plain words.")
    return bool(found.cards) or query.only_phrases
