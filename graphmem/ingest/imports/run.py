"""An import reads its source to the end before it writes, so a damaged or ambiguous one changes nothing."""

import contextlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from graphmem.backend import Backend
from graphmem.errors import InvalidInput
from graphmem.ingest.imports import graphiti, sources, storing
from graphmem.ingest.imports.batches import Item, batches
from graphmem.ingest.imports.dates import Dates
from graphmem.ingest.imports.owners import Owners
from graphmem.ingest.imports.tally import Tally
from graphmem.model.imports import ImportArgs, Imported, Stage
from graphmem.model.scope import Scope
from graphmem.store.imports import Known


@contextlib.contextmanager
def opened(backend: Backend, scope: Scope, source: str | Path, args: ImportArgs) -> Iterator["Import"]:
    dates = Dates(backend.settings.zone, args.day_first)
    is_graph = graphiti.is_uri(source)
    with graphiti.opened(str(source), args, dates) if is_graph else sources.opened(Path(source), args, dates) as found:
        yield Import(backend, Owners(scope, args.adopt), found, dates, args)


class Import:
    def __init__(
        self, backend: Backend, owners: Owners, source: sources.Source, dates: Dates, args: ImportArgs
    ) -> None:
        self._backend, self._owners, self._source = backend, owners, source
        self._dates, self._args = dates, args

    def check(self) -> Imported:
        """What `write` would do."""
        tally = Tally()
        for items, known in self._pending(tally, "checking"):
            tally.llm_calls += storing.calls_for(self._backend, items, known)
        if self._dates.settle():
            return self.check()
        plan = tally.result()
        if plan.skipped and not plan.spaces:
            causes = (
                f"{notice.count:,} skipped: {notice.reason} ({notice.examples[0]})" for notice in plan.skipped[:3]
            )
            raise InvalidInput(f"There is nothing to import. {'. '.join(causes)}.")
        return plan

    def write(self, plan: Imported, *, enrich: bool) -> Imported:
        tally = Tally()
        for items, known in self._pending(tally, "importing"):
            storing.store(self._backend, items, known, withheld=self._backend.llm is not None and not enrich)
        if tally.relations:
            tally.relations = sum(storing.relate(self._backend, batch) for batch in self._read(Tally(), "importing"))
        return tally.result().model_copy(update={"llm_calls": plan.llm_calls, "enriched": enrich})

    def _read(self, tally: Tally, stage: Stage) -> Iterator[list[Item]]:
        return batches(self._source, self._owners, self._backend.settings, tally, partial(self._args.report, stage))

    def _pending(self, tally: Tally, stage: Stage) -> Iterator[tuple[list[Item], dict[str, Known]]]:
        for batch in self._read(tally, stage):
            items, known = storing.pending(self._backend, batch)
            tally.added += len(items) - len(known)
            tally.updated += len(known)
            tally.unchanged += len(batch) - len(items)
            if items:
                yield items, known
