"""Settle what is true now, from the wording of memories and the order in which they were said."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime

from graphmem.backend import Backend
from graphmem.evolve import definitions, keys, merge
from graphmem.language.verdicts import Finding, judge
from graphmem.language.voices import cues_of
from graphmem.model.records import Memory
from graphmem.model.relations import BY_WORDING
from graphmem.store import lineage, memories, relations, rivals
from graphmem.store.relations import Edge
from graphmem.store.spaces import Change

_LINKS = {
    Finding.AMENDS: ("CONTRADICTS", "a part of it has changed"),
    Finding.DISAGREES: ("CONTRADICTS", "two people disagree"),
    Finding.EXTENDS: ("EXTENDS", "it adds detail"),
}

Pair = tuple[Memory, Memory]


def reconsider(backend: Backend, change: Change, ids: Iterable[str]) -> None:
    """Work out afresh whether these memories are current, now that what retired them has changed or gone."""
    if not (ids := list(ids)):
        return
    lineage.refresh_status(change, ids)
    present = list(memories.load(change, ids).values())
    keys.chain(change, present)
    settle(backend, change, present)


def settle(backend: Backend, change: Change, new: Sequence[Memory], neighbours: Iterable[tuple[str, str]] = ()) -> None:
    definitions.link(change, new)
    findings = _findings(change, new, neighbours)
    if not findings:
        return
    marks = lineage.marks(change, {memory.id for pairs in findings.values() for pair in pairs for memory in pair})
    for pair in [(earlier, later) for earlier, later in findings[Finding.SUPERSEDES] if _within(earlier, later)]:
        # A change that falls between two restatements shows them to be separate spells.
        if marks[pair[1].id].restatement:
            reconsider(backend, change, [*merge.dissolve(change, pair[1]), *(memory.id for memory in new)])
            return
        # A person's merge no longer tells which of its parts was said when.
        findings[Finding.SUPERSEDES].remove(pair)
        findings[Finding.AMENDS].append(pair)
    retired = supersede(change, findings[Finding.SUPERSEDES], BY_WORDING, "it was changed")
    links = [
        Edge(later.id, type, earlier.id, BY_WORDING, reason=reason)
        for finding, (type, reason) in _LINKS.items()
        for earlier, later in findings[finding]
        if earlier.status == "current" and earlier.id not in retired
    ]
    relations.connect(change, links)
    for group in _restatements(findings[Finding.RESTATES], retired, marks):
        merge.restatements(change, group, [memory for memory in group if marks[memory.id].restatement])


def _within(memory: Memory, merged: Memory) -> bool:
    return bool(merged.merged_from) and merged.first_said <= memory.at


def _findings(
    change: Change, new: Sequence[Memory], neighbours: Iterable[tuple[str, str]]
) -> dict[Finding, list[Pair]]:
    cues = {memory: own for memory in new if memory.status != "merged" and (own := cues_of(memory))}
    if not cues:
        return {}
    found = rivals.of(change, cues)
    pairs = {frozenset(pair) for pair in neighbours if pair[0] in found}
    pairs |= {frozenset((id, other)) for id, others in found.items() for other in others}
    known = memories.load(change, set().union(*pairs))
    findings: dict[Finding, list[Pair]] = defaultdict(list)
    for pair in pairs:
        both = [known[id] for id in pair if id in known and known[id].status != "merged"]
        if len(both) == 2:
            earlier, later = sorted(both, key=lambda memory: memory.order)
            if (finding := judge(earlier, later)) is not Finding.NOTHING:
                findings[finding].append((earlier, later))
    return findings


def supersede(change: Change, pairs: Sequence[Pair], by: str, reason: str) -> set[str]:
    """Each memory is superseded by the first that changes it, whichever arrived first."""
    edges: dict[str, Edge] = {}
    marks = lineage.marks(change, (earlier.id for earlier, _ in pairs)) if pairs else {}
    for earlier, later in sorted(pairs, key=lambda pair: pair[1].order):
        since = max(later.first_said, earlier.at)
        if earlier.id not in edges and _may_retire(earlier, later, since, marks[earlier.id].restored_at):
            edges[earlier.id] = Edge(later.id, "SUPERSEDES", earlier.id, by, reason=reason, since=since)
    relations.connect(change, list(edges.values()))
    lineage.refresh_status(change, edges)
    return set(edges)


def _may_retire(earlier: Memory, later: Memory, since: datetime, restored_at: datetime | None) -> bool:
    overruled = restored_at is not None and later.recorded_at < restored_at
    return not overruled and (earlier.valid_until is None or since < earlier.valid_until)


def is_free_to_merge(memory: Memory, marks: lineage.Marks) -> bool:
    stands = memory.status == "current" and memory.valid_until is None
    return stands and not marks.kept_apart and (not memory.sources or marks.restatement)


def _restatements(pairs: Sequence[Pair], retired: set[str], marks: dict[str, lineage.Marks]) -> list[list[Memory]]:
    """Groups of current memories in which each restates every other."""

    def is_free(memory: Memory) -> bool:
        return memory.id not in retired and is_free_to_merge(memory, marks[memory.id])

    free = {memory.id: memory for pair in pairs if all(map(is_free, pair)) for memory in pair}
    groups: list[list[Memory]] = []
    for memory in sorted(free.values(), key=lambda memory: memory.order):
        for group in groups:
            if all(judge(member, memory) is Finding.RESTATES for member in group):
                group.append(memory)
                break
        else:
            groups.append([memory])
    return [group for group in groups if len(group) > 1]
