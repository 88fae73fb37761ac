"""Candidates by meaning and by words, with every filter applied before the cut."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from itertools import chain, compress, islice

from graphmem.backend import Backend
from graphmem.errors import InvalidInput, Unavailable
from graphmem.language.terms import content_terms, terms
from graphmem.model.filters import Search
from graphmem.model.scope import Scope
from graphmem.model.vectors import Encoded
from graphmem.recall import selecting
from graphmem.recall.cache import Snapshot
from graphmem.recall.hints import Hint
from graphmem.recall.query import Query, analyse, phrase_pattern
from graphmem.recall.reading import Reading
from graphmem.recall.shelf import Shelf
from graphmem.store import indexes, lucene
from graphmem.store.cards import Card
from graphmem.store.indexes import FirstLook
from graphmem.store.spaces import Standing

BY_MEANING = 50
BY_WORDS = 60
_RECENT = 30
_LEADING = 12
_SLOW_WORDS = 3000
_CARDS_A_SEARCH = 300  # as many as can be read in the time of one search in the indexes

Sources = list[list[str]]  # passages, the best first, from each way of looking


@dataclass
class Candidates:
    query: Query
    encoded: Encoded | None
    reading: Reading
    uses_words: bool
    cards: list[Card] = field(default_factory=list)
    leading: list[str] = field(default_factory=list)  # the first few passages from each source
    hint: Hint | None = None
    closed: bool = False  # nothing else may be returned, whatever the walk finds
    warnings: list[str] = field(default_factory=list)

    @property
    def searched_terms(self) -> list[str]:
        return self.query.terms if self.uses_words else []


class Looking:
    """One search's first steps. They may be taken again if the spaces turn out to have changed."""

    def __init__(self, backend: Backend, scope: Scope, search: Search, now: datetime) -> None:
        self.backend, self.scope, self.search, self.now = backend, scope, search, now
        self._query: tuple[list[str], Query] | None = None  # as read with these speakers
        self._encoded: dict[str, tuple[Encoded | None, list[str]]] = {}

    def fits_shelf(self, snapshot: Snapshot) -> bool:
        """A small scope is read whole, once its searches have cost about as much as that will."""
        is_due = 0 < snapshot.size <= min(self.backend.settings.small_scope, snapshot.searches * _CARDS_A_SEARCH)
        return is_due and selecting.is_told_by_cards(self.search)

    def query(self, snapshot: Snapshot) -> Query:
        if self._query is None or self._query[0] != snapshot.speakers:
            keeps_secrets = self.backend.settings.secrets == "keep"
            self._query = snapshot.speakers, analyse(self.search, snapshot.speakers, self.now, keeps_secrets)
        return self._query[1]

    def reading(self, snapshot: Snapshot, by_cards: bool = True) -> Reading:
        versions = self.search.history or self.search.known_at is not None
        return Reading(self.backend, snapshot, selecting.for_search(self.search, self.now), by_cards, versions)

    def begin(self, reading: Reading) -> Candidates:
        backend, search, snapshot = self.backend, self.search, reading.snapshot
        query = self.query(snapshot)
        if snapshot.spaces and query.meaning not in self._encoded:
            self._encoded[query.meaning] = _encode(backend, query.meaning, search)
        encoded, warnings = self._encoded.get(query.meaning, (None, []))
        return Candidates(query, encoded, reading, search.mode != "vector" or encoded is None, warnings=list(warnings))

    def brought_up_to(self, snapshot: Snapshot, standing: Standing) -> Snapshot:
        self.backend.require_same_embedder(standing.embedder, standing.generation)
        return snapshot.advanced(self.backend.db, standing.states)


def gather(looking: Looking, snapshot: Snapshot) -> Candidates:
    """From the shelf, it takes the snapshot as it is. From the indexes, it brings the snapshot up to date."""
    backend, search = looking.backend, looking.search
    look_up = _look_on_shelf if looking.fits_shelf(snapshot) else _look_in_indexes
    found, sources = look_up(looking, snapshot)
    reading, query = found.reading, found.query
    if not reading.spaces or (query.phrases and _by_phrases(found, search)):
        return found
    if query.recency == 1:
        found.cards, found.closed = _latest(reading, backend.settings.short_term), True
        return found
    found.cards = reading.cards(chain(*sources))
    found.leading = [passage for source in sources for passage in source[:_LEADING]]
    if query.recency:
        found.cards += _latest(reading, _RECENT)
    if query.hint:
        _follow_hint(looking, found)
    return found


