"""One space as records, read while it is in use."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from typing import Any, NamedTuple

from graphmem.store import spaces
from graphmem.store.backup import dumping
from graphmem.store.backup.dumping import Page, Portion
from graphmem.store.backup.layout import KEYS
from graphmem.store.database import Database, Reader, Row

# Writers wait while a space is read. One that fits the first turn is read at once, and a larger one a page a turn.
FIRST_TURN_BYTES = 16_000_000

Stage = Callable[[Reader, Portion, Any], Page]


class Place(NamedTuple):
    stage: int
    after: Any


class Snapshot:
    """The pages of a portion. Once they are read, `unsettled_since` says whether they show it at one moment."""

    def __init__(self, db: Database, portion: Portion) -> None:
        self._db, self._portion = db, portion
        self.began_at = datetime.now(UTC)
        # Threads, names and collections are made of what everyone wrote, so they are no one author's.
        others = [] if portion.author else [partial(dumping.nodes, label) for label in KEYS if label != "Memory"]
        self._stages: list[Stage] = [dumping.jobs, dumping.memories, *others]
        self.unsettled_since = datetime(1970, 1, 1, tzinfo=UTC) if portion.author else None
        self.properties, self._pages, self._place = self._turn(Place(0, None), FIRST_TURN_BYTES)

    def unsettle(self) -> None:
        self.unsettled_since = self.unsettled_since or self.began_at

    def __iter__(self) -> Iterator[Page]:
        while True:
            while self._pages:
                yield self._pages.pop(0)
            if self._place.stage == len(self._stages):
                return
            now, self._pages, self._place = self._turn(self._place, dumping.PAGE_BYTES // 2)
            if _revision(now) != _revision(self.properties):
                self.unsettle()
                # A job that ends meanwhile is in the first reading, and one that begins meanwhile in the second.
                if self._stages[-1] is not dumping.jobs:
                    self._stages.append(dumping.jobs)

    def _turn(self, start: Place, budget: int) -> tuple[Row | None, list[Page], Place]:
        def read(tx: Reader) -> tuple[Row | None, list[Page], Place]:
            space, place = spaces.hold(tx, self._portion.space), start
            pages: list[Page] = []
            while place.stage < len(self._stages) and sum(page.size for page in pages) < budget:
                page = self._stages[place.stage](tx, self._portion, place.after)
                pages.append(page)
                place = Place(place.stage + (page.last is None), page.last)
            return space, pages, place

        return self._db.write(read, repeatable=True)


def _revision(space: Row | None) -> object:
    return space and (space["epoch"], space.get("revision"))
