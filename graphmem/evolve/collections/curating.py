"""What people do to the tree. Each act leaves a mark that keeps jobs from undoing it."""

from collections.abc import Mapping, Sequence

from graphmem.errors import InvalidInput
from graphmem.evolve.collections import proposals
from graphmem.evolve.collections.tree import Tree
from graphmem.model import limits
from graphmem.model.collections import lies_in
from graphmem.model.records import Memory
from graphmem.store import filings
from graphmem.store.collections import Node
from graphmem.store.filings import Place
from graphmem.store.spaces import Change


def create(change: Change, path: str, texts: Mapping[str, str | None], llm: str | None) -> None:
    """One that is there already becomes the person's own."""
    tree = Tree.read(change, change.space)
    node = tree.ensure(path, "user", llm)
    _pin(tree, node, named_by="user")
    _describe(tree, node.id, texts, llm)
    tree.save(change)


def describe(change: Change, path: str, texts: Mapping[str, str | None], llm: str | None) -> None:
    tree = Tree.read(change, change.space)
    node = tree.require(path)
    _pin(tree, node)
    _describe(tree, node.id, texts, llm)
    tree.save(change)


def _describe(tree: Tree, id: str, texts: Mapping[str, str | None], llm: str | None) -> None:
    node = tree.nodes[id]
    if texts:
        # What was derived can't stay beside a person's text, which no erasure looks into.
        kept = {"description": node.description, "query_helper": node.query_helper}
        new = (kept if node.described_by == "user" else dict.fromkeys(kept)) | dict(texts)
        by = "user" if any(new.values()) else "topic"
        tree.set(id, **new, described_by=by, summarised=0, explained=0, llm=llm if llm == node.llm else None)
        tree.sources[id] = []


def move(change: Change, path: str, target: str, llm: str | None) -> None:
    """Give a collection another path: a new name, a new parent or both."""
    tree = Tree.read(change, change.space)
    node = tree.require(path)
    if target != path and lies_in(target, path):
        raise InvalidInput(f"{path!r} can't be moved into itself.")
    if target != path and tree.find(target):
        raise InvalidInput(f"There is already a collection {target!r}. Use merge to join the two.")
    parent, _, name = target.rpartition(".")
    _pin(tree, node, parent=tree.ensure(parent, "user", llm).id if parent else None)
    if name != node.name:
        own_text = node.described_by == "user" and node.llm != llm
        tree.set(node.id, name=name, named_by="user", llm=None if own_text else llm)
    _finish(change, tree, path, target)


def merge(change: Change, paths: Sequence[str], into: str, llm: str | None) -> None:
    tree = Tree.read(change, change.space)
    sources = [tree.require(path) for path in paths if path != into]
    if inner := [node.path for node in sources if lies_in(into, node.path)]:
        raise InvalidInput(f"{inner[0]!r} can't be merged into a collection below it.")
    if not sources:
        raise InvalidInput("Name at least one collection to merge, other than the one that stays.")
    target = tree.ensure(into, "user", llm)
    if target.id not in tree.stored:
        tree.set(target.id, by=sources[0].by)  # so that it goes on taking in new memories, if they did
    tree.save(change)
    for source in sorted(sources, key=lambda node: -len(node.path)):
        if source.id in tree.nodes:
            _absorb(change, tree, tree.nodes[source.id], target.id)
    _finish(change, tree, *(node.path for node in sources), into)


def _absorb(change: Change, tree: Tree, source: Node, target: str) -> None:
    for child in tree.children(source.id):
        if twin := tree.child(target, child.name):
            if twin.id == source.id:
                tree.set(source.id, name="")
            else:
                _absorb(change, tree, child, twin.id)
                continue
        tree.set(child.id, parent=target)
    filings.transfer(change, source.id, target)
    tree.drop(source.id)
    tree.set(target, filed=tree.nodes[target].filed + source.filed, summarised=0, centre=None)
    _pin(tree, tree.nodes[target])


def delete(change: Change, path: str) -> None:
    """With those below it. Their memories go to its parent, if it has one, and jobs leave them there."""
    tree = Tree.read(change, change.space)
    node = tree.require(path)
    for doomed in reversed(tree.subtree(node.id)):
        filings.transfer(change, doomed.id, node.parent, for_good=True)
        tree.drop(doomed.id)
    tree.save(change)
    proposals.redirect(change, path, None)


def file(change: Change, wanted: Mapping[Memory, Sequence[str] | None]) -> None:
    """Put each memory in just these collections, which are made if need be. None leaves it to the jobs again."""
    if not wanted:
        return
    tree = Tree.read(change, change.space)
    places: dict[str, list[Place]] = {}
    for memory, paths in wanted.items():
        if paths is None:
            filings.release(change, memory.id, even_by_hand=True)
            continue
        nodes = [tree.ensure(path, "user", memory.llm) for path in paths]
        places[memory.id] = [Place(node.id, 1.0) for node in nodes]
        for node in nodes:
            if node.by != "user" and not node.pinned:
                _pin(tree, node)
    tree.save(change)
    filings.file(change, places, "user")
    filings.inherit(change, list(places))


def refile(change: Change, memory: Memory, paths: Sequence[str] | None) -> None:
    file(change, {memory: paths})
    change.enqueue("file", [memory.id])


def _pin(tree: Tree, node: Node, **fields: object) -> None:
    tree.set(node.id, pinned=True, examined=node.filed, **fields)


def _finish(change: Change, tree: Tree, *paths: str) -> None:
    """Save a move from the first paths to the last."""
    if any(len(tree.chain(id)) > limits.COLLECTION_DEPTH for id in tree.nodes):
        raise InvalidInput(f"That would put a collection more than {limits.COLLECTION_DEPTH} deep.")
    tree.save(change)
    for old in paths[:-1]:
        if old != paths[-1]:
            proposals.redirect(change, old, paths[-1])
    change.enqueue("file", [])
