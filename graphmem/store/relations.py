"""Typed relations between memories."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from graphmem.model.relations import BY_SIMILARITY, BY_USER, LINKABLE, TYPES, Link
from graphmem.store.database import Reader, value
from graphmem.store.rows import utc
from graphmem.store.spaces import Change

_SYMMETRIC = [name for name, relation in TYPES.items() if relation.name == relation.inverse]
# Predicates on `r`. A relation of a user's own type is known by its `inverse`.
IS_TYPED = f"(r:{'|'.join(TYPES)} OR r.inverse IS NOT NULL)"
_IS_LINKABLE = f"(r:{'|'.join(relation.name.upper() for relation in LINKABLE)} OR r.inverse IS NOT NULL)"
_IS_SYMMETRIC = "(type(r) IN $symmetric OR coalesce(toUpper(r.inverse) = type(r), false))"
LINK = "[type(r), startNode(r) = m, other.id, coalesce(r.strength, 1.0), coalesce(r.by, 'user'), r.inverse]"


class Edge(NamedTuple):
    source: str
    type: str
    target: str
    by: str
    strength: float = 1.0
    reason: str | None = None
    since: datetime | None = None  # of SUPERSEDES: when the target stopped being true
    inverse: str | None = None  # of a user's own type


def connect(change: Change, edges: Sequence[Edge]) -> None:
    """Store each relation once. Only a person's word replaces one that is already there.

    A correction that follows from two memories was known as soon as both were, whenever its job ran.
    """
    distinct = {
        (
            edge.type,
            *(sorted((edge.source, edge.target)) if edge.type in _SYMMETRIC else (edge.source, edge.target)),
        ): edge
        for edge in edges
    }
    if not distinct:
        return
    # From the end with fewer relations. Neo4j plans (a)-[r]-(b) on a new store as a scan of every relationship.
    linked = value(
        change,
        f"""UNWIND $edges AS edge
        MATCH (a:Memory {{id: edge.source}}), (b:Memory {{id: edge.target}})
        WITH a, b, edge, CASE WHEN COUNT {{ (a)--() }} <= COUNT {{ (b)--() }} THEN a ELSE b END AS near
        WITH a, b, edge, [(near)-[r]-(far) WHERE type(r) = edge.type AND far = CASE near WHEN a THEN b ELSE a END
            AND (startNode(r) = a OR {_IS_SYMMETRIC}) | r] AS existing
        WHERE existing = [] OR edge.by = $user
        FOREACH (old IN existing | DELETE old)
        CREATE (a)-[r:$(edge.type)]->(b)
        SET r.by = edge.by, r.strength = edge.strength, r.reason = edge.reason, r.since = edge.since,
            r.inverse = edge.inverse,
            r.recorded_at = CASE WHEN edge.type <> 'SUPERSEDES' OR edge.by = $user THEN $now
                WHEN a.recorded_at > b.recorded_at THEN a.recorded_at ELSE b.recorded_at END
        WITH a, b WHERE edge.by <> $similarity RETURN collect(a.id) + collect(b.id)""",
        edges=[edge._asdict() | {"since": utc(edge.since)} for edge in distinct.values()],
        symmetric=_SYMMETRIC,
        user=BY_USER,
        similarity=BY_SIMILARITY,
        now=change.now,
    )
    change.touch(linked)


def disconnect(change: Change, source: str, type: str, target: str) -> bool:
    change.touch([source, target])
    return bool(
        value(
            change,
            f"""MATCH (a:Memory {{id: $source}})-[r]-(:Memory {{id: $target}})
            WHERE type(r) = $type AND (startNode(r) = a OR {_IS_SYMMETRIC}) DELETE r RETURN count(r)""",
            source=source,
            type=type,
            target=target,
            symmetric=_SYMMETRIC,
        )
    )


def drop_made_by(change: Change, id: str, makers: Sequence[str]) -> list[Link]:
    """Remove a memory's relations that these makers drew, lineage of merges aside."""
    rows = value(
        change,
        f"""MATCH (m:Memory {{id: $id}})-[r]-(other:Memory) WHERE r.by IN $makers AND (r:SUPERSEDES OR {_IS_LINKABLE})
        WITH r, {LINK} AS link DELETE r RETURN collect(link)""",
        id=id,
        makers=list(makers),
    )
    links = list(map(Link._make, rows))
    change.touch([id, *(link.other for link in links)])
    return links


def inherit(change: Change, merged: str, sources: Sequence[str]) -> None:
    """Give a merged memory the strongest of each relation that its sources have to the rest of the graph."""
    change.touch(
        value(
            change,
            f"""MATCH (merged:Memory {{id: $merged}})
            UNWIND $sources AS id MATCH (m:Memory {{id: id}})-[r]-(other:Memory)
            WHERE {_IS_LINKABLE} AND other <> merged AND NOT other.id IN $sources
            WITH merged, other, r, type(r) AS type, startNode(r) = m OR {_IS_SYMMETRIC} AS outgoing
            ORDER BY r.strength DESC
            WITH merged, other, type, outgoing, collect(r)[0] AS original
            WHERE NOT EXISTS {{ (merged)-[own]-(other) WHERE type(own) = type }}
            WITH other, type, original, CASE WHEN outgoing THEN [merged, other] ELSE [other, merged] END AS ends
            WITH other, type, original, ends[0] AS a, ends[1] AS b
            CREATE (a)-[copy:$(type)]->(b) SET copy = properties(original), copy.inherited_by = $merged
            RETURN collect(other.id)""",
            merged=merged,
            sources=list(sources),
            symmetric=_SYMMETRIC,
        )
    )


def disinherit(change: Change, merged: str) -> None:
    change.run("MATCH (:Memory {id: $id})-[r]-() WHERE r.inherited_by = $id DELETE r", id=merged)
    change.touch_all()


def around(
    reader: Reader, space: str, ids: Sequence[str], seen: Sequence[str], names: Sequence[str] | None, limit: int
) -> list[tuple[str, Link, str | None]]:
    """The relations that lead from these memories, each with its start and reason: stated ones before similarity."""
    rows = value(
        reader,
        f"""UNWIND $ids AS id MATCH (m:Memory {{id: id}})-[r]-(other:Memory)
        WHERE {IS_TYPED} AND other.space = $space AND NOT other.id IN $seen AND ($names IS NULL OR CASE
            WHEN startNode(r) = m THEN toLower(type(r)) ELSE coalesce(r.inverse, $inverses[type(r)]) END IN $names)
        WITH m, r, other ORDER BY type(r) = 'SIMILAR_TO', r.strength DESC, other.recorded_at LIMIT $limit
        RETURN collect([m.id, {LINK}, r.reason])""",
        space=space,
        ids=list(ids),
        seen=list(seen),
        limit=limit,
        names=names,
        inverses={type: relation.inverse for type, relation in TYPES.items()},
    )
    return [(start, Link._make(link), reason) for start, link, reason in rows]
