"""Enrich memories that were added with no LLM, or kept from it."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import partial

from graphmem.backend import Backend
from graphmem.evolve.enrichment import queue
from graphmem.model.llm import Enriching
from graphmem.model.records import Memory
from graphmem.model.scope import Space
from graphmem.providers.llm import LLM
from graphmem.store import annotations, jobs
from graphmem.store.spaces import Change

_PAGE = 50 * queue.MOST_MEMORIES


def enrich(backend: Backend, spaces: Sequence[Space], withheld: bool, dry_run: bool) -> Enriching:
    llm = backend.require_llm("enrich")
    memories = calls = left_out = 0
    for space in spaces:
        for page in _pages(backend, space):
            worthy = [memory for memory in page if queue.is_worth_reading(memory)]
            chosen = [memory for memory in worthy if withheld or not memory.withheld]
            memories, calls = memories + len(chosen), calls + queue.calls_for(chosen, backend.settings)
            left_out += len(worthy) - len(chosen)
            if chosen and not dry_run:
                backend.change(space, partial(_enqueue, llm=llm, memories=chosen))
    return Enriching(memories=memories, calls=calls, withheld=left_out)


def _pages(backend: Backend, space: Space) -> Iterator[list[Memory]]:
    after = datetime.fromtimestamp(0, UTC)
    while page := annotations.unenriched(backend.db, space.key, after, _PAGE):
        yield page
        after = page[-1].recorded_at


def _enqueue(change: Change, llm: LLM, memories: Sequence[Memory]) -> None:
    ids = [memory.id for memory in memories]
    jobs.drop_for(change, ids, "enrich")
    annotations.open_to(change, ids, llm.endpoint)
    queue.enqueue(
        change, [memory.model_copy(update={"llm": llm.endpoint}) for memory in memories], llm.name, may_wait=False
    )
