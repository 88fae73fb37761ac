"""MediaFile nodes, and the jobs that stand for files which no memory holds."""

from collections.abc import Sequence
from datetime import timedelta

from graphmem.errors import Unavailable
from graphmem.store import passages
from graphmem.store.database import Reader, Row, value
from graphmem.store.memories import IN_SPACE
from graphmem.store.passages import Passage
from graphmem.store.spaces import Change

# Every file in the media folder is named by a MediaFile or by a job of this kind, so no crash can leave one behind.
DISCARD = "discard"

_LONGEST_COPY = timedelta(hours=6)
_NEW_JOB = f"id: randomUUID(), kind: '{DISCARD}', space: $space, attempts: 0"


def reserve(change: Change, name: str) -> None:
    """Before a file is written. It is discarded later, unless a memory has claimed it by then."""
    change.run(
        f"CREATE (:Job {{{_NEW_JOB}, file: $name, reserved: true, due: $due}})",
        name=name,
        due=change.now + _LONGEST_COPY,
    )


def claim(change: Change, name: str) -> None:
    query = f"""CALL () {{
        MATCH (j:Job {{space: $space, kind: '{DISCARD}', file: $name}}) WHERE j.id IS NOT NULL
        SET j.locked = true REMOVE j.locked
        WITH j WHERE j.attempts = 0 DELETE j RETURN count(j) AS claimed
    }} RETURN claimed"""
    if not value(change, query, name=name):
        raise Unavailable("A media file was discarded before its memory could be stored. Try again.")


def attach(change: Change, id: str, properties: Row) -> None:
    claim(change, properties["file"])
    change.run(
        "MATCH (m:Memory {id: $id}) CREATE (m)-[:HAS_FILE]->(f:MediaFile {space: $space}) SET f += $properties",
        id=id,
        properties=properties,
    )


def release(change: Change, ids: Sequence[str]) -> None:
    """Remove what memories hold of their media, and leave a job for each file."""
    change.defer(
        f"""UNWIND $released AS id MATCH (:Memory {{id: id}})-[:HAS_FILE|HAS_FRAME]->(part)
        WITH part, part.file AS file DETACH DELETE part
        WITH file WHERE file IS NOT NULL CREATE (:Job {{{_NEW_JOB}, file: file, due: datetime()}})""",
        released=list(ids),
    )


def released(reader: Reader, space: str) -> list[str]:
    query = f"""MATCH (j:Job {{space: $space, kind: '{DISCARD}'}}) WHERE j.id IS NOT NULL AND j.reserved IS NULL
    RETURN collect(j.file)"""
    return list(value(reader, query, space=space))


def named_by(reader: Reader, jobs: Sequence[str]) -> list[str]:
    return list(value(reader, "UNWIND $ids AS id MATCH (j:Job {id: id}) RETURN collect(j.file)", ids=list(jobs)))


def forget(writer: Reader, space: str, names: Sequence[str]) -> None:
    """These files are gone."""
    writer.run(
        f"MATCH (j:Job {{space: $space, kind: '{DISCARD}'}}) WHERE j.id IS NOT NULL AND j.file IN $names DELETE j",
        space=space,
        names=list(names),
    )


def files_of(reader: Reader, space: str, ids: Sequence[str]) -> dict[str, Row]:
    """Each memory's MediaFile, with the times of its frames."""
    query = """UNWIND $ids AS id MATCH (m:Memory {id: id, space: $space})-[:HAS_FILE]->(f)
    RETURN collect([id, f{.*, frames: COLLECT {
        MATCH (m)-[:HAS_FRAME]->(frame) RETURN frame.seconds ORDER BY frame.seconds }}])"""
    return dict(value(reader, query, ids=list(ids), space=space))


def is_reserved(reader: Reader, space: str, name: str) -> bool:
    query = f"MATCH (j:Job {{space: $space, kind: '{DISCARD}', file: $name}}) WHERE j.id IS NOT NULL RETURN j.id"
    return bool(reader.run(query, space=space, name=name))


def holders(reader: Reader, space: str) -> list[str]:
    """The memories that have a file."""
    query = f"{IN_SPACE} AND EXISTS {{ (m)-[:HAS_FILE]->() }} RETURN collect(m.id)"
    return list(value(reader, query, space=space))


def rewrite(change: Change, id: str, field: str, text: str | None, new: Sequence[tuple[Passage, float | None]]) -> None:
    """Set a file's transcript or description, and have its memory found by these passages, each with its time."""
    change.growth -= value(
        change,
        """MATCH (m:Memory {id: $id})-[:HAS_FILE]->(f) SET f += $text
        WITH m MATCH (m)-[:HAS_PASSAGE]->(old {from_media: $field}) DETACH DELETE old RETURN count(old)""",
        id=id,
        field=field,
        text={field: text},
    )
    passages.create(change, [passage for passage, _ in new])
    change.run(
        "UNWIND $rows AS row MATCH (p:Passage {id: row[0]}) SET p.from_media = $field, p.seconds = row[1]",
        rows=[[passage.id, seconds] for passage, seconds in new],
        field=field,
    )
    change.touch([id])
