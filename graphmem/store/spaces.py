"""Space nodes: the lock that orders a space's writes, and the log that tells readers what they changed."""

import secrets
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple, TypeVar

from graphmem.model.scope import Scope, Space
from graphmem.store.database import Database, Reader, Row, Transaction, decoded, value
from graphmem.store.rows import to_space

T = TypeVar("T")

_LOGGED_CHANGES = 128
_MOST_SPEAKERS = 200
_JOB_SIZE = 50
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)

_SUPERVISED = "EXISTS { (:Configuration {topic: 'supervision', namespace: $namespace}) }"
READABLE = """MATCH (s:Space) USING INDEX SEEK s:Space(owner)
WHERE s.owner IN $owners AND (s.key IN $keys OR s.owner = $whole_user)"""
STANDING = f"""[COLLECT {{ {READABLE} RETURN [s.key, s.epoch, s.revision, s.changes, s.size, s.speakers,
s.pictured, s.clock] }}, g.embedder, g.generation]"""


def new_id() -> str:
    return secrets.token_hex(10)


class SpaceState(NamedTuple):
    key: str
    epoch: str  # differs if the space was erased and made again
    revision: int  # counts writes
    changes: int  # counts changes to memories that were already there
    size: int  # in passages
    speakers: list[str]
    pictured: str | None  # the model by which words can find its pictures
    clock: int  # in microseconds; whatever is added from now on is recorded later


def reach(scope: Scope) -> Row:
    """The parameters of READABLE."""
    return {
        "owners": list({space.owner for space in scope.readable}),
        "keys": [space.key for space in scope.readable],
        "whole_user": scope.whole_user,
    }


class Standing(NamedTuple):
    """How a scope's spaces, and the store's embedder, stand now."""

    states: list[SpaceState]
    embedder: str | None
    generation: int

    @classmethod
    def of(cls, row: list[Any]) -> "Standing":
        return cls(sorted(map(SpaceState._make, row[0])), *row[1:])


def look(reader: Reader, scope: Scope) -> Standing:
    return Standing.of(value(reader, f"MATCH (g:GraphMem) RETURN {STANDING}", **reach(scope)))


def changed_since(reader: Reader, known: SpaceState) -> list[str] | None:
    """The memories changed since then, or None if the log doesn't go back that far."""
    rows = reader.run(
        "MATCH (s:Space {key: $key}) WHERE s.epoch = $epoch RETURN s.changes - $seen AS count, s.changed AS ids",
        key=known.key,
        epoch=known.epoch,
        seen=known.changes,
    )
    if not rows:
        return None
    ids: list[str] = rows[0]["ids"].split()
    return ids[len(ids) - rows[0]["count"] :] if 0 <= rows[0]["count"] <= len(ids) else None


def owned(reader: Reader, scope: Scope) -> list[Space]:
    if scope.group or not scope.whole_user:
        return [scope.home]
    return decoded(reader, to_space, f"{READABLE} RETURN collect(s{{.*}})", **reach(scope) | {"keys": []})


def everywhere(reader: Reader) -> list[Space]:
    return decoded(reader, to_space, "MATCH (s:Space) RETURN collect(s{.namespace, .user, .agent, .group})")


def hold(tx: Reader, space: str) -> Row | None:
    """Keep a space's writers waiting until the transaction ends. None if it has been erased."""
    query = "MATCH (s:Space {key: $key}) SET s.locked = true REMOVE s.locked RETURN properties(s) AS space"
    return next((row["space"] for row in tx.run(query, key=space)), None)


def between_commits(db: Database, key: str, read: Callable[[Reader], T], seconds: float) -> T:
    """Read while nobody is changing a space. The server gives up a little after so many seconds."""

    def locked(tx: Transaction) -> T:
        hold(tx, key)
        return read(tx)

    return db.write(locked, repeatable=True, timeout=seconds + 1)


