"""Topics gathered under a few headings, with as little change as will do to how they are gathered now."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from graphmem.evolve.collections.communities import NONE, Labels, Scale, unit
from graphmem.model.vectors import Floats

MOST_GROUPS = 24
_MOST_WANTED = 20
_RELATED = 0.4  # the cosine at which two of a few topics go together
_WORDS_WEIGHT = 0.7
_WALKS = ((8, 4), (14, 4), (14, 2), (24, 3))  # neighbours, steps
_CUTS = (1.1, 0.8, 0.6)  # of the number of groups wanted
_MARGIN = 0.25


def kinship(centres: Floats, texts: Sequence[Sequence[str]], scale: Scale, count: int) -> tuple[Labels, Floats]:
    """`count` groups, and how surely each two topics go together. `texts` are the terms of some members of each.

    Any one clustering of topics is fickle, so several vote. A few topics are grouped only if they are plainly related.
    """
    if len(centres) <= _MOST_WANTED:
        groups = [labels for labels, cosine in _joined(centres @ centres.T) if cosine >= scale.cosine(_RELATED)][-1]
        return groups, _together(groups)
    traits = unit(np.hstack([_centred(centres), _WORDS_WEIGHT * _centred(_vocabularies(texts))]))
    cuts = {round(count * share) for share in _CUTS}
    votes = np.zeros((len(centres), len(centres)), np.float32)
    for neighbours, steps in _WALKS:
        for joins, (labels, _) in enumerate(_joined(_walked(traits @ traits.T, neighbours, steps))):
            if len(centres) - joins in cuts:
                votes += _together(labels) / (len(_WALKS) * len(cuts))
    # Where the votes tie, which they often do at none, the nearer go together.
    steps_taken = enumerate(_joined(votes + 0.01 * traits @ traits.T))
    return next(labels for joins, (labels, _) in steps_taken if len(centres) - joins <= count), votes


def count_for(topics: int, *, roots: bool) -> int:
    return min(round(math.sqrt(topics) * (2 if roots else 1)), _MOST_WANTED)


def _centred(rows: Floats) -> Floats:
    return unit(rows - rows.mean(axis=0))


def _together(labels: Labels) -> Floats:
    same: Floats = (labels[:, None] == labels).astype(np.float32)
    return same


def _vocabularies(texts: Sequence[Sequence[str]]) -> Floats:
    """Topics of one field share words that each uses only now and then, so using a word at all counts most."""
    counts = [Counter(term for text in own for term in set(text.split())) for own in texts]
    users = Counter(term for own in counts for term in own)
    columns = {term: column for column, (term, count) in enumerate(users.most_common(5000)) if count > 1}
    rows = np.zeros((len(texts), len(columns)), np.float32)
    for row, own in enumerate(counts):
        for term in own.keys() & columns.keys():
            rarity = max(math.log(len(texts) / (1 + users[term])), 0)
            rows[row, columns[term]] = own[term] ** 0.4 * math.sqrt(rarity)
    return unit(rows)


def _walked(cosines: Floats, neighbours: int, steps: int) -> Floats:
    """How alike the places are that short walks from each two topics reach, mostly between mutual neighbours."""
    np.fill_diagonal(cosines, -1)
    least = np.sort(cosines, axis=1)[:, -min(neighbours, len(cosines) // 3), None]
    near = np.where(cosines >= least, cosines.clip(0), 0) ** 2
    edges = np.sqrt(near * near.T) + 0.1 * (near + near.T)
    damping = 1 / np.sqrt(edges.sum(axis=1) + 1e-9)
    reach = unit(np.linalg.matrix_power(edges * damping * damping[:, None] + np.eye(len(edges)), steps))
    return (reach @ reach.T).astype(np.float32)


def _joined(likeness: Floats) -> Iterator[tuple[Labels, float]]:
    """Average linkage: the groups before any join and after each, with how alike the two joined were."""
    likeness, labels, sizes = likeness.copy(), np.arange(len(likeness)), np.ones(len(likeness))
    np.fill_diagonal(likeness, -np.inf)
    yield labels, math.inf
    for _ in range(len(likeness) - 1):
        kept, gone = divmod(int(likeness.argmax()), len(likeness))
        best, share = float(likeness[kept, gone]), sizes[kept] / (sizes[kept] + sizes[gone])
        likeness[kept] = likeness[:, kept] = share * likeness[kept] + (1 - share) * likeness[gone]
        likeness[gone] = likeness[:, gone] = -np.inf
        sizes[kept] += sizes[gone]
        labels = np.where(labels == gone, kept, labels)
        yield labels, best


def approach(groups: Labels, votes: Floats, sizes: Labels, current: Labels, allowance: float) -> Labels:
    """A label for each topic: one of the `current`, or a new one. Those that change hold `allowance` at most."""
    wanted = _matched(groups, current, sizes)
    if allowance == math.inf:
        return wanted
    labels = current.copy()
    gains = _affinity(votes, wanted) - _affinity(votes, current)
    for topic in np.argsort(-np.where(current == NONE, np.inf, gains), kind="stable"):
        has_room = wanted[topic] in labels or len(set(labels.tolist()) - {NONE}) < MOST_GROUPS
        if current[topic] == NONE:
            labels[topic] = wanted[topic] if has_room else labels[np.where(labels == NONE, -1, votes[topic]).argmax()]
        elif wanted[topic] != current[topic] and gains[topic] > _MARGIN and sizes[topic] <= allowance and has_room:
            labels[topic], allowance = wanted[topic], allowance - sizes[topic]
    return labels


def _affinity(votes: Floats, labels: Labels) -> Floats:
    """How surely each topic goes with the others under its label or, if there are none, with no topic at all."""
    others = 1 - np.eye(len(labels), dtype=np.float32)
    peers = _together(labels) * others
    with_peers = (votes * peers).sum(axis=1) / np.maximum(peers.sum(axis=1), 1)
    affinity: Floats = np.where(peers.any(axis=1), with_peers, 1 - (votes * others).max(axis=1))
    return affinity


def _matched(groups: Labels, current: Labels, sizes: Labels) -> Labels:
    """The groups, each under the current label that it has most of."""
    shared = Counter[tuple[int, int]]()
    for group, label, size in zip(groups.tolist(), current.tolist(), sizes.tolist(), strict=True):
        shared[group, label] += size
    names: dict[int, int] = {}
    for (group, label), _ in shared.most_common():
        if label != NONE and group not in names and label not in names.values():
            names[group] = label
    return np.array([names.get(group, current.max() + 1 + group) for group in groups.tolist()])


def extend(centres: Floats, current: Labels, scale: Scale) -> Labels:
    """Change nothing, and put each new topic with its nearest: or alone, if that is far and there is room."""
    labels = current.copy()
    for topic in np.flatnonzero(current == NONE):
        cosines = np.where(labels == NONE, -1, centres @ centres[topic])
        is_alone = cosines.max() < scale.cosine(_RELATED) and len(set(labels.tolist()) - {NONE}) < MOST_GROUPS
        labels[topic] = labels.max() + 1 if is_alone else labels[cosines.argmax()]
    return labels
