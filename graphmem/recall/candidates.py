"""Ask the vector and keyword indexes for candidates, with every filter applied before the cut."""

from dataclasses import dataclass, field
from datetime import datetime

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
from graphmem.store import indexes, lucene
from graphmem.store.cards import Card

BY_MEANING = 40
BY_WORDS = 60
_RECENT = 30


@dataclass
class Candidates:
    query: Query
    encoded: Encoded | None
    reading: Reading
    uses_words: bool
    cards: list[Card] = field(default_factory=list)
    closed: bool = False  # nothing else may be returned, whatever the walk finds
    warnings: list[str] = field(default_factory=list)


def gather(backend: Backend, snapshot: Snapshot, scope: Scope, search: Search, now: datetime) -> Candidates:
    found, look = _first_look(backend, snapshot, scope, search, now)
    reading, query = found.reading, found.query
    if not reading.spaces or (query.phrases and _by_phrases(found, search)):
        return found
    if query.recency == 1:
        found.cards, found.closed = _latest(reading, backend.settings.short_term), True
        return found
    by_meaning, by_words = look.by_meaning, look.by_words
    wanted = _sizes(search)
    reading.cards([*by_meaning, *by_words, *look.in_period])
    # The first look knows only the space. Ask again, with the filters, wherever it may have cut a rightful hit.
    cut = len(by_meaning) >= wanted[0] or not backend.info.filters_vectors
    if found.encoded and (not reading.plain or (cut and _crowded(reading, by_meaning, wanted[0]))):
        vector, filters_vectors = found.encoded.vector, backend.info.filters_vectors
        by_meaning += indexes.by_meaning(
            backend.db, reading.spaces, vector, reading.selection, wanted[0], filters_vectors
        )
    cut = len(by_words) >= wanted[1]
    if found.uses_words and query.terms and (not reading.plain or (cut and _crowded(reading, by_words, wanted[1]))):
        by_words += indexes.by_words(
            backend.db, lucene.query(reading.spaces, "terms", query.terms), reading.selection, wanted[1]
        )
    found.cards = reading.cards([*by_meaning, *by_words, *look.in_period])
    if query.recency:
        found.cards += _latest(reading, _RECENT)
    return found


def _sizes(search: Search) -> tuple[int, int]:
    return max(BY_MEANING, 2 * search.limit), max(BY_WORDS, 2 * search.limit)


def _first_look(
    backend: Backend, snapshot: Snapshot, scope: Scope, search: Search, now: datetime
) -> tuple[Candidates, indexes.FirstLook]:
    """Goes by the spaces and speakers as last seen, and looks again in the rare case that they have changed."""
    selection, plain = selecting.for_search(search, now), selecting.is_plain(search)
    while True:
        query = analyse(search, snapshot.speakers, now, backend.settings.secrets == "keep")
        encoded, warnings = _encode(backend, query, search) if snapshot.spaces else (None, [])
        uses_words = search.mode != "vector" or encoded is None
        uncounted = [term for term in query.terms if term not in snapshot.frequencies and snapshot.spaces]
        look = indexes.first_look(
            backend.db,
            scope,
            snapshot.spaces,
            vector=encoded.vector if encoded and plain else None,
            terms=query.terms if uses_words and plain and snapshot.spaces else [],
            uncounted=uncounted,
            period=query.telling_period,
            sizes=_sizes(search),
            filters_vectors=backend.info.filters_vectors,
        )
        backend.require_same_embedder(look.embedder, look.generation)
        before = snapshot
        if look.states != snapshot.states:
            snapshot = snapshot.advanced(backend.db, look.states)
        if (snapshot.spaces, snapshot.speakers) == (before.spaces, before.speakers):
            snapshot.frequencies.update(zip(uncounted, look.frequencies, strict=True))
            reading = Reading(backend.db, snapshot, selection, plain, search.history or search.known_at is not None)
            return Candidates(query, encoded, reading, uses_words, warnings=warnings), look


def _encode(backend: Backend, query: Query, search: Search) -> tuple[Encoded | None, list[str]]:
    if search.mode == "vector" and backend.encoder is None:
        raise InvalidInput("mode='vector' needs an embedder, and embedding_model is 'none'.")
    if search.mode == "keyword" or backend.encoder is None:
        return None, []
    try:
        return backend.encode([query.meaning[:4000]])[0], []
    except Unavailable as error:
        return None, [f"{error} Only keywords were searched."]


def _crowded(reading: Reading, passages: list[str], wanted: int) -> bool:
    cards = reading.cards(passages)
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
    found.closed = query.only_phrases
    if not found.cards and not query.only_phrases:
        found.warnings.append("No memory holds the quoted words exactly, so they were searched as plain words.")
    return bool(found.cards) or query.only_phrases
