"""Job nodes: claims under a lease, one attempt budget, and failures that stay visible."""

from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from typing import NamedTuple

from graphmem.model.records import Job
from graphmem.model.scope import Space
from graphmem.store.database import Database, Reader, Transaction, value
from graphmem.store.rows import to_space
from graphmem.store.spaces import Change, new_id

ATTEMPTS = 5
_FIRST_PAUSE_SECONDS = 1.0

# A job is due when it is new, when its pause has passed, or when its lease has run out. A failed one is never due.
# What needs the LLM waits until its memories are linked, since it reads their neighbours.
_TAKEABLE = """j.due <= datetime() AND j.kind IN keys($leases) AND coalesce(j.needs, '') IN $has
AND ($client IS NULL OR j.client = $client)
AND ('' IN $has OR NOT EXISTS { (j)-[:FOR]->()<-[:FOR]-(link:Job {kind: 'link'}) WHERE link.due IS NOT NULL })"""
_LOCKED = "UNWIND $ids AS id MATCH (j:Job {id: id}) SET j.locked = true REMOVE j.locked"
_HELD = f"{_LOCKED} WITH j WHERE j.lease = $lease"
_RECORD = """{id: j.id, kind: j.kind, attempts: j.attempts, error: j.error, memories: [(j)-[:FOR]->(m) | m.id],
    state: CASE WHEN j.due IS NULL AND j.partial THEN 'partial' WHEN j.due IS NULL THEN 'failed'
        WHEN j.lease IS NOT NULL AND j.due > datetime() THEN 'running'
        ELSE 'waiting' END,
    waits_for: CASE WHEN j.due IS NULL OR j.lease IS NOT NULL THEN null
        WHEN j.due > datetime() AND j.put_off IS NOT NULL THEN j.put_off
        WHEN j.due > datetime() THEN 'the time ' + toString(j.due)
        WHEN j.needs IS NOT NULL THEN 'a worker with ' + j.needs ELSE 'any worker' END}"""


class Claim(NamedTuple):
    """Jobs of one kind in one space, taken to be done together."""

    kind: str
    space: Space
    ids: list[str]
    memories: list[str]
    lease: str
    client: str | None


class LeaseLost(Exception):
    """Another worker has taken the jobs over, or their memories were deleted."""


in_hand: ContextVar[Claim | None] = ContextVar("in_hand", default=None)


def require_space(change: Change) -> None:
    """A job's step must not bring back an erased space, whose node names its user."""
    if (claim := in_hand.get()) and claim.space == change.space and not change.properties["revision"]:
        raise LeaseLost


def claim(
    db: Database, leases: Mapping[str, float], has: Sequence[str], client: str | None, most: Mapping[str, int]
) -> Claim | None:
    """Take the oldest due job whose need is among `has`, and others like it.

    `leases` gives the seconds for each kind, and `most` the memories. The need of a job that has none is "".
    """
    given = {"leases": dict(leases), "has": list(has), "client": client}
    while due := db.run(
        f"""MATCH (j:Job) USING INDEX SEEK j:Job(due) WHERE {_TAKEABLE} WITH j ORDER BY j.due LIMIT $most
        RETURN j.id AS id, [j.kind, j.space, j.client] AS sort, j.attempts AS attempts,
            COUNT {{ (j)-[:FOR]->() }} AS size""",
        most=max(most.values()),
        **given,
    ):
        ids, size, room = [due[0]["id"]], due[0]["size"], most[due[0]["sort"][0]]
        # A job that has failed before runs alone, so that it can't spend the attempts of others.
        for job in due[1:] if not due[0]["attempts"] else []:
            if job["sort"] == due[0]["sort"] and not job["attempts"] and (size := size + job["size"]) <= room:
                ids.append(job["id"])
        if taken := db.write(lambda tx: _take(tx, sorted(ids), given), repeatable=True):  # noqa: B023
            return taken
    return None


def _take(tx: Transaction, ids: list[str], given: Mapping[str, object]) -> Claim | None:
    # Matching a free job does not lock it. So lock first, in a fixed order, and only then check.
    tx.run(_LOCKED, ids=ids)
    lease = new_id()
    rows = tx.run(
        f"""UNWIND $ids AS id MATCH (j:Job {{id: id}}) WHERE {_TAKEABLE}
        OPTIONAL MATCH (s:Space {{key: j.space}})
        WITH j, s, j.attempts < $attempts AND s IS NOT NULL AS fresh
        SET j += CASE WHEN fresh
            THEN {{lease: $lease, attempts: j.attempts + 1, put_off: null,
                due: datetime() + duration({{seconds: $leases[j.kind]}})}}
            ELSE {{lease: null, due: null, error: 'Its worker stopped before it was done.'}} END
        WITH j, s WHERE fresh
        RETURN j.id AS id, j.kind AS kind, j.client AS client, s{{.namespace, .user, .agent, .group}} AS space,
            [(j)-[:FOR]->(m) | m.id] AS memories""",
        ids=ids,
        lease=lease,
        attempts=ATTEMPTS,
        **given,
    )
    if not rows:
        return None
    memories = list(dict.fromkeys(id for row in rows for id in row["memories"]))
    first = rows[0]
    return Claim(first["kind"], to_space(first["space"]), [row["id"] for row in rows], memories, lease, first["client"])


