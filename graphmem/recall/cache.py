"""A disposable copy of what searches have read of the graph. It holds records, never queries or results.

Every search asks the database whether the spaces have been written to, so none sees a state that is out of date.
"""

import threading
import time
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from graphmem.model.scope import Scope
from graphmem.recall.shelf import Shelf
from graphmem.store import passages, spaces
from graphmem.store.cards import Card
from graphmem.store.database import Reader
from graphmem.store.spaces import SpaceState

_MOST_CARDS = 12_000
_MOST_SCOPES = 256
# Edits made by hand in Cypher are in no space's log, so this is how long they can go unseen.
_LIFETIME_SECONDS = 300
# Counting is dear, and a term's weight barely moves while it is this common and the scope this near its old size.
_STEADY_COUNT, _STEADY_SIZE = 50, 0.02


class _Listing(NamedTuple):
    """The passages on an earlier shelf, and the memories that have changed since."""

    states: list[SpaceState]
    passages: list[str]
    changed: set[str]


class Snapshot:
    """What has been read of a scope's spaces at one revision of each. A write makes a new one."""

    def __init__(self, states: list[SpaceState], cards: dict[str, Card] | None = None, born: float | None = None):
        self.states = states
        self.spaces = [state.key for state in states]
        self.speakers = [speaker for state in states for speaker in state.speakers]
        self.size = sum(state.size for state in states)
        self.born = born or time.monotonic()
        self.cards = cards or {}
        self.searches = 0
        self.own_writes = -1  # the client's count of writes when this was last found to be up to date
        self.shelf: Shelf | None = None
        self._earlier: _Listing | None = None
        self.frequencies: dict[str, int] = {}
        self._size_when_counted = self.size
        self.mentions: dict[str, tuple[int, list[str]]] = {}

    def has_cast_of(self, other: "Snapshot") -> bool:
        """Whether it has the same spaces and speakers, which is all that the reading of a query depends on."""
        return (self.spaces, self.speakers) == (other.spaces, other.speakers)

    def passages(self, reader: Reader) -> list[str]:
        """All of them. After plain additions, only the new ones are listed."""
        if earlier := self._earlier:
            clocks = {state.key: state.clock for state in earlier.states}
            ids = list(dict.fromkeys([*earlier.passages, *passages.ids_since(reader, clocks, earlier.changed)]))
            if len(ids) - len(earlier.passages) == self.size - sum(state.size for state in earlier.states):
                return ids
        return passages.ids_in(reader, self.spaces)

    def advanced(self, reader: Reader, states: list[SpaceState]) -> "Snapshot":
        if states == self.states:
            return self
        now = {state.key: state for state in states}
        changed: set[str] = set()
        for before in self.states:
            after = now.get(before.key)
            if after is None or (after.epoch, after.changes) != (before.epoch, before.changes):
                ids: Iterable[str] | None = spaces.changed_since(reader, before)
                if ids is None:
                    return Snapshot(states)
                changed.update(ids)
        cards = {passage: card for passage, card in self.cards.copy().items() if not card.is_outdated_by(changed)}
        later = Snapshot(states, cards, self.born)
        later.searches = self.searches
        is_steady = abs(later.size - self._size_when_counted) <= _STEADY_SIZE * self._size_when_counted
        if is_steady and later.spaces == self.spaces and not self.shelf:
            later.frequencies = {term: n for term, n in self.frequencies.copy().items() if n >= _STEADY_COUNT}
            later._size_when_counted = self._size_when_counted
        if self.shelf and later.spaces == self.spaces:
            later._earlier = _Listing(self.states, [card.passage for card in self.shelf.cards], changed)
        return later


class Snapshots:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._latest: dict[Hashable, Snapshot] = {}

    def of(self, reader: Reader, scope: Scope) -> Snapshot:
        known = self._latest.get(scope.reach)
        if known and time.monotonic() - known.born < _LIFETIME_SECONDS:
            return known
        return Snapshot(spaces.look(reader, scope).states)

    def keep(self, scope: Scope, snapshot: Snapshot, own_writes: int) -> None:
        """Makes room by dropping the scopes that were searched longest ago."""
        snapshot.searches, snapshot.own_writes = snapshot.searches + 1, own_writes
        if len(snapshot.cards) > _MOST_CARDS:  # a large scope starts again, but keeps its counts
            snapshot.cards = {}
        with self._lock:
            self._latest.pop(scope.reach, None)
            self._latest[scope.reach] = snapshot
            held = sum(len(kept.cards) for kept in self._latest.values())
            while self._latest and (held > _MOST_CARDS or len(self._latest) > _MOST_SCOPES):
                held -= len(self._latest.pop(next(iter(self._latest))).cards)
