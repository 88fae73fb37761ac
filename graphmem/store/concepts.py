"""Concept nodes, their tree, and the memories that use their names."""

from collections.abc import Sequence

from graphmem.errors import InvalidInput
from graphmem.language.names import name_key
from graphmem.model.records import Memory
from graphmem.store import lucene
from graphmem.store.database import Reader, value
from graphmem.store.memories import matching
from graphmem.store.spaces import Change

_CONCEPTS = """UNWIND $spaces AS space MATCH (m:Memory) USING INDEX SEEK m:Memory(space, defines)
WHERE m.space = space AND m:Concept"""
_STANDS = "m.status = 'current' AND m.title IS NOT NULL"
# Of several that a person has linked it to, the one that they named last.
_PARENT = """COLLECT { MATCH (m)-[r:PART_OF {by: 'user'}]->(above:Concept {status: 'current'})
    WHERE above.title IS NOT NULL RETURN above.id ORDER BY r.recorded_at DESC LIMIT 1 }[0]"""


def named(reader: Reader, spaces: Sequence[str], key: str) -> list[Memory]:
    """Current ones before archived ones, and then the latest first."""
    match = f"""{_CONCEPTS} AND m.defines = $key AND m.title IS NOT NULL AND m.status IN ['current', 'archived']
    WITH m ORDER BY m.status DESC, m.recorded_at DESC"""
    return matching(reader, match, spaces=list(spaces), key=key)


def require_free_name(reader: Reader, old: Memory, new: Memory) -> None:
    """An update may not give a space a second concept of one name."""
    if new.kind == "concept" and new.title and (old.kind, old.title) != (new.kind, new.title):
        others = named(reader, [new.scope.key], name_key(new.title))
        if any(other.id != new.id and not other.shared_from for other in others):
            raise InvalidInput(f"There is already a concept {new.title!r}. Delete it first, or choose another name.")


def require_new_names(reader: Reader, new: Sequence[Memory]) -> None:
    """Nor may an add."""
    keys = set()
    for concept in new:
        if concept.kind == "concept" and concept.title:
            key = name_key(concept.title)
            if key in keys or any(not other.shared_from for other in named(reader, [concept.scope.key], key)):
                raise InvalidInput(f"There is already a concept {concept.title!r}. Change it with concepts.define.")
            keys.add(key)


def namesakes(change: Change, ids: Sequence[str]) -> list[tuple[str, str]]:
    """Those of these that are concepts whose name another has, each with that other."""
    own = "{0}:Concept AND {0}.title IS NOT NULL AND {0}.shared_from IS NULL AND {0}.status IN ['current', 'archived']"
    query = f"""UNWIND $ids AS id MATCH (m:Memory {{id: id}}) WHERE {own.format("m")}
    MATCH (other:Memory {{space: $space, defines: m.defines}}) USING INDEX SEEK other:Memory(space, defines)
    WHERE {own.format("other")} AND other <> m AND NOT other.id IN $ids RETURN collect([id, other.id])"""
    return list(map(tuple, value(change, query, ids=list(ids))))


def parents(reader: Reader, spaces: Sequence[str]) -> dict[str, str | None]:
    """Every current concept's parent, in the order of their names."""
    query = f"""{_CONCEPTS} AND m.defines IS NOT NULL AND {_STANDS}
    WITH m ORDER BY m.defines RETURN collect([m.id, {_PARENT}])"""
    return dict(value(reader, query, spaces=list(spaces)))


def above(reader: Reader, id: str) -> dict[str, str]:
    """The names of a concept's ancestors by their ids, the nearest first."""
    rows = value(
        reader,
        f"""MATCH (:Memory {{id: $id}})-[:PART_OF*0..]->(m:Concept)
        WITH DISTINCT m RETURN collect([m.id, m.title, {_PARENT}])""",
        id=id,
    )
    known = {id: (name, parent) for id, name, parent in rows}
    found: dict[str, str] = {}
    parent = known[id][1] if id in known else None
    while parent and parent != id and parent not in found:
        found[parent], parent = known[parent]
    return found


def below(reader: Reader, id: str) -> dict[str, str | None]:
    """The parent of each current concept that is a part of this one, however deep."""
    query = f"""MATCH (:Memory {{id: $id}})<-[:PART_OF*1..]-(m:Concept) WHERE {_STANDS} AND m.id <> $id
    WITH DISTINCT m ORDER BY m.defines RETURN collect([m.id, {_PARENT}])"""
    return dict(value(reader, query, id=id))


def unfile(change: Change, id: str) -> None:
    query = """MATCH (:Memory {id: $id})-[r:PART_OF {by: 'user'}]->(above:Concept) DELETE r
    RETURN collect(above.id)"""
    change.touch([id, *value(change, query, id=id)])


def definitions(change: Change) -> list[tuple[str, str, str | None]]:
    """Each current definition's id and term, and its name if it is a concept."""
    query = """MATCH (m:Memory) USING INDEX SEEK m:Memory(space, defines)
    WHERE m.space = $space AND m.defines IS NOT NULL AND m.status = 'current'
    RETURN collect([m.id, m.defines, CASE WHEN m:Concept THEN m.title END])"""
    return list(map(tuple, value(change, query)))


def users(change: Change, terms: Sequence[str], *, run: str, pattern: str | None, most: int) -> dict[str, str | None]:
    """Memories with a passage that holds all the terms, in this run of them, and matches the pattern.

    With each comes the term that it defines itself, if any.
    """
    query = """CALL db.index.fulltext.queryNodes('graphmem_terms', $search) YIELD node AS p
    MATCH (p)<-[:HAS_PASSAGE]-(m) WHERE ' ' + coalesce(p.own_terms, p.terms) + ' ' CONTAINS $run
        AND ($pattern IS NULL OR coalesce(m.title, '') + ' ' + coalesce(p.text, m.text) =~ $pattern)
    WITH DISTINCT m LIMIT $most RETURN collect([m.id, m.defines])"""
    search = lucene.query([change.space.key], "terms", [], terms)
    return dict(value(change, query, search=search, run=run, pattern=pattern, most=most))
