"""Remove memories with everything that holds their words."""

from collections.abc import Sequence

from graphmem.store import annotations, entities, jobs, media, passages, threads
from graphmem.store.database import value
from graphmem.store.memories import IN_SPACE
from graphmem.store.spaces import Change


def remove(change: Change, ids: Sequence[str]) -> None:
    threads.take_out(change, ids)
    entities.unmention(change, ids)
    annotations.drop(change, ids)
    passages.remove(change, ids)
    media.release(change, ids)
    jobs.drop_for(change, ids)
    speakers = value(
        change,
        """UNWIND $ids AS id MATCH (m:Memory {id: id})
        WITH m, m.speaker AS speaker
        FOREACH (version IN [(m)<-[:VERSION_OF]-(v) | v] | DETACH DELETE version)
        DETACH DELETE m RETURN collect(DISTINCT speaker)""",
        ids=list(ids),
    )
    for speaker in set(speakers) & set(change.speakers):
        if not change.run(f"{IN_SPACE} AND m.speaker = $speaker RETURN m.id LIMIT 1", speaker=speaker):
            change.speakers.remove(speaker)
    change.touch(ids)
    change.touch_all()


def remove_empty_space(change: Change) -> None:
    """The Space node names its user, and may hold jobs that are for no memory."""
    threads.drop(change, None)
    change.run(
        f"""MATCH (s:Space {{key: $space}}) WHERE NOT EXISTS {{ {IN_SPACE} }}
        CALL () {{ MATCH (c:Configuration {{space: $space}}) DELETE c }}
        CALL () {{ MATCH (c:Collection {{space: $space}}) DETACH DELETE c }}
        OPTIONAL MATCH (j:Job {{space: $space}}) DETACH DELETE j, s"""
    )
