"""Fit what a restore has added to what is in the space."""

from datetime import datetime
from itertools import pairwise

from graphmem.model.scope import Space
from graphmem.store import threads
from graphmem.store.backup.layout import RESTORING
from graphmem.store.database import value
from graphmem.store.memories import IN_SPACE
from graphmem.store.rows import to_space
from graphmem.store.spaces import Change

_BATCH = 1000
_ADDED = f"MATCH (n:{RESTORING}) WHERE n.space = $space"


def has_older_memories(change: Change) -> bool:
    return bool(change.run(f"{IN_SPACE} AND NOT m:{RESTORING} RETURN m.id LIMIT 1"))


def unfounded(change: Change, exported_at: datetime) -> list[str]:
    """What was made from memories that are missing, or that have since been changed, unmerged or merged again."""
    query = f"""{_ADDED} AND n:Memory AND any(id IN n.sources WHERE NOT EXISTS {{
        MATCH (source:Memory {{id: id, space: $space}})
        WHERE source:{RESTORING} OR NOT (coalesce(source.updated_at > $exported_at, false) OR (
            EXISTS {{ (n)-[:MERGED_FROM]->(source) }}
            AND (source.kept_apart IS NOT NULL OR COUNT {{ (source)<-[:MERGED_FROM]-() }} > 1)))
    }}) WITH n LIMIT $batch RETURN collect(n.id)"""
    return list(value(change, query, exported_at=exported_at, batch=_BATCH))


def rethread(change: Change) -> None:
    """Put added messages in their threads, where the export lacked those."""
    loose = f"""{_ADDED} AND n:Memory AND n.thread IS NOT NULL AND n.made_by IS NULL
    AND NOT EXISTS {{ (n)-[:IN_THREAD]->() }}"""
    for thread in value(change, f"{loose} RETURN collect(DISTINCT n.thread)"):
        threads.put(change, thread, {})
    change.run(f"{loose} MATCH (t:Thread {{space: $space, id: n.thread}}) CREATE (n)-[:IN_THREAD]->(t)")


def threads_added_to(change: Change) -> list[str]:
    query = f"""{_ADDED} AND (n:Memory OR n:Thread)
    RETURN collect(DISTINCT CASE WHEN n:Thread THEN n.id ELSE n.thread END)"""
    return list(value(change, query))


def rechain(change: Change, ids: list[str]) -> None:
    """Have NEXT run through each thread in the order of adding."""
    rows = change.run(
        """UNWIND $threads AS id MATCH (t:Thread {space: $space, id: id})
        RETURN id, COLLECT { MATCH (t)<-[:IN_THREAD]-(m:Memory)
            RETURN [m.id, [(m)-[:NEXT]->(o) | o.id]] ORDER BY m.recorded_at, m.id } AS chain""",
        threads=ids,
    )
    wrong = [
        [id, following]
        for row in rows
        for (id, linked), (following, _) in pairwise([*row["chain"], (None, [])])
        if linked != ([following] if following else [])
    ]
    change.run(
        """UNWIND $wrong AS pair MATCH (m:Memory {id: pair[0]})
        FOREACH (old IN [(m)-[r:NEXT]->() | r] | DELETE old)
        WITH m, pair MATCH (following:Memory {id: pair[1]}) CREATE (m)-[:NEXT]->(following)""",
        wrong=wrong,
    )
    change.run(
        "UNWIND $ends AS pair MATCH (t:Thread {space: $space, id: pair[0]}) SET t.last = pair[1]",
        ends=[[row["id"], row["chain"][-1][0] if row["chain"] else None] for row in rows],
    )


def drop_unmentioned(change: Change) -> None:
    change.run(f"{_ADDED} AND n:NamedEntity AND NOT EXISTS {{ (n)<-[:MENTIONS]-() }} DETACH DELETE n")


def refile(change: Change) -> None:
    """A memory that was here stays filed as it is, and an added one goes by the collections that there are."""
    change.run(f"{_ADDED} AND n:Collection MATCH (n)<-[r:IN_COLLECTION]-(m) WHERE NOT m:{RESTORING} DELETE r")
    added = f"{_ADDED} AND n:Memory AND n.collections IS NOT NULL"
    change.run(f"{added} AND NOT EXISTS {{ (n)-[:IN_COLLECTION]->() }} REMOVE n.collections, n.filed_by")


def take_added(change: Change) -> list[str] | None:
    """Take the mark off some added nodes, and return the memories among them. None if no node has it."""
    count, ids = value(
        change,
        f"""{_ADDED} WITH n LIMIT $batch REMOVE n:{RESTORING}
        RETURN [count(n), collect(CASE WHEN n:Memory THEN n.id END)]""",
        batch=_BATCH,
    )
    return ids if count else None


def outdated_originals(change: Change, ids: list[str], exported_at: datetime) -> dict[Space, list[str]]:
    """The originals of those of these that are shared copies, where they have changed since the export."""
    rows = change.run(
        """UNWIND $ids AS id MATCH (copy:Memory {id: id}) MATCH (m:Memory {id: copy.shared_from})
        WHERE m.updated_at > $exported_at OR m.status <> copy.status
        RETURN m{.namespace, .user, .agent, .group} AS space, collect(m.id) AS ids""",
        ids=ids,
        exported_at=exported_at,
    )
    return {to_space(row["space"]): row["ids"] for row in rows}
