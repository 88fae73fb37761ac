"""Take erased memories out of the collections' names and descriptions."""

import contextlib
from collections.abc import Iterator, Sequence

from graphmem.evolve.collections.tree import Tree, telling_terms
from graphmem.evolve.collections.wording import Namer
from graphmem.store import collections, filings
from graphmem.store.collections import Node, Traces
from graphmem.store.spaces import Change

_FEWEST = 2
_TELLING = 5  # the centre of fewer would tell much about each


@contextlib.contextmanager
def erasing(change: Change, ids: Sequence[str]) -> Iterator[None]:
    """Around an erasure. A word stays in a name only while some memory of the space still holds it."""
    traces = collections.traces(change, ids)
    yield
    if traces.terms:
        _scrub(change, traces)


def _scrub(change: Change, traces: Traces) -> None:
    users = collections.using(change, traces.terms)
    proposed = {category: telling_terms(category.replace(".", " ")) for category in traces.categories}
    doubtful = set(traces.terms) & set().union(*users.values(), *proposed.values())
    gone = doubtful - filings.still_held(change, list(doubtful))
    if tainted := {category for category, terms in proposed.items() if terms & gone}:
        waiting = filings.proposals(change, list(tainted))
        filings.set_categories(change, {each.memory: None for each in waiting if each.category in tainted})
    tree = Tree.read(change, change.space)
    for node in [tree.nodes[id] for id in traces.holders]:
        _shrink(change, tree, node)
    tree.prune()
    stale = {*traces.described, *(id for id, terms in users.items() if gone.intersection(terms))} & tree.nodes.keys()
    for id in stale:
        _unword(tree, tree.nodes[id], gone)
    if stale:
        Namer(change, change.space, tree, stale, {}).word_all()
    tree.save(change)
    if stale or traces.holders:
        change.enqueue("file", [])


def _shrink(change: Change, tree: Tree, node: Node) -> None:
    if node.by == "topic" and not node.pinned and 0 < node.filed < _FEWEST:
        filings.transfer(change, node.id, None)
        tree.set(node.id, filed=0)
    tree.set(node.id, examined=min(node.examined, node.filed), summarised=min(node.summarised, node.filed))
    if node.filed < _TELLING:
        tree.set(node.id, centre=None, summarised=0)


def _unword(tree: Tree, node: Node, gone: set[str]) -> None:
    if node.named_by != "user" and telling_terms(node.name) & gone:
        tree.set(node.id, name="")
    if node.described_by != "user":
        tree.set(node.id, description=None, query_helper=None, described_by="topic", explained=0)