class Change:
    """One transaction on one space. It holds the space's lock, so whatever it reads there stays true until it ends."""

    def __init__(self, tx: Transaction, space: Space, client: str | None) -> None:
        self.reader: Reader = self  # for a read that needs to see none of this change's writes
        self._tx = tx
        self.is_retry = tx.is_retry
        # Nothing here may set a property from its own value. Neo4j takes a second lock for that and lets it go
        # again, so two writers that each did it twice would deadlock.
        (locked,) = tx.run(
            f"""MATCH (g:GraphMem)
            MERGE (s:Space {{key: $key}}) ON CREATE SET s += $new
            SET s.locked = true REMOVE s.locked
            WITH g, s RETURN properties(s) AS space, g.generation AS generation, g.embedder AS embedder,
                {_SUPERVISED} AS supervised""",
            key=space.key,
            namespace=space.namespace,
            new={**dict(space), "owner": space.owner, "epoch": new_id()},
        )
        self._begin(space, client, locked)

    def _begin(self, space: Space, client: str | None, locked: Row) -> None:
        self.client = client  # whose `flush` waits for the jobs made here
        self.space = space
        self._before: Row = {"revision": 0, "clock": 0, "changes": 0, "changed": "", "size": 0, "speakers": []}
        self._before |= locked["space"]
        self.generation: int = locked["generation"]
        self.embedder: str | None = locked["embedder"]
        self.speakers: list[str] = list(self._before["speakers"])
        self.now: datetime = max(datetime.now(UTC), _EPOCH + self._before["clock"] * _TICK)
        self.unindexed: int = self._before.get("unindexed", 0)
        self.unreflected: float = self._before.get("unreflected", 0.0)  # the importance added since a reflection
        self.may_be_supervised: bool = locked["supervised"]
        self.has_indexed = False
        self.growth = 0
        self.jobs: list[Row] = []
        self.left: Row | None = None  # the space once this is finished, which a Bet can go by
        self._touched: set[str] = set()
        self._touched_all = False
        self.shares: bool = self._before.get("shares", False)
        self.unfollowed: set[str] = set()  # changed memories whose shared copies have yet to follow
        self._others: dict[Space, Change] = {}
        self._deferred = ""
        self._deferred_parameters: Row = {}

    @property
    def properties(self) -> Row:
        """Of the Space node, as they were when it was locked."""
        return self._before

    def run(self, query: str, /, **parameters: Any) -> list[Row]:
        """Queries get the space's key as $space."""
        query, parameters = self._deferred + query, {"space": self.space.key} | self._deferred_parameters | parameters
        self._deferred, self._deferred_parameters = "", {}
        return self._tx.run(query, **parameters)

    def defer(self, query: str, /, **parameters: Any) -> None:
        """Send a write that returns nothing along with the next query. Its parameters need names of their own."""
        if parameters.keys() & self._deferred_parameters.keys():
            self.run("FINISH")
        self._deferred += f"CALL () {{ {query} }}\n"
        self._deferred_parameters |= parameters

    def tick(self) -> datetime:
        """A time later than any that this space has recorded, so that `recorded_at` is the order of adding."""
        self.now += _TICK
        return self.now

    def touch(self, ids: Iterable[str]) -> None:
        """Have readers drop what they hold of these memories."""
        ids = set(ids)
        self._touched |= ids
        self.unfollowed |= ids

    def across(self, space: Space) -> "Change":
        """The same transaction on another space, for sharing alone. If two wait for each other, one is retried."""
        if space != self.space and space not in self._others:
            self._others[space] = Change(self._tx, space, self.client)
        return self._others.get(space, self)

    @property
    def everywhere(self) -> "list[Change]":
        return [self, *self._others.values()]

    def touch_all(self) -> None:
        self._touched_all = True

    def hear(self, speaker: str | None) -> None:
        if speaker and speaker not in self.speakers and len(self.speakers) < _MOST_SPEAKERS:
            self.speakers.append(speaker)

    def enqueue(
        self, kind: str, ids: list[str], *, needs: str | None = None, due: datetime | None = None, **purpose: Any
    ) -> None:
        """A job that is `due` later belongs to no client, so that `flush` does not wait for it."""
        for start in range(0, len(ids) or 1, _JOB_SIZE):
            job = {"id": new_id(), "kind": kind, "space": self.space.key, "needs": needs, "attempts": 0}
            job |= {"client": None if due else self.client} | purpose
            self.jobs.append({"job": job, "due": due and due.astimezone(UTC), "ids": ids[start : start + _JOB_SIZE]})

    def finish(self) -> None:
        before = self._before
        overflow = self._touched_all or len(self._touched) > _LOGGED_CHANGES
        rows = self._run_last(
            """CALL () {
                UNWIND $jobs AS new
                CREATE (j:Job) SET j = new.job, j.due = coalesce(new.due, datetime())
                WITH j, new UNWIND new.ids AS id
                MATCH (m:Memory {id: id}) CREATE (j)-[:FOR]->(m)
            }
            MATCH (s:Space {key: $space}) SET s += $state
            RETURN properties(s) AS space, COUNT { (:Passage) } AS all_passages""",
            state={
                "revision": before["revision"] + 1,
                "clock": (self.tick() - _EPOCH) // _TICK,
                "size": before["size"] + self.growth,
                "speakers": self.speakers,
                "unindexed": self.unindexed,
                "unreflected": self.unreflected,
                "changes": before["changes"] + (1 if overflow else len(self._touched)),
                # One string, since a list costs the driver and the store far more to pass.
                "changed": ""
                if overflow
                else " ".join([*before["changed"].split(), *self._touched][-_LOGGED_CHANGES:]),
            },
            jobs=self.jobs,
        )
        found = {"generation": self.generation, "embedder": self.embedder, "supervised": self.may_be_supervised}
        self.left = rows[0] | found if rows else None

    def _run_last(self, query: str, /, **parameters: Any) -> list[Row]:
        return self.run(query, **parameters)


class BetLost(Exception):
    """Nothing was written, and the work needs a Change of the usual sort."""


class Bet(Change):
    """A change in one round trip, on the bet that the space is as this client left it. It can only defer writes."""

    def __init__(self, db: Database, space: Space, client: str, left: Row) -> None:
        self.reader, self._db, self.is_retry = db, db, False
        self._begin(space, client, left)

    def run(self, query: str, /, **parameters: Any) -> list[Row]:  # noqa: ARG002
        raise BetLost

    def _run_last(self, query: str, /, **parameters: Any) -> list[Row]:
        guard = f"""MATCH (g:GraphMem), (held:Space {{key: $space}}) SET held.locked = true REMOVE held.locked
        WITH g, held WHERE [held.epoch, held.revision, g.generation, coalesce(g.embedder, ''), {_SUPERVISED}] = $bet
        """
        bet = [self._before["epoch"], self._before["revision"], self.generation, self.embedder or ""]
        given = {"space": self.space.key, "namespace": self.space.namespace, "bet": [*bet, self.may_be_supervised]}
        given |= self._deferred_parameters | parameters
        if rows := self._db.write_at_once(guard + self._deferred + query, given):
            return rows
        raise BetLost
