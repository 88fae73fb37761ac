"""Memories as vectors to be compared, and the scale on which to read their cosines."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphmem.backend import Backend
from graphmem.evolve.collections.communities import Scale, unit
from graphmem.language.headings import is_telling
from graphmem.model.vectors import Encoded, Floats, unit_vectors
from graphmem.store import collections, filings
from graphmem.store.collections import Node, Standing
from graphmem.store.database import Reader
from graphmem.store.filings import Member
from graphmem.store.spaces import Change

_TERM_DIMENSIONS = 512
# Texts on one topic share few words, so their cosines by terms run lower than an embedder's.
_TERM_BASELINE = -0.1
_PAGE = 5000


class Members(NamedTuple):
    rows: list[Member]
    vectors: Floats


def term_vector(terms: Sequence[str]) -> Floats:
    """What stands in for an embedding in a store that has no embedder: the terms, hashed."""
    vector = np.zeros(_TERM_DIMENSIONS, np.float32)
    for term in filter(is_telling, set(terms)):
        code = zlib.crc32(term.encode())
        vector[code % _TERM_DIMENSIONS] += 1 if code & 1 << 20 else -1
    return vector


def read(reader: Reader, ids: Sequence[str], standing: Standing, *, only_loose: bool = False) -> Members:
    """Leaves out those that have no vector yet. A long memory is the mean of its passages."""
    rows, vectors = [], []
    for start in range(0, len(ids), _PAGE):
        page = filings.members(reader, ids[start : start + _PAGE], standing.has_vectors, only_loose)
        if page := [member for member in page if member.features]:
            vectors.append(_vectors(page))
            rows += [member._replace(features=[]) for member in page]
    return Members(rows, np.concatenate(vectors) if vectors else np.zeros((0, 0), np.float32))


def _vectors(page: Sequence[Member]) -> Floats:
    features = [feature for member in page for feature in member.features]
    if sketches := [feature for feature in features if isinstance(feature, bytes)]:
        passages = unit_vectors(sketches, len(sketches[0]))
    else:
        passages = np.array([term_vector(str(feature).split()) for feature in features])
    starts = np.cumsum([0, *(len(member.features) for member in page[:-1])])
    return unit(np.add.reduceat(passages, starts))


def centre_of(vectors: Floats) -> bytes | None:
    total = vectors.sum(axis=0)
    return Encoded.of(total).sketch if total.any() else None


def centres(nodes: Sequence[Node], standing: Standing, dimensions: int) -> Floats:
    """Zeros for one that has no centre, or one from an earlier embedder."""
    return unit_vectors([node.centre if node.generation == standing.generation else None for node in nodes], dimensions)


def least_size(backend: Backend, recorded: int | None) -> int:
    """A worker that has no setting of its own goes by that of the space's last writer."""
    has_own = "collection_size" in backend.settings.model_fields_set
    return backend.settings.collection_size if has_own or recorded is None else recorded


def scale(backend: Backend, standing: Standing) -> Scale:
    least = least_size(backend, standing.least)
    baseline = backend.encoder.baseline if backend.encoder and backend.encoder.probe is not None else standing.baseline
    return Scale(least, (baseline or 0.0) if standing.has_vectors else _TERM_BASELINE)


def note_writer(backend: Backend, change: Change) -> None:
    """Keep what `scale` needs with the space. Costs nothing while all is at its default."""
    default = type(backend.settings).model_fields["collection_size"].default
    before = change.properties.get("collection_size", default), change.properties.get("baseline", 0.0)
    now = backend.settings.collection_size, round(backend.encoder.baseline, 3) if backend.encoder else before[1]
    if now != before:
        collections.record(change, collection_size=now[0], baseline=now[1])
