"""DERIVED_FROM: what was made from what."""

from collections.abc import Sequence

from graphmem.model.records import EXTRACTORS, Memory
from graphmem.store.database import Reader, value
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
    change.touch([memory.id])


def close_to_facts(change: Change, ids: Sequence[str]) -> None:
    """A person is deleting these. If they are drawn facts, no more are drawn from the same messages."""
    change.run(
        """UNWIND $ids AS id MATCH (fact:Memory {id: id})-[:DERIVED_FROM]->(source)
        WHERE fact.made_by IN $extractors AND source.id = fact.sources[0] SET source.facts_closed = true""",
        ids=list(ids),
        extractors=EXTRACTORS,
    )


def is_open_to_facts(reader: Reader, id: str) -> bool:
    return bool(value(reader, "MATCH (m:Memory {id: $id}) RETURN count(m) > count(m.facts_closed)", id=id))


def enriched_by(reader: Reader, id: str) -> str | None:
    found: list[str] = value(reader, "MATCH (m:Memory {id: $id}) RETURN collect(m.enriched_by)", id=id)
    return found[0] if found else None


def made_from(reader: Reader, ids: Sequence[str]) -> list[Memory]:
    """What was derived directly from any of these."""
    query = "UNWIND $ids AS id MATCH (:Memory {id: id})<-[:DERIVED_FROM]-(m:Memory) WITH DISTINCT m"
    return matching(reader, query, ids=list(ids))


def descendants(reader: Reader, ids: Sequence[str]) -> list[Memory]:
    """What was derived from these, directly or not."""
    query = "UNWIND $ids AS id MATCH (:Memory {id: id})<-[:DERIVED_FROM*1..]-(m:Memory) WITH DISTINCT m"
    return matching(reader, query, ids=list(ids))