def _follow_hint(looking: Looking, found: Candidates) -> None:
    """Adds the candidates for the query and the hint together, which the query alone may be too vague to reach."""
    backend, hint = looking.backend, found.query.hint
    together = looking.search.model_copy(update={"query": f"{found.query.text}\n{hint}", "hint": None})
    more = gather(Looking(backend, looking.scope, together, looking.now), found.reading.snapshot)
    found.cards += found.reading.cards(card.passage for card in more.cards)
    encoded = _encode(backend, hint, looking.search)[0] if found.encoded else None
    hinted = content_terms(hint)[: lucene.MOST_TERMS] if found.uses_words else []
    found.hint = Hint(hinted, encoded, backend.encoder.baseline if backend.encoder else 0.0)


def _sizes(search: Search) -> tuple[int, int]:
    return max(BY_MEANING, 2 * search.limit), max(BY_WORDS, 2 * search.limit)


def _look_in_indexes(looking: Looking, snapshot: Snapshot) -> tuple[Candidates, Sources]:
    """Goes by the spaces and speakers as last seen, and looks again in the rare case that they have changed."""
    backend, wanted = looking.backend, _sizes(looking.search)
    while True:
        uncounted = [term for term in looking.query(snapshot).terms if term not in snapshot.frequencies]
        found, look = _first_look(looking, snapshot, uncounted if snapshot.spaces else [])
        before, snapshot = snapshot, looking.brought_up_to(snapshot, look.standing)
        if snapshot.has_cast_of(before):
            break
    found.reading.snapshot = snapshot
    sources = [look.by_meaning, look.by_words, look.in_period]
    found.reading.cards(chain(*sources, look.fresh))  # all in one round trip
    fresh = Shelf(found.reading.cards(look.fresh))
    for term, count in look.frequencies.items():
        snapshot.frequencies[term] = count + len(fresh.holders(term))
    if snapshot.spaces:
        sources += _passed_over(found, look, wanted, backend.info.filters_vectors)
        sources += [] if backend.info.filters_vectors else _in_period(found, wanted[0])
    return found, sources + _from_shelf(found, fresh, wanted)


def _first_look(looking: Looking, snapshot: Snapshot, uncounted: list[str]) -> tuple[Candidates, FirstLook]:
    backend, search, query = looking.backend, looking.search, looking.query(snapshot)
    # Decided once, since another thread's search may make the scope fit a shelf at any moment.
    sizes, is_plain = _sizes(search), selecting.is_plain(search) or looking.fits_shelf(snapshot)
    filters_vectors, reading = backend.info.filters_vectors, looking.reading(snapshot, is_plain)
    ask = partial(indexes.first_look, backend.db, looking.scope, snapshot.spaces, sizes, filters_vectors)

    def with_cards(look: FirstLook) -> FirstLook:
        reading.prefetch([*look.by_meaning, *look.in_period, *look.by_words])
        return look

    # In a large scope the words are slow enough to be looked up beside the embedding and the vectors.
    by_words = None
    if snapshot.size > _SLOW_WORDS and search.mode != "vector":
        by_words = backend.aside.submit(lambda: with_cards(ask(terms=query.terms * is_plain, uncounted=uncounted)))
    found = looking.begin(reading)
    vector = found.encoded.vector if found.encoded and is_plain else None
    period = query.telling_period if filters_vectors else None
    ask_near = partial(ask, vector=vector, period=period, among=snapshot.size)
    if by_words:
        return found, with_cards(ask_near()).beside(by_words.result())
    return found, ask_near(terms=found.searched_terms if is_plain and snapshot.spaces else [], uncounted=uncounted)


def _passed_over(found: Candidates, look: FirstLook, wanted: tuple[int, int], filters_vectors: bool) -> Sources:
    """The first look knows only the space. Ask again, with the filters, wherever it may have cut a rightful hit."""
    reading, vector, terms = found.reading, found.encoded and found.encoded.vector, found.searched_terms
    if reading.plain:
        was_cut = len(look.by_meaning) >= wanted[0] or not filters_vectors
        vector = vector if was_cut and _crowded(reading, look.by_meaning, wanted[0]) else None
        terms = terms if len(look.by_words) >= wanted[1] and _crowded(reading, look.by_words, wanted[1]) else []
    return [] if vector is None and not terms else reading.matching(vector, terms, wanted, reading.selection)


