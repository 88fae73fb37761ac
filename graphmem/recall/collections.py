"""Search that knows the collections: it picks the few that suit a query, and looks inside them too."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from graphmem.backend import Backend
from graphmem.evolve.collections import features
from graphmem.evolve.collections.communities import unit
from graphmem.evolve.collections.tree import Tree, telling_terms
from graphmem.language.headings import is_telling
from graphmem.language.terms import content_terms
from graphmem.model.collections import lies_in
from graphmem.model.filters import Search
from graphmem.model.records import Hit
from graphmem.model.scope import Scope
from graphmem.model.vectors import Floats
from graphmem.recall.cache import Snapshot
from graphmem.recall.candidates import Candidates
from graphmem.recall.ranking import Ranking
from graphmem.store import collections, filings, indexes, lucene, spaces
from graphmem.store.collections import Node

CHOSEN = 4
_COLLECTION_SHARE = 0.3
_INSIDE = 15
_RIVALS = 30
_QUERY_CHARACTERS = 4000
_READ_WHOLE = 2000
_NAME_WEIGHT, _TEXT_WEIGHT = 0.15, 0.1
_LEAST_RELEVANCE = 0.15
_BESIDE_A_HINT = 0.3  # the weight of the query itself
_TEMPERATURE = 0.15  # a score falls by a factor of e for each such drop in relevance


class Entry(NamedTuple):
    space: str
    tree: Tree
    node: Node
    name: set[str]
    text: set[str]


class Catalogue:
    """The collections of the spaces that a handle reads, ready to be compared with a query."""

    def __init__(self, backend: Backend, keys: Sequence[str]) -> None:
        self._baseline = backend.encoder.baseline if backend.encoder else 0.0
        self._centres: Floats | None = None
        trees = {key: Tree(collections.read(backend.db, key)) for key in keys}
        self.entries = [
            Entry(key, tree, node, telling_terms(node.name), telling_terms(_texts(node)))
            for key, tree in trees.items()
            for node in tree.nodes.values()
            if tree.weight(node.id)
        ]

    def relevance(self, vector: Floats | None, terms: Sequence[str]) -> Floats:
        """The cosine of each one's centre, and something for the query's words in its name and description."""
        asked = set(filter(is_telling, terms))
        named = np.array([len(asked & entry.name) / max(len(entry.name), 1) for entry in self.entries], np.float32)
        described = np.array([len(asked & entry.text) / max(len(asked), 1) for entry in self.entries], np.float32)
        words = _NAME_WEIGHT * named + _TEXT_WEIGHT * described
        meaning = np.where(words > 0, _LEAST_RELEVANCE + words, 0)
        if vector is not None and self.entries:
            if self._centres is None:
                self._centres = unit(np.array([_centre(entry, len(vector)) for entry in self.entries]))
            cosines = (np.einsum("ij,j->i", self._centres, vector) - self._baseline) / (1 - self._baseline)
            meaning = np.where(self._centres.any(axis=1), cosines, meaning)
        return (meaning + words).astype(np.float32)

    def best(self, relevance: Floats, within: str | None = None) -> list[Entry]:
        """None of them lies in another."""
        chosen: list[Entry] = []
        for row in np.argsort(-relevance, kind="stable").tolist():
            if len(chosen) == CHOSEN or relevance[row] < _LEAST_RELEVANCE:
                break
            entry = self.entries[row]
            path, taken = entry.node.path, [other.node.path for other in chosen if other.space == entry.space]
            if (not within or lies_in(path, within)) and not any(lies_in(path, p) or lies_in(p, path) for p in taken):
                chosen.append(entry)
        return chosen


def _texts(node: Node) -> str:
    return " ".join(filter(None, [node.path.replace(".", " "), node.description, node.query_helper]))


def _centre(entry: Entry, dimensions: int) -> Floats:
    nodes = entry.tree.subtree(entry.node.id)
    weights = np.array([node.filed for node in nodes], np.float32)
    return weights @ features.centres(nodes, entry.tree.standing, dimensions)


_catalogues: WeakKeyDictionary[Snapshot, Catalogue] = WeakKeyDictionary()


class Suggestion(NamedTuple):
    path: str
    query_helper: str | None


def suggestions(backend: Backend, scope: Scope, asked: Search) -> list[Suggestion]:
    """The best collections for a query, of those whose text may be sent to this client's LLM."""
    if asked.by_collection is False and not asked.collections_only:
        return []
    endpoint = backend.require_llm("deep search").endpoint
    catalogue = Catalogue(backend, [state.key for state in spaces.look(backend.db, scope).states])
    catalogue.entries = [entry for entry in catalogue.entries if entry.tree.may_send(entry.node.id, endpoint)]
    text = "\n".join(filter(None, [asked.query, asked.hint]))[:_QUERY_CHARACTERS]
    vector = backend.encode([text])[0].vector if backend.encoder and catalogue.entries else None
    chosen = catalogue.best(catalogue.relevance(vector, content_terms(text)), asked.collection)
    return [Suggestion(entry.node.path, entry.node.query_helper) for entry in chosen]


