"""Of the memories that share a key, each supersedes the one before it."""

from collections.abc import Iterable

from graphmem.model.records import Memory
from graphmem.model.relations import BY_KEY
from graphmem.store import lineage, relations
from graphmem.store.relations import Edge
from graphmem.store.spaces import Change


def chain(change: Change, memories: Iterable[Memory]) -> None:
    if not (keyed := [memory for memory in memories if memory.key]):
        return
    edges = []
    for holders in lineage.key_holders(change, {m.key for m in keyed if m.key}, min(m.at for m in keyed)):
        for place, old in enumerate(holders):
            later = (holders[after] for after in range(place + 1, len(holders)))
            new = next((new for new in later if not old.restored_at or new.recorded_at > old.restored_at), None)
            if new and (old.valid_until is None or new.at < old.valid_until):
                edges.append(Edge(new.id, "SUPERSEDES", old.id, BY_KEY, reason="the same key", since=new.at))
    relations.connect(change, edges)
    lineage.refresh_status(change, (edge.target for edge in edges))
