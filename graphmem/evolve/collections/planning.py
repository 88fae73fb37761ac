"""A new arrangement for a part of the tree, worked out in memory. Collections that still fit keep their paths."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from graphmem.evolve.collections import communities, features, grouping
from graphmem.evolve.collections.communities import NONE, Labels, Scale
from graphmem.evolve.collections.features import Members
from graphmem.evolve.collections.tree import Tree
from graphmem.model import limits
from graphmem.model.vectors import Floats
from graphmem.store.collections import Node
from graphmem.store.filings import Member, Place

_MOST_CHILDREN = 25
_SECOND_PLACE = 0.9  # of the best cosine
_SECOND_LEAST = 0.5

Places = dict[str, list[Place]]


def territory(tree: Tree, id: str) -> str | None:
    """The nearest collection at or above it that a person or an LLM has placed. Jobs move nothing out of that."""
    return next((node.id for node in reversed(tree.chain(id)) if node.pinned or node.by != "topic"), None)


def is_anchored(tree: Tree, id: str) -> bool:
    """Whether a path that a person or an LLM has chosen runs through it."""
    return any(node.pinned or node.by != "topic" for node in tree.subtree(id))


def places(members: Members, ids: Sequence[str], centres: Floats, scale: Scale) -> Places:
    """Each memory's nearest collection, and the next one too if that is nearly as good."""
    found, cosines = communities.nearest(members.vectors, centres, scale, 2)
    above = cosines - scale.baseline
    found[(above[:, 1] < _SECOND_PLACE * above[:, 0]) | (cosines[:, 1] < scale.cosine(_SECOND_LEAST)), 1] = NONE
    return {
        member.id: [Place(ids[at], round(cosine, 3)) for at, cosine in zip(own, how, strict=True) if at != NONE]
        for member, own, how in zip(members.rows, found.tolist(), cosines.tolist(), strict=True)
    }


@dataclass(eq=False)
class Topic:
    centre: Floats
    size: int
    homes: Counter[str]  # where its members are now
    members: list[str] = field(default_factory=list)  # unless it is a collection that is left as it is
    chain: list[str] = field(default_factory=list)  # to the commonest of those
    node: str = ""


Glossary = Callable[[Sequence[Topic]], list[list[str]]]  # the terms of some members of each


