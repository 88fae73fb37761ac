"""Find concepts, and read them as trees."""

from collections.abc import Mapping, Sequence
from functools import partial

from graphmem.errors import NotFound
from graphmem.language.names import name_key
from graphmem.model.concepts import Concept, Naming, top_down
from graphmem.model.records import Memory, MemoryOrId
from graphmem.model.scope import Scope
from graphmem.model.values import checked
from graphmem.store import concepts, memories, spaces
from graphmem.store.database import Reader


def find(db: Reader, scope: Scope, concept: MemoryOrId) -> Memory:
    """By name or id. Of several of one name, the handle's own comes first."""
    wanted = concept.id if isinstance(concept, Memory) else checked(Naming, {"name": concept}).name
    named = [] if isinstance(concept, Memory) else concepts.named(db, _readable(db, scope), name_key(wanted))
    for memory in sorted(named, key=partial(_remoteness, scope)) or memories.load(db, [wanted]).values():
        if memory.kind == "concept" and memory.title and scope.reads(memory.scope):
            return memory
    raise NotFound(f"No concept {wanted!r} in {scope.home}. Define it first.")


def _remoteness(scope: Scope, concept: Memory) -> tuple[bool, ...]:
    return concept.status != "current", concept.scope != scope.home, concept.shared_from is not None


def branch(db: Reader, concept: Memory) -> Concept:
    above, parents = concepts.above(db, concept.id), concepts.below(db, concept.id)
    root = Concept(**dict(concept), parent=next(iter(above), None), path=[*reversed(above.values()), concept.title])
    _grow({concept.id: root}, parents, memories.load(db, parents))
    return root


def tree(db: Reader, scope: Scope) -> list[Concept]:
    parents = concepts.parents(db, _readable(db, scope))
    loaded = memories.load(db, parents)
    roots = {id: _root(memory) for id, memory in loaded.items() if parents[id] not in loaded}
    grown = _grow(dict(roots), parents, loaded)
    # `link` can close a circle, which has no root. Then one of its concepts stands in.
    for id in loaded:
        if id not in grown:
            id = _on_circle(id, parents)
            roots[id] = _root(loaded[id])
            grown |= _grow({id: roots[id]}, parents, loaded)
    return list(roots.values())


def _root(memory: Memory) -> Concept:
    return Concept(**dict(memory), path=[memory.title])


def _on_circle(id: str, parents: Mapping[str, str | None]) -> str:
    seen = set()
    while id not in seen:
        seen.add(id)
        id = parents[id] or id
    return id


def _grow(
    grown: dict[str, Concept], parents: Mapping[str, str | None], loaded: Mapping[str, Memory]
) -> dict[str, Concept]:
    """Hang their descendants under these concepts."""
    for id in top_down(list(grown), parents):
        if id not in grown and id in loaded and (parent := grown.get(parents[id] or "")):
            grown[id] = Concept(**dict(loaded[id]), parent=parent.id, path=[*parent.path, loaded[id].title])
            parent.children.append(grown[id])
    return grown


def _readable(db: Reader, scope: Scope) -> Sequence[str]:
    return [state.key for state in spaces.look(db, scope).states]
