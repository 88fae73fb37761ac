"""A concept, or a plainly worded definition, DEFINES the memories that use its term, whichever came first."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from graphmem.evolve.indexing import searchable
from graphmem.language.terms import STOP_WORDS, UNSPACED, terms
from graphmem.language.voices import defined_term
from graphmem.model.records import Memory
from graphmem.model.relations import BY_WORDING
from graphmem.store import concepts, relations
from graphmem.store.relations import Edge
from graphmem.store.spaces import Change

_MOST_USES = 24
_MOST_USES_OF_A_CONCEPT = 10_000
_STRENGTH = 0.7


class _Term(NamedTuple):
    """How to tell that a text uses a term."""

    stems: tuple[str, ...]
    run: str  # as they stand in a text's terms; empty for a script without spaces, whose terms overlap
    pattern: str | None  # for a name like "IT", which only its capitals tell from a common word
    most: int


@lru_cache(maxsize=20_000)
def _term(term: str, name: str | None) -> _Term | None:
    """`name` is given for a concept."""
    stems = tuple(terms(name or term))
    if name and name.lower().startswith("the ") and not STOP_WORDS.issuperset(stems):
        stems = stems[1:]
    common = STOP_WORDS.issuperset(stems)
    if not stems or (common and not (name and len(name) > 1 and name.isupper())):
        return None
    return _Term(
        stems,
        "" if re.search(f"[{UNSPACED}]", term) else f" {' '.join(stems)} ",
        rf"(?s).*\b{re.escape(name)}\b.*" if name and common else None,
        _MOST_USES_OF_A_CONCEPT if name else _MOST_USES,
    )


def link(change: Change, new: Sequence[Memory]) -> None:
    defined = {id: term for id, *wording in concepts.definitions(change) if (term := _term(*wording))}
    if not defined:
        return
    edges = [
        Edge(id, "DEFINES", user, BY_WORDING, _STRENGTH, "it uses the term")
        for id, user, own_term in (*_in_new(defined, new), *_of_new(change, defined, new))
        # Two definitions of one term are rivals, not an explanation and its use.
        if id != user and tuple(terms(own_term or "")) != defined[id].stems
    ]
    relations.connect(change, edges)


def _in_new(defined: dict[str, _Term], new: Sequence[Memory]) -> Iterator[tuple[str, str, str | None]]:
    by_first_stem: dict[str, list[tuple[str, _Term]]] = defaultdict(list)
    for id, term in defined.items():
        by_first_stem[term.stems[0]].append((id, term))
    for memory in new:
        text = searchable(memory.title, memory.text)
        stems = terms(text)
        distinct, said = set(stems), f" {' '.join(stems)} "
        for id, term in (found for stem in distinct for found in by_first_stem.get(stem, ())):
            if distinct.issuperset(term.stems) and term.run in said and re.match(term.pattern or "", text):
                yield id, memory.id, defined_term(memory)


def _of_new(change: Change, defined: dict[str, _Term], new: Sequence[Memory]) -> Iterator[tuple[str, str, str | None]]:
    for memory in new:
        if term := defined.get(memory.id):
            users = concepts.users(change, term.stems, run=term.run, pattern=term.pattern, most=term.most)
            yield from ((memory.id, user, own_term) for user, own_term in users.items())
