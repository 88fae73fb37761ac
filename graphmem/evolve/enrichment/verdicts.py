"""Checks on what the model says of two memories: a relation, a correction or a merge."""

import re
from collections.abc import Iterator, Mapping

from graphmem.evolve.enrichment.proposals import Entry, Outdating
from graphmem.evolve.enrichment.sitting import Sitting
from graphmem.language.support import quotes
from graphmem.language.verdicts import Finding, may_be_merged, on_a_models_word
from graphmem.model.records import Memory
from graphmem.model.relations import BY_MODEL, RelationType
from graphmem.store.relations import Edge

Pair = tuple[Memory, Memory]

_CONFIDENT = 0.7
_MOST_RELATIONS, _MOST_OUTDATED, _MOST_MERGED = 4, 3, 3
_REASON_CHARACTERS = 200
_RELATED, _SAME_SUBJECT, _SAME_CLAIM = 0.25, 0.2, 0.8
_SAME_SUBJECT_UNNAMED = 0.15


def relations(sitting: Sitting, memory: Memory, entry: Entry, types: Mapping[str, RelationType]) -> Iterator[Edge]:
    for proposed in entry.relations[:_MOST_RELATIONS]:
        other, type = sitting.other(proposed.other, memory), types.get(re.sub(r"[ -]", "_", proposed.type.lower()))
        if other is None:
            continue
        passes = proposed.strength >= _CONFIDENT and sitting.likeness(memory, other) >= _RELATED
        if type and type.name == "contradicts":
            passes = passes and _finding(sitting, *_in_order(memory, other)) is not Finding.NOTHING
        if sitting.judged(type and passes) and type:
            reason = " ".join(proposed.reason.split())[:_REASON_CHARACTERS]
            # It would outlive a third memory whose words it had.
            reason = "" if sitting.lenders(reason, [memory.id, other.id]) else reason
            yield Edge(
                memory.id,
                type.name.upper(),
                other.id,
                BY_MODEL,
                proposed.strength,
                reason or None,
                None,
                type.declared_inverse,
            )


def corrections(sitting: Sitting, memory: Memory, entry: Entry) -> Iterator[tuple[Finding, Pair, str]]:
    """Each with its reason. A model that outdates many at once is believed about none."""
    for proposed in entry.outdates:
        if (other := sitting.other(proposed.other, memory)) is None:
            continue
        is_credible = len(entry.outdates) <= _MOST_OUTDATED and _is_quoted(sitting, proposed, other, memory)
        pair = _in_order(memory, other)
        finding = _finding(sitting, *pair) if is_credible else Finding.NOTHING
        if sitting.judged(finding is not Finding.NOTHING):
            old, new = (words[: _REASON_CHARACTERS // 2] for words in (proposed.old_words, proposed.new_words))
            yield finding, pair, f'"{old}" became "{new}"' if pair[1] is memory else f'"{new}" became "{old}"'


def merges(sitting: Sitting, memory: Memory, entry: Entry) -> Iterator[Pair]:
    for n in entry.same_as[:_MOST_MERGED]:
        if other := sitting.other(n, memory):
            pair = _in_order(memory, other)
            if sitting.judged(sitting.likeness(*pair) >= _SAME_CLAIM and may_be_merged(*pair)):
                yield pair


def _in_order(a: Memory, b: Memory) -> Pair:
    return (a, b) if a.order < b.order else (b, a)


def _is_quoted(sitting: Sitting, proposed: Outdating, old: Memory, new: Memory) -> bool:
    in_both = quotes(proposed.old_words, sitting.texts[old.id]) and quotes(proposed.new_words, sitting.texts[new.id])
    return in_both and proposed.old_words.casefold() != proposed.new_words.casefold()


def _finding(sitting: Sitting, earlier: Memory, later: Memory) -> Finding:
    least = _SAME_SUBJECT if sitting.share_a_term(earlier, later) else _SAME_SUBJECT_UNNAMED
    return on_a_models_word(earlier, later) if sitting.likeness(earlier, later) >= least else Finding.NOTHING
