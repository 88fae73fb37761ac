"""Passages that are stored but not yet in the vector and keyword indexes.

Those indexes write a segment at every commit, which costs more than all the rest of a small write. So a few passages
may wait for the next job, marked with `fresh_in`, and until then searches read them directly.
"""

from graphmem.store.database import Reader, value
from graphmem.store.spaces import Change

_MOST = 24

IN_SPACES = "MATCH (p:Passage) USING INDEX SEEK p:Passage(fresh_in) WHERE p.fresh_in IN $spaces"


def admit(change: Change, count: int) -> bool:
    """Whether so many more passages may wait. If not, those that wait are indexed along with them."""
    if change.unindexed + count > _MOST:
        index(change)
        return False
    change.unindexed += count
    return True


def index(change: Change) -> None:
    """A passage keeps its mark until a later change, since a reader may see a commit before the indexes show it."""
    if change.has_indexed:
        return
    change.has_indexed, change.unindexed = True, 0
    change.defer(
        """MATCH (p:Passage {fresh_in: $space}) SET p.fresh_in = CASE WHEN NOT p:Indexed THEN p.fresh_in END
        WITH p WHERE NOT p:Indexed SET p:Indexed"""
    )


def any_in(reader: Reader, space: str) -> bool:
    return bool(value(reader, f"RETURN EXISTS {{ {IN_SPACES} AND NOT p:Indexed }}", spaces=[space]))
