"""What rules and reflection have read, what they have yet to read, and the jobs that wait for a thread to be idle."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from graphmem.model.records import Memory
from graphmem.model.scope import Scope, Space
from graphmem.store.database import Database, Reader, Row, value
from graphmem.store.memories import IN_SPACE, load, matching
from graphmem.store.rows import native
from graphmem.store.spaces import READABLE, Change, reach

_UNREAD = "NOT $mark IN coalesce(m.read_by, [])"
# Lock, then check: a worker may be taking the job at this very moment.
_UNTAKEN = "SET j.locked = true REMOVE j.locked WITH j WHERE j.lease IS NULL AND j.attempts = 0"
_WORTH_REFLECTING = """m.llm = $llm AND m.status = 'current' AND coalesce(m.role, 'user') = 'user'
AND (m.made_by IS NULL OR m.kind = 'episode')"""
_FARTHEST_QUESTION = 50


class Held(NamedTuple):
    ids: list[str]
    deadline: datetime


def mark(change: Change, ids: Sequence[str], reader: str, *, read: bool = True) -> None:
    change.run(
        """UNWIND $ids AS id MATCH (m:Memory {id: id})
        WITH m, [other IN coalesce(m.read_by, []) WHERE other <> $mark] + $added AS marks
        SET m.read_by = CASE WHEN marks <> [] THEN marks END""",
        ids=list(ids),
        mark=reader,
        added=[reader] * read,
    )


def unread(reader: Reader, ids: Sequence[str], mark: str) -> set[str]:
    query = f"UNWIND $ids AS id MATCH (m:Memory {{id: id}}) WHERE {_UNREAD} RETURN collect(id)"
    return set(value(reader, query, ids=list(ids), mark=mark))


def is_liked(reader: Reader, id: str) -> bool:
    return bool(value(reader, "RETURN EXISTS { (:Memory {id: $id, liked: true}) }", id=id))


def to_read(reader: Reader, space: Space, mark: str | None, llm: str, thread: str | None) -> list[Row]:
    """The messages and notes that a rule has not read, or with no mark all of them, in the order of adding."""
    return reader.run(
        f"""{IN_SPACE} AND m.kind IN ['message', 'note'] AND m.llm = $llm AND m.made_by IS NULL
        AND m.status IN ['current', 'superseded'] AND NOT coalesce(m.role, 'user') IN ['system', 'developer']
        AND ($thread IS NULL OR m.thread = $thread) AND ($mark IS NULL OR {_UNREAD})
        RETURN m.id AS id, m.thread AS thread, CASE m.author_is WHEN 'user' THEN m.author END AS user
        ORDER BY m.space, m.recorded_at""",
        space=space.key,
        mark=mark,
        llm=llm,
        thread=thread,
    )


def before(reader: Reader, id: str, count: int) -> list[Memory]:
    """The messages that lead up to this one, in order."""
    chain = f"MATCH (:Memory {{id: $id}})<-[:NEXT*1..{count:d}]-(m:Memory) WITH m ORDER BY m.recorded_at"
    return matching(reader, chain, id=id)


def questions(reader: Reader, answers: Sequence[str]) -> dict[str, Memory]:
    """For each answer, the last thing that a user said before it. In a group, its own user comes first."""
    pairs = value(
        reader,
        f"""UNWIND $ids AS id
        MATCH (answer:Memory {{id: id}})<-[:NEXT*1..{_FARTHEST_QUESTION}]-(m:Memory {{role: 'user'}})
        WITH id, m ORDER BY coalesce(m.author = answer.author, false) DESC, m.recorded_at DESC
        WITH id, collect(m.id)[0] AS question RETURN collect([id, question])""",
        ids=list(answers),
    )
    asked = load(reader, (question for _, question in pairs))
    return {answer: asked[question] for answer, question in pairs if question in asked}


def take_back(change: Change, slots: Sequence[str]) -> dict[str, Held]:
    """Remove the jobs that are still waiting in these slots, and say what they held."""
    rows = change.run(
        f"""UNWIND $slots AS slot MATCH (j:Job {{slot: slot}}) {_UNTAKEN}
        WITH j, j.slot AS slot, toString(j.deadline) AS deadline,
            COLLECT {{ MATCH (j)-[:FOR]->(m) RETURN m.id ORDER BY m.recorded_at }} AS ids
        DETACH DELETE j RETURN slot, deadline, ids""",
        slots=list(slots),
    )
    return {row["slot"]: Held(row["ids"], native(row["deadline"])) for row in rows}


def hasten(db: Database, client: str) -> list[str]:
    """Make the jobs that wait on this client's threads due now, and its own. Returns the space of each."""
    query = f"""MATCH (j:Job {{held_by: $client}}) WITH j ORDER BY j.id {_UNTAKEN}
    SET j.due = datetime(), j.client = $client, j.held_by = null, j.slot = null RETURN collect(j.space)"""
    return list(db.write(lambda tx: value(tx, query, client=client), repeatable=True))


