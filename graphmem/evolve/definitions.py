"""A plainly worded definition DEFINES the memories that use its term, whichever came first."""

from collections.abc import Sequence

from graphmem.language.terms import STOP_WORDS, terms
from graphmem.language.voices import defined_term
from graphmem.model.records import Memory
from graphmem.model.relations import BY_WORDING
from graphmem.store import indexes, memories, relations
from graphmem.store.relations import Edge
from graphmem.store.spaces import Change

_MOST_USES = 24
_STRENGTH = 0.7


def link(change: Change, new: Sequence[Memory]) -> None:
    definitions = {id: terms(term) for id, term in memories.definitions(change).items()}
    definitions = {id: term for id, term in definitions.items() if not STOP_WORDS.issuperset(term)}
    if not definitions:
        return
    users = {memory.id: memory for memory in new}
    for memory in new:
        if memory.id in definitions:
            users |= memories.load(change, indexes.holding_all(change, definitions[memory.id], _MOST_USES))
    edges = []
    for memory in users.values():
        said = f" {' '.join(terms(memory.text))} "
        edges += [
            Edge(id, "DEFINES", memory.id, BY_WORDING, _STRENGTH, "it uses the term")
            for id, term in definitions.items()
            if f" {' '.join(term)} " in said and terms(defined_term(memory) or "") != term
        ]
    relations.connect(change, edges)
