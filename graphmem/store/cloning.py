"""Copy a whole database, whoever wrote it, into an empty one. Only values travel, so nothing that was deleted does."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from graphmem.errors import Unavailable
from graphmem.side_threads import SideThreads
from graphmem.store.database import Bulky, Connection, Row

if TYPE_CHECKING:
    import neo4j

Progress = Callable[[int, int], None]

_BATCH_ROWS = 5000
_BATCH_BYTES = 4_000_000
_FETCHED_AT_ONCE = 1000
_VECTOR_LENGTHS = range(8, 4097)

# The properties `p`, and the keys whose times are in the zone named UTC, which the driver can't tell from offset 0.
_PROPERTIES = """p, [key IN keys(p) WHERE CASE WHEN p[key] IS :: ZONED DATETIME | LIST<ZONED DATETIME>
    THEN any(time IN [] + p[key] WHERE time.timezone = 'UTC') END]"""
_ADD_NODES = """UNWIND $rows AS row CREATE (n:$(row[1])) SET n = row[2]
CALL (n, row) { UNWIND row[3] AS vector CALL db.create.setNodeVectorProperty(n, vector[0], vector[1]) }
RETURN collect([row[0], id(n)])"""
_ADD_RELATIONSHIPS = """UNWIND $rows AS row MATCH (a) WHERE id(a) = row[0] MATCH (b) WHERE id(b) = row[1]
CREATE (a)-[r:$(row[2])]->(b) SET r = row[3]
CALL (r, row) { UNWIND row[4] AS vector CALL db.create.setRelationshipVectorProperty(r, vector[0], vector[1]) }"""


class _Census(NamedTuple):
    nodes: int
    labels: int
    node_properties: int
    relationships: int
    relationship_properties: int


def clone(source: Connection, target: Connection, progress: Progress) -> tuple[int, int]:
    """Nobody else may write to either. Returns the numbers of nodes and relationships, once both agree in them."""
    from neo4j import exceptions

    try:
        with _session(source) as old, _session(target) as new:
            census, schema = _census(old), _schema(old)
            _Copier(old, new, progress, census.nodes + census.relationships).copy()
            _build_schema(old, new, schema)
            if (_census(new), _schema(new)) != (census, schema):
                raise Unavailable("The copy differs from the store.")
    except (exceptions.Neo4jError, exceptions.DriverError) as error:
        raise Unavailable(f"The store could not be copied: {error.__cause__ or error}") from error
    return census.nodes, census.relationships


@contextmanager
def _session(connection: Connection) -> Iterator["neo4j.Session"]:
    import neo4j

    login = (connection.username, connection.password or "")
    with (
        neo4j.GraphDatabase.driver(
            connection.uri, auth=login, notifications_min_severity="OFF", telemetry_disabled=True
        ) as driver,
        driver.session(database=connection.database, fetch_size=_FETCHED_AT_ONCE) as session,
    ):
        yield session


def _census(session: "neo4j.Session") -> _Census:
    (nodes,) = session.run("MATCH (n) RETURN count(n), sum(size(labels(n))), sum(size(keys(n)))").values()
    (relationships,) = session.run("MATCH ()-[r]->() RETURN count(r), sum(size(keys(r)))").values()
    return _Census(*nodes, *relationships)


class _Copier:
    def __init__(self, old: "neo4j.Session", new: "neo4j.Session", progress: Progress, total: int) -> None:
        self._old, self._new = old, new
        self._progress, self._done, self._total = progress, 0, total

    def copy(self) -> None:
        ((highest,),) = self._old.run("MATCH (n) RETURN coalesce(max(id(n)), 0)").values()
        new_ids = np.zeros(highest + 1, np.int64)
        nodes = self._old.run(f"MATCH (n) WITH n, properties(n) AS p RETURN id(n), labels(n), {_PROPERTIES}")
        for ((pairs,),) in self._written(_ADD_NODES, map(tuple, nodes)):
            old, new = np.transpose(pairs)
            new_ids[old] = new
        found = self._old.run(
            f"MATCH (a)-[r]->(b) WITH a, r, b, properties(r) AS p RETURN id(a), id(b), type(r), {_PROPERTIES}"
        )
        rows = ((new_ids.item(start), new_ids.item(end), *rest) for start, end, *rest in found)
        for _ in self._written(_ADD_RELATIONSHIPS, rows):
            pass

    def _written(self, query: str, rows: Iterable[tuple[Any, ...]]) -> Iterator[list[list[Any]]]:
        """Each batch is written while the next is read."""

        def write(batch: list[list[Any]]) -> list[list[Any]]:
            return self._new.run(query, rows=Bulky(batch)).values()

        with SideThreads(1, thread_name_prefix="graphmem-scrub") as writer:
            writing = None
            for batch in _batches(rows):
                if writing:
                    yield writing.result()
                writing = writer.submit(write, batch)
                self._done += len(batch)
                self._progress(self._done, self._total)
            if writing:
                yield writing.result()


def _batches(rows: Iterable[tuple[Any, ...]]) -> Iterator[list[list[Any]]]:
    """Each row ends with _PROPERTIES, which become the plain properties and the vectors."""
    batch: list[list[Any]] = []
    size = 0
    for *head, stored, in_named_utc in rows:
        properties = {key: item if key in in_named_utc else _with_offset(item) for key, item in stored.items()}
        size += sum(map(_size, properties.values()))
        vectors = [[key, properties.pop(key)] for key, item in list(properties.items()) if _is_vector(item)]
        batch.append([*head, properties, vectors])
        if len(batch) == _BATCH_ROWS or size > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _with_offset(item: Any) -> Any:
    """The driver would send a time at offset 0 back as one in the zone UTC, and to Neo4j those two are not equal."""
    if isinstance(item, list):
        return list(map(_with_offset, item)) if item and hasattr(item[0], "tzinfo") else item
    is_zoned_datetime = hasattr(item, "tzinfo") and hasattr(item, "year")
    return item.replace(tzinfo=UTC) if is_zoned_datetime and getattr(item.tzinfo, "zone", None) == "UTC" else item


def _size(item: object) -> int:
    if isinstance(item, list):
        return sum(map(len, item)) if item and isinstance(item[0], str) else 8 * len(item)
    return len(item) if isinstance(item, str | bytes | bytearray) else 8


def _is_vector(item: object) -> bool:
    """Bolt widens every float to 64 bits. Those that fit in 32 are stored so again, or the store would double."""
    if not (isinstance(item, list) and len(item) in _VECTOR_LENGTHS and isinstance(item[0], float)):
        return False
    wide = np.array(item)
    return bool(0 < np.abs(wide).max() < np.finfo(np.float32).max and (wide.astype(np.float32) == wide).all())


def _schema(session: "neo4j.Session") -> dict[str, str]:
    """The statement that creates each index and constraint. That of a constraint's index creates the constraint."""
    indexes = session.run("SHOW INDEXES YIELD name, createStatement").values()
    constraints = session.run("SHOW CONSTRAINTS YIELD name, createStatement").values()
    return dict(map(tuple, [*indexes, *constraints]))


def _build_schema(old: "neo4j.Session", new: "neo4j.Session", schema: Row) -> None:
    """After the data, since an index is built far faster than it is kept up."""
    present = _schema(new)
    for name, _ in present.items() - schema.items():
        new.run("DROP INDEX $name", name=name).consume()
    # In one transaction, so that one scan of the store fills them all.
    with new.begin_transaction() as transaction:
        for name, statement in schema.items():
            if present.get(name) != statement:
                transaction.run(statement).consume()
    while _indexes(new, "POPULATING"):
        time.sleep(0.1)
    if failed := _indexes(new, "FAILED") - _indexes(old, "FAILED"):
        raise Unavailable(f"The index {min(failed)} could not be built in the copy.")


def _indexes(session: "neo4j.Session", state: str) -> set[str]:
    return set(session.run("SHOW INDEXES YIELD name, state WHERE state = $state RETURN name", state=state).value())
