"""What jobs have decided or left open, for a person to look over. The latest come first."""

from collections.abc import Sequence

from graphmem.model.reports import Disagreement, Merge
from graphmem.store import memories
from graphmem.store.database import Reader, value

_WITHIN = "m.namespace = $namespace AND ($spaces IS NULL OR m.space IN $spaces)"


def conflicts(reader: Reader, namespace: str, spaces: Sequence[str] | None, limit: int) -> list[Disagreement]:
    query = f"""MATCH (m:Memory {{status: 'current'}})-[r:CONTRADICTS]->(other:Memory {{status: 'current'}})
    USING SCAN r:CONTRADICTS
    WHERE {_WITHIN} WITH m, r, other ORDER BY r.recorded_at DESC LIMIT $limit
    RETURN collect([[m.id, other.id], r.reason])"""
    rows = value(reader, query, namespace=namespace, spaces=spaces, limit=limit)
    known = memories.load(reader, (id for ids, _ in rows for id in ids))
    pairs = ((sorted((known[id] for id in ids if id in known), key=lambda m: m.order), reason) for ids, reason in rows)
    return [Disagreement(earlier=pair[0], later=pair[1], reason=reason) for pair, reason in pairs if len(pair) == 2]


def merges(reader: Reader, namespace: str, spaces: Sequence[str] | None, limit: int) -> list[Merge]:
    query = f"""MATCH (m:Memory)-[r:MERGED_FROM]->(source) USING SCAN r:MERGED_FROM
    WHERE {_WITHIN} AND m.status <> 'merged'
    WITH m, min(r.by) AS by, collect(source.id) AS sources ORDER BY m.recorded_at DESC LIMIT $limit
    RETURN collect([m.id, sources, by])"""
    rows = value(reader, query, namespace=namespace, spaces=spaces, limit=limit)
    known = memories.load(reader, (id for merged, sources, _ in rows for id in (merged, *sources)))
    return [
        Merge(memory=known[id], sources=sorted((known[s] for s in sources if s in known), key=lambda m: m.order), by=by)
        for id, sources, by in rows
        if id in known
    ]
