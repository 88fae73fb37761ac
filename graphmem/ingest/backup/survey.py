"""Read a whole export before anything is written: to refuse a bad one, and to say what a good one would add."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

import numpy as np

from graphmem.backend import SAME_MODEL, Backend
from graphmem.errors import IncompatibleStore
from graphmem.ingest.backup import records
from graphmem.ingest.backup.lines import Reader
from graphmem.ingest.backup.reading import Item, Opening
from graphmem.model.backup import Restored
from graphmem.model.scope import Space
from graphmem.store import schema
from graphmem.store.backup import loading
from graphmem.store.backup.layout import Node, Pending

_LOOKED_UP_AT_ONCE = 2000
_NEED_OTHER_MODELS = ("embed", "see", "listen")


class Findings(NamedTuple):
    began_at: datetime
    same_embedder: bool
    barred: dict[str, str]  # copies that must stay out, each with its space
    outcome: Restored


class _Sighting(NamedTuple):
    """An id that a line puts in a space, with what that memory would add if it is defined there."""

    id: str
    space: str
    line: int
    adds: Counter[str] | None
    original: str | None = None  # of a shared copy


def survey(backend: Backend, reader: Reader, items: Iterable[Item]) -> Findings:
    tally = _Tally(backend, reader)
    for item in items:
        tally.take(item)
    # Only the owner's backup can bring a copy back: the original may have been unshared or deleted since.
    barred = [copy for copy in tally.copies if copy.original not in tally.shareable]
    for copy in barred:
        tally.counts.subtract(copy.adds)
    outcome = Restored(spaces=tally.spaces, skipped=len(barred), dry_run=True, **tally.counts)
    return Findings(tally.began_at, tally.same_embedder, {copy.id: copy.space for copy in barred}, outcome)


def would_call_llm(job: Pending) -> bool:
    return "needs" in job.properties and job.properties["kind"] not in _NEED_OTHER_MODELS


class _Tally:
    began_at: datetime
    same_embedder: bool

    def __init__(self, backend: Backend, reader: Reader) -> None:
        self._backend, self._reader = backend, reader
        self._info = schema.set_up(backend.db)
        self._sightings: list[_Sighting] = []
        self._adds: Counter[str] = Counter()
        self._dimensions = 0
        self._space_shares = False
        self.copies: list[_Sighting] = []  # those that the store lacks
        self.shareable: set[str] = set()  # the file's memories in spaces that have shared any
        self.spaces: list[Space] = []
        self.counts: Counter[str] = Counter()

    def take(self, item: Item) -> None:
        match item:
            case records.Header():
                self._compare(item)
            case Opening():
                self.spaces.append(item.space)
                self._space_shares = bool(item.properties.get("shares"))
            case Node("Memory", held):
                if len(self._sightings) >= _LOOKED_UP_AT_ONCE:
                    self._look_up()
                if self._space_shares:
                    self.shareable.add(held["id"])
                self._adds = Counter(memories=1)
                self._sight([held["id"]], self._adds, held.get("shared_from"))
                self._sight(held.get("sources", []))
            case Node("Thread", {"last": last}):
                self._sight([str(last)])
            case Node("Passage", held):
                self._weigh(len(held.get("embedding", [])) if self.same_embedder else 0)
            case bytes():
                self._adds["files"] = 1
            case Pending() if would_call_llm(item):
                known = loading.homes(self._backend.db, item.memories)
                self.counts["held_jobs"] += not known or len(known) < len(item.memories)
            case records.End():
                self.began_at = item.began_at
                self._look_up()

    def _compare(self, header: records.Header) -> None:
        if header.store_format > self._info.format:
            raise IncompatibleStore("This export is from a newer release of graphmem. Upgrade to restore it.")
        ours, theirs = self._info.probe, header.probe
        alike = not (ours and theirs) or (len(ours) == len(theirs) and np.dot(ours, theirs) > SAME_MODEL)
        self.same_embedder = bool(alike and header.embedder and header.embedder == self._info.embedder)
        self._dimensions = len(ours or [])

    def _weigh(self, dimensions: int) -> None:
        if not dimensions:
            self._adds["reembedded"] += self._info.embedder is not None
            return
        self._dimensions = self._dimensions or dimensions
        if dimensions != self._dimensions:
            raise self._reader.fault(f"this vector has {dimensions} dimensions, and its embedder's {self._dimensions}")

    def _sight(self, ids: Iterable[str], adds: Counter[str] | None = None, original: str | None = None) -> None:
        self._sightings += [_Sighting(id, self.spaces[-1].key, self._reader.line, adds, original) for id in ids]

    def _look_up(self) -> None:
        homes = loading.homes(self._backend.db, [seen.id for seen in self._sightings])
        for seen in self._sightings:
            if homes.get(seen.id, seen.space) != seen.space:
                raise self._reader.fault(f"the memory {seen.id} is in another space of this store", seen.line)
            if seen.adds:
                self.counts.update({"kept": 1} if seen.id in homes else seen.adds)
            if seen.original and seen.id not in homes:
                self.copies.append(seen)
        self._sightings.clear()
