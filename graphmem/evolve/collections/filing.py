"""The job that files new memories, and keeps the tree in step with them."""

import contextlib
from collections.abc import Callable, Sequence
from functools import partial

from graphmem.backend import Backend
from graphmem.errors import Unavailable
from graphmem.evolve.collections import describing, features, planning, proposals, revising
from graphmem.evolve.collections.communities import Scale
from graphmem.evolve.collections.features import Members
from graphmem.evolve.collections.tree import Tree
from graphmem.evolve.collections.wording import Namer
from graphmem.model.records import Memory
from graphmem.model.scope import Space
from graphmem.store import collections, filings
from graphmem.store.collections import Node
from graphmem.store.spaces import Change

_LOOSE_GROWTH = 1.1
_RECOUNTED_AT = 0.05  # of the loose ones, newly come: finding them all reads the whole space
_CENTRE_SAMPLE = 200
_ATTEMPTS = 3


def follow(backend: Backend, change: Change, linked: Sequence[Memory]) -> None:
    """Have these filed. A space that is too small for any collection is spared the job."""
    least = features.least_size(backend, change.properties.get("collection_size"))
    if linked and (change.properties["size"] >= least or any(memory.collections for memory in linked)):
        change.enqueue("file", [memory.id for memory in linked])


def file_job(backend: Backend, space: Space, ids: Sequence[str]) -> Callable[[Change], None]:
    tree = Tree.read(backend.db, space)
    scale = features.scale(backend, tree.standing)
    if categories := filings.categories(backend.db, ids) if tree.standing.has_categories else []:
        backend.change(space, partial(proposals.settle, categories=categories, least=scale.least), repeatable=True)
        tree = _kept_up(backend, space, Tree.read(backend.db, space))
    arrivals = features.read(backend.db, ids, tree.standing, only_loose=True)
    places = _nearest(tree, arrivals, scale)
    for place in (place for own in places.values() for place in own):
        tree.set(place.collection, filed=tree.nodes[place.collection].filed + 1)
    new = len(arrivals.rows) - len(places)
    is_counted = new and tree.standing.strays + new >= tree.standing.loose * _RECOUNTED_AT
    loose = _loose(backend, space, tree, scale) if is_counted else []
    finish = partial(_finish, backend, strays=0 if is_counted else tree.standing.strays + new)
    if loose or revising.regions(tree, scale, everything=False) or _neglected(tree):
        if places:
            backend.change(space, partial(filings.file, places=places, by="topic"), repeatable=True)
        with contextlib.suppress(revising.Outdated):
            return partial(finish, tree=_revised(backend, space, loose, eager=False), places={})
        return lambda change: change.enqueue("file", list(loose[:1]))
    return partial(finish, tree=tree, places=places)


def _finish(backend: Backend, change: Change, tree: Tree, places: planning.Places, strays: int = 0) -> None:
    if strays != change.properties.get("strays", 0):
        collections.record(change, strays=strays)
    filings.file(change, places, "topic")
    if describing.due(backend, tree, least := features.scale(backend, tree.standing).least):
        tree = Tree.read(change, change.space)
        describing.request(backend, change, tree, least)
        tree.save(change)


def organize(backend: Backend, space: Space) -> None:
    """Look at every collection that jobs have made, and at every loose memory."""
    if waiting := filings.categories(backend.db, filings.loose(backend.db, space.key, patient=False)):
        least = features.scale(backend, Tree.read(backend.db, space).standing).least
        backend.change(space, partial(proposals.settle, categories=waiting, least=least), repeatable=True)
    for _ in range(_ATTEMPTS):
        with contextlib.suppress(revising.Outdated):
            tree = _revised(backend, space, filings.loose(backend.db, space.key, patient=False), eager=True)
            break
    else:
        raise Unavailable("The collections kept changing while they were being organised. Try again.")
    if tree.is_being_restored:
        raise Unavailable("A restore of this space has not finished. Wait for it, or run it again if it was stopped.")
    if tree.nodes:
        left = features.read(backend.db, filings.loose(backend.db, space.key, patient=False), tree.standing)
        places = _nearest(tree, left, features.scale(backend, tree.standing))
        backend.change(space, partial(_finish, backend, tree=tree, places=places), repeatable=True)


def _nearest(tree: Tree, members: Members, scale: Scale) -> planning.Places:
    """What a person has made holds only what is put there."""
    open_ = [node for node in tree.nodes.values() if node.by != "user" and node.filed and node.centre]
    if not (open_ and members.rows):
        return {}
    centres = features.centres(open_, tree.standing, members.vectors.shape[1])
    return {id: own for id, own in planning.places(members, [n.id for n in open_], centres, scale).items() if own}


def _loose(backend: Backend, space: Space, tree: Tree, scale: Scale) -> list[str]:
    """The memories in no collection, if there are enough more of them to be worth another look."""
    before = tree.standing.loose
    loose = filings.loose(backend.db, space.key, patient=True)
    return loose if len(loose) >= scale.least and not before <= len(loose) <= before * _LOOSE_GROWTH else []


def _revised(backend: Backend, space: Space, loose: Sequence[str], *, eager: bool) -> Tree:
    tree = Tree.read(backend.db, space)
    regions = revising.regions(tree, features.scale(backend, tree.standing), everything=eager)
    if None in regions and not loose:
        loose = filings.loose(backend.db, space.key, patient=True)[-_CENTRE_SAMPLE:]
    if loose:
        regions.setdefault(None, [])
    for top in regions:
        if (top is None or top in tree.nodes) and not tree.is_being_restored:
            due = [tree.nodes[node.id] for node in regions[top] if node.id in tree.nodes]
            revising.revise(backend, space, tree, top, due, [] if top else loose, eager)
            tree = Tree.read(backend.db, space)
    return _kept_up(backend, space, tree)


def _neglected(tree: Tree) -> list[Node]:
    """Those that have no centre for their members, or have outgrown their description."""
    return [
        node
        for node in tree.nodes.values()
        if (node.filed and node.generation != tree.standing.generation)
        or (node.id in tree.stored and tree.weight(node.id) > 2 * node.summarised)
    ]


def _kept_up(backend: Backend, space: Space, tree: Tree) -> Tree:
    if tree.is_being_restored or not (neglected := _neglected(tree)):
        return tree
    central = filings.central(backend.db, [node.id for node in neglected], _CENTRE_SAMPLE)
    for id, ids in central.items():
        centre = features.centre_of(features.read(backend.db, ids, tree.standing).vectors)
        tree.set(id, centre=centre, generation=tree.standing.generation)
    namer = Namer(backend.db, space, tree, central, central)
    namer.word_all()

    def save(change: Change) -> Tree:
        if not tree.is_outdated(change, space) and namer.is_current(change):
            tree.save(change)
        else:
            change.enqueue("file", [])
        return Tree.read(change, space)

    return backend.change(space, save, repeatable=True)
