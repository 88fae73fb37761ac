"""Topics among vectors: communities of their nearest-neighbour graph, with no fragments."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphmem.model.vectors import Floats

Labels = NDArray[np.intp]

NONE = -1
_NEIGHBOURS = 8
_BLOCK = 5000  # neighbours are sought within blocks of similar vectors, which keeps the cost linear
_CHUNK = 1000
_GRAIN = 3.5  # the larger, the coarser the topics; they grow as the square root of the space
_REFINEMENTS = 3
# Cosines, on the scale of the default embedder.
_NEIGHBOURLY = 0.2
_COHERENT = 0.2  # the mean between the members of a topic
_BELONGING = 0.42  # of a memory with the centre of its topic
_KINDRED = 0.6  # of the centres of two parts of one topic
_TWINS = 0.85  # of two centres


class Scale(NamedTuple):
    least: int  # how many make a topic
    baseline: float  # how much higher than the default embedder this one scores unrelated texts

    def cosine(self, usual: float) -> float:
        return self.baseline + usual * (1 - self.baseline)


def unit(rows: Floats) -> Floats:
    scaled: Floats = rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-9)
    return scaled


def rows_by_label(labels: Labels) -> dict[int, Labels]:
    order = np.argsort(labels, kind="stable")
    values, starts = np.unique(labels[order], return_index=True)
    return {
        label: rows for label, rows in zip(values.tolist(), np.split(order, starts[1:]), strict=False) if label >= 0
    }


def _totals(vectors: Floats, labels: Labels, count: int) -> tuple[Floats, Labels]:
    totals, sizes = np.zeros((count, vectors.shape[1]), np.float32), np.zeros(count, np.intp)
    for label, rows in rows_by_label(labels).items():
        if label < count:
            totals[label], sizes[label] = vectors[rows].sum(axis=0), len(rows)
    return totals, sizes


def _closest(vectors: Floats, others: Floats, count: int) -> tuple[Labels, Floats]:
    """For each vector, the rows of the closest others and their cosines, the closest first."""
    count = min(count, len(others))
    found, cosines = np.zeros((len(vectors), count), np.intp), np.zeros((len(vectors), count), np.float32)
    for start in range(0, len(vectors), _CHUNK):
        similar = vectors[start : start + _CHUNK] @ others.T
        rows = np.arange(len(similar))
        for rank in range(count):
            best = found[start : start + _CHUNK, rank] = similar.argmax(axis=1)
            cosines[start : start + _CHUNK, rank], similar[rows, best] = similar[rows, best], -np.inf
    return found, cosines


def nearest(vectors: Floats, centres: Floats, scale: Scale, count: int = 1) -> tuple[Labels, Floats]:
    """The closest centres to each vector, with NONE for any that it does not belong to."""
    found, cosines = _closest(vectors, np.vstack([centres, np.zeros((count, vectors.shape[1]), np.float32)]), count)
    return np.where(cosines >= scale.cosine(_BELONGING), found, NONE), cosines


def topics(vectors: Floats, settled: Floats, scale: Scale, total: int) -> Floats:
    """The centres of the topics among some of a space's `total` vectors, beside those that are `settled` already."""
    labels, count = np.full(len(vectors), NONE), 0
    for block in _blocks(vectors, np.arange(len(vectors))):
        for community in _communities(vectors[block], scale, total):
            labels[block[community]], count = count, count + 1
    labels = _rejoined(vectors, labels, count, scale)
    centres = np.zeros((0, vectors.shape[1]), np.float32)
    # Small communities get a chance to gather strays before they are judged.
    for least in [*np.linspace(scale.least / 2, scale.least, _REFINEMENTS), scale.least]:
        centres = _centres(vectors, labels, count, settled, scale._replace(least=round(least)))
        labels, count = nearest(vectors, np.vstack([centres, settled]), scale)[0][:, 0], len(centres)
    kept: Floats = centres[_totals(vectors, labels, count)[1] >= scale.least]
    return kept


def _rejoined(vectors: Floats, labels: Labels, count: int, scale: Scale) -> Labels:
    """Louvain divides whatever it is given, even one small topic. Parts too small to stand join their kin."""
    totals, sizes = _totals(vectors, labels, count)
    for label in np.argsort(sizes, kind="stable").tolist():
        small = np.flatnonzero((sizes > 0) & (sizes < scale.least) & (np.arange(count) != label))
        if 0 < sizes[label] < scale.least and len(small):
            cosines = unit(totals[small]) @ unit(totals[label])
            if cosines.max() >= scale.cosine(_KINDRED):
                kin = small[cosines.argmax()]
                labels = np.where(labels == label, kin, labels)
                totals[kin], sizes[kin], sizes[label] = totals[kin] + totals[label], sizes[kin] + sizes[label], 0
    return labels


def _centres(vectors: Floats, labels: Labels, count: int, settled: Floats, scale: Scale) -> Floats:
    """Of the groups that are large and coherent enough, and no twin of a larger one."""
    totals, sizes = _totals(vectors, labels, count)
    coherence = (np.einsum("ij,ij->i", totals, totals) - sizes) / np.maximum(sizes * (sizes - 1), 1)
    good = np.flatnonzero((sizes >= scale.least) & (coherence >= scale.cosine(_COHERENT)))
    centres = unit(totals[good[np.argsort(-sizes[good], kind="stable")]])
    twins = np.tril(centres @ np.vstack([settled, centres]).T >= scale.cosine(_TWINS), len(settled) - 1)
    kept: Floats = centres[~twins.any(axis=1)]
    return kept


def _blocks(vectors: Floats, rows: Labels) -> Iterator[Labels]:
    """Cuts across the direction in which they differ most, until the parts are small."""
    if len(rows) <= _BLOCK:
        yield rows
        return
    sample = vectors[rows[:: len(rows) // _CHUNK]]
    sample = sample - sample.mean(axis=0)
    direction = np.ones(vectors.shape[1], np.float32)
    for _ in range(10):
        direction = unit(sample.T @ (sample @ direction))
    parts = math.ceil(len(rows) / _BLOCK)
    for half in np.split(rows[np.argsort(vectors[rows] @ direction)], [len(rows) * (parts // 2) // parts]):
        yield from _blocks(vectors, np.sort(half))


def _communities(vectors: Floats, scale: Scale, total: int) -> list[list[int]]:
    import networkx

    others, cosines = _closest(vectors, vectors, _NEIGHBOURS + 1)
    rows, ranks = np.nonzero((cosines > scale.cosine(_NEIGHBOURLY)) & (others != np.arange(len(vectors))[:, None]))
    weights = (cosines[rows, ranks] - scale.baseline).tolist()
    graph: networkx.Graph[int] = networkx.Graph()
    graph.add_weighted_edges_from(zip(rows.tolist(), others[rows, ranks].tolist(), weights, strict=True))
    # In proportion to the part, so that a part is divided as it would be within the whole.
    resolution = max(len(vectors) / (_GRAIN * math.sqrt(total)), 1 if len(vectors) == total else 0.5)
    found = networkx.community.louvain_communities(graph, resolution=resolution, threshold=1e-3, seed=0)
    return [sorted(community) for community in found]