def _in_period(found: Candidates, wanted: int) -> Sources:
    """For a server that can't narrow its vector index to the query's period."""
    reading, period = found.reading, found.query.telling_period
    if not (found.encoded and reading.plain and period):
        return []
    then = replace(reading.selection, since=period[0], until=period[1])
    return reading.matching(found.encoded.vector, [], (wanted, 0), then)


def _look_on_shelf(looking: Looking, snapshot: Snapshot) -> tuple[Candidates, Sources]:
    found, wanted = looking.begin(looking.reading(snapshot)), _sizes(looking.search)
    reading = found.reading
    shelf = snapshot.shelf = snapshot.shelf or Shelf(reading.cards(snapshot.passages(reading.db)))
    sources = _from_shelf(found, shelf, wanted)
    is_crowded = any(len(ids) >= k and _crowded(reading, ids, k) for ids, k in zip(sources, wanted, strict=False))
    if is_crowded or not selecting.is_plain(looking.search):
        shown = Shelf(list(compress(shelf.cards, reading.selected(shelf.cards))))
        sources += _from_shelf(found, shown, wanted, one_each=True)
    return found, sources


def _from_shelf(found: Candidates, shelf: Shelf, wanted: tuple[int, int], *, one_each: bool = False) -> Sources:
    encoded, period = found.encoded, found.query.telling_period
    sizes = (len(shelf.cards),) * 2 if one_each else wanted
    sources = [
        shelf.by_meaning(encoded.vector, sizes[0]) if encoded else [],
        shelf.by_words(found.searched_terms, sizes[1]),
        shelf.by_meaning(encoded.vector, wanted[0], period) if encoded and period else [],
    ]
    return [_best_of_each(found.reading.cards(ids))[: wanted[1]] for ids in sources] if one_each else sources


def _best_of_each(cards: list[Card]) -> list[str]:
    """One passage for each memory, so that a long one can't take every place."""
    best: dict[str, str] = {}
    for card in cards:
        best.setdefault(card.id, card.passage)
    return list(best.values())


def _encode(backend: Backend, text: str, search: Search) -> tuple[Encoded | None, list[str]]:
    if search.mode == "vector" and backend.encoder is None:
        raise InvalidInput("mode='vector' needs an embedder, and embedding_model is 'none'.")
    if search.mode == "keyword" or backend.encoder is None:
        return None, []
    try:
        return backend.encode([text[:4000]])[0], []
    except Unavailable as error:
        return None, [f"{error} Only keywords were searched."]


def _crowded(reading: Reading, ids: list[str], wanted: int) -> bool:
    cards = reading.cards(ids)
    return len({card.id for card, shown in zip(cards, reading.selected(cards), strict=True) if shown}) < wanted / 2


def _latest(reading: Reading, count: int) -> list[Card]:
    if shelf := reading.plain and reading.snapshot.shelf:
        now = reading.selection.now.timestamp()
        return list(
            islice((card for card in shelf.newest_first if card.at <= now and reading.selected([card])[0]), count)
        )
    ids = indexes.latest(reading.db, reading.snapshot.spaces, reading.selection, count, reading.selection.now)
    reading.admit(ids)
    return reading.cards(ids)


def _by_phrases(found: Candidates, search: Search) -> bool:
    """Take only memories that hold every quoted phrase. If none does, a query with other words goes on without."""
    reading, query = found.reading, found.query
    required = dict.fromkeys(term for phrase in query.phrases for term in terms(phrase) if term.isalnum())
    search_text = lucene.query(reading.spaces, "terms", query.terms, required)
    patterns = list(map(phrase_pattern, query.phrases))
    fresh = indexes.fresh_with(reading.db, reading.spaces, reading.selection, patterns)
    found.cards = reading.cards(
        indexes.by_words(reading.db, search_text, reading.selection, _sizes(search)[1], patterns) + fresh
    )
    found.leading, found.closed = [card.passage for card in found.cards[:_LEADING]], query.only_phrases
    if not found.cards and not query.only_phrases:
        found.warnings.append("No memory holds the quoted words exactly, so they were searched as plain words.")
    return bool(found.cards) or query.only_phrases
