"""Graphiti as the extractor. What it finds becomes a proposal like any other, and meets the same checks."""

from typing import TYPE_CHECKING

from pydantic import BaseModel

from graphmem.backend import Backend
from graphmem.evolve import asking
from graphmem.evolve.enrichment import queue
from graphmem.evolve.enrichment.proposals import Answer, DatedFact, Entry, Name, Outdating
from graphmem.evolve.enrichment.sitting import Sitting
from graphmem.evolve.vocabulary import Vocabulary
from graphmem.model.records import Memory
from graphmem.store import config

if TYPE_CHECKING:
    from graphmem.providers.graphiti import Said

_CONFIDENCE = 0.8  # it gives none
_MOST_CANDIDATES = 10
_ANSWER_TOKENS = 1500
# A job that was put off between two steps would have to pay for the first again.
_PATIENCE_SECONDS = 120


def answer(backend: Backend, sitting: Sitting, words: Vocabulary) -> Answer:
    from graphmem.providers import graphiti

    (new,) = sitting.new

    def said(memory: Memory) -> "Said":
        return graphiti.Said(sitting.texts[memory.id], memory.at, memory.speaker or memory.role)

    def ask(step: str, system: str, user: str, schema: type[BaseModel]) -> BaseModel:
        return asking.ask_in_full(backend, f"graphiti {step}", system, user, schema, _ANSWER_TOKENS, _PATIENCE_SECONDS)

    before = sitting.turns_before(new)
    known = [(n, memory) for n, memory in sitting.numbered.items() if n > 1 and not memory.is_drawn][:_MOST_CANDIDATES]
    found = graphiti.extract(
        ask,
        said(new),
        [said(memory) for memory in sorted(sitting.known, key=lambda memory: memory.order) if memory.id in before],
        [said(memory) for _, memory in known],
        types=dict(zip(dict.fromkeys(words.entities), words.described("entity"), strict=True)),
        instructions=config.applying(backend.db, sitting.space, asking.INSTRUCTIONS).get("enrich"),
        most_compared=queue.GRAPHITI_CALLS - 2,
    )
    outdated = [known[place] for place in sorted(found.outdated)]
    entry = Entry(
        n=1,
        entities=[Name(name=name, type=type) for name, type in found.entities.items()],
        facts=[DatedFact(confidence=_CONFIDENCE, **fact._asdict()) for fact in found.facts],
        outdates=[
            Outdating(other=n, old_words=sitting.texts[old.id], new_words=sitting.texts[new.id]) for n, old in outdated
        ],
    )
    return Answer(memories=[entry])
