"""What retired what: SUPERSEDES and MERGED_FROM, and the statuses that follow from them."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from graphmem.model.records import EXTRACTORS, Memory
from graphmem.model.relations import BY_USER
from graphmem.store.database import Reader, value
from graphmem.store.memories import matching
from graphmem.store.rows import native, utc
from graphmem.store.spaces import Change


class KeyHolder(NamedTuple):
    id: str
    at: datetime
    recorded_at: datetime
    valid_until: datetime | None
    restored_at: datetime | None


class Marks(NamedTuple):
    """What people and jobs have decided about a memory."""

    restored_at: datetime | None  # nothing that was known by then may retire it
    kept_apart: bool  # it was unmerged, so no job merges it
    restatement: bool  # a job made it, from sources that say the same, and nobody has edited it
    edited: list[str]


def refresh_status(change: Change, ids: Iterable[str]) -> None:
    if not (ids := list(set(ids))):
        return
    pending = change.run(
        """UNWIND $ids AS id MATCH (m:Memory {id: id})
        OPTIONAL MATCH (m)<-[r:SUPERSEDES]-()
        WITH m, min(r.since) AS since
        WITH m, CASE WHEN since IS NULL OR m.outdated_at < since THEN m.outdated_at ELSE since END AS until,
            m.status IN $retired AS was_retired
        SET m.valid_until = until, m.status = CASE
            WHEN m.archived_at IS NOT NULL OR m.expires <= $now THEN 'archived'
            WHEN EXISTS { (m)<-[:MERGED_FROM]-() } THEN 'merged'
            WHEN until <= $now THEN 'superseded' ELSE 'current' END
        // A thread's summary tells from this whether it must be made afresh. It never holds what expires.
        FOREACH (t IN [(m)-[:IN_THREAD]->(t) WHERE (m.status IN $retired) <> was_retired AND m.expires IS NULL | t] |
            SET t.changed_from = CASE WHEN t.changed_from < m.recorded_at THEN t.changed_from ELSE m.recorded_at END)
        WITH m UNWIND [time IN [m.valid_until, m.expires] WHERE time > $now] AS due
        WITH m, min(due) AS due WHERE NOT EXISTS { (m)<-[:FOR]-(j:Job {kind: 'refresh'}) WHERE $now < j.due <= due
            AND j.lease IS NULL }
        RETURN m.id AS id, due""",
        ids=ids,
        now=change.now,
        retired=["superseded", "archived"],
    )
    for row in pending:
        change.enqueue("refresh", [row["id"]], due=native(row["due"]))
    change.touch(ids)
    refresh_status(change, _pass_on_to_facts(change, ids))


def _pass_on_to_facts(change: Change, ids: Sequence[str]) -> list[str]:
    """A drawn fact is retired, archived and brought back with the message that it is from."""
    query = """UNWIND $ids AS id MATCH (m:Memory {id: id})<-[:DERIVED_FROM]-(fact:Memory)
    WHERE fact.made_by IN $extractors AND fact.sources[0] = id
    WITH m, fact, fact.archived_at IS NULL OR fact.archived_with_source IS NOT NULL AS follows
    SET fact.expires = m.expires, fact.archived_at = CASE WHEN follows THEN m.archived_at ELSE fact.archived_at END,
        fact.archived_with_source = CASE WHEN follows AND m.archived_at IS NOT NULL THEN true END
    FOREACH (old IN [(fact)<-[r:SUPERSEDES {by: 'source'}]-() | r] | DELETE old)
    WITH m, fact CALL (m, fact) {
        MATCH (m)<-[r:SUPERSEDES]-(newer) WHERE fact.restored_at IS NULL AND newer <> fact
        CREATE (newer)-[copy:SUPERSEDES]->(fact) SET copy = properties(r), copy.by = 'source', copy.reason = null
    }
    RETURN collect(fact.id)"""
    return list(value(change, query, ids=list(ids), extractors=EXTRACTORS))


def key_holders(change: Change, keys: Iterable[str], since: datetime) -> list[list[KeyHolder]]:
    """For each key, the memories that have held it since then, the earliest first."""
    rows = change.run(
        """UNWIND $keys AS key MATCH (m:Memory {space: $space, key: key}) USING INDEX SEEK m:Memory(space, key)
        WHERE coalesce(m.valid_until >= $since, true) AND NOT EXISTS { (m)<-[:MERGED_FROM]-() }
        WITH key, m ORDER BY m.at, m.recorded_at
        RETURN key,
            collect([m.id, [t IN [m.at, m.recorded_at, m.valid_until, m.restored_at] | toString(t)]]) AS chain""",
        keys=list(keys),
        since=utc(since),
    )
    return [[KeyHolder(id, *(t and native(t) for t in times)) for id, times in row["chain"]] for row in rows]


def set_outdated(change: Change, id: str, at: datetime | None) -> bool:
    """Whether that was news."""
    query = """MATCH (m:Memory {id: $id}) WHERE NOT coalesce(m.outdated_at = $at, m.outdated_at IS NULL AND $at IS NULL)
    SET m.outdated_at = $at RETURN count(m)"""
    return bool(value(change, query, id=id, at=utc(at)))


def marks(reader: Reader, ids: Iterable[str]) -> dict[str, Marks]:
    rows = reader.run(
        """UNWIND $ids AS id MATCH (m:Memory {id: id})
        RETURN id, m.restored_at AS restored, m.kept_apart IS NOT NULL AS apart,
            m.edited IS NULL AND EXISTS { (m)-[r:MERGED_FROM]->() WHERE r.by <> $user } AS restatement,
            coalesce(m.edited, []) AS edited""",
        ids=list(ids),
        user=BY_USER,
    )
    return {
        row["id"]: Marks(row["restored"] and native(row["restored"]), row["apart"], row["restatement"], row["edited"])
        for row in rows
    }


def retired_by(reader: Reader, ids: Sequence[str]) -> list[str]:
    query = "UNWIND $ids AS id MATCH (:Memory {id: id})-[:SUPERSEDES|MERGED_FROM]->(m) RETURN collect(DISTINCT m.id)"
    return list(value(reader, query, ids=list(ids)))


def merges_of(reader: Reader, ids: Sequence[str]) -> list[Memory]:
    return matching(
        reader, "UNWIND $ids AS id MATCH (:Memory {id: id})<-[:MERGED_FROM]-(m) WITH DISTINCT m", ids=list(ids)
    )


def family(reader: Reader, id: str) -> list[Memory]:
    """The memory, and all that is joined to it by corrections and merges."""
    return matching(reader, "MATCH (:Memory {id: $id})-[:SUPERSEDES|MERGED_FROM*0..]-(m) WITH DISTINCT m", id=id)


def ancestors(reader: Reader, id: str) -> list[str]:
    """All that this memory retired, directly or not."""
    query = "MATCH (:Memory {id: $id})-[:SUPERSEDES|MERGED_FROM*1..]->(m) WITH DISTINCT m RETURN collect(m.id)"
    return list(value(reader, query, id=id))


def restatements_in(reader: Reader, ids: Sequence[str]) -> dict[str, list[str]]:
    """The sources of each of these that is a job's merge."""
    query = """UNWIND $ids AS id MATCH (:Memory {id: id})-[r:MERGED_FROM]->(m) WHERE r.by <> $user
    WITH id, collect(m.id) AS sources RETURN collect([id, sources])"""
    return dict(value(reader, query, ids=list(ids), user=BY_USER))