def is_wanted(asked: Search) -> bool:
    return asked.collections_only or (bool(asked.hint) if asked.by_collection is None else asked.by_collection)


class Focus:
    """The collections that suit one search. Making it adds their best memories to the candidates."""

    def __init__(self, backend: Backend, found: Candidates, asked: Search) -> None:
        snapshot = found.reading.snapshot
        if (catalogue := _catalogues.get(snapshot)) is None:
            catalogue = _catalogues[snapshot] = Catalogue(backend, snapshot.spaces)
        relevance = catalogue.relevance(found.encoded and found.encoded.vector, found.query.terms)
        keys = [(entry.space, entry.node.path) for entry in catalogue.entries]
        if hint := found.hint:
            by_hint = catalogue.relevance(hint.encoded and hint.encoded.vector, hint.terms)
            hint.collections = dict(zip(keys, by_hint.tolist(), strict=True))
            relevance = np.maximum(by_hint + _BESIDE_A_HINT * relevance, (1 - _BESIDE_A_HINT) * relevance)
        self.chosen = catalogue.best(relevance, asked.collection)
        shares = np.exp((relevance - relevance.max(initial=0)) / _TEMPERATURE).tolist()
        self._shares = dict(zip(keys, shares, strict=True))
        self._credited: dict[str, tuple[str, float]] = {}
        paths = [entry.node.path for entry in self.chosen]
        self.rivals = _RIVALS if paths else 0  # how far below the cut a hit may start
        if asked.collections_only:
            found.reading.narrow(paths)
            found.cards = found.cards if paths else []
            found.warnings += [] if paths else ["No collection suits this query, and collections_only is set."]
        if paths and not (found.closed or found.query.phrases):
            found.cards += found.reading.cards(self._inside(found, max(_INSIDE, asked.limit)))

    def _inside(self, found: Candidates, wanted: int) -> list[str]:
        reading, passages = found.reading, []
        if found.encoded:
            vector, small = found.encoded.vector, []
            for _, tree, node, *_ in self.chosen:
                if tree.weight(node.id) <= _READ_WHOLE:
                    small.append([each.id for each in tree.subtree(node.id)])
                else:
                    inside = replace(reading.selection, within=[node.path])
                    passages += reading.matching(vector, [], (wanted, 0), inside)[0]
            passages += filings.nearest_in(reading.db, small, reading.spaces, vector, reading.selection, wanted)
        if found.searched_terms and not (found.encoded and reading.plain):
            inside = replace(reading.selection, within=[entry.node.path for entry in self.chosen])
            words = lucene.query(reading.spaces, "terms", found.searched_terms)
            passages += indexes.by_words(reading.db, words, inside, wanted * CHOSEN)
        return passages

    def blended(self, ranking: Ranking, scores: Mapping[int, float]) -> dict[int, float]:
        """Each score with its collection's, the best first. A memory that is in none stands for its own."""
        best, blend = max(scores.values(), default=0), {}
        for row, score in scores.items():
            card = ranking.pool.cards[row]
            share, path = max(self._offers(card.row["space"], card.row.get("collections") or []), default=(0, None))
            # A collection must not lift an outdated statement above the newer one.
            theirs = score if path is None else min(best * share, score if row in ranking.outdated else math.inf)
            blend[row] = round((1 - _COLLECTION_SHARE) * score + _COLLECTION_SHARE * theirs, 4)
            if path:
                self._credited[card.id] = path, round(share, 2)
        return dict(sorted(blend.items(), key=lambda item: -item[1]))

    def _offers(self, space: str, paths: Sequence[str]) -> list[tuple[float, str | None]]:
        above = [e.node.path for e in self.chosen if any(lies_in(path, e.node.path) for path in paths)]
        return [(self._shares[space, path], path) for path in (*paths, *above) if (space, path) in self._shares]

    def explained(self, hit: Hit) -> Hit:
        if hit.memory.id not in self._credited:
            return hit
        path, share = self._credited[hit.memory.id]
        why = hit.why.model_copy(update={"collection": path, "signals": hit.why.signals | {"collection": share}})
        return hit.model_copy(update={"why": why})
