"""A disposable copy of what searches have read of the graph. It holds records, never queries or results.

Every search asks the indexes afresh, and the same round trip tells it whether the spaces have been written to.
"""

import threading
import time
from collections.abc import Hashable, Iterable

from graphmem.model.scope import Scope
from graphmem.store import spaces
from graphmem.store.cards import Card
from graphmem.store.database import Reader
from graphmem.store.spaces import SpaceState

_MOST_CARDS = 12_000
_MOST_SCOPES = 256
# Edits made by hand in Cypher are in no space's log, so this is how long they can go unseen.
_LIFETIME_SECONDS = 300


class Snapshot:
    """What has been read of a scope's spaces at one revision of each. A write makes a new one."""

    def __init__(self, states: list[SpaceState], cards: dict[str, Card] | None = None, born: float | None = None):
        self.states = states
        self.spaces = [state.key for state in states]
        self.speakers = [speaker for state in states for speaker in state.speakers]
        self.size = sum(state.size for state in states)
        self.born = born or time.monotonic()
        self.cards = cards or {}
        self.frequencies: dict[str, int] = {}
        self.mentions: dict[str, tuple[int, list[str]]] = {}

    def advanced(self, reader: Reader, states: list[SpaceState]) -> "Snapshot":
        now = {state.key: state for state in states}
        changed: set[str] = set()
        for before in self.states:
            after = now.get(before.key)
            if after is None or (after.epoch, after.changes) != (before.epoch, before.changes):
                ids: Iterable[str] | None = spaces.changed_since(reader, before)
                if ids is None:
                    return Snapshot(states)
                changed.update(ids)
        cards = {passage: card for passage, card in self.cards.copy().items() if card.id not in changed}
        return Snapshot(states, cards, self.born)


class Snapshots:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._latest: dict[Hashable, Snapshot] = {}

    def of(self, reader: Reader, scope: Scope) -> Snapshot:
        known = self._latest.get(scope.reach)
        if known and time.monotonic() - known.born < _LIFETIME_SECONDS:
            return known
        return Snapshot(spaces.states(reader, scope))

    def keep(self, scope: Scope, snapshot: Snapshot) -> None:
        """Makes room by dropping the scopes that were searched longest ago."""
        with self._lock:
            self._latest.pop(scope.reach, None)
            self._latest[scope.reach] = snapshot
            held = sum(len(kept.cards) for kept in self._latest.values())
            while held > _MOST_CARDS or len(self._latest) > _MOST_SCOPES:
                held -= len(self._latest.pop(next(iter(self._latest))).cards)
                if not self._latest:
                    break