def reinstate(change: Change, id: str) -> None:
    """Undo whatever supersedes this memory, for good."""
    change.touch(
        value(
            change,
            """MATCH (m:Memory {id: $id}) SET m.restored_at = $now
            WITH m MATCH (m)<-[r:SUPERSEDES]-(newer) DELETE r RETURN collect(newer.id)""",
            id=id,
            now=change.tick(),
        )
    )


def set_archived(change: Change, ids: Sequence[str], at: datetime | None) -> None:
    change.run(
        """UNWIND $ids AS id MATCH (m:Memory {id: id})
        SET m.archived_at = CASE WHEN $at IS NOT NULL THEN coalesce(m.archived_at, $at) END,
            m.expires = CASE WHEN $at IS NOT NULL OR m.expires > $now THEN m.expires END""",
        ids=list(ids),
        at=utc(at),
        now=change.now,
    )


def keep_apart(change: Change, ids: Sequence[str]) -> None:
    change.run("UNWIND $ids AS id MATCH (m:Memory {id: id}) SET m.kept_apart = true", ids=list(ids))


def note_edits(change: Change, id: str, fields: Iterable[str]) -> None:
    """Of a merge: a person has set these fields, so no rebuild changes them and no job takes it apart."""
    change.run("MATCH (m:Memory {id: $id}) SET m.edited = $fields", id=id, fields=sorted(fields))


def hand_down(change: Change, merged: str, heir: str) -> None:
    """Before a job takes a merge apart, pass what people have since decided about it to one of its sources."""
    change.run(
        """MATCH (merged:Memory {id: $merged})-[:MERGED_FROM]->(source), (heir:Memory {id: $heir})
        SET source.archived_at = coalesce(source.archived_at, merged.archived_at),
            source.liked = coalesce(merged.liked, source.liked),
            source.restored_at = coalesce(merged.restored_at, source.restored_at)
        WITH merged, source, heir
        MATCH (merged)-[r {by: $user}]-(other:Memory)
        WHERE r.inherited_by IS NULL AND other <> source
            AND (source = heir OR (type(r) = 'SUPERSEDES' AND endNode(r) = merged))
        WITH r, CASE WHEN startNode(r) = merged THEN [source, other] ELSE [other, source] END AS ends
        WITH r, ends[0] AS a, ends[1] AS b
        CREATE (a)-[copy:$(type(r))]->(b) SET copy = properties(r)""",
        merged=merged,
        heir=heir,
        user=BY_USER,
    )
