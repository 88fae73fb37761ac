"""Look again at the parts of the tree that have grown, and store what comes of it."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain

import numpy as np

from graphmem.backend import Backend
from graphmem.evolve.collections import communities, features, planning
from graphmem.evolve.collections.communities import Scale
from graphmem.evolve.collections.features import Members
from graphmem.evolve.collections.planning import Places, Revision, Topic
from graphmem.evolve.collections.tree import Tree
from graphmem.evolve.collections.wording import SAMPLE, Namer
from graphmem.model.scope import Space
from graphmem.store import collections, filings
from graphmem.store.collections import Node
from graphmem.store.database import Reader
from graphmem.store.spaces import Change

_GROWTH = 1.3
_PINNED_GROWTH = 2
_REGROUPING = 1.08
_NEARBY = 4
_MOVABLE_SHARE = 0.08
_ALWAYS_MOVABLE = 50
_BATCH = 2000


class Outdated(Exception):
    """Someone else reshaped the tree while this plan was made."""


def regions(tree: Tree, scale: Scale, *, everything: bool) -> dict[str | None, list[Node]]:
    """The collections that are due for another look, by territory."""
    found: dict[str | None, list[Node]] = defaultdict(list)
    for node in tree.nodes.values():
        if node.by != "topic" or not node.filed:
            continue
        if node.pinned:
            is_due = node.filed >= max(_PINNED_GROWTH * node.examined, 2 * scale.least)
        else:
            grown = node.filed >= max(_GROWTH * node.examined, node.examined + scale.least)
            is_due = everything or grown or node.generation != tree.standing.generation
        if is_due:
            found[planning.territory(tree, node.id)].append(node)
    return found


def widened(tree: Tree, top: str | None, due: Sequence[Node]) -> list[str]:
    """With the collections nearest to them, since a new topic is often strewn over several."""
    nearby = [node for node in tree.below(top) if node.centre and node.filed]
    nearby = [node for node in nearby if planning.territory(tree, node.id) == top]
    ids = [node.id for node in due]
    if nearby and due:
        dimensions = len(nearby[0].centre or b"")
        own, theirs = (features.centres(nodes, tree.standing, dimensions) for nodes in (due, nearby))
        found = communities.nearest(own, theirs, Scale(0, 0), _NEARBY + 1)[0]
        ids += [nearby[row].id for row in np.unique(found[found >= 0])]
    return list(dict.fromkeys(ids))


def allowance(tree: Tree) -> float:
    return max(_MOVABLE_SHARE * sum(node.examined for node in tree.nodes.values()), _ALWAYS_MOVABLE)


def revise(
    backend: Backend, space: Space, tree: Tree, top: str | None, due: Sequence[Node], loose: Sequence[str], eager: bool
) -> None:
    """Planned with no lock held, and stored in steps that are each short and leave a sound tree."""
    scale = features.scale(backend, tree.standing)
    region = widened(tree, top, due)
    members = features.read(backend.db, filings.free(backend.db, region, loose), tree.standing)
    if not members.rows:
        return
    size = sum(node.filed for node in tree.nodes.values()) + len(loose)
    regroups = eager or top is not None or not tree.standing.regrouped <= size < _REGROUPING * tree.standing.regrouped
    glossary = partial(_glossary, backend.db, {}) if regroups else None
    revision = Revision(tree, top, region, scale, math.inf if eager else allowance(tree), glossary)
    places = revision.run(members)
    tree.prune(but=tree.stored.keys())
    namer = _worded(backend, space, revision, places)
    changed = _changed(members, places)
    batches = [dict(changed[start : start + _BATCH]) for start in range(0, len(changed) or 1, _BATCH)]

    def begin(change: Change) -> None:
        if tree.is_outdated(change, space) or not namer.is_current(change):
            raise Outdated
        tree.save(change)
        if top is None:
            left = sum(not places.get(id) for id in loose) if loose else tree.standing.loose
            collections.record(change, loose=left, regrouped=size if regroups else tree.standing.regrouped)

    def store(change: Change, batch: Places) -> None:
        if batch is batches[0]:
            begin(change)
        filings.file(change, batch, "topic")
        if batch is batches[-1]:
            filings.drop_stragglers(change, list(set(region) - set(revision.renewed)))
            pruned = Tree.read(change, space)
            pruned.prune()
            pruned.save(change)

    for batch in batches:
        backend.change(space, partial(store, batch=batch), repeatable=True)


def _glossary(reader: Reader, known: dict[Topic, list[str]], topics: Sequence[Topic]) -> list[list[str]]:
    if missing := [topic for topic in topics if topic not in known]:
        central = filings.central(reader, [home for t in missing if not t.members for home in t.homes], SAMPLE)
        groups = [topic.members[:SAMPLE] or [id for home in topic.homes for id in central[home]] for topic in missing]
        known.update(zip(missing, filings.terms_of(reader, groups), strict=True))
    return [known[topic] for topic in topics]


def _changed(members: Members, places: Places) -> list[tuple[str, list[filings.Place]]]:
    return [
        (member.id, places[member.id])
        for member in members.rows
        if member.id in places and member.places != [place.collection for place in places[member.id]]
    ]


def _worded(backend: Backend, space: Space, revision: Revision, places: Places) -> Namer:
    tree = revision.tree
    renewed = {id for id in revision.renewed if id in tree.nodes}
    unnamed = [node.id for node in tree.nodes.values() if not node.name]
    above = {node.id for id in chain(renewed, unnamed) for node in tree.chain(id)}
    wanted = [id for id in above if id in renewed or id in unnamed or has_outgrown_its_words(tree, id)]
    namer = Namer(
        backend.db, space, tree, above if revision.allowance == math.inf else wanted, _central(places, renewed)
    )

    def may_rename(node: Node) -> bool:
        cost = 0 if node.parent else tree.weight(node.id)
        if planning.is_anchored(tree, node.id) or (cost and cost > revision.allowance):
            return False
        revision.allowance -= cost
        return True

    namer.word_all(may_rename)
    return namer


def has_outgrown_its_words(tree: Tree, id: str) -> bool:
    summarised = tree.nodes[id].summarised
    return tree.weight(id) > _GROWTH * summarised


def _central(places: Places, wanted: set[str]) -> Mapping[str, list[str]]:
    ranked: dict[str, list[str]] = {id: [] for id in wanted}
    for _, id, collection in sorted((-own[0].strength, id, own[0].collection) for id, own in places.items() if own):
        if collection in ranked:
            ranked[collection].append(id)
    return ranked
