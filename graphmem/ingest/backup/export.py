"""Write spaces to a file."""

import os
import tempfile
from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path

from graphmem.backend import Backend
from graphmem.errors import InvalidInput, Unavailable
from graphmem.evolve.media import originals
from graphmem.evolve.reembed import Progress
from graphmem.ingest.backup import graphs, lines, records, values
from graphmem.ingest.backup.records import Record
from graphmem.ingest.backup.snapshot import Snapshot
from graphmem.model.backup import Exported
from graphmem.model.scope import Space
from graphmem.store import schema, spaces
from graphmem.store.backup import dumping, loading
from graphmem.store.backup.dumping import Portion
from graphmem.store.backup.layout import Node, Pending, Relationship, Whole, portable
from graphmem.store.database import Reader, Row

TEXT_VECTORS = ("embedding", "sketch", "words")

_HELD_BACK_IN_MEMORY = 4_000_000

# For each space, the author to whom the export is limited there, if any.
Chosen = Mapping[Space, list[str] | None]


def file_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike) or not str(path).strip() or "\0" in str(path):
        raise InvalidInput("path must be the name of a file.")
    return Path(path).expanduser().resolve()


def belonging_to(reader: Reader, namespace: str, part: str, name: str) -> Chosen:
    """All that `admin.erase` would delete of a user, agent or group."""
    nearby = [space for space in spaces.everywhere(reader) if space.namespace == namespace]
    visited = [space for space in nearby if space.group and dumping.count(reader, Portion(space.key, [part, name]))]
    chosen: dict[Space, list[str] | None] = {space: [part, name] for space in visited}
    return chosen | {space: None for space in nearby if getattr(space, part) == name}


def export(backend: Backend, chosen: Chosen, path: Path, progress: Progress | None) -> Exported:
    """The file's name gives its format."""
    is_graphml = path.name.lower().removesuffix(".gz").endswith(".graphml")
    advance = _counting(backend, chosen, progress) if progress else lambda _: None
    walk = Walk(backend, chosen, in_full=not is_graphml, scratch=str(path.parent), advance=advance)
    with lines.writing(path) as file:
        if is_graphml:
            graphs.write_graphml(file, walk)
        else:
            writer = lines.Writer(file)
            for record in walk:
                writer.write(record)
    return Exported(path=path, **walk.counts, missing_files=walk.missing_files)


def _counting(backend: Backend, chosen: Chosen, progress: Progress) -> Callable[[int], None]:
    total = sum(dumping.count(backend.db, Portion(space.key, author)) for space, author in chosen.items())
    return lambda done: progress(done, max(done, total))


class Walk:
    """The records of an export, in order. Unless it is `in_full`, memories come without their parts."""

    def __init__(
        self,
        backend: Backend,
        chosen: Chosen,
        *,
        in_full: bool,
        scratch: str | None = None,
        advance: Callable[[int], None] = lambda _: None,
    ) -> None:
        self._backend, self._chosen, self._in_full = backend, chosen, in_full
        self._scratch, self._advance = scratch, advance
        self._info = schema.set_up(backend.db)
        self.counts = dict.fromkeys(("spaces", "memories", "relationships", "files"), 0)
        self.missing_files: list[str] = []

    def __iter__(self) -> Iterator[Record]:
        began_at, info = datetime.now(UTC), self._info
        yield records.Header(store_format=info.format, embedder=info.embedder, probe=info.probe)
        for space in sorted(self._chosen, key=lambda space: [name or "" for _, name in space]):
            author = self._chosen[space]
            snapshot = Snapshot(self._backend.db, Portion(space.key, author))
            if snapshot.properties is not None:
                self.counts["spaces"] += 1
                own = {} if author else snapshot.properties
                yield records.SpaceStart(**dict(space), properties=_written(Node("Space", own)))
                yield from self._contents(space, snapshot)
                yield records.SpaceEnd(unsettled_since=snapshot.unsettled_since)
        yield records.End(began_at=began_at)

    def _contents(self, space: Space, snapshot: Snapshot) -> Iterator[Record]:
        """Relationships and then jobs are held back until all the nodes are out."""
        with (
            tempfile.SpooledTemporaryFile(_HELD_BACK_IN_MEMORY, dir=self._scratch) as relationships,
            tempfile.SpooledTemporaryFile(_HELD_BACK_IN_MEMORY, dir=self._scratch) as jobs,
        ):
            for page in snapshot:
                for whole in page.wholes:
                    yield from self._whole(space, whole, snapshot)
                relationships.writelines(_line(_relationship(each)) for each in page.relationships)
                jobs.writelines(_line(_job(each)) for each in page.jobs)
                self.counts["relationships"] += len(page.relationships)
                self._advance(self.counts["memories"])
            for held_back in (relationships, jobs):
                held_back.seek(0)
                yield from map(lines.parsed, held_back)

    def _whole(self, space: Space, whole: Whole, snapshot: Snapshot) -> Iterator[Record]:
        parts = whole.parts if self._in_full else []
        name = next((part.properties["file"] for part in parts if part.label == "MediaFile"), None)
        if name is None:
            yield from self._nodes(whole.node, parts)
            return
        try:
            file = originals.opened(self._backend.settings, space, name)
        except Unavailable:
            id = whole.node.properties["id"]
            if loading.homes(self._backend.db, [id]):
                self.missing_files.append(id)
                yield from self._nodes(whole.node, parts)
            else:
                snapshot.unsettle()  # deleted since it was read
            return
        with file:
            yield from self._nodes(whole.node, parts)
            yield from (records.Content(base64=b64encode(chunk)) for chunk in originals.chunks_of(file))
        self.counts["files"] += 1

    def _nodes(self, node: Node, parts: list[Node]) -> Iterator[Record]:
        self.counts["memories"] += node.label == "Memory"
        yield records.NodeRecord(label=node.label, properties=_written(node))
        for part in parts:
            # Part-way through a change of embedder, some vectors are not from the one that the header names.
            if part.label == "Passage" and part.properties.get("generation") != self._info.generation:
                part = Node(part.label, part.properties | dict.fromkeys(TEXT_VECTORS))
            yield records.PartRecord(label=part.label, properties=_written(part))


def _line(record: Record) -> bytes:
    return record.model_dump_json().encode() + b"\n"


def _written(node: Node) -> Row:
    return _values(portable(*node), f"The {node.label} {node.properties.get('id', '')}".strip())


def _values(properties: Row, holder: str) -> Row:
    try:
        return values.written(properties)
    except ValueError as error:
        raise InvalidInput(f"{holder} can't be exported: {error}. Store it as text, or remove it.") from None


def _relationship(found: Relationship) -> Record:
    properties = _values(found.properties, f"A relationship {found.type} of {' '.join(found.start)}")
    return records.RelationshipRecord(name=found.type, start=found.start, end=found.end, properties=properties)


def _job(job: Pending) -> Record:
    due = job.properties["due"]
    properties = _written(Node("Job", job.properties))
    return records.JobRecord(properties=properties, due=due and due.to_native(), memories=job.memories)
