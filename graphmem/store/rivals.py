"""Memories that share a cue, and so may repeat, change or refine each other."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import NamedTuple

from graphmem.model.records import Memory
from graphmem.store import fresh, lucene
from graphmem.store.database import value
from graphmem.store.spaces import Change

_MATCHES = 2000
_EACH_WAY = 16
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Holder(NamedTuple):
    """Times are in microseconds, which cross the wire far more cheaply."""

    at: int
    recorded_at: int
    id: str
    valid_until: int | None


def of(change: Change, cues: Mapping[Memory, Sequence[str]]) -> dict[str, list[str]]:
    """For each memory, others with one of its cues: the last that held when it was said, and the first after."""
    holders = _holders(change, list({cue for own in cues.values() for cue in own[: lucene.MOST_TERMS]}))
    found = {}
    for memory, own in cues.items():
        order, before, after = tuple(map(_microseconds, memory.order)), set[Holder](), set[Holder]()
        for others in (holders[cue] for cue in own[: lucene.MOST_TERMS]):
            place = bisect_left(others, order)
            held = (h for h in reversed(others[:place]) if h.valid_until is None or h.valid_until >= order[0])
            before.update(islice(held, _EACH_WAY))
            after.update(h for h in others[place : place + _EACH_WAY + 1] if h.id != memory.id)
        found[memory.id] = [holder.id for holder in sorted(before)[-_EACH_WAY:] + sorted(after)[:_EACH_WAY]]
    return found


def _holders(change: Change, cues: Sequence[str]) -> dict[str, list[Holder]]:
    """One look-up for each cue, however many of the memories have it."""
    fresh.index(change)
    at, recorded_at, until = (
        f"m.{t}.epochSeconds * 1000000 + m.{t}.microsecond" for t in ("at", "recorded_at", "valid_until")
    )
    rows = value(
        change,
        f"""RETURN [search IN $searches | COLLECT {{
            CALL db.index.fulltext.queryNodes('graphmem_terms', search, {{limit: $matches}}) YIELD node
            MATCH (node)<-[:HAS_PASSAGE]-(m) WHERE m.status <> 'merged'
                AND (m.status <> 'archived' OR NOT EXISTS {{ (m)<-[:MERGED_FROM]-() }})
            RETURN [{at}, {recorded_at}, m.id, {until}] }}]""",
        searches=[lucene.query([change.space.key], "cues", [cue]) for cue in cues],
        matches=_MATCHES,
    )
    return {cue: sorted(set(map(Holder._make, own))) for cue, own in zip(cues, rows, strict=True)}


def _microseconds(time: datetime) -> int:
    return (time - _EPOCH) // timedelta(microseconds=1)
