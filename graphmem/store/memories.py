"""Read and write Memory nodes and their versions."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

from graphmem.errors import NotFound, ReadOnly
from graphmem.model.filters import Selection
from graphmem.model.records import Memory, MemoryOrId, id_of
from graphmem.model.scope import Scope, Space
from graphmem.model.values import flatten
from graphmem.store.database import Bulky, Reader, decoded, value
from graphmem.store.rows import METADATA_PREFIX, RECORD, digest, to_memory, to_properties, utc
from graphmem.store.schema import KIND_LABELS
from graphmem.store.selection import SELECTED, Scan, parameters, selected
from graphmem.store.spaces import Change

IN_SPACE = Scan().match()


def matching(reader: Reader, match: str, /, **given: Any) -> list[Memory]:
    """The memories that a query binds to `m`."""
    return decoded(reader, to_memory, f"{match} RETURN collect({RECORD})", **given)


def load(reader: Reader, ids: Iterable[str]) -> dict[str, Memory]:
    """Those that exist, in the order asked."""
    wanted = list(dict.fromkeys(ids))
    found = matching(reader, "UNWIND $ids AS id MATCH (m:Memory {id: id})", ids=wanted) if wanted else []
    return {memory.id: memory for memory in found}


def is_as_read(now: Memory, before: Memory) -> bool:
    """Whether it still says what was read. A merge that loses a source changes with no update."""
    fields = ("updated_at", "text", "title", "tags", "metadata", "dates")
    return all(getattr(now, field) == getattr(before, field) for field in fields)


def by_external_id(reader: Reader, space: Space, external_id: str) -> Memory | None:
    query = "MATCH (m:Memory {space: $space, external_id: $id}) USING INDEX SEEK m:Memory(space, external_id)"
    return next(iter(matching(reader, query, space=space.key, id=external_id)), None)


def readable(reader: Reader, scope: Scope, memory: MemoryOrId) -> Memory:
    found = load(reader, [id_of(memory)]).get(id_of(memory))
    if found is None or not scope.reads(found.scope):
        raise NotFound(f"No memory {id_of(memory)!r} in {scope.home}. Check the id and the scope.")
    return found


def owned(reader: Reader, scope: Scope, memory: MemoryOrId) -> Memory:
    found = readable(reader, scope, memory)
    if not scope.owns(found.scope):
        raise ReadOnly(f"Memory {found.id} belongs to {found.scope}. Use a handle with that scope to change it.")
    scope.require_writable()
    return found


def page(
    reader: Reader, space: Space, selection: Selection, after: Memory | None, limit: int, *, backwards: bool = False
) -> list[Memory]:
    """In the order of adding."""
    beyond, way, start = ("<", "DESC", datetime.max) if backwards else (">", "", datetime.min)  # noqa: DTZ901
    scan = Scan.of(selection)
    return matching(
        reader,
        f"{scan.beyond(beyond)} AND {SELECTED} WITH m ORDER BY {scan.order(way)} LIMIT $limit",
        space=space.key,
        f=parameters(selection),
        start=utc(after.recorded_at if after else start.replace(tzinfo=UTC)),
        id=after.id if after else "",
        limit=limit,
    )


def count(reader: Reader, space: Space, selection: Selection) -> int:
    query = f"{selected(selection)} RETURN count(m)"
    return int(value(reader, query, space=space.key, f=parameters(selection)))


def count_kinds(reader: Reader, spaces: Sequence[str]) -> dict[str, int]:
    query = f"""UNWIND $spaces AS space {Scan().match("space")} AND m.status = 'current'
    WITH m.kind AS kind, count(*) AS size ORDER BY size DESC, kind RETURN collect([kind, size])"""
    return dict(value(reader, query, spaces=spaces))


def selected_ids(reader: Reader, space: Space, selection: Selection) -> list[str]:
    query = f"{selected(selection)} RETURN collect(m.id)"
    return list(value(reader, query, space=space.key, f=parameters(selection)))


def all_ids(reader: Reader, space: Space) -> list[str]:
    return list(value(reader, f"{IN_SPACE} RETURN collect(m.id)", space=space.key))


def written_by(reader: Reader, space: Space, author: str, author_is: str) -> list[str]:
    query = f"{IN_SPACE} AND m.author = $author AND m.author_is = $author_is RETURN collect(m.id)"
    return list(value(reader, query, space=space.key, author=author, author_is=author_is))


def already_stored(change: Change, new: Sequence[Memory]) -> list[Memory]:
    """Memories that share an id or an external id with one of these, and current ones with the same text."""
    if not change.is_retry and all(memory.kind == "message" and not memory.external_id for memory in new):
        return []
    return matching(
        change.reader,
        """CALL () {
            UNWIND $ids AS id MATCH (m:Memory {id: id}) RETURN m
            UNION
            UNWIND $external_ids AS id MATCH (m:Memory {space: $space, external_id: id})
            USING INDEX SEEK m:Memory(space, external_id) RETURN m
            UNION
            UNWIND $digests AS digest MATCH (m:Memory {digest: digest}) USING INDEX SEEK m:Memory(digest)
            WHERE m.status = 'current' RETURN m
        }""",
        space=change.space.key,
        ids=[memory.id for memory in new],
        external_ids=[memory.external_id for memory in new if memory.external_id],
        digests=list({digest(memory.scope, memory.text) for memory in new if memory.kind != "message"}),
    )


def _labels(memory: Memory) -> list[str]:
    return [KIND_LABELS[memory.kind]] if memory.kind in KIND_LABELS else []


def create(change: Change, new: Sequence[Memory], **extra: str | None) -> None:
    rows = [{name: item for name, item in (to_properties(m) | extra).items() if item is not None} for m in new]
    change.defer(
        "UNWIND $new_memories AS row CREATE (m:Memory:$(row.labels)) SET m = row.properties",
        new_memories=Bulky(
            {"labels": _labels(memory), "properties": row} for memory, row in zip(new, rows, strict=True)
        ),
    )
    for memory in new:
        change.hear(memory.speaker)


def rewrite(change: Change, old: Memory, new: Memory) -> None:
    dropped = dict.fromkeys(METADATA_PREFIX + path for path in flatten(old.metadata))
    change.run(
        "MATCH (m:Memory {id: $id}) REMOVE m:$($old_labels) SET m:$($labels), m += $properties",
        id=old.id,
        old_labels=_labels(old),
        labels=_labels(new),
        properties={name: item for name, item in (dropped | to_properties(new)).items() if name != "status"},
    )
    change.touch([old.id])


def save_version(change: Change, id: str, replaced_at: datetime) -> None:
    """Without a model's annotations, which may hold the words of other memories."""
    change.run(
        """MATCH (m:Memory {id: $id})
        CREATE (v:MemoryVersion)-[:VERSION_OF]->(m)
        SET v = properties(m), v.status = 'superseded', v.valid_until = $at, v.digest = null,
            v.keywords = null, v.inferred_tags = null, v.summary = CASE m.kind WHEN 'document' THEN m.summary END,
            v.collections = null, v.category = null""",
        id=id,
        at=utc(replaced_at),
    )


def drop_versions(change: Change, id: str) -> None:
    change.run("MATCH (:Memory {id: $id})<-[:VERSION_OF]-(v) DETACH DELETE v", id=id)


def versions(reader: Reader, ids: Sequence[str]) -> list[Memory]:
    """What these memories held before each update, oldest first. `valid_until` is the time of that update."""
    return matching(
        reader,
        "UNWIND $ids AS id MATCH (:Memory {id: id})<-[:VERSION_OF]-(m) WITH m ORDER BY m.valid_until",
        ids=list(ids),
    )
