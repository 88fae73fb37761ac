"""Read stretches of a thread. Each read seeks in an index, so the length of the thread plays no part."""

from collections.abc import Sequence
from datetime import UTC, datetime

from graphmem.model.records import Memory
from graphmem.model.scope import Space
from graphmem.store.database import Reader, value
from graphmem.store.memories import matching
from graphmem.store.rows import native, utc
from graphmem.store.selection import Scan

_START, _END = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)
_LATEST_INSTRUCTIONS = 4

_THREAD = Scan("thread", "$thread")
# As in `list`, a transcript keeps its superseded messages.
_SHOWN = "m.status <> 'archived' AND coalesce(m.expires > datetime(), true) AND EXISTS { (m)-[:IN_THREAD]->() }"
_BETWEEN = _THREAD.match("$key", "> $after AND m.recorded_at < $before")


def latest(
    reader: Reader,
    space: Space,
    thread: str,
    limit: int,
    *,
    after: datetime | None = None,
    before: datetime | None = None,
) -> list[Memory]:
    """The last messages that were recorded between two times, the oldest first."""
    found = matching(
        reader,
        f"""{_BETWEEN} AND {_SHOWN}
        WITH m ORDER BY {_THREAD.order("DESC")} LIMIT $limit""",
        key=space.key,
        thread=thread,
        after=utc(after) or _START,
        before=utc(before) or _END,
        limit=limit,
    )
    return found[::-1]


def sample(
    reader: Reader, space: Space, thread: str, after: datetime | None, before: datetime, stretches: int, length: int
) -> list[Memory]:
    """Runs of `length` messages that start at even steps between two times. All of them, if there are no more."""
    given = {"key": space.key, "thread": thread, "before": utc(before)}
    query = f"""{_BETWEEN}
    WITH m ORDER BY {_THREAD.order("")} LIMIT $limit RETURN collect(toString(m.recorded_at))"""
    opening = value(reader, query, after=utc(after) or _START, limit=stretches * length + 1, **given)
    if len(opening) <= stretches * length:
        return latest(reader, space, thread, stretches * length, after=after, before=before)
    first = native(opening[0])
    return matching(
        reader,
        f"""UNWIND $starts AS start
        CALL (start) {{
            {_THREAD.match("$key", ">= start")} AND m.recorded_at < $before AND {_SHOWN}
            RETURN m ORDER BY {_THREAD.order("")} LIMIT $length
        }}
        WITH DISTINCT m ORDER BY m.recorded_at""",
        starts=[utc(first + (before - first) * step / stretches) for step in range(stretches)],
        length=length,
        **given,
    )


def instructions(reader: Reader, space: Space, thread: str) -> list[Memory]:
    """A thread's first system message and its latest few, the oldest first."""
    scan = Scan("instructs", "$thread")
    instructing = f"{scan.match('$key')} AND {_SHOWN}"
    return matching(
        reader,
        f"""CALL () {{
            {instructing} RETURN m ORDER BY {scan.order("")} LIMIT 1
            UNION
            {instructing} RETURN m ORDER BY {scan.order("DESC")} LIMIT $latest
        }}
        WITH m ORDER BY m.recorded_at""",
        key=space.key,
        thread=thread,
        latest=_LATEST_INSTRUCTIONS,
    )


def all_ids(reader: Reader, space: Space, thread: str) -> Sequence[str]:
    query = f"{_THREAD.match('$key')} RETURN collect(m.id)"
    return list(value(reader, query, key=space.key, thread=thread))
