"""Collection nodes, and the CHILD_OF relations that make a tree of them."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from graphmem.store.backup.layout import RESTORING
from graphmem.store.database import Bulky, Reader, decoded, value
from graphmem.store.spaces import Change

Maker = Literal["user", "llm", "topic"]


class Node(NamedTuple):
    id: str
    parent: str | None
    name: str
    by: Maker
    named_by: Maker
    path: str = ""
    pinned: bool = False  # a person has chosen it, so no job moves, renames or empties it
    description: str | None = None
    query_helper: str | None = None
    described_by: Maker = "topic"
    llm: str | None = None  # the endpoint that may read its name and query helper
    centre: bytes | None = None  # a sketch of its own members' mean
    generation: int = 0  # of the embedder behind the centre
    examined: int = 0  # how many it held when its members were last looked at together
    summarised: int = 0  # how many lay in and below it when it was last described from their words
    explained: int = 0  # the same, when an LLM was last asked to describe it
    anchor: str | None = None  # the memory that the job for that is attached to
    filed: int = 0  # its own members, of any status
    arriving: bool = False  # a restore has added it, and perhaps not yet its members


class Standing(NamedTuple):
    """A space's collections, with what its last writer was set up with."""

    nodes: list[Node]
    least: int | None
    baseline: float | None
    loose: int  # how many memories were in no collection when those were last looked at together
    strays: int  # how many have found none since those were last counted
    regrouped: int  # how many it held when its topics were last gathered under roots
    has_categories: bool
    has_vectors: bool
    generation: int


_DERIVED = {
    "parent": "[(c)-[:CHILD_OF]->(p) | p.id][0]",
    "filed": "COUNT { (c)<-[:IN_COLLECTION]-() }",
    "arriving": f"c:{RESTORING}",
}
_NODE = ", ".join(_DERIVED.get(field, f"c.{field}") for field in Node._fields)


def _standing(fields: list[Any]) -> Standing:
    nodes = list(map(Node._make, fields[0]))
    if any(None in (node.id, node.name, node.path, node.examined, node.summarised) for node in nodes):
        raise ValueError("A collection lacks some of its properties.")
    return Standing(nodes, *fields[1:])


def read(reader: Reader, space: str) -> Standing:
    (standing,) = decoded(
        reader,
        _standing,
        f"""MATCH (g:GraphMem) OPTIONAL MATCH (s:Space {{key: $space}})
        RETURN [[COLLECT {{ MATCH (c:Collection {{space: $space}}) WITH c ORDER BY c.path RETURN [{_NODE}] }},
            s.collection_size, s.baseline, coalesce(s.loose, 0), coalesce(s.strays, 0), coalesce(s.regrouped, 0),
            EXISTS {{ MATCH (m:Memory) USING INDEX SEEK m:Memory(space, category)
                WHERE m.space = $space AND m.category IS NOT NULL }},
            g.embedder IS NOT NULL, g.generation]]""",
        space=space,
    )
    return standing


def exists(reader: Reader, space: str, path: str) -> bool:
    return bool(value(reader, "RETURN EXISTS { (:Collection {space: $space, path: $path}) }", space=space, path=path))


def record(change: Change, **properties: float) -> None:
    """On the Space node, where a worker with no settings of its own finds them."""
    change.defer("MATCH (s:Space {key: $space}) SET s += $collection_state", collection_state=properties)


def write(change: Change, nodes: Sequence[Node], terms: Mapping[str, Sequence[str]]) -> None:
    """Parents must come before their children. `terms` are those that each took from memories."""
    change.run(
        """UNWIND $rows AS row CALL (row) {
            MERGE (c:Collection {id: row.properties.id}) SET c += row.properties, c += $scope, c.space = $space
            FOREACH (old IN [(c)-[r:CHILD_OF]->() | r] | DELETE old)
            WITH c MATCH (parent:Collection {id: row.parent}) CREATE (c)-[:CHILD_OF]->(parent)
        }""",
        rows=Bulky(
            {
                "parent": node.parent,
                "properties": {name: item for name, item in node._asdict().items() if name not in _DERIVED}
                | {"terms": list(terms[node.id])},
            }
            for node in nodes
        ),
        scope=dict(change.space),
    )


def remove(change: Change, ids: Sequence[str]) -> None:
    change.run("UNWIND $ids AS id MATCH (c:Collection {id: id}) DETACH DELETE c", ids=list(ids))


def set_sources(change: Change, sources: Mapping[str, Sequence[str]]) -> None:
    """Say which memories each collection's description quotes or was written from."""
    change.run(
        """UNWIND $rows AS row MATCH (c:Collection {id: row[0]})
        FOREACH (old IN [(c)-[r:DESCRIBED_FROM]->() | r] | DELETE old)
        WITH c, row UNWIND row[1] AS id MATCH (m:Memory {id: id}) CREATE (c)-[:DESCRIBED_FROM]->(m)""",
        rows=Bulky([id, list(memories)] for id, memories in sources.items()),
    )


class Traces(NamedTuple):
    """Where some memories show in the collections."""

    holders: list[str]
    described: list[str]
    terms: list[str]  # theirs, of every version
    categories: list[str]  # proposed for any memory of the space, and not yet a collection


def traces(change: Change, ids: Sequence[str]) -> Traces:
    return Traces._make(
        value(
            change,
            """WITH COLLECT { UNWIND $ids AS id MATCH (m:Memory {id: id}) RETURN m } AS doomed,
                COLLECT { MATCH (m:Memory) USING INDEX SEEK m:Memory(space, category)
                    WHERE m.space = $space AND m.category IS NOT NULL RETURN DISTINCT m.category } AS categories
            RETURN [COLLECT { UNWIND doomed AS m MATCH (m)-[:IN_COLLECTION]->(c) RETURN DISTINCT c.id },
                COLLECT { UNWIND doomed AS m MATCH (m)<-[:DESCRIBED_FROM]-(c) RETURN DISTINCT c.id },
                CASE WHEN categories = [] AND NOT EXISTS { (:Collection {space: $space}) } THEN [] ELSE COLLECT {
                    UNWIND doomed AS m MATCH (m)-[:HAS_PASSAGE]->(p) UNWIND split(p.terms, ' ') AS term
                    RETURN DISTINCT term } END,
                categories]""",
            ids=list(ids),
        )
    )


def using(change: Change, terms: Sequence[str]) -> dict[str, list[str]]:
    """Those of the terms that each collection took from memories."""
    query = """MATCH (c:Collection {space: $space}) WITH c, [term IN c.terms WHERE term IN $terms] AS used
    WHERE used <> [] RETURN collect([c.id, used])"""
    return dict(value(change, query, terms=Bulky(terms)))
