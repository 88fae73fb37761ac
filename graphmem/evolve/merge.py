"""Merged memories: made from their sources, rebuilt when those change, and taken apart again."""

from collections.abc import Sequence
from datetime import datetime

from graphmem.backend import Backend
from graphmem.evolve import indexing
from graphmem.language.dates import happened, with_dates
from graphmem.model.records import Memory, common_llm
from graphmem.model.relations import BY_MODEL, BY_SIMILARITY, BY_USER, BY_WORDING
from graphmem.store import annotations, entities, erasure, filings, lineage, memories, passages, relations
from graphmem.store.passages import Passage
from graphmem.store.relations import Edge
from graphmem.store.spaces import Change, new_id

# Kept where the sources agree.
_COMMON = ("title", "uri", "key", "data", "author", "speaker", "role")
# What a person wrote there may tell of a source, so a rebuild does not keep it.
_REWORDED = ("text", "title", "masked")


def combined(sources: Sequence[Memory], text: str | None, id: str, recorded_at: datetime) -> Memory:
    """One memory that stands for these: under the given text, or else under theirs, in the order they were said."""
    sources = sorted(sources, key=lambda source: source.order)
    last = sources[-1]
    # "Tomorrow" from an earlier day must keep its meaning under the merged memory's date.
    texts = (s.text if s.at.date() == last.at.date() else with_dates(s.text, s.at) for s in sources)
    text = text or "\n".join(dict.fromkeys(texts))
    expiries = [source.expires for source in sources if source.expires]
    return Memory(
        id=id,
        kind=last.kind if all(source.kind == last.kind for source in sources) else "note",
        text=text,
        scope=last.scope,
        at=last.at,
        dates=sorted({date for source in sources for date in source.dates or [source.at]}),
        recorded_at=recorded_at,
        happened=happened(text, last.at),
        expires=max(expiries) if len(expiries) == len(sources) else None,
        tags=list(dict.fromkeys(tag for source in sources for tag in source.tags)),
        metadata={name: item for source in sources for name, item in source.metadata.items()},
        importance=max(source.importance for source in sources),
        importance_by="user" if any(source.importance_by == "user" for source in sources) else None,
        confidence=min(source.confidence for source in sources),
        protected=any(source.protected for source in sources),
        masked=list(dict.fromkeys(kind for source in sources for kind in source.masked)),
        llm=common_llm(sources),
        withheld=any(source.withheld for source in sources),
        sources=[source.id for source in sources],
        **{f: getattr(last, f) for f in _COMMON if all(getattr(s, f) == getattr(last, f) for s in sources)},
    )


def store(change: Change, merged: Memory, prepared: Sequence[Passage]) -> None:
    """A merge that a person asked for."""
    memories.create(change, [merged])
    indexing.index(change, [prepared])
    _attach(change, merged, BY_USER)


def restatements(
    change: Change, group: Sequence[Memory], earlier_merges: Sequence[Memory], by: str = BY_WORDING
) -> None:
    """Merge memories that say the same, under the latest wording. An earlier merge among them keeps its id."""
    ids = [id for memory in group for id in (memory.merged_from or [memory.id])]
    for other in earlier_merges[1:]:
        dissolve(change, other)
    sources = list(memories.load(change, ids).values())
    if earlier_merges:
        _restate(change, earlier_merges[0], sources)
        return
    latest = max(sources, key=lambda source: source.order)
    merged = combined(sources, latest.text, new_id(), change.tick())
    memories.create(change, [merged])
    passages.copy(change, latest.id, merged.id)
    _attach(change, merged, by)
    change.enqueue("link", [merged.id])


def rebuild(backend: Backend, change: Change, merges: Sequence[Memory], *, erasing: bool) -> list[str]:
    """Make merges again from what their sources now hold. Returns the memories whose standing that may change."""
    reopened = []
    for id in (merged.id for merged in merges):
        for merged in memories.load(change, [id]).values():
            above = lineage.merges_of(change, [id])
            reopened += _rebuild(backend, change, merged, erasing) + rebuild(backend, change, above, erasing=erasing)
    return reopened


def _rebuild(backend: Backend, change: Change, merged: Memory, erasing: bool) -> list[str]:
    sources = list(memories.load(change, merged.sources).values())
    marks = lineage.marks(change, [merged.id])[merged.id]
    if len(sources) < (2 if marks.restatement else 1):
        return dissolve(change, merged)
    unlinked = relations.drop_made_by(change, merged.id, [BY_MODEL, BY_SIMILARITY, BY_WORDING])
    if marks.restatement:
        _restate(change, merged, sources)
    else:
        kept = {field: getattr(merged, field) for field in marks.edited if field not in _REWORDED}
        new = combined(sources, None, merged.id, merged.recorded_at).model_copy(update=kept)
        if not erasing:
            new = new.model_copy(update={"updated_at": change.tick()})
            memories.save_version(change, merged.id, change.now)
        _rewrite(change, merged, new, erasing)
        indexing.index(change, [indexing.prepare(backend, new)])
        relations.inherit(change, new.id, new.sources)
    return [merged.id, *(link.other for link in unlinked if link.type == "SUPERSEDES")]


def dissolve(change: Change, merged: Memory) -> list[str]:
    """Remove a merge. Returns what it had retired, whose standing is now open."""
    freed = lineage.retired_by(change, [merged.id])
    if heirs := [id for id in merged.sources if id in freed]:
        lineage.hand_down(change, merged.id, heirs[-1])
    erasure.remove(change, [merged.id])
    lineage.refresh_status(change, freed)
    return freed


def _restate(change: Change, merged: Memory, sources: Sequence[Memory]) -> None:
    latest = max(sources, key=lambda source: source.order)
    new = combined(sources, latest.text, merged.id, merged.recorded_at)
    _rewrite(change, merged, new, erasing=True)
    passages.copy(change, latest.id, new.id)
    _attach(change, new, BY_WORDING)
    change.enqueue("link", [new.id])


def _rewrite(change: Change, merged: Memory, new: Memory, erasing: bool) -> None:
    """When `erasing`, it leaves nothing of the old text, which may hold the words of a deleted source."""
    annotations.drop(change, [merged.id])
    if erasing:
        memories.drop_versions(change, merged.id)
        passages.remove(change, [merged.id])
    else:
        passages.retire(change, merged.id)
    memories.rewrite(change, merged, new)
    entities.unmention(change, [merged.id])
    relations.disinherit(change, merged.id)


def _attach(change: Change, merged: Memory, by: str) -> None:
    relations.connect(change, [Edge(merged.id, "MERGED_FROM", source, by) for source in merged.sources])
    relations.inherit(change, merged.id, merged.sources)
    filings.inherit(change, merged.sources)
    lineage.refresh_status(change, [merged.id, *merged.sources])