def purpose(reader: Reader, job: str) -> Row:
    """What a job was given beside its memories."""
    found = value(reader, "MATCH (j:Job {id: $id}) RETURN collect(j{.rule, .about, .again})", id=job)
    return {name: item for row in found for name, item in row.items() if item is not None}


def portraits(reader: Reader, scope: Scope, addresses: Sequence[str]) -> list[Memory]:
    return matching(
        reader,
        f"""{READABLE} UNWIND $addresses AS address
        MATCH (m:Memory {{space: s.key, external_id: address}}) USING INDEX SEEK m:Memory(space, external_id)
        WHERE m.status = 'current'""",
        addresses=list(addresses),
        **reach(scope),
    )


def portrait(reader: Reader, space: str, address: str) -> Memory | None:
    found = matching(
        reader,
        """MATCH (m:Memory {space: $key, external_id: $address}) USING INDEX SEEK m:Memory(space, external_id)
        WHERE m.made_by IS NOT NULL""",
        key=space,
        address=address,
    )
    return found[0] if found else None


def unreviewed(reader: Reader, namespace: str, spaces: Sequence[str] | None, limit: int) -> list[Memory]:
    """The oldest first."""
    return matching(
        reader,
        """MATCH (m:QA {namespace: $namespace, meta_review: 'pending'})
        WHERE m.made_by = 'rule:qa' AND ($spaces IS NULL OR m.space IN $spaces)
        WITH m ORDER BY m.recorded_at LIMIT $limit""",
        namespace=namespace,
        spaces=spaces,
        limit=limit,
    )


def to_reflect_on(reader: Reader, space: Space, mark: str, llm: str, *, read: bool, limit: int) -> list[Memory]:
    """The most important of the latest that people said or wrote, and of episodes."""
    return matching(
        reader,
        f"""{IN_SPACE} AND {_WORTH_REFLECTING} AND ({_UNREAD}) <> $read
        WITH m ORDER BY m.space DESC, m.recorded_at DESC LIMIT $limit * 10
        WITH m ORDER BY m.importance DESC, size(m.text) > 40 DESC, m.recorded_at DESC LIMIT $limit""",
        space=space.key,
        mark=mark,
        llm=llm,
        read=read,
        limit=limit,
    )


def open_pairs(reader: Reader, space: Space, llm: str, limit: int) -> list[tuple[str, str, str]]:
    """Current memories that contradict each other and have had no verdict, with who said that they do."""
    rows = value(
        reader,
        f"""{IN_SPACE} AND m.status = 'current' AND m.llm = $llm
        MATCH (m)-[r:CONTRADICTS]->(other:Memory {{status: 'current', llm: $llm}})
        WHERE NOT other.id IN coalesce(m.read_by, [])
        WITH m, r, other ORDER BY r.recorded_at DESC LIMIT $limit
        RETURN collect([m.id, other.id, coalesce(r.by, 'user')])""",
        space=space.key,
        llm=llm,
        limit=limit,
    )
    return list(map(tuple, rows))


def of_kind(reader: Reader, space: Space, made_by: str, limit: int) -> list[Memory]:
    """The latest that one maker made."""
    query = f"{IN_SPACE} AND m.made_by = $made_by WITH m ORDER BY m.space DESC, m.recorded_at DESC LIMIT $limit"
    return matching(reader, query, space=space.key, made_by=made_by, limit=limit)
