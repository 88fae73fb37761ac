"""Shared copies: finding them from their originals, and what they take from those."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from graphmem.model.records import Memory
from graphmem.model.relations import BY_WORDING
from graphmem.store import passages
from graphmem.store.database import Reader, value
from graphmem.store.memories import matching
from graphmem.store.rows import RECORD, native, to_memory
from graphmem.store.spaces import Change

MADE_BY = "share"


class Original(NamedTuple):
    """Once a memory is merged, what happens to the merge happens to it."""

    content: Memory
    outdated_at: datetime | None
    archived_at: datetime | None


def copies_of(reader: Reader, ids: Iterable[str]) -> list[Memory]:
    """Of these memories, which may be gone, and of the sources of those that are merges."""
    return matching(
        reader,
        """UNWIND $ids AS id
        UNWIND [id] + COLLECT { MATCH (:Memory {id: id})-[:MERGED_FROM*1..]->(source) RETURN source.id } AS original
        MATCH (m:Memory {shared_from: original}) USING INDEX SEEK m:Memory(shared_from)
        WITH DISTINCT m ORDER BY m.space""",
        ids=list(ids),
    )


def original(reader: Reader, id: str) -> Original | None:
    # A merge by a person holds other texts too, so only an edit of a job's merge changes the content.
    rows = reader.run(
        f"""MATCH (own:Memory {{id: $id}})<-[:MERGED_FROM*0..]-(standing)
        WITH own, min(standing.valid_until) AS outdated,
            min(coalesce(standing.archived_at, standing.expires)) AS archived
        WITH coalesce([(own)<-[:MERGED_FROM {{by: $wording}}]-(o) WHERE o.edited IS NOT NULL | o][0], own) AS m,
            outdated, archived
        RETURN {RECORD} AS content, toString(outdated) AS outdated, toString(archived) AS archived""",
        id=id,
        wording=BY_WORDING,
    )
    if not rows:
        return None
    (row,) = rows
    return Original(to_memory(row["content"]), *(row[time] and native(row[time]) for time in ("outdated", "archived")))


def begin_sharing(change: Change) -> None:
    """Only the writes of a space with this mark look for copies."""
    change.run("MATCH (s:Space {key: $space}) SET s.shares = true")


def same_passages(reader: Reader, source: str, copy: str) -> bool:
    query = """UNWIND [$source, $copy] AS id
    WITH COLLECT { MATCH (:Memory {id: id})-[:HAS_PASSAGE]->(p) WHERE p.replaced_at IS NULL
        RETURN coalesce(p.text, '') AS text ORDER BY text } AS texts
    RETURN count(DISTINCT texts) = 1"""
    return bool(value(reader, query, source=source, copy=copy))


def index(change: Change, source: str, copy: str) -> bool:
    """Give a copy its source's passages, but no cues by which it could correct anything. Whether all have vectors."""
    passages.copy(change, source, copy)
    query = """MATCH (:Memory {id: $id})-[:HAS_PASSAGE]->(p) SET p.space = $space, p.cues = null, p.aside = null
    RETURN count(p) = count(p.sketch)"""
    return bool(value(change, query, id=copy))
