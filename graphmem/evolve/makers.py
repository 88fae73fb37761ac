"""What each maker of derived memories does when a source is erased or updated."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from graphmem.backend import Backend
from graphmem.evolve import summary
from graphmem.evolve.learning import upkeep
from graphmem.model.records import EXTRACTORS, Memory
from graphmem.store import derivations, memories
from graphmem.store.spaces import Change


class Maker(NamedTuple):
    # Given the derived memory, which is gone by now, and the ids of the sources that are left.
    erased: Callable[[Backend, Change, Memory, list[str]], object] | None = None
    # Given the derived memory and the source as it now is.
    updated: Callable[[Backend, Change, Memory, Memory], object] | None = None


def _draw_again(_: Backend, change: Change, fact: Memory, left: list[str]) -> None:
    if fact.sources[0] in left and (needs := derivations.enriched_by(change, fact.sources[0])):
        change.enqueue("enrich", fact.sources[:1], needs=needs)


MAKERS: dict[str, Maker] = {"summary": Maker(erased=summary.rebuild)}
MAKERS |= dict.fromkeys(EXTRACTORS, Maker(erased=_draw_again))
MAKERS |= dict.fromkeys(("rule", "personality", "reflection"), Maker(upkeep.erased, upkeep.updated))


def _maker(memory: Memory) -> Maker:
    return MAKERS.get((memory.made_by or "").partition(":")[0], Maker())


def after_erasure(backend: Backend, change: Change, gone: Sequence[Memory]) -> None:
    for memory in gone:
        if erased := _maker(memory).erased:
            erased(backend, change, memory, list(memories.load(change, memory.sources)))


def after_update(backend: Backend, change: Change, source: Memory) -> None:
    for memory in derivations.made_from(change, [source.id]):
        if updated := _maker(memory).updated:
            updated(backend, change, memory, source)
