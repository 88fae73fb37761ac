"""Which memories the model reads, and how many in one call."""

from collections.abc import Iterable, Iterator, Sequence

from graphmem.language.support import substance, without_recalled
from graphmem.model.records import Memory
from graphmem.settings import Settings
from graphmem.store.spaces import Change

MOST_MEMORIES = 16
MOST_CHARACTERS = 8000  # of the new texts in one call, and so of one
GRAPHITI_CALLS = 6  # for each memory
_ROLES = (None, "user", "assistant")
_LEAST_TERMS = 2  # "ok" and "thanks" are not worth a call


def is_worth_reading(memory: Memory) -> bool:
    if memory.made_by or memory.sources or memory.role not in _ROLES or memory.kind in ("profile", "personality"):
        return False
    said = without_recalled(memory.text)[:MOST_CHARACTERS]
    return len(substance(said)) >= (_LEAST_TERMS if memory.role else 1)


def batches(memories: Iterable[Memory]) -> Iterator[list[Memory]]:
    batch: list[Memory] = []
    characters = 0
    for memory in memories:
        length = min(len(memory.text), MOST_CHARACTERS)
        if batch and (len(batch) == MOST_MEMORIES or characters + length > MOST_CHARACTERS):
            yield batch
            batch, characters = [], 0
        batch.append(memory)
        characters += length
    if batch:
        yield batch


def calls_for(memories: Iterable[Memory], settings: Settings) -> int:
    """The most calls that enriching these takes, if none fails."""
    worthy = [memory for memory in memories if is_worth_reading(memory)]
    return GRAPHITI_CALLS * len(worthy) if settings.extractor == "graphiti" else sum(1 for _ in batches(worthy))


def enqueue(change: Change, memories: Sequence[Memory], needs: str) -> None:
    for batch in batches(memory for memory in memories if memory.llm and is_worth_reading(memory)):
        change.enqueue("enrich", [memory.id for memory in batch], needs=needs)
