"""Which memories the model reads, and how many in one call."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta

from graphmem.language.support import substance, without_recalled
from graphmem.model.records import Memory
from graphmem.settings import Settings
from graphmem.store.spaces import Change

MOST_MEMORIES = 16
MOST_CHARACTERS = 8000  # of the new texts in one call, and so of one
GRAPHITI_CALLS = 6  # for each memory
_ROLES = (None, "user", "assistant")
_SMALL_TALK = substance(
    "ok okay k yes yeah yep no nope sure right fine good great cool nice perfect awesome wow oh ah hmm haha lol please "
    "thanks thank thx cheers lot welcome sorry hi hey hello bye goodbye morning night got sounds"
)
_WAIT_FOR_A_REPLY = timedelta(minutes=1)
_QUESTION = re.compile(r"[?？؟]\W*\Z")


def is_worth_reading(memory: Memory) -> bool:
    if memory.made_by or memory.sources or memory.role not in _ROLES or memory.kind in ("profile", "personality"):
        return False
    said = without_recalled(memory.text)[:MOST_CHARACTERS]
    return bool(substance(said) - (_SMALL_TALK if memory.role else set()))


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


def enqueue(change: Change, memories: Sequence[Memory], needs: str, *, may_wait: bool = True) -> None:
    """A lone question waits for its reply, whose call takes it along. `flush` ends the wait."""
    for batch in batches(memory for memory in memories if memory.llm and is_worth_reading(memory)):
        ids = [memory.id for memory in batch]
        if may_wait and len(memories) == 1 and batch[0].thread and _QUESTION.search(batch[0].text[-20:]):
            change.enqueue("enrich", ids, needs=needs, due=change.now + _WAIT_FOR_A_REPLY, held_by=change.client)
        else:
            change.enqueue("enrich", ids, needs=needs)
