"""Thread nodes, and the NEXT chain that orders their messages."""

import hashlib
from collections.abc import Sequence

from graphmem.model.records import Memory
from graphmem.store.spaces import Change


def thread_token(space: str, thread: str) -> str:
    """Stands for a thread in a space's log, where it means that the thread has grown."""
    return hashlib.blake2s((space + thread).encode(), digest_size=8).hexdigest()


def append(change: Change, memories: Sequence[Memory]) -> None:
    threads: dict[str, list[str]] = {}
    for memory in memories:
        if memory.thread:
            threads.setdefault(memory.thread, []).append(memory.id)
    if not threads:
        return
    change.defer(
        """UNWIND $threads AS thread
        MERGE (t:Thread {space: $space, id: thread.id}) ON CREATE SET t += $thread_scope, t.title = thread.id
        WITH t, thread.ids AS ids, t.last AS last
        SET t.last = ids[-1]
        WITH t, ids, last UNWIND range(0, size(ids) - 1) AS place
        MATCH (m:Memory {id: ids[place]}) CREATE (m)-[:IN_THREAD]->(t)
        WITH m, ids, last, place MATCH (previous:Memory {id: CASE place WHEN 0 THEN last ELSE ids[place - 1] END})
        CREATE (previous)-[:NEXT]->(m)""",
        threads=[{"id": thread, "ids": ids} for thread, ids in threads.items()],
        thread_scope=dict(change.space),
    )
    change.touch(thread_token(change.space.key, thread) for thread in threads)


def take_out(change: Change, ids: Sequence[str]) -> None:
    """Close the chain over messages that are about to be deleted, and drop the threads that they leave empty."""
    rows = change.run(
        """UNWIND $ids AS id MATCH (m:Memory {id: id}) WHERE m.thread IS NOT NULL
        RETURN id, m.thread AS thread, [(m)<-[:NEXT]-(o) | o.id][0] AS before, [(m)-[:NEXT]->(o) | o.id][0] AS after""",
        ids=list(ids),
    )
    following = {row["id"]: row["after"] for row in rows}
    gaps = [row for row in rows if row["before"] not in following]
    for gap in gaps:
        while gap["after"] in following:
            gap["after"] = following[gap["after"]]
    if gaps:
        change.run(
            """UNWIND $gaps AS gap MATCH (t:Thread {space: $space, id: gap.thread})
            CALL (gap) {
                MATCH (a:Memory {id: gap.before}), (b:Memory {id: gap.after}) CREATE (a)-[:NEXT]->(b)
            }
            WITH t, gap WHERE gap.after IS NULL SET t.last = gap.before
            WITH t, gap WHERE gap.before IS NULL DETACH DELETE t""",
            gaps=gaps,
        )
