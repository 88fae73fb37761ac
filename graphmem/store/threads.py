"""Thread nodes, and the NEXT chain that orders their messages."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

from graphmem.model.records import Memory
from graphmem.model.scope import Space
from graphmem.model.threads import INSTRUCTING_ROLES, State, ThreadInfo
from graphmem.store.database import Reader, Row, decoded, value
from graphmem.store.rows import native, to_space, utc
from graphmem.store.spaces import Change

_NEW = "t += $thread_scope, t.title = t.id, t.created_at = $thread_now"
_IN_SPACES = "MATCH (t:Thread) USING INDEX SEEK t:Thread(space, id) WHERE t.space IN $spaces AND t.id IS NOT NULL"
_INFO = """t{.id, .title, .namespace, .user, .agent, .group, messages: COUNT { (t)<-[:IN_THREAD]-() },
    created_at: toString(t.created_at), updated_at: toString(t.updated_at),
    last_at: COLLECT { MATCH (m:Memory {id: t.last}) RETURN toString(m.at) }[0]}"""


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
        f"""UNWIND $threads AS thread
        MERGE (t:Thread {{space: $space, id: thread.id}}) ON CREATE SET {_NEW}
        WITH t, thread.ids AS ids, t.last AS last
        SET t.last = ids[-1], t.updated_at = $thread_now
        WITH t, ids, last UNWIND range(0, size(ids) - 1) AS place
        MATCH (m:Memory {{id: ids[place]}}) CREATE (m)-[:IN_THREAD]->(t)
        FOREACH (_ IN CASE WHEN m.role IN {list(INSTRUCTING_ROLES)} THEN [1] END | SET m.instructs = t.id)
        WITH m, ids, last, place MATCH (previous:Memory {{id: CASE place WHEN 0 THEN last ELSE ids[place - 1] END}})
        CREATE (previous)-[:NEXT]->(m)""",
        threads=[{"id": thread, "ids": ids} for thread, ids in threads.items()],
        thread_scope=dict(change.space),
        thread_now=change.now,
    )
    tokens = {thread_token(change.space.key, thread) for thread in threads}
    change.touch(tokens)
    change.unfollowed -= tokens  # a thread has no shared copies to look for


def take_out(change: Change, ids: Sequence[str]) -> None:
    """Close the chain over messages that are about to be deleted. A thread left empty goes, unless it holds a state."""
    rows = change.run(
        """UNWIND $ids AS id MATCH (m:Memory {id: id})-[:IN_THREAD]->()
        RETURN id, m.thread AS thread, [(m)<-[:NEXT]-(o) | o.id][0] AS before, [(m)-[:NEXT]->(o) | o.id][0] AS after""",
        ids=list(dict.fromkeys(ids)),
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
            WITH t, gap WHERE gap.before IS NULL AND t.state IS NULL DETACH DELETE t""",
            gaps=gaps,
        )


def _info(row: Row) -> ThreadInfo:
    return ThreadInfo(**row, scope=to_space(row))


def named(reader: Reader, spaces: Sequence[Space], thread: str) -> list[ThreadInfo]:
    query = f"UNWIND $spaces AS space MATCH (t:Thread {{space: space, id: $id}}) RETURN collect({_INFO})"
    return decoded(reader, _info, query, spaces=[space.key for space in spaces], id=thread)


def listed(reader: Reader, spaces: Sequence[Space], after: ThreadInfo | None, limit: int) -> list[ThreadInfo]:
    """The last changed first."""
    return decoded(
        reader,
        _info,
        f"""{_IN_SPACES} AND ($at IS NULL OR t.updated_at < $at OR (t.updated_at = $at AND t.id > $id))
        WITH t ORDER BY t.updated_at DESC, t.id LIMIT $limit RETURN collect({_INFO})""",
        spaces=[space.key for space in spaces],
        at=after and utc(after.updated_at),
        id=after and after.id,
        limit=limit,
    )


def put(change: Change, thread: str, properties: Mapping[str, Any]) -> None:
    """Set properties of a thread, which need not have a message yet."""
    change.run(
        f"""MERGE (t:Thread {{space: $space, id: $id}}) ON CREATE SET {_NEW}
        SET t += $properties, t.updated_at = $thread_now""",
        id=thread,
        properties=dict(properties),
        thread_scope=dict(change.space),
        thread_now=change.now,
    )


def _state(row: Row) -> State:
    data, saved_at = json.loads(row["state"] or "null"), native(row["state_at"])
    return State(data=data, version=row["state_version"], saved_at=saved_at, last_message=row["state_after"])


def state(reader: Reader, space: Space, thread: str) -> State:
    query = """MATCH (t:Thread {space: $key, id: $id}) WHERE t.state_version IS NOT NULL
    RETURN collect(t{.state, .state_version, .state_at, .state_after})"""
    return next(iter(decoded(reader, _state, query, key=space.key, id=thread)), State())


def head(change: Change, thread: str) -> tuple[int, str | None]:
    """The version of a thread's state, and its last message."""
    query = """OPTIONAL MATCH (t:Thread {space: $space, id: $id}) RETURN [coalesce(t.state_version, 0), t.last]"""
    version, last = value(change, query, id=thread)
    return version, last


def drop(change: Change, thread: str | None) -> None:
    """Remove a thread whose messages were deleted, or else all. One that has since been appended to starts afresh."""
    change.run(
        f"""{_IN_SPACES} AND ($id IS NULL OR t.id = $id)
        SET t = t{{.space, .id, .namespace, .user, .agent, .group, .last, .created_at, .updated_at, title: t.id}}
        WITH t WHERE NOT EXISTS {{ (t)<-[:IN_THREAD]-() }} DETACH DELETE t""",
        spaces=[change.space.key],
        id=thread,
    )


def drop_written_by(change: Change, writer: str) -> None:
    """Take back the titles, states and summary prompts that one member set in a group's threads."""
    change.run(
        f"""{_IN_SPACES} AND $writer IN [t.title_by, t.state_by, t.policy_by]
        FOREACH (_ IN CASE t.title_by WHEN $writer THEN [1] END | SET t.title = t.id, t.title_by = null)
        FOREACH (_ IN CASE t.state_by WHEN $writer THEN [1] END | SET t.state = null, t.state_by = null)
        FOREACH (_ IN CASE t.policy_by WHEN $writer THEN [1] END | SET t.policy = null, t.policy_by = null)
        WITH t WHERE t.state IS NULL AND NOT EXISTS {{ (t)<-[:IN_THREAD]-() }} DETACH DELETE t""",
        spaces=[change.space.key],
        writer=writer,
    )
