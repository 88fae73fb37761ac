"""DERIVED_FROM: what was made from what."""

from collections.abc import Sequence

from graphmem.model.records import Memory
from graphmem.store.database import Reader
from graphmem.store.memories import matching
from graphmem.store.spaces import Change


def draw(change: Change, memory: Memory) -> None:
    change.run(
        """MATCH (m:Memory {id: $id}) UNWIND $sources AS id MATCH (source:Memory {id: id}) WHERE source.space = $space
        MERGE (m)-[r:DERIVED_FROM]->(source) ON CREATE SET r.by = $by, r.recorded_at = $now""",
        id=memory.id,
        sources=memory.sources,
        by=memory.made_by,
        now=change.now,
    )
    change.touch([memory.id, *memory.sources])


def made_from(reader: Reader, ids: Sequence[str]) -> list[Memory]:
    """What was derived directly from any of these."""
    query = "UNWIND $ids AS id MATCH (:Memory {id: id})<-[:DERIVED_FROM]-(m:Memory) WITH DISTINCT m"
    return matching(reader, query, ids=list(ids))


def descendants(reader: Reader, ids: Sequence[str]) -> list[Memory]:
    """What was derived from these, directly or not."""
    query = "UNWIND $ids AS id MATCH (:Memory {id: id})<-[:DERIVED_FROM*1..]-(m:Memory) WITH DISTINCT m"
    return matching(reader, query, ids=list(ids))
