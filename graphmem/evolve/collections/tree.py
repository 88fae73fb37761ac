"""A space's collections in hand: read at once, changed freely, and saved as the difference."""

import itertools
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from typing import Any

from graphmem.errors import NotFound
from graphmem.language.terms import STOP_WORDS, terms
from graphmem.model.collections import prefixes
from graphmem.model.scope import Space
from graphmem.store import collections, filings
from graphmem.store.collections import Maker, Node, Standing
from graphmem.store.database import Reader
from graphmem.store.spaces import Change, new_id


class Tree:
    def __init__(self, standing: Standing) -> None:
        self.standing = standing
        self.stored = {node.id: node for node in standing.nodes}
        self.nodes = dict(self.stored)
        self.sources: dict[str, list[str]] = {}  # of the descriptions that have been written anew
        self._children: dict[str | None, dict[str, None]] = defaultdict(dict)
        for node in standing.nodes:
            self._children[node.parent][node.id] = None

    @classmethod
    def read(cls, reader: Reader, space: Space) -> "Tree":
        return cls(collections.read(reader, space.key))

    @property
    def is_being_restored(self) -> bool:
        """Then no job may reshape it: the restore finds each collection by its path."""
        return any(node.arriving for node in self.stored.values())

    def children(self, id: str | None) -> list[Node]:
        return [self.nodes[child] for child in self._children[id]]

    def below(self, id: str | None) -> Iterator[Node]:
        """Parents first."""
        for child in self.children(id):
            yield child
            yield from self.below(child.id)

    def subtree(self, id: str) -> list[Node]:
        return [self.nodes[id], *self.below(id)]

    def chain(self, id: str | None) -> list[Node]:
        """From the root down to it."""
        return [] if id is None else [*self.chain(self.nodes[id].parent), self.nodes[id]]

    def path(self, id: str) -> str:
        return ".".join(node.name for node in self.chain(id))

    def weight(self, id: str) -> int:
        return sum(node.filed for node in self.subtree(id))

    def child(self, parent: str | None, name: str) -> Node | None:
        return next((node for node in self.children(parent) if node.name == name), None)

    def find(self, path: str) -> Node | None:
        node = None
        for name in path.split("."):
            if (node := self.child(node.id if node else None, name)) is None:
                break
        return node

    def require(self, path: str) -> Node:
        if node := self.find(path):
            return node
        raise self.missing(path)

    @staticmethod
    def missing(path: str) -> NotFound:
        return NotFound(f"No collection {path!r}. collections.tree() shows those that there are.")

    def may_send(self, id: str, endpoint: str) -> bool:
        """Whether every name in its path may go to that LLM."""
        return all(node.llm == endpoint for node in self.chain(id))

    def free_name(self, id: str, wishes: Iterable[str]) -> str:
        """The first of these that no sibling has, or else the very first with a number."""
        taken = {node.name for node in self.children(self.nodes[id].parent) if node.id != id}
        wishes = list(wishes)
        numbered = (f"{wishes[0]}_{number}" for number in itertools.count(2))
        return next(name for name in itertools.chain(wishes, numbered) if name not in taken)

    def add(self, parent: str | None, name: str, by: Maker, llm: str | None = None) -> Node:
        node = Node(new_id(), parent, name, by, named_by=by, llm=llm)
        self.nodes[node.id] = node
        self._children[parent][node.id] = None
        return node

    def ensure(self, path: str, by: Maker, llm: str | None) -> Node:
        """The collection at a path, made with its ancestors if need be."""
        parent = None
        for prefix in prefixes(path):
            name = prefix.rpartition(".")[2]
            node = self.child(parent, name) or self.add(parent, name, by, llm)
            parent = node.id
        return node

    def set(self, id: str, **fields: Any) -> None:
        if "parent" in fields:
            del self._children[self.nodes[id].parent][id]
            self._children[fields["parent"]][id] = None
        self.nodes[id] = self.nodes[id]._replace(**fields)

    def drop(self, id: str) -> None:
        """It must have no children, and by the time of saving no members."""
        del self._children[self.nodes.pop(id).parent][id]

    def prune(self, but: Container[str] = (), *, all_have_arrived: bool = False) -> None:
        """Drop what holds nothing, unless a person has made it on purpose or a restore may yet fill it."""
        for node in reversed(list(self.below(None))):
            is_wanted = node.id in but or (node.pinned and node.named_by == "user")
            is_wanted |= node.arriving and not all_have_arrived
            if not (node.filed or self._children[node.id] or is_wanted):
                self.drop(node.id)

    def is_outdated(self, reader: Reader, space: Space) -> bool:
        """Whether someone else has reshaped it since it was read."""

        def shape(nodes: Iterable[Node]) -> list[object]:
            return [(node.id, node.path, node.pinned, node.description, node.query_helper) for node in nodes]

        return shape(collections.read(reader, space.key).nodes) != shape(self.stored.values())

    def save(self, change: Change) -> None:
        """It can be called again, as a retried transaction does."""
        nodes = [node._replace(path=self.path(node.id)) for node in self.below(None)]
        if changed := [node for node in nodes if _differs(node, self.stored.get(node.id))]:
            collections.write(change, changed, {node.id: _borrowed_terms(node) for node in changed})
        if sources := {id: memories for id, memories in self.sources.items() if id in self.nodes}:
            collections.set_sources(change, sources)
        if dropped := self.stored.keys() - self.nodes.keys():
            collections.remove(change, list(dropped))
        if moved := [node.id for node in changed if node.path != self.stored.get(node.id, node).path]:
            filings.copy_paths(change, moved)


def _differs(node: Node, stored: Node | None) -> bool:
    return stored is None or node._replace(filed=stored.filed) != stored


def telling_terms(text: str) -> set[str]:
    return set(terms(text.replace("_", " "))) - STOP_WORDS


def _borrowed_terms(node: Node) -> list[str]:
    """Those of its text that no person wrote, and that must therefore go with the last memory that holds them."""
    texts = [node.name] * (node.named_by != "user")
    texts += [node.description or "", node.query_helper or ""] * (node.described_by != "user")
    return sorted(telling_terms(" ".join(texts)))
