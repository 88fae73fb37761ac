"""Use strengthens a memory, and a policy archives the weak. Strength plays no part in ranking."""

import math
from collections.abc import Mapping
from datetime import datetime, timedelta

from graphmem.model.records import Forgetting, Memory
from graphmem.store import lineage, usage
from graphmem.store.database import Reader
from graphmem.store.spaces import Change
from graphmem.store.usage import Usage

RECALL, LIKE = 1.0, 2.0
_FADING_DAYS = 7
_STRONGEST, _WEAKEST = 100.0, 0.25
_SWEEP_EVERY = timedelta(days=1)


def strengthened(before: Usage, now: datetime, effort: float) -> float:
    """Spaced repetition: a use adds in proportion to how far the memory had faded, so cramming adds nothing."""
    days = max((now - before.used_at) / timedelta(days=1), 0)
    faded = 1 - math.exp(-days / (_FADING_DAYS * before.strength))
    return min(before.strength * (1 + effort * faded), _STRONGEST)


def record_recalls(writer: Reader, recalls: Mapping[str, int], now: datetime) -> None:
    usage.write(
        writer,
        {
            id: Usage(now, strengthened(before, now, RECALL), before.recalls + recalls[id])
            for id, before in usage.read(writer, list(recalls)).items()
        },
    )


def record_feedback(change: Change, id: str, liked: bool | None) -> None:
    usage.set_liked(change, id, liked)
    for before in usage.read(change, [id]).values():
        if liked:
            after = before._replace(used_at=change.now, strength=strengthened(before, change.now, LIKE))
            usage.write(change, {id: after})
        elif liked is False:
            usage.write(change, {id: before._replace(strength=max(before.strength / 2, _WEAKEST))})


def mark_used(change: Change, id: str) -> None:
    """So that a policy does not archive again what a person has just restored."""
    usage.write(change, {id: usage.read(change, [id])[id]._replace(used_at=change.now)})


def archive_unused(change: Change, policy: Forgetting, now: datetime) -> list[Memory]:
    unused = usage.unused(change, change.space, policy, now)
    lineage.set_archived(change, [memory.id for memory in unused], change.now)
    lineage.refresh_status(change, (memory.id for memory in unused))
    return [memory.model_copy(update={"status": "archived"}) for memory in unused]


def set_policy(change: Change, policy: Forgetting | None) -> None:
    usage.set_policy(change, policy)
    if policy:
        change.enqueue("forget", [])


def sweep(change: Change) -> None:
    if policy := usage.policy(change, change.space):
        archive_unused(change, policy, change.now)
        change.enqueue("forget", [], due=change.now + _SWEEP_EVERY)
