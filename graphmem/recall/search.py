"""A search, from the query to the hits: candidates, the walk, ranking and reconciliation."""

import math
from collections.abc import Callable, Collection
from datetime import datetime
from functools import partial
from itertools import islice
from typing import NamedTuple, TypeVar

import numpy as np

from graphmem.backend import Backend
from graphmem.errors import Unavailable
from graphmem.evolve.indexing import searchable
from graphmem.language.times import first_moment
from graphmem.model.filters import Search
from graphmem.model.records import Hits
from graphmem.model.scope import Scope
from graphmem.providers import reranker
from graphmem.recall import candidates, collections, deep, facts, hits, pictures, selecting, walk
from graphmem.recall.cache import Snapshots
from graphmem.recall.candidates import Candidates, Looking
from graphmem.recall.pool import Pool
from graphmem.recall.ranking import Ranking
from graphmem.recall.reconcile import Reconciler
from graphmem.recall.weights import weights
from graphmem.store import spaces

T = TypeVar("T")

# A memory with no term of the query, and less than this share of the best cosine, has nothing to do with it.
_UNRELATED_SHARE = 0.35
_UNRELATED_BOUNDS = (0.1, 0.25)
_RERANKED = 30
_RERANKER_WEIGHT = 0.5


class Ranked(NamedTuple):
    ranking: Ranking
    reconciler: Reconciler
    rows: list[int]  # those that may be returned, the best first


def search(backend: Backend, snapshots: Snapshots, scope: Scope, asked: Search, without: Collection[str] = ()) -> Hits:
    """`without` are memories that the caller already has. They are neither returned nor measured against."""
    if asked.deep:
        return deep.search(backend, scope, asked, partial(search, backend, snapshots, scope, without=without))

    def use(found: Candidates) -> Hits:
        by_text = _hits(backend, found, asked, without)
        return pictures.blended(backend, found.reading.snapshot.states, asked, by_text, without)

    return with_candidates(backend, snapshots, scope, asked, use)


def with_candidates(
    backend: Backend, snapshots: Snapshots, scope: Scope, asked: Search, use: Callable[[Candidates], T]
) -> T:
    now = datetime.now(backend.settings.zone)
    looking = Looking(backend, scope, asked, now if asked.now is None else first_moment(asked.now, now))
    snapshot, writes = snapshots.of(backend.db, scope), backend.writes
    if looking.fits_shelf(snapshot):
        standing = backend.aside.submit(spaces.look, backend.db, scope)
        # Most likely nothing has been written, so the work is done while the database says whether that is so.
        if snapshot.shelf and snapshot.own_writes == writes and not asked.rerank:
            found = candidates.gather(looking, snapshot)
            result = use(found)
            if looking.brought_up_to(snapshot, standing.result()) is snapshot:
                snapshots.keep(scope, snapshot, writes)
                return result
        looking.begin(looking.reading(snapshot))  # embeds the query meanwhile
        snapshot = looking.brought_up_to(snapshot, standing.result())
    found = candidates.gather(looking, snapshot)
    snapshots.keep(scope, found.reading.snapshot, writes)
    return use(found)


def _hits(backend: Backend, found: Candidates, asked: Search, without: Collection[str]) -> Hits:
    focus = collections.Focus(backend, found, asked) if collections.is_wanted(asked) else None
    if without:
        found.reading.without = without
        found.cards = [card for card in found.cards if card.id not in without]
    if not found.cards:
        return Hits([], found.warnings)
    ranking, reconciler, rows = rank(backend, found, asked, focus.rivals if focus else 0)
    topicality, best = ranking.topicality(found.reading.snapshot.size), ranking.share(rows[0]) if rows else 1
    scores = {row: round(topicality * ranking.share(row) / math.sqrt(best), 4) for row in rows}
    scores = focus.blended(ranking, scores) if focus else scores
    kept = {row: score for row, score in islice(scores.items(), asked.limit) if score >= (asked.min_score or 0)}
    built = hits.build(ranking, reconciler, found.reading, kept)
    return Hits(map(focus.explained, built) if focus else built, found.warnings)


def rank(backend: Backend, found: Candidates, asked: Search, spare: int = 0) -> Ranked:
    reading = found.reading
    depth = 0 if found.closed else asked.depth
    pool = Pool(found, backend.encoder.baseline if backend.encoder else 0)
    pool.add([*found.cards, *walk.along_threads(found, depth)])
    ranking = Ranking(pool, weights(backend.settings.ranking), depth)
    reconciler = Reconciler(ranking, reading)
    reconciler.run(asked.limit)
    walking = walk.Walk(ranking, reading, depth)
    best_match = ranking.best(1)
    for _ in range(depth):
        if not walking.step():
            break
        reconciler.run(asked.limit)
    if ranking.bridges:
        ranking.keep_first(*best_match)
    reconciler.fold(facts.fold_into_sources(ranking, reading))
    if asked.rerank:
        _rerank(backend, found, ranking, _eligible(found, ranking, reconciler, asked, _RERANKED))
        reconciler.run(asked.limit)
    rows = _eligible(found, ranking, reconciler, asked, max(asked.limit, 10) + spare)
    reconciler.order_paraphrases(rows)
    return Ranked(ranking, reconciler, sorted(rows, key=lambda row: -ranking.points[row]))


def _eligible(found: Candidates, ranking: Ranking, reconciler: Reconciler, asked: Search, count: int) -> list[int]:
    """The best rows that pass the filters and have some reason to be there, one for each memory."""
    pool = ranking.pool
    allowed = {card.id for card in found.cards} if found.closed else None
    shown = found.reading.selected(pool.cards)
    unrelated = float(np.clip(_UNRELATED_SHARE * pool.meaning.max(), *_UNRELATED_BOUNDS))
    is_filtered = asked.collections_only or not selecting.is_plain(asked)
    rows: dict[object, int] = {}
    for row in ranking.best():
        card = pool.cards[row]
        original = card.row.get("shared_from")
        if (
            not shown[row]
            or card.id in reconciler.folded
            or (card.id in reconciler.hidden and not asked.history)
            or (allowed and card.id not in allowed)
            or (original in pool.rows and shown[pool.rows[original]])
        ):
            continue
        if found.closed or _has_reason(found, ranking, row, unrelated, is_filtered):
            rows.setdefault((original or card.id, asked.history and card.replaced_at), row)
            if len(rows) == count:
                break
    return list(rows.values())


def _has_reason(found: Candidates, ranking: Ranking, row: int, unrelated: float, is_filtered: bool) -> bool:
    pool, query = ranking.pool, found.query
    if pool.coverage[row].any() or row in ranking.lifts or row in ranking.bridges:
        return True
    # A filter, a date or a wish for recent memories is a reason in itself.
    if found.encoded and (pool.meaning[row] > unrelated or is_filtered or query.period or query.recency):
        return True
    return ranking.follows_a_match(row) or bool(found.hint and found.hint.bears_on(pool.cards[row]))


def _rerank(backend: Backend, found: Candidates, ranking: Ranking, rows: list[int]) -> None:
    cards = [ranking.pool.cards[row] for row in rows]
    passages = [
        searchable(card.row.get("title"), f"{card.speaker}: {card.text}" if card.speaker else card.text)
        for card in cards
    ]
    try:
        odds = reranker.relevance(backend.settings, found.query.text, passages)
    except Unavailable as error:
        found.warnings.append(f"{error} The hits were not reranked.")
        return
    for row, relevance in zip(rows, odds, strict=True):
        ranking.adjust(row, _RERANKER_WEIGHT * (relevance - min(odds)))
