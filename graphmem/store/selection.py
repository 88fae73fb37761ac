"""Filters as Cypher: one fixed predicate on `m`, so that every combination shares a query plan."""

from datetime import UTC, datetime
from typing import NamedTuple

from graphmem.model.filters import Selection, conditions
from graphmem.store.database import Row
from graphmem.store.rows import METADATA_PREFIX, utc

_END_OF_TIME = datetime.max.replace(tzinfo=UTC)


def _lies_in(path: str, subtrees: str) -> str:
    return f"any(subtree IN {subtrees} WHERE {path} + '.' STARTS WITH subtree + '.')"


# What a memory's status was at the moment $f.valid_at, by what had been recorded at $f.known_at.
_STATUS = """CASE
    WHEN m.status = 'current' AND m.valid_until IS NULL AND m.expires IS NULL THEN 'current'
    WHEN m.archived_at <= $f.known_at OR m.expires <= $f.valid_at THEN 'archived'
    WHEN EXISTS { (m)<-[r:MERGED_FROM]-(merged) WHERE r.recorded_at <= $f.known_at
                  AND ($f.as_of IS NULL OR merged.at <= $f.as_of) } THEN 'merged'
    WHEN EXISTS { (m)<-[r:SUPERSEDES]-() WHERE r.recorded_at <= $f.known_at AND r.since <= $f.valid_at }
        THEN 'superseded'
    WHEN m.outdated_at <= $f.valid_at THEN 'superseded'
    ELSE 'current' END"""

# The coalesce hides the parts from the planner, which is slow to weigh them and may give up an index's order for one.
SELECTED = f"""coalesce(($f.kinds IS NULL OR m.kind IN $f.kinds)
AND NOT m.kind IN $f.except_kinds
AND ($f.roles IS NULL OR m.role IN $f.roles)
AND (NOT $f.spoken_only OR coalesce(m.role, 'user') IN ['user', 'assistant'])
AND ($f.speaker IS NULL OR m.speaker = $f.speaker)
AND ($f.uri IS NULL OR m.uri = $f.uri)
AND ($f.thread IS NULL OR m.thread = $f.thread)
AND all(subtrees IN $f.within WHERE any(path IN m.collections WHERE {_lies_in("path", "subtrees")}))
AND all(tag IN $f.tags WHERE tag IN m.tags)
AND (NOT $f.dated OR any(at IN coalesce(m.dates, [m.at]) WHERE $f.since <= at <= $f.until))
AND ($f.as_of IS NULL OR m.at <= $f.as_of)
AND m.recorded_at <= $f.known_at
AND all(c IN $f.where WHERE CASE c.operator
    WHEN '$eq' THEN coalesce(m[c.path] = c.value, m[c.path] IS NULL AND c.value IS NULL)
    WHEN '$ne' THEN NOT coalesce(m[c.path] = c.value, m[c.path] IS NULL AND c.value IS NULL)
    WHEN '$in' THEN m[c.path] IN c.value
    WHEN '$gt' THEN m[c.path] > c.value
    WHEN '$gte' THEN m[c.path] >= c.value
    WHEN '$lt' THEN m[c.path] < c.value
    WHEN '$lte' THEN m[c.path] <= c.value END)
AND {_STATUS} IN $f.statuses, false)"""


class Scan(NamedTuple):
    """The narrowest index that holds every selected memory of a space, in the order of adding."""

    field: str = ""
    equal_to: str = ""

    @classmethod
    def of(cls, selection: Selection) -> "Scan":
        filters = selection.filters
        if filters.thread is not None:
            return cls("thread", "$f.thread")
        return cls("kind", "$f.kinds[0]") if len(filters.kinds or ()) == 1 else cls()

    @property
    def _key(self) -> list[str]:
        return [name for name in ("space", self.field, "recorded_at") if name]

    def match(self, space: str = "$space", recorded: str = "IS NOT NULL") -> str:
        """Binds `m`, and ends in a condition."""
        narrowed = f"AND m.{self.field} = {self.equal_to}" if self.field else ""
        return f"""MATCH (m:Memory) USING INDEX SEEK m:Memory({", ".join(self._key)})
        WHERE m.space = {space} {narrowed} AND m.recorded_at {recorded}"""

    def beyond(self, way: str) -> str:
        """Like `match`, from past the memory of $start and $id. With an OR, each page would read the whole space."""
        untied = f"CASE m.recorded_at WHEN $start THEN m.id {way} $id ELSE true END"
        return f"{self.match(recorded=f'{way}= $start')} AND {untied}"

    def order(self, way: str) -> str:
        return ", ".join(f"m.{name} {way}" for name in self._key)


def narrowed(selection: Selection, space: str = "$space") -> str | None:
    """Like `Scan.match`, in any order. None if it would have to go through the whole space."""
    scan = Scan.of(selection)
    if scan.field == "thread" or not (selection.filters.collection or selection.within):
        return scan.match(space) if scan.field else None
    return f"""MATCH (c:Collection {{space: {space}}}) WHERE {_lies_in("c.path", "$f.within[0]")}
    MATCH (c)<-[:IN_COLLECTION]-(m) WITH DISTINCT m WHERE true"""


def selected(selection: Selection, space: str = "$space") -> str:
    """Binds `m` to each selected memory of a space, in any order."""
    return f"{narrowed(selection, space) or Scan().match(space)} AND {SELECTED}"


def bounds(since: datetime | None, until: datetime | None) -> Row:
    return {"since": utc(since) or datetime.min.replace(tzinfo=UTC), "until": utc(until) or _END_OF_TIME}


def parameters(selection: Selection) -> Row:
    """The map $f of SELECTED."""
    filters = selection.filters
    where = conditions(filters.where or {})
    return {
        **{name: getattr(filters, name) for name in ("kinds", "roles", "speaker", "uri", "thread")},
        **bounds(selection.since, selection.until),
        "within": [
            list(paths) for paths in ([filters.collection] * bool(filters.collection), selection.within) if paths
        ],
        "tags": filters.tags or [],
        "except_kinds": filters.except_kinds or [],
        "where": [condition._asdict() | {"path": METADATA_PREFIX + condition.path} for condition in where],
        "spoken_only": selection.spoken_only,
        "dated": bool(selection.since or selection.until),
        "statuses": list(selection.statuses),
        "as_of": utc(selection.as_of),
        "known_at": utc(selection.known_at) or _END_OF_TIME,
        "valid_at": utc(selection.as_of or selection.known_at or selection.now),
    }
