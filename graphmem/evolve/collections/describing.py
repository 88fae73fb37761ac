"""The job in which an LLM writes a collection's description and query helper."""

from collections.abc import Callable, Sequence

from pydantic import BaseModel, Field

from graphmem.backend import Backend
from graphmem.evolve import asking
from graphmem.evolve.collections import wording
from graphmem.evolve.collections.tree import Tree
from graphmem.language.secrets import mask
from graphmem.model.scope import Space
from graphmem.model.values import storable
from graphmem.store import filings
from graphmem.store.collections import Node
from graphmem.store.filings import Excerpt
from graphmem.store.spaces import Change

_GROWTH = 2
_SHOWN = 10
_SHOWN_CHARACTERS = 240
_WRITTEN_CHARACTERS = 300


class Description(BaseModel):
    description: str = Field(min_length=1)
    query_helper: str = Field(min_length=1)


def due(backend: Backend, tree: Tree, least: int) -> list[Node]:
    """Those that this client's LLM may describe, and has not since they were half their size."""
    return [
        node
        for node in tree.nodes.values()
        if backend.llm
        and node.described_by != "user"
        and tree.weight(node.id) >= max(least, _GROWTH * node.explained)
        and tree.may_send(node.id, backend.llm.endpoint)
    ]


def request(backend: Backend, change: Change, tree: Tree, least: int) -> None:
    """A job is for memories, so each is attached to one member, which the collection notes as its anchor."""
    nodes = due(backend, tree, least)
    if not (nodes and backend.llm):
        return
    holders = {node.id: next(each.id for each in tree.subtree(node.id) if each.filed) for node in nodes}
    central = filings.central(change, list(set(holders.values())), 1)
    for node in nodes:
        tree.set(node.id, explained=tree.weight(node.id), anchor=central[holders[node.id]][0])
    for anchor in {members[0] for members in central.values()}:
        change.enqueue("describe_collection", [anchor], needs=backend.llm.name)


def describe_job(backend: Backend, space: Space, anchors: Sequence[str]) -> Callable[[Change], None]:
    """Each answer is saved as it comes, so that a later failure does not have it asked for again."""
    endpoint = backend.require_llm("describing a collection").endpoint
    tree = Tree.read(backend.db, space)
    wanted = [id for id, node in tree.nodes.items() if node.anchor in anchors and tree.may_send(id, endpoint)]
    for id, sample in wording.samples(backend.db, tree, wanted, {}).items():
        if shown := [excerpt for excerpt in sample if excerpt.llm == endpoint][:_SHOWN]:
            material = {"path": tree.path(id), "memories": [asking.clipped(e.text, _SHOWN_CHARACTERS) for e in shown]}
            answer = asking.ask(backend, space, "collection", material, Description, max_tokens=300)
            backend.change(space, _saving(id, tree.path(id), answer, shown), repeatable=True)
    return lambda _: None


def _saving(id: str, path: str, answer: Description, shown: Sequence[Excerpt]) -> Callable[[Change], None]:
    def save(change: Change) -> None:
        tree = Tree.read(change, change.space)
        if id not in tree.nodes or tree.nodes[id].described_by == "user":
            return
        sources = list({excerpt.source for excerpt in shown})
        if tree.path(id) == path and filings.count_present(change, sources) == len(sources):
            texts = {name: _tidied(text) for name, text in answer}
            tree.set(id, **texts, described_by="llm", anchor=None)
            tree.sources[id] = sources
        else:  # something that the model read has been erased or changed meanwhile
            tree.set(id, explained=0, anchor=None)
            change.enqueue("file", [])
        tree.save(change)

    return save


def _tidied(text: str) -> str:
    return asking.clipped(mask(storable(" ".join(text.split())))[0], _WRITTEN_CHARACTERS)
