"""What Document nodes hold of their sources. Changing it makes no version."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from graphmem.errors import NotFound
from graphmem.language.passages import Part
from graphmem.model.documents import Document, DocumentPage, Provenance
from graphmem.model.records import Memory
from graphmem.model.scope import Space
from graphmem.store.database import Reader, Row, decoded, value
from graphmem.store.rows import RECORD, digest, native, to_memory, utc
from graphmem.store.selection import Scan
from graphmem.store.spaces import Change


class Tracked(NamedTuple):
    """A document that can be read again, without its text."""

    id: str
    source: str
    author: str | None


def _document(row: Row) -> Document:
    memory = to_memory(row)
    own = {name: row[name] for name in Provenance.model_fields if name in row}
    if "checked_at" in own:
        own["checked_at"] = native(own["checked_at"]).astimezone(memory.at.tzinfo)
    return Document(**dict(memory), **own)


def _matching(reader: Reader, match: str, /, **given: Any) -> list[Document]:
    return decoded(reader, _document, f"{match} RETURN collect({RECORD})", **given)


def by_id(reader: Reader, id: str) -> Document | None:
    return next(iter(_matching(reader, "MATCH (m:Memory {id: $id}) WHERE m:Document", id=id)), None)


def get(reader: Reader, id: str) -> Document:
    if document := by_id(reader, id):
        return document
    raise NotFound(f"Memory {id} is not a document.")


def by_source(reader: Reader, spaces: Sequence[str], source: str) -> list[Document]:
    match = "UNWIND $spaces AS space MATCH (m:Document {space: space, source: $source})"
    return _matching(reader, match, spaces=list(spaces), source=source)


def page(reader: Reader, space: Space, asked: DocumentPage, after: Memory | None) -> list[Document]:
    return _matching(
        reader,
        f"""{Scan("kind", "'document'").match(recorded="> $after")} AND m.status = 'current'
        AND ($needs_update IS NULL OR coalesce(m.needs_update, false) = $needs_update)
        AND all(tag IN $tags WHERE tag IN m.tags)
        WITH m ORDER BY m.recorded_at LIMIT $limit""",
        space=space.key,
        after=utc(after.recorded_at) if after else datetime.min.replace(tzinfo=UTC),
        needs_update=asked.needs_update,
        tags=asked.tags or [],
        limit=asked.limit,
    )


def tracked(reader: Reader, space: Space, prefix: str = "") -> list[Tracked]:
    query = """MATCH (m:Document) WHERE m.space = $space AND m.source STARTS WITH $prefix
        AND m.source_type <> 'text' AND m.status = 'current'
    WITH m ORDER BY m.source RETURN collect([m.id, m.source, m.author])"""
    return list(map(Tracked._make, value(reader, query, space=space.key, prefix=prefix)))


def parts(reader: Reader, id: str) -> list[Part]:
    query = """MATCH (m:Memory {id: $id})-[:HAS_PASSAGE]->(p) WHERE p.replaced_at IS NULL
    WITH m, p ORDER BY p.start RETURN collect([coalesce(p.start, 0), coalesce(p.text, m.text)])"""
    return list(map(Part._make, value(reader, query, id=id)))


def note(change: Change, id: str, **provenance: object) -> None:
    """Record a look at the source."""
    change.run("MATCH (m:Memory {id: $id}) SET m += $noted", id=id, noted=provenance | {"checked_at": change.now})


def set_summary(change: Change, memory: Memory, summary: str) -> None:
    """Unless its text has changed since it was read."""
    query = "MATCH (m:Memory {id: $id}) WHERE m.digest = $digest SET m.summary = $summary"
    change.run(query, id=memory.id, digest=digest(memory.scope, memory.text), summary=summary)
    change.touch([memory.id])


def checksum(reader: Reader, id: str) -> str | None:
    return next(iter(value(reader, "MATCH (m:Memory {id: $id}) RETURN collect(m.checksum)", id=id)), None)
