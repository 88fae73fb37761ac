"""Find a thread's summary. It can't list all its sources, so it says how far into the thread it reaches."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from graphmem.model.records import Memory
from graphmem.model.scope import Space
from graphmem.model.threads import SummaryPolicy
from graphmem.store import memories, passages
from graphmem.store.database import Reader, decoded, value
from graphmem.store.rows import RECORD, native, to_memory
from graphmem.store.spaces import Change

MADE_BY = "summary"
_KEPT_VERSIONS = 10
_PREFIX = "graphmem:summary:"
_OF_THREAD = f"""MATCH (m:Memory {{space: t.space, external_id: '{_PREFIX}' + t.id}})
USING INDEX SEEK m:Memory(space, external_id) WHERE m.made_by = '{MADE_BY}'"""


class Standing(NamedTuple):
    summary: Memory | None = None
    policy: SummaryPolicy | None = None
    size: int = 0
    ordered_at_size: int | None = None  # when a job was last asked to fold
    changed_from: datetime | None = None  # of the first message that was retired, or brought back, since the last fold

    @property
    def set_aside(self) -> bool:
        """A summary that someone has archived is neither used nor kept up, until it is restored."""
        return self.summary is not None and self.summary.status != "current"

    @property
    def usable(self) -> Memory | None:
        """The summary, unless it is set aside or must be made afresh."""
        through = reach(self.summary)
        outdated = through and self.changed_from and self.changed_from <= through
        return None if self.set_aside or outdated else self.summary


def external_id(thread: str) -> str:
    return _PREFIX + thread


def thread_of(summary: Memory) -> str:
    return (summary.external_id or "").removeprefix(_PREFIX)


def reach(summary: Memory | None) -> datetime | None:
    """When the last message in it was recorded."""
    return datetime.fromisoformat(summary.data["through"]) if summary else None


def aside(space: str) -> str:
    """The space of the summaries' passages, which only a search that asks for summaries looks in."""
    return f"{space}s"


def _standing(fields: list[Any]) -> Standing:
    summary, policy, size, ordered, changed = fields
    policy = policy and SummaryPolicy(**json.loads(policy))
    return Standing(summary and to_memory(summary), policy, size, ordered, changed and native(changed))


def standing(reader: Reader, space: Space, thread: str) -> Standing:
    query = f"""MATCH (t:Thread {{space: $key, id: $id}})
    RETURN collect([COLLECT {{ {_OF_THREAD} RETURN {RECORD} }}[0], t.policy, COUNT {{ (t)<-[:IN_THREAD]-() }},
        t.summary_ordered, toString(t.changed_from)])"""
    return next(iter(decoded(reader, _standing, query, key=space.key, id=thread)), Standing())


def covering(reader: Reader, ids: Sequence[str]) -> list[Memory]:
    """The summaries that any of these memories went into."""
    rows = value(
        reader,
        f"""UNWIND $ids AS id MATCH (message:Memory {{id: id}})-[:IN_THREAD]->(t)
        WITH t, min(message.recorded_at) AS first {_OF_THREAD}
        RETURN collect([toString(first), {RECORD}])""",
        ids=list(ids),
    )
    found = [(native(first), to_memory(row)) for first, row in rows]
    return [summary for first, summary in found if first <= (reach(summary) or first)]


def note_order(change: Change, thread: str, size: int | None) -> None:
    change.run("MATCH (t:Thread {space: $space, id: $id}) SET t.summary_ordered = $size", id=thread, size=size)


def put(change: Change, old: Memory | None, new: Memory, prepared: Sequence[passages.Passage]) -> None:
    """Of the earlier versions only the last few stay, and no search finds them."""
    if old:
        memories.save_version(change, old.id, change.now)
        passages.remove(change, [old.id])
        memories.rewrite(change, old, new)
    else:
        memories.create(change, [new])
    passages.create(change, prepared)
    change.run(
        """MATCH (m:Memory {id: $id})
        FOREACH (p IN [(m)-[:HAS_PASSAGE]->(p) | p] | SET p.space = $aside, p.aside = true)
        WITH m MATCH (m)<-[:VERSION_OF]-(v) WITH v ORDER BY v.valid_until DESC SKIP $kept DETACH DELETE v""",
        id=new.id,
        aside=aside(change.space.key),
        kept=_KEPT_VERSIONS,
    )
    change.run("MATCH (t:Thread {space: $space, id: $id}) REMOVE t.summary_ordered, t.changed_from", id=thread_of(new))