class Revision:
    """Finds the topics of `members` afresh. They are loose, or from `region`: collections in the territory `top`.

    No more than `allowance` filed memories come under another root. With no `glossary`, no topic changes its branch.
    """

    def __init__(
        self,
        tree: Tree,
        top: str | None,
        region: Iterable[str],
        scale: Scale,
        allowance: float,
        glossary: Glossary | None,
    ) -> None:
        self._glossary = glossary
        self.tree, self.top, self.region, self.scale, self.allowance = tree, top, set(region), scale, allowance
        self.renewed: list[str] = []
        self._old_roots = {id: tree.chain(id)[0].id for id in tree.nodes}
        self._leaves: dict[Topic, str | None] = {}  # each under its parent

    def run(self, members: Members) -> Places:
        settled = self._settled(members.vectors.shape[1])
        total = sum(node.filed for node in self.tree.nodes.values()) + sum(not each.places for each in members.rows)
        current = members.vectors[[member.current for member in members.rows]]
        known = np.array([topic.centre for topic in settled], np.float32).reshape(-1, members.vectors.shape[1])
        fresh = communities.topics(current, known, self.scale, total)
        centres = np.vstack([fresh, known])
        labels = communities.nearest(members.vectors, centres, self.scale)[0][:, 0]
        topics = [Topic(centre, 0, Counter()) for centre in fresh]
        for member, label in zip(members.rows, labels.tolist(), strict=True):
            if 0 <= label < len(topics):
                topics[label].size += 1
                topics[label].members.append(member.id)
                topics[label].homes.update(member.places[:1])
        self._shape([*topics, *settled], members.rows, labels.tolist())
        for topic in topics:
            centre = features.centre_of(topic.centre[None])
            self.tree.set(topic.node, centre=centre, generation=self.tree.standing.generation)
        self.renewed = [topic.node for topic in topics]
        found = places(members, [topic.node for topic in (*topics, *settled)], centres, self.scale)
        return self._counted(members.rows, found)

    def _settled(self, dimensions: int) -> list[Topic]:
        tree = self.tree
        nodes = [node for node in tree.below(self.top) if node.filed and node.id not in self.region]
        nodes = [node for node in nodes if not tree.children(node.id) and territory(tree, node.id) == self.top]
        centres = features.centres(nodes, tree.standing, dimensions)
        return [Topic(c, node.filed, Counter({node.id: node.filed})) for node, c in zip(nodes, centres, strict=True)]

    def _shape(self, topics: list[Topic], members: Sequence[Member], labels: Sequence[int]) -> None:
        for topic in topics:
            if topic.homes.total() * 3 >= topic.size:
                roots = Counter[str]()
                for home, count in topic.homes.items():
                    roots[self._old_roots[home]] += count
                home = max(topic.homes, key=lambda id: (roots[self._old_roots[id]], topic.homes[id]))
                topic.chain = [node.id for node in self.tree.chain(home)]
        strays = sum(
            bool(member.places) and (label == NONE or topics[label].chain[:1] != [self._old_roots[member.places[0]]])
            for member, label in zip(members, labels, strict=True)
        )
        if topics:
            self._arrange(self.top, topics, max(self.allowance - strays, 0))
        self._house()

    def _arrange(self, parent: str | None, topics: list[Topic], allowance: float) -> None:
        ancestors = [node.id for node in self.tree.chain(parent)]
        depth = len(ancestors)
        under = [t.chain[depth] if t.chain[:depth] == ancestors and len(t.chain) > depth else None for t in topics]
        has_branches = any(id and self.tree.children(id) for id in under)
        is_flat = parent is not None and len(topics) <= _MOST_CHILDREN and not has_branches
        if is_flat or depth >= limits.COLLECTION_DEPTH - 1:
            self._leaves |= dict.fromkeys(topics, parent)
            return
        ids = list(dict.fromkeys(filter(None, under)))
        current = np.array([NONE if id is None else ids.index(id) for id in under])
        labels = self._grouped(topics, current, allowance, roots=parent is None)
        for label, rows in communities.rows_by_label(labels).items():
            group, old = [topics[row] for row in rows], self.tree.nodes[ids[label]] if label < len(ids) else None
            if old and self.tree.children(old.id):
                self._arrange(old.id, group, allowance)
            elif len(group) == 1 or (parent and len(group) == len(topics)):
                self._leaves |= dict.fromkeys(group, parent)
            else:
                self._arrange(self._branch(parent, old), group, allowance)

    def _grouped(self, topics: list[Topic], current: Labels, allowance: float, *, roots: bool) -> Labels:
        centres, sizes = np.array([topic.centre for topic in topics]), np.array([topic.size for topic in topics])
        if self._glossary is None:
            return grouping.extend(centres, current, self.scale)
        count = grouping.count_for(len(topics), roots=roots)
        groups, votes = grouping.kinship(centres, self._glossary(topics), self.scale, count)
        return grouping.approach(groups, votes, sizes, current, allowance)

    def _branch(self, parent: str | None, leaf: Node | None) -> str:
        """A leaf that splits hands its path to the branch above its parts."""
        branch = self.tree.add(parent, leaf.name if leaf else "", "topic", leaf.llm if leaf else None)
        if leaf:
            self.tree.set(leaf.id, parent=branch.id, name="")
        return branch.id

    def _house(self) -> None:
        """Give each topic the collection that it has most of, or else a new one."""
        tree, taken = self.tree, set()
        children = Counter(self._leaves.values())
        offers = [
            (tree.nodes[home].parent == parent, count, home, topic)
            for topic, parent in self._leaves.items()
            for home, count in topic.homes.items()
        ]
        for stays, count, home, topic in sorted(offers, key=lambda offer: offer[:2], reverse=True):
            parent = self._leaves[topic]
            if topic.node or home in taken or not (stays or count * 2 >= topic.size):
                continue
            if home == parent and (children[parent] == 1 or len(tree.chain(home)) == limits.COLLECTION_DEPTH):
                topic.node = home
            elif not tree.children(home) and home != self.top and home not in children:
                topic.node = home
                taken.add(home)
                if not stays:
                    tree.set(home, parent=parent)
                    tree.set(home, name=tree.nodes[home].name and tree.free_name(home, [tree.nodes[home].name]))
        for topic, parent in self._leaves.items():
            topic.node = topic.node or tree.add(parent, "", "topic").id

    def _counted(self, members: Sequence[Member], found: Places) -> Places:
        """Holds back the memories that would go past the allowance, and brings the counts up to date."""
        tree = self.tree
        roots = {id: tree.chain(id)[0] for id in tree.nodes}
        root_names = {id: self.tree.stored[root].name for id, root in self._old_roots.items() if root in tree.stored}
        moved = [id for id, name in root_names.items() if roots[id].name != name]
        self.allowance -= sum(tree.nodes[id].filed for id in moved if id not in self.region)
        leaving = [
            member
            for member in members
            if member.places
            and [roots[place.collection].name for place in found[member.id][:1]] != [root_names.get(member.places[0])]
        ]
        # Those whose collection has itself moved, or is left with no topic, can't well stay.
        leaving.sort(key=lambda member: member.places[0] in self.renewed and member.places[0] not in moved)
        for member in leaving:
            self.allowance -= 1
            if self.allowance < 0 and member.places[0] not in moved:
                del found[member.id]
        if self.top:
            found = {id: own or [Place(self.top, 0.0)] for id, own in found.items()}
        growth: dict[str, int] = defaultdict(int)
        for member in members:
            if member.id in found:
                for id in member.places:
                    growth[id] -= 1
                for place in found[member.id]:
                    growth[place.collection] += 1
        for id, count in growth.items():
            tree.set(id, filed=tree.nodes[id].filed + count)
        for id in self.region.union(self.renewed):
            tree.set(id, examined=tree.nodes[id].filed)
        return found