def complete(change: Change, taken: Claim) -> None:
    """In the transaction of the work itself, so that no job is applied twice."""
    if not value(change, f"{_HELD} DETACH DELETE j RETURN count(j)", ids=taken.ids, lease=taken.lease):
        raise LeaseLost


def leave_partial(change: Change, kind: str, ids: Sequence[str], needs: str, counts: str, **purpose: object) -> None:
    """Record that a job was done only in part. It can be retried like a failed one."""
    change.run(
        """CREATE (j:Job {space: $space, partial: true, attempts: 1}) SET j += $job
        WITH j UNWIND $ids AS id MATCH (m:Memory {id: id}) CREATE (j)-[:FOR]->(m)""",
        job={"id": new_id(), "kind": kind, "needs": needs, "error": counts, "client": change.client} | purpose,
        ids=list(ids),
    )


def renew(db: Database, taken: Claim, seconds: float) -> None:
    query = f"{_HELD} SET j.due = datetime() + duration({{seconds: $seconds}})"
    db.write(lambda tx: tx.run(query, ids=taken.ids, lease=taken.lease, seconds=seconds), repeatable=True)


def fail(
    db: Database, taken: Claim, error: str, *, attempts: int = ATTEMPTS, wait: float = 0, split: bool = True
) -> None:
    """Schedule another attempt, or mark the failure. If `split`, each memory goes on alone, holding up no other."""
    db.write(
        lambda tx: tx.run(
            f"""{_HELD}
            SET j.lease = null, j.error = $error, j.due = CASE WHEN j.attempts < $attempts
                THEN datetime() + duration({{seconds: $wait + $pause * 2 ^ (j.attempts - 1)}}) END
            WITH j WHERE $split UNWIND [(j)-[r:FOR]->() | r][1..] AS r
            WITH j, r, endNode(r) AS m DELETE r
            CREATE (alone:Job)-[:FOR]->(m) SET alone = properties(j), alone.id = randomUUID()""",
            ids=taken.ids,
            lease=taken.lease,
            error=error,
            attempts=attempts,
            pause=_FIRST_PAUSE_SECONDS,
            wait=wait,
            split=split,
        ),
        repeatable=True,
    )


def hand_back(db: Database, taken: Claim, seconds: float = 0, cause: str | None = None) -> None:
    """With the attempt not charged."""
    query = f"""{_HELD} SET j.lease = null, j.attempts = j.attempts - 1, j.put_off = $cause,
        j.due = datetime() + duration({{seconds: $seconds}})"""
    db.write(lambda tx: tx.run(query, ids=taken.ids, lease=taken.lease, seconds=seconds, cause=cause), repeatable=True)


def retry(db: Database, spaces: Sequence[str] | None, client: str) -> int:
    """Give failed jobs a new budget, and make them this client's."""
    query = """MATCH (j:Job) WHERE j.due IS NULL AND ($spaces IS NULL OR j.space IN $spaces)
    SET j.due = datetime(), j.attempts = 0, j.partial = null, j.client = $client RETURN count(j)"""
    return int(db.write(lambda tx: value(tx, query, spaces=spaces, client=client)))


def listed(reader: Reader, spaces: Sequence[str] | None, limit: int) -> list[Job]:
    """Failed ones first."""
    query = f"""MATCH (j:Job) WHERE $spaces IS NULL OR j.space IN $spaces
    WITH j ORDER BY j.partial IS NOT NULL, j.due IS NOT NULL, j.due LIMIT $limit RETURN collect({_RECORD})"""
    rows = value(reader, query, spaces=spaces, limit=limit)
    # One that is finished during the read has lost its properties.
    return [Job(**row) for row in rows if None not in (row["id"], row["kind"], row["attempts"])]


class Backlog(NamedTuple):
    failed: int
    partial: int
    waiting: int
    blocked: int  # of those waiting, the ones that need a model which this client lacks, or are put off for too long
    spaces: list[str]

    @property
    def is_over(self) -> bool:
        return self.waiting == self.blocked


def backlog(reader: Reader, client: str, has: Sequence[str], seconds: float) -> Backlog:
    """The unfinished jobs of one client's writes."""
    query = """MATCH (j:Job) WHERE j.client = $client
    RETURN [count(j) - count(j.due) - count(j.partial), count(j.partial), count(j.due),
        count(CASE WHEN j.due IS NOT NULL AND (NOT coalesce(j.needs, '') IN $has
            OR (j.put_off IS NOT NULL AND j.due > datetime() + duration({seconds: $seconds}))) THEN 1 END),
        collect(DISTINCT j.space)]"""
    return Backlog._make(value(reader, query, client=client, has=list(has), seconds=min(seconds, 1e6)))


def drop_for(change: Change, ids: Sequence[str], kind: str | None = None) -> None:
    """Take memories out of their jobs, or those of one kind. An error may quote them, so it goes too."""
    change.run(
        """UNWIND $ids AS id MATCH (:Memory {id: id})<-[r:FOR]-(j) WHERE j.kind = coalesce($kind, j.kind) DELETE r
        WITH DISTINCT j SET j.error = CASE WHEN j.error IS NOT NULL THEN 'The cause was erased with a memory.' END
        WITH j WHERE NOT EXISTS { (j)-[:FOR]->() } DELETE j""",
        ids=list(ids),
        kind=kind,
    )
